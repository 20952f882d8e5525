"""Evidence from each class's correlation structure: how well a sample fits it, and distorts it."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints
from ..distortion import CONSTANT, Reference, distortion
from .linear_algebra import class_means, leading_axes
from .weights import effective_sizes

AXES = 10  # a class's correlation matrix is these leading axes over an even floor...
FLOOR = 2.0  # ...of this height
NOISE_SHARE = 0.75  # of a feature's variance: the part taken to be independent of all others
POOLED_SHARE = 0.1  # of a class's variances: steadies features that hardly vary in the class
PHI_AXES = 3  # later axes have near-equal eigenvalues, and turn at the slightest push
PHI_DIMENSION = 10


@dataclass(frozen=True)
class Structure:
    references: Annotated[tuple[Reference, ...], "classes"]
    sizes: Annotated[Floats, "classes"]  # effective numbers of samples
    pooled_scale: Annotated[Floats, "compared"]

    def __post_init__(self) -> None:
        if (self.pooled_scale <= 0).any() or (self.sizes <= 0).any():
            raise ValueError("the class sizes and pooled spreads are not all positive")

    def fit(self, x: Floats) -> Floats:
        """The Gaussian log-likelihood under each class's correlations, up to a constant per sample.

        Every class sees the same standardised sample, taken from its nearest class mean, so that a
        shift in the means cannot pass for a difference in structure.
        """
        means = np.array([group.mean for group in self.references]) / self.pooled_scale
        centre = means.mean(axis=0)
        means, z = means - centre, x / self.pooled_scale - centre
        z -= means[(z @ means.T - (means * means).sum(axis=1) / 2).argmax(axis=1)]
        return np.transpose(
            [_log_likelihood(*group, z) for group in zip(self.references, self.sizes)]
        )

    def log_affinity(self, x: Floats) -> Floats:
        """−log φ, with unsigned terms over each class's leading axes."""
        leading = (
            replace(group, values=group.values[:PHI_AXES], axes=group.axes[:PHI_AXES])
            for group in self.references
        )
        return -np.log([distortion(group, x, PHI_DIMENSION, None) for group in leading]).T


def fit_structure(x: Floats, labels: Ints, weights: Floats) -> Structure:
    means, pooled_scale, groups = standardise(x, labels, weights)
    references = tuple(
        Reference(mean, scale, *leading_axes(rows, AXES, refinements=3))
        for mean, (scale, rows) in zip(means, groups)
    )
    return Structure(references, effective_sizes(labels, weights), pooled_scale)


def standardise(
    x: Floats, labels: Ints, weights: Floats
) -> tuple[Floats, Floats, list[tuple[Floats, Floats]]]:
    """Class means, pooled spreads, and per class its spreads and rows whose product is its S."""
    means = class_means(x, labels, weights)
    shares = weights / np.bincount(labels, weights)[labels]
    members = (labels == label for label in range(len(means)))
    classes = [(x[own] - mean) * np.sqrt(shares[own, None]) for own, mean in zip(members, means)]
    variances = np.array([np.einsum("ij,ij->j", rows, rows) for rows in classes])
    pooled = variances.mean(axis=0)
    varies = pooled > (CONSTANT * np.abs(means).max(axis=0)) ** 2
    pooled[~varies] = 1
    scales = np.sqrt((1 - POOLED_SHARE) * variances + POOLED_SHARE * pooled)
    return means, np.sqrt(pooled), [(s, rows * (varies / s)) for s, rows in zip(scales, classes)]


def strengths(values: Floats, features: int, samples: float) -> Floats:
    """The variance that new samples really have along each axis, above the noise.

    Noise alone gives eigenvalues up to the Marchenko-Pastur edge, and those count for nothing.
    Larger ones are corrected for their upward bias, and for their axes being found only roughly.
    """
    ratio = NOISE_SHARE * features / max(samples - 1, 1)
    values = np.maximum(values, (1 + np.sqrt(ratio)) ** 2)
    middle = (values + 1 - ratio) / 2
    spikes = middle + np.sqrt(np.maximum(middle**2 - values, 0)) - 1
    return np.maximum(spikes**2 - ratio, 0) / (spikes + ratio)


def _log_likelihood(group: Reference, samples: float, z: Floats) -> Floats:
    extra = strengths(group.values, z.shape[1], samples)
    explained = (z @ group.axes.T) ** 2 @ (extra / (extra + FLOOR)) / FLOOR
    return (explained - np.log1p(extra / FLOOR).sum()) / 2
