"""Centring a new batch on the training samples, without its labels.

A batch's mean is off for two reasons: how it was processed, and its mix of classes. Only the first
may be removed, so the mix is estimated from the batch's linear scores.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import chdtri

from ..arrays import Floats, Ints
from ..schema import stored
from .abundance import Abundance
from .coordinates import Coordinates
from .linear_algebra import class_means

# How far a batch is off in other directions, as a fraction of the variance within classes, says how
# much else may have changed. These are the variances, for each unit of it, of the batch's offset
# toward a class and of the factor on the distance between its classes.
OFFSET, ATTENUATION = 0.7, 3.0
FACTORS = (1.25, 1.0, 0.8, 0.6, 0.4, 0.2)
LEVEL = 0.05  # of the test for an uneven mix
# Real scores are no bell curves, and in a large batch their shape would outweigh all else. So a
# batch counts as at most so many samples for each class, or more as the classes lie further apart.
WORTH = 12
VARIANCE_PRIOR = 10  # samples' worth of belief that scores vary as expected
MOST_SCORES = 1000  # evenly spaced ones stand in for more
STEPS = 100  # of expectation-maximisation
TINY = 1e-12


@stored("class-centres")
@dataclass(frozen=True)
class Centres:
    """Where new samples of each class are expected, if they are processed as in training."""

    means: Coordinates  # a row for each class
    variance: float  # of the ranks within classes, summed over the features
    samples: float  # effective, in training
    slopes: Annotated[Floats, "kept", "contrasts"]  # to scores of unit variance within classes
    deviations: Annotated[Floats, "points"]  # of those scores in each class: patients vary more

    def __post_init__(self) -> None:
        if self.variance <= 0 or self.samples <= 0 or (self.deviations <= 0).any():
            raise ValueError("its classes have no variance or no samples")

    def mix(self, mean: Floats, scores: Floats) -> Floats:
        """The fraction of each class in a batch with these mean ranks and scores.

        It is even, unless a likelihood-ratio test finds another mix.
        """
        middle, classes = self.means.ranks.mean(axis=0), len(self.means.ranks)
        contrasts, off = (self.means.ranks - middle).T, mean - middle
        off -= contrasts @ np.linalg.lstsq(contrasts, off, rcond=1e-6)[0]
        shifted = max(off @ off / self.variance - 1 / len(scores) - 1 / self.samples, 0)
        leeway = OFFSET * shifted + 1 / self.samples
        centres, scores = contrasts.T @ self.slopes, scores - middle @ self.slopes
        scores = scores[np.argsort(scores[:, 0])][:: -(-len(scores) // MOST_SCORES)]
        even = np.full(classes, 1 / classes)
        nearest = ((centres - scores.mean(axis=0)) ** 2).sum(axis=1).argmin()
        leaning = 0.98 * np.eye(classes)[nearest] + 0.02 * even
        apart = max(1.0, float((centres**2).sum(axis=1).mean()))
        fits, worth = [], min(len(scores), WORTH * classes * apart)
        for factor in FACTORS:  # as when reads are lost, the variance shrinks with the distance
            prior = -((factor - 1) ** 2) / (2 * (ATTENUATION * shifted + 1 / self.samples))
            curves = factor * centres, np.sqrt(factor) * self.deviations
            for start, free in ((even, False), (even, True), (leaning, True)):
                fit, mix = _fit_mix(scores, worth, *curves, leeway, start, free)
                fits.append((fit + prior - free * chdtri(classes - 1, LEVEL) / 2, mix))
        return max(fits, key=lambda fit: fit[0])[1]


def fit_centres(
    found: Coordinates,
    labels: Ints,
    weights: Floats,
    linear: Abundance,
    held_out: tuple[Floats, Ints, Floats],
) -> Centres:
    """`held_out` has the linear scores, labels and weights of the samples in the inner folds."""
    classes = labels.max() + 1
    membership = (labels == np.arange(classes)[:, None]) * weights
    membership /= membership.sum(axis=1, keepdims=True)
    by_class = found.mixed(membership)
    means = by_class.ranks
    squares = np.einsum("ij,ij->i", found.ranks, found.ranks)
    variance = np.mean(membership @ squares - (means**2).sum(axis=1))
    scores, known, worth = held_out
    contrast = np.linalg.svd(np.eye(classes) - 1 / classes)[0][:, :-1]
    scores = scores @ contrast
    centres = class_means(scores, known, worth)
    noise = scores - centres[known]
    # The training samples' own scores are further apart than new ones will be.
    own = (means - means.mean(axis=0)) @ linear.slopes @ contrast
    shrinkage = np.clip(np.vdot(own, centres) / (np.vdot(own, own) + TINY), 0, 1)
    covariance = noise.T * worth @ noise / worth.sum()
    covariance += (np.trace(covariance) / len(noise) + TINY) * np.eye(classes - 1)
    whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
    squares = np.bincount(known, ((noise @ whitening) ** 2).mean(axis=1))
    return Centres(
        by_class.mixed(shrinkage * np.eye(classes) + (1 - shrinkage) / classes),
        max(float(variance), TINY),
        float(weights.sum()),
        linear.slopes @ contrast @ whitening,
        np.sqrt((squares + VARIANCE_PRIOR) / (np.bincount(known) + VARIANCE_PRIOR)),
    )


def _fit_mix(
    scores: Floats,
    worth: float,
    centres: Floats,
    deviations: Floats,
    leeway: float,
    mix: Floats,
    free: bool,
) -> tuple[float, Floats]:
    """Bell curves at the classes' centres, all moved by one offset of variance `leeway`.

    Returns the log posterior, and the mix, which moves from its start only if it is `free`.
    """
    axes = scores.shape[1]
    offset, variance, best = scores.mean(axis=0) - mix @ centres, 1.0, -np.inf
    for _ in range(STEPS):
        squares = cdist(scores - offset, centres, "sqeuclidean") / deviations**2
        logs = np.log(mix + TINY) - axes * np.log(deviations) - squares / (2 * variance)
        totals = np.logaddexp.reduce(logs, axis=1, keepdims=True)
        posterior = worth * totals.mean() - offset @ offset / (2 * leeway)
        posterior -= axes * (worth + VARIANCE_PRIOR) / 2 * np.log(variance)
        posterior -= axes * VARIANCE_PRIOR / 2 / variance
        if posterior < best + 1e-4:
            break
        best, belongs = posterior, np.exp(logs - totals)
        mix = belongs.mean(axis=0) if free else mix
        seen = np.vdot(belongs, squares) / axes / len(scores)
        variance = (worth * seen + VARIANCE_PRIOR) / (worth + VARIANCE_PRIOR)
        pulls = belongs / deviations**2 * worth / len(scores)
        offset = (pulls.sum(axis=1) @ scores - pulls.sum(axis=0) @ centres) / (
            pulls.sum() + variance / leeway
        )
    return best, mix
