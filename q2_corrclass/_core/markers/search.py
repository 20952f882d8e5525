"""Choosing markers one at a time, and weighing them: forward selection for a ridge discriminant."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ..arrays import Floats, Ints, Matrix, dense
from ..classifier.linear_algebra import class_means
from ..statistics.effects import cell_keys

# Correlations among markers are trusted as far as the study outweighs this many samples without
# any. In a small study a second witness of the same signal is then worth more than a weak new one.
PRIOR_SAMPLES = 80
NOISE_RATIO = 2  # the ridge of the regression on all features, as noise variance over signal's
HALFWAY = 0.4  # the quantile of a feature that is in every sample at which its signal is a half
# Selection flatters the scores, so a factor scales them to log-odds. Its prior is log-normal.
USUAL_FACTOR, FACTOR_DEVIATION = 0.7, 0.6
NEWTON_STEPS = 30  # at most; about five are needed
TINY = 1e-12


def signals(values: Matrix, centres: Floats, halves: Floats) -> Matrix:
    """v / (v + half): it rises like a rank, keeps zero at zero, and can be worked out by hand."""
    if sparse.issparse(values):
        cells = values.data / (values.data + halves[values.indices])
        return sparse.csr_matrix((cells, values.indices, values.indptr), values.shape)
    return (values - centres) / (np.abs(values - centres) + halves)


def fit_signals(values: Matrix) -> tuple[Floats, Floats]:
    """Each feature's centre, and how far above it the signal is a half.

    That is near the median for a feature in every sample, and falls to the least value seen for
    a rare one, whose presence says more than its amount. Only continuous values are centred.
    """
    if not sparse.issparse(values):
        centres = np.median(values, axis=0)
        halves = 2 * np.abs(values - centres).mean(axis=0)
        return centres, np.where(halves > 0, halves, 1)
    seen = np.bincount(values.indices, minlength=values.shape[1])
    ordered = np.sort(cell_keys(values)).astype(np.int32).view(np.float32)
    place = seen.cumsum() - seen + (HALFWAY * (seen - 1) * seen / values.shape[0]).astype(int)
    return np.zeros(len(seen)), np.append(ordered.astype(float), 1.0)[np.where(seen > 0, place, -1)]


class Path(NamedTuple):
    """Discriminants of the first marker, of the first two, and so on."""

    order: Ints  # columns, each adding most to those before it
    slopes: Floats  # sizes × markers × classes
    means: Floats  # classes × markers

    @property
    def intercepts(self) -> Floats:
        """Sizes × classes, such that a sample midway between two classes' means is a toss-up."""
        return -np.einsum("smc,cm->sc", self.slopes, (self.means + self.means.mean(axis=0)) / 2)

    def scores(self, x: Matrix) -> Floats:
        """Sizes × classes × samples."""
        return self.slopes.swapaxes(1, 2) @ dense(x[:, self.order]).T + self.intercepts[..., None]


def search(x: Matrix, labels: Ints, weights: Floats, most: int) -> Path:
    """The classes' `weights` must have equal sums."""
    fractions, ridge = weights / weights.sum(), PRIOR_SAMPLES / weights.sum()
    means, transposed, width = class_means(x, labels, weights), x.T, x.shape[1]
    centre = means.mean(axis=0)
    variance = fractions @ (x.power(2) if sparse.issparse(x) else x**2) - centre**2
    scale = (variance + TINY) ** -0.5

    def correlated(slopes: Floats) -> Floats:
        """The features' correlation matrix, times these."""
        scores = x @ (slopes * scale) * fractions
        return scale * (transposed @ scores - scores.sum() * centre)

    shifts = (means - centre) * scale
    aims = (shifts + _smoothed(correlated, shifts, weights.sum())) / 2
    left, unexplained = aims.copy(), np.full(width, 1 + ridge)
    order = np.empty(min(most, width), np.int64)
    factor = np.zeros((len(order), width))  # of the features' correlations, by Cholesky
    for step in range(len(order)):
        gains = ((left**2).sum(axis=0) / unexplained).round(12)  # equal features go by their order
        gains[order[:step]] = -1
        best = order[step] = gains.argmax()
        root = np.sqrt(unexplained[best])
        factor[step] = (correlated(np.eye(1, width, best)[0]) - factor[:, best] @ factor) / root
        left -= np.outer(left[:, best] / root, factor[step])
        unexplained = np.maximum(unexplained - factor[step] ** 2, TINY)
    noise = (dense(x[:, order]) - means[:, order][labels]) * scale[order]
    within = noise.T * fractions @ noise + np.diag(1 + ridge - (variance * scale**2)[order])
    slopes = _discriminants(within, shifts[:, order].T, aims[:, order].T)
    return Path(order, slopes * scale[order, None], means[:, order])


def _discriminants(within: Floats, shifts: Floats, aims: Floats) -> Floats:
    """Regression finds the directions, and a discriminant along them gives the classes' scores.
    One Cholesky factor serves every size, since its leading block is that of the first markers."""
    whiten = np.linalg.inv(np.linalg.cholesky(within + shifts @ shifts.T / shifts.shape[1]))
    axes = (whiten[:, :, None] * (whiten @ aims)[:, None]).cumsum(axis=0)
    across = axes.swapaxes(1, 2)
    return axes @ np.linalg.pinv(across @ within @ axes, 1e-10, hermitian=True) @ (across @ shifts)


def _smoothed(correlated: Callable[[Floats], Floats], shifts: Floats, samples: float) -> Floats:
    """The classes' shifts as a ridge regression on all features sees them.

    A shift that related features bear out grows, and one that may be a fluke shrinks.
    """
    signal = samples * shifts.var(axis=0) / (len(shifts) - 1)
    trust = np.sqrt(1 + signal)  # or a few strong markers would be smeared over their neighbours
    ridge, width = NOISE_RATIO * trust @ trust / samples, len(trust)
    system = LinearOperator(
        (width, width), lambda v: trust * correlated(trust * v) + ridge * v, dtype=float
    )
    slopes = trust * [cg(system, trust * shift, atol=0)[0] for shift in shifts[1:]]
    slopes = np.vstack([-slopes.sum(axis=0), slopes])  # the shifts sum to zero, and so do these
    # A ridge shrinks, so the fitted scores are put back on the scale of the labels.
    fitted = np.vdot(slopes, shifts) / len(shifts) / (len(shifts) - 1)
    return np.array([correlated(each) for each in slopes]) / (fitted + TINY)


def calibrate(scores: Floats, labels: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """For each size's held-out scores: the factor that makes them log-odds, and the loss that is
    left, in nats. By Newton's method on the factor's logarithm."""
    scores = scores - scores.max(axis=1, keepdims=True)
    true, strain = scores[:, labels, np.arange(len(labels))], np.zeros(len(scores))
    for _ in range(NEWTON_STEPS):
        factors = USUAL_FACTOR * np.exp(strain)
        odds = np.exp(factors[:, None, None] * scores)
        total = odds.sum(axis=1)
        odds *= scores
        mean = odds.sum(axis=1) / total
        slope = factors * ((mean - true) @ weights)
        bend = factors**2 * (((odds * scores).sum(axis=1) / total - mean**2) @ weights)
        step = (slope + strain / FACTOR_DEVIATION**2) / (
            bend + slope.clip(0) + FACTOR_DEVIATION**-2
        )
        if np.abs(step).max() < 1e-4:
            break
        strain -= step.clip(-1, 1)
    return factors, (np.log(total) - factors[:, None] * true) @ weights
