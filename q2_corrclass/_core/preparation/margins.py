"""Scores whose correlations follow neither abundance, nor prevalence, nor depth.

A feature that is rarer in one class has more zeros and more counting noise there, and both weaken
its correlations. So every class is given the same distribution of each feature, its margin, and
only the dependence between features is left to differ.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import chdtri, ndtri
from scipy.stats import rankdata

from ..arrays import Bools, Floats, Ints, Matrix, as_csr, dense, smallest
from .abundances import Abundances
from .depth import match_depths
from .scale import LARGEST, Presence, Scale

ROUNDS = 2  # of fitting or thinning: a third changes nothing that a test can see
AT_LIMIT = 0.05  # of a continuous table's cells: so many ties at the bottom are a detection limit
LOG_RANGE = (1.5, 50)  # of a sample's logarithms, in any base: proportions span less, counts more
WHOLE = 0.05  # the mean distance from whole numbers within which values are reads
LEAST_SAMPLES = 3  # of a class: a feature in fewer has no correlations to speak of
ALIKE = 0.2  # the p-value above which a feature counts as equally prevalent in all classes


@dataclass(frozen=True)
class Classes:
    """Samples' classes, and weights that give every class the same mix of strata."""

    labels: Ints
    strata: Ints
    weights: Floats  # they sum to 1 in each class

    @cached_property
    def members(self) -> Bools:
        """Classes × samples."""
        return self.labels == np.arange(self.labels.max() + 1)[:, None]

    @property
    def sizes(self) -> Floats:
        """Effective numbers of samples."""
        return 1 / np.bincount(self.labels, self.weights**2)

    def means(self, x: Floats | Bools) -> Floats:
        return (self.members * self.weights) @ x

    def quantiles(self, x: Floats) -> Floats:
        """Of each cell, among its feature's cells in its class. `x` must have no ties."""
        found, least = np.empty(x.shape), 0.5 / len(x)
        for own in self.members:
            cells = x[own].T.copy()
            order = cells.argsort()
            weights = self.weights[own].take(order)
            order += np.arange(len(cells))[:, None] * cells.shape[1]
            cells.put(order, weights.cumsum(axis=1) - weights / 2)
            found[own] = cells.T
        return found.clip(least, 1 - least, out=found)  # one without weight may lie beyond all


def matched_margins(
    scale: Scale,
    x: Matrix,
    features: Ints,
    classes: Classes,
    min_prevalence: float,
    rng: np.random.Generator,
) -> tuple[Floats, Ints, float]:
    """Samples × features scores, the `features` that could be matched, and the fraction of their
    reads that matching depths left."""
    reads, reads_kept = _as_reads(scale, x, features), 1.0
    cells = x[:, features] if reads is None else reads
    rows, columns = scale.order(cells)  # so that the draws do not depend on the table's order
    cells, features = dense(cells[rows][:, columns]), features[columns]
    classes = Classes(classes.labels[rows], classes.strata[rows], classes.weights[rows])
    if isinstance(scale, Presence):
        scores, kept = _of_presence(cells, classes, min_prevalence)
    elif reads is None:
        scores, kept = _of_values(cells, _at_limit(x, axis=0), classes, min_prevalence, rng)
    else:
        seed = int(rng.integers(2**32))
        cells = dense(match_depths(as_csr(cells), classes.labels, seed, classes.strata))
        reads_kept = min(1.0, float(cells.sum() / reads.sum()))
        scores, kept = _of_reads(cells, classes, min_prevalence, rng)
    order = np.argsort(features[kept])
    return scores[np.argsort(rows)][:, order], features[kept][order], reads_kept


def treatment(scale: Scale, x: Matrix, reads_kept: float) -> str:
    """What `matched_margins` does to this table, for a methods paragraph."""
    ranked = "turned into normal scores of its ranks within each group"
    censored = "censored to the lower of its two prevalences"
    if isinstance(scale, Presence):
        return (
            f"Features whose prevalence differed between the groups (p < {ALIKE}) were left out. "
            "The others were scaled to unit variance, and centred within each sample."
        )
    if not (scale.relative or _at_limit(x, axis=1)):
        if _at_limit(x, axis=0):
            return f"Each feature was {censored}, {ranked}, and centred within each sample."
        return f"Each feature was {ranked}."
    reads = {
        "proportions": "Each sample's smallest value was taken for one read. ",
        "continuous": "Ties for a sample's least value were taken for zeros and its next value for "
        "one read, after undoing any logarithm. ",
    }.get(scale.kind, "")
    if reads_kept < 1:
        reads += (
            "The groups' depths were matched by random thinning, which kept at least "
            f"{np.floor(100 * reads_kept):.0f}% of these features' reads. "
        )
    return (
        f"{reads}Each feature was thinned to the group in which it was rarer, {censored}, taken "
        f"relative to its sample's level, {ranked}, and centred within each sample."
    )


def _as_reads(scale: Scale, x: Matrix, features: Ints) -> Matrix | None:
    """Logarithms or log-ratios of counts still show their zeros, as ties for a sample's least
    value. Its next value is then one read, as in proportions."""
    if isinstance(scale, Abundances):
        return scale.as_reads(x)[:, features]
    if scale.zero_is_absent or not _at_limit(x, axis=1):
        return None
    heights = x - x.min(axis=1, keepdims=True)
    logarithmic = np.median(heights.max(axis=1)) > LOG_RANGE[0] and heights.max() < LOG_RANGE[1]
    least, heights = smallest(heights)[:, None], heights[:, features]
    if not logarithmic:
        return (heights / least).round(6).clip(max=LARGEST)
    best, error = heights, np.inf
    # Whole reads show the base and the pseudocount. Without them, natural logarithms are likeliest.
    for base, added in product((np.e, 2.0, 10.0), (0, 1)):
        reads = ((heights > 0) * (base**heights - added) / (base**least - added)).round(6)
        few = reads[(reads > 1) & (reads < 10)]
        if (off := min(np.abs(few - few.round()).mean() if len(few) else 1, WHOLE)) < error:
            best, error = reads, off
    return best.clip(max=LARGEST)


