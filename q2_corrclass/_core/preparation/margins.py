"""Scores whose correlations follow neither abundance, nor prevalence, nor depth.

A feature that is rarer in one class has more zeros and more counting noise there, and both weaken
its correlations. So every class is given the same distribution of each feature, its margin, and
only the dependence between features is left to differ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtri
from scipy.stats import rankdata

from ..arrays import Bools, Floats, Ints, Matrix, as_csr, dense
from .abundances import Abundances
from .depth import match_depths
from .scale import LARGEST, Presence, Scale

ROUNDS = 2  # of fitting or thinning: a third changes nothing that a test can see
AT_LIMIT = 0.05  # of a continuous table's cells: so many ties at the bottom are a detection limit
ALIKE = 0.2  # the p-value above which a feature counts as equally prevalent in all classes


@dataclass(frozen=True)
class Classes:
    """Samples' classes, and weights that give every class the same mix of strata."""

    labels: Ints
    strata: Ints
    weights: Floats  # they sum to 1 in each class

    @property
    def members(self) -> list[Bools]:
        return [self.labels == label for label in range(self.labels.max() + 1)]

    @property
    def sizes(self) -> Floats:
        """Effective numbers of samples."""
        return 1 / np.bincount(self.labels, self.weights**2)

    def means(self, x: Floats | Bools) -> Floats:
        return (np.array(self.members) * self.weights) @ x

    def quantiles(self, x: Floats) -> Floats:
        """Of each cell, among its feature's cells in its class. `x` must have no ties."""
        found = np.empty(x.shape)
        for own in self.members:
            order = np.argsort(x[own].T)
            weights, part = self.weights[own][order], np.empty(order.shape)
            np.put_along_axis(part, order, weights.cumsum(axis=1) - weights / 2, axis=1)
            found[own] = part.T
        least = 0.5 / len(x)  # a sample without weight may lie beyond all others
        return found.clip(least, 1 - least)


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
    reads_kept = 1.0
    cells = (scale.as_reads(x) if isinstance(scale, Abundances) else x)[:, features]
    rows, columns = scale.order(cells)  # so that the draws do not depend on the table's order
    cells, features = cells[rows][:, columns], features[columns]
    classes = Classes(*(each[rows] for each in vars(classes).values()))
    if isinstance(scale, Abundances):
        matched = match_depths(as_csr(cells), classes.labels, rng.integers(2**32), classes.strata)
        reads_kept = min(1.0, float(matched.sum() / cells.sum()))
        scores, kept = _of_reads(dense(matched), classes, min_prevalence, rng)
    elif isinstance(scale, Presence):
        scores, kept = _of_presence(dense(cells), classes)
    else:
        scores, kept = _of_values(cells, classes, min_prevalence, rng)
    order = np.argsort(features[kept])
    return scores[np.argsort(rows)][:, order], features[kept][order], reads_kept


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


def _of_presence(x: Floats, classes: Classes) -> tuple[Floats, Bools]:
    """No change to a 0/1 feature leaves its correlations as they were, so a feature is compared
    only if it is about as prevalent in every class."""
    angles, sizes = 2 * np.arcsin(np.sqrt(classes.means(x).clip(0, 1))), classes.sizes
    unlike = sizes @ (angles - np.average(angles, axis=0, weights=sizes)) ** 2
    kept = unlike < chdtri(len(sizes) - 1, ALIKE)
    return _relative(standardised(x[:, kept], classes)), kept


def _of_values(
    x: Floats, classes: Classes, min_prevalence: float, rng: np.random.Generator
) -> tuple[Floats, Bools]:
    """Logarithms or log-ratios of counts still show their zeros, as ties for a sample's or a
    feature's least value. The height above that limit then takes the place of the count."""
    for axis in (1, 0):
        height = x - x.min(axis=axis, keepdims=True)
        if limited := np.mean(height == 0) - 1 / x.shape[axis] > AT_LIMIT:
            break
    ranks = rankdata(height, "dense", axis=0) * ((height > 0) | (not limited))
    detected, kept = _censored(ranks, classes, min_prevalence, rng)
    scores = _normal_scores(ranks[:, kept], detected, classes, rng)
    return _relative(scores) if limited else scores, kept


def _censored(
    x: Ints, classes: Classes, min_prevalence: float, rng: np.random.Generator
) -> tuple[Bools, Bools]:
    """The cells that are left when each feature's least values are dropped until every class has
    the same prevalence, for the features that stay common enough."""
    shared = classes.means(x > 0).min(axis=0)
    kept = shared > max(min_prevalence, 2 / classes.sizes.min()) - 1e-9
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
    """Less each sample's mean, as in a centred log-ratio. Otherwise all features would correlate
    through the number that a sample has, and so through its depth."""
    return scores - scores.sum(axis=1, keepdims=True) / max(scores.shape[1], 1)


def standardised(x: Floats, classes: Classes) -> Floats:
    """With the mean 0 and the variance 1 in every class; 0 where it does not vary."""
    x = x - classes.means(x)[classes.labels]
    variance = classes.means(x * x)
    return x / np.where(variance > 1e-12, np.sqrt(variance), np.inf)[classes.labels]
