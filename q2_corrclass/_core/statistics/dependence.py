"""Whether groups of samples go with a variable, when samples of one subject are not independent.

The statistic is the sum of squared covariances between the groups' indicators and the variable's
scores. With one sample per subject that is Pearson's χ² for categories and the Kruskal-Wallis H
for numbers, up to a constant.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints

ROUND = 5000  # shuffles at a time
ENOUGH = 200  # shuffles as extreme as the data, which fix a p-value to 7% of itself
TOLERANCE = 1e-5  # single precision, in which shuffles are scored, must not break ties

Null = Callable[[int], Floats]  # the statistic under about this many shuffles


def indicators(codes: Ints) -> Floats:
    """Samples × categories: centred, and each divided by the root of its frequency."""
    held = codes[:, None] == np.unique(codes)
    frequency = held.mean(axis=0)
    return (held - frequency) / np.sqrt(frequency)


def ranks(values: Floats) -> Floats:
    """Samples × 1: standardised ranks."""
    from scipy.stats import rankdata, zscore

    return zscore(rankdata(values))[:, None]


def scores(values: Floats, numeric: bool) -> Floats:
    return ranks(values) if numeric else indicators(values.astype(np.int64))


def effect_size(x: Floats, y: Floats) -> float:
    """From 0 to 1: Cramér's V for categories, and the correlation ratio η for ranks."""
    most = min(max(1, x.shape[1] - 1), y.shape[1] - 1)
    return min(1.0, float(np.linalg.norm(x.T @ y) / len(x) / np.sqrt(most)))


@dataclass(frozen=True)
class Dependence:
    effect: float
    between: float  # p-values; NaN where there is nothing to compare
    within: float
    varies: bool  # within some subject
    subjects: int
    shuffles: int  # at most

    @property
    def bounded(self) -> bool:
        """Whether no shuffle was as extreme as the data, so that `p` is only an upper bound."""
        return 1 / (1 + self.shuffles) in (self.between, self.within)

    @property
    def p(self) -> float:
        """The smaller p-value, doubled if there are two. NaN if there is none."""
        found = [p for p in (self.between, self.within) if not np.isnan(p)]
        return min(1.0, len(found) * min(found)) if found else np.nan


def dependence(
    values: Floats, numeric: bool, groups: Ints, subjects: Ints, shuffles: int, seed: int
) -> Dependence:
    """`values` are numbers or the codes of categories. They and `groups` must both vary."""
    _, first, subject, sizes = np.unique(
        subjects, return_index=True, return_inverse=True, return_counts=True
    )
    member = sparse.csr_matrix((np.ones(len(subject)), (subject, np.arange(len(subject)))))
    rng = np.random.default_rng(seed)
    x, y = scores(values, numeric), indicators(groups)
    x_mean, y_mean = (member @ each / sizes[:, None] for each in (x, y))
    x_varies, y_varies = (member @ (each != each[first][subject]) > 0 for each in (values, groups))
    if x_varies.any():
        # Means of few samples are extreme on both sides at once, which shuffles would not be.
        weights = np.sqrt(sizes)
        between = weights[:, None] * (x_mean - np.average(x_mean, 0, weights))
    else:
        between = scores(values[first], numeric)
    rows = (x_varies & y_varies)[subject]
    deviations = (x - x_mean[subject])[rows], (y - y_mean[subject])[rows]
    return Dependence(
        effect_size(x, y),
        _between(between, y_mean - y_mean.mean(axis=0), shuffles, rng),
        _within(*deviations, subject[rows], shuffles, rng) if rows.any() else np.nan,
        bool(x_varies.any()),
        len(sizes),
        shuffles,
    )


def working_memory(samples: int, repeated: int, width: int, groups: int, shuffles: int) -> float:
    """About the bytes that `dependence` needs, where so many subjects are `repeated`."""
    return 8.0 * (4 * (samples + shuffles / 2) * (width + groups) + 3 * repeated * width * groups)


def _between(x: Floats, y: Floats, shuffles: int, rng: np.random.Generator) -> float:
    """Whole subjects trade their values."""
    if min(np.abs(x).max(), np.abs(y).max()) < TOLERANCE:  # as in a balanced design
        return np.nan
    return _p_value(np.sum((x.T @ y) ** 2), _shuffled(x, y, rng), shuffles)


def _within(x: Floats, y: Floats, subjects: Ints, shuffles: int, rng: np.random.Generator) -> float:
    """Of deviations from each subject's mean, the larger of two p-values.

    Reversing whole subjects at random allows for runs in time, but is too sure of rare values.
    Shuffling the deviations is right for rare values, but too sure of runs.
    """
    _, subject, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    member = sparse.csr_matrix((np.ones(len(subject)), (subject, np.arange(len(subject)))))
    products = np.hstack([member @ (x * column[:, None]) for column in y.T])
    observed = np.sum(products.sum(axis=0) ** 2)
    if not products.any():
        return 1.0

    def reversals(draws: int) -> Floats:
        signs = rng.choice([-1.0, 1.0], (1, -(-draws // len(sizes)), len(sizes)))
        return _shifted(signs, products.T[:, None])

    # Scaled to the mean that the statistic has when each subject's samples are shuffled alone.
    x_sums, y_sums = (member @ (each**2).sum(axis=1) for each in (x, y))
    scale = np.sum(x_sums * y_sums / (sizes - 1)) / (x_sums.sum() * y_sums.sum() / (len(x) - 1))
    reversed_p = _p_value(observed, reversals, shuffles)
    return max(reversed_p, _p_value(observed / scale, _shuffled(x, y, rng), shuffles))


def _shuffled(x: Floats, y: Floats, rng: np.random.Generator) -> Null:
    def null(draws: int) -> Floats:
        orders = np.tile(np.arange(len(x)), (-(-draws // len(x)), 1))
        return _shifted(*(each.T[:, rng.permuted(orders, axis=1)] for each in (x, y)))

    return null


def _shifted(x: Floats, y: Floats) -> Floats:
    """The statistic at every cyclic shift of x against y, each columns × orders × rows.

    Each shift of a random order is a random order, and a Fourier transform scores them all at
    once. So n shuffles of n rows take n log n steps, and not n².
    """
    from scipy.fft import irfft, rfft

    few, many = sorted((rfft(each.astype(np.float32)) for each in (x, y)), key=len)
    sums = sum((irfft(each.conj() * many, x.shape[-1]) ** 2).sum(axis=0) for each in few)
    return np.ravel(sums)


def _p_value(observed: float, null: Null, shuffles: int) -> float:
    """Shuffling stops early once the p-value is known well enough (Besag and Clifford 1991)."""
    extreme = drawn = 0
    while extreme < ENOUGH and drawn < shuffles:
        found = null(min(max(ROUND, drawn), shuffles - drawn))
        extreme += int((found >= observed * (1 - TOLERANCE) - TOLERANCE).sum())
        drawn += len(found)
    return max((1 + extreme) / (1 + drawn), 1 / (1 + shuffles))