def _of_reads(
    reads: Floats, classes: Classes, min_prevalence: float, rng: np.random.Generator
) -> tuple[Floats, Bools]:
    """Each feature is thinned to the class in which its reads are fewest, and then censored."""
    counts = np.ceil(reads.clip(max=LARGEST) - 1e-6).astype(np.int64)
    for _ in range(ROUNDS):
        # The upper half of its detections tells a feature's level, with the least counting noise.
        upper = np.maximum(classes.means(counts > 0).min(axis=0) / 2, 1 / classes.sizes.min())
        top = classes.quantiles(counts + rng.random(counts.shape)) > 1 - upper
        level = classes.means(np.log(counts.clip(1)) * top) / classes.means(top).clip(1e-300)
        counts = rng.binomial(counts, np.exp(level.min(axis=0) - level)[classes.labels])
    detected, kept = _censored(counts, classes, min_prevalence, rng)
    # Were equal counts left tied, the samples' sizes would rank them, alike in every feature.
    levels = np.log(counts[:, kept].clip(1) + rng.uniform(-0.5, 0.5, detected.shape))
    for own in classes.members:
        levels[own] -= _sizes(levels[own], detected[own])
    return _relative(_normal_scores(levels, detected, classes, rng)), kept


def _of_presence(x: Floats, classes: Classes, min_prevalence: float) -> tuple[Floats, Bools]:
    """No change to a 0/1 feature leaves its correlations as they were, so a feature is compared
    only if it is about as prevalent in every class. Its absences must be common enough too."""
    present, sizes = classes.means(x).clip(0, 1), classes.sizes
    angles = 2 * np.arcsin(np.sqrt(present))
    unlike = sizes @ (angles - np.average(angles, axis=0, weights=sizes)) ** 2
    kept = _common(np.minimum(present, 1 - present).min(axis=0), classes, min_prevalence)
    kept &= unlike < chdtri(len(sizes) - 1, ALIKE)
    return _relative(x[:, kept] / x[:, kept].std(axis=0)), kept


def _common(prevalence: Floats, classes: Classes, min_prevalence: float) -> Bools:
    """In that fraction of the samples, and in enough of the smallest class."""
    return prevalence > max(min_prevalence, LEAST_SAMPLES / classes.sizes.min()) - 1e-9


def _of_values(
    x: Floats, limited: bool, classes: Classes, min_prevalence: float, rng: np.random.Generator
) -> tuple[Floats, Bools]:
    ranks = rankdata(x, "dense", axis=0) - limited
    detected, kept = _censored(ranks, classes, min_prevalence, rng)
    scores = _normal_scores(ranks[:, kept], detected, classes, rng)
    return _relative(scores) if limited else scores, kept


def _at_limit(x: Floats, axis: int) -> bool:
    """Whether many cells tie for their sample's (1) or their feature's (0) least value."""
    return bool(np.mean(x == x.min(axis=axis, keepdims=True)) - 1 / x.shape[axis] > AT_LIMIT)


def _censored(
    x: Ints, classes: Classes, min_prevalence: float, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """The cells that are left when each feature's least values are dropped until every class has
    the same prevalence, for the features that stay common enough."""
    shared = classes.means(x > 0).min(axis=0)
    kept = _common(shared, classes, min_prevalence)
    x = x[:, kept]
    return (x > 0) & (classes.quantiles(x + rng.random(x.shape)) > 1 - shared[kept]), kept


def _sizes(logs: Floats, detected: Bools) -> Floats:
    """Each sample's level, fitted on the features that it has, so that zeros do not move it.
    Steady features count for more."""
    size, samples = np.zeros((len(logs), 1)), detected.sum(axis=0) + 1e-9
    for _ in range(ROUNDS + 1):
        above = logs - ((logs - size) * detected).sum(axis=0) / samples
        variance = (((above - size) ** 2 * detected).sum(axis=0) + 1) / (samples + 1)
        weights = detected / np.sqrt(variance)
        size = ((above * weights).sum(axis=1) / weights.sum(axis=1).clip(1e-9))[:, None]
    return size


def _normal_scores(
    levels: Floats, detected: Bools, classes: Classes, rng: np.random.Generator
) -> Floats:
    """Ranks within each class, as normal deviates. Undetected cells share the mean of theirs."""
    untied = np.where(detected, levels, -1e3) + 1e-6 * rng.random(levels.shape)
    scores = ndtri(classes.quantiles(untied))
    low = classes.means(scores * ~detected) / classes.means(~detected).clip(1e-300)
    return np.where(detected, scores, low[classes.labels])


def _relative(scores: Floats) -> Floats:
    """Less each sample's mean, as in a centred log-ratio. A shallow sample has few features, and so
    has one whose reads go to a single bloom: either would make all features correlate."""
    return scores - scores.sum(axis=1, keepdims=True) / max(scores.shape[1], 1)


def standardised(x: Floats, classes: Classes) -> Floats:
    """With the mean 0 and the variance 1 in every class; 0 where it does not vary."""
    x = x - classes.means(x)[classes.labels]
    variance = classes.means(x * x)
    return x / np.where(variance > 1e-12, np.sqrt(variance), np.inf)[classes.labels]
