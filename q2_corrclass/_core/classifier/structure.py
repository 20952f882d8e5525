"""Evidence from each class's correlation structure: how well a sample fits it, and distorts it."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints
from ..distortion import CONSTANT, Reference, distortion
from .linear_algebra import class_means, leading_axes

AXES = 10  # a class's correlation matrix is these leading axes over an even floor...
FLOOR = 2.0  # ...of this height, which shrinks away axes that are mostly noise
POOLED_SHARE = 0.1  # of a class's variances: steadies features that hardly vary in the class
PHI_AXES = 3  # later axes have near-equal eigenvalues, and turn at the slightest push
PHI_DIMENSION = 10


@dataclass(frozen=True)
class Structure:
    references: Annotated[tuple[Reference, ...], "classes"]
    pooled_scale: Annotated[Floats, "compared"]

    def __post_init__(self) -> None:
        if (self.pooled_scale <= 0).any():
            raise ValueError("the pooled spreads are not all positive")

    def fit(self, x: Floats) -> Floats:
        """The Gaussian log-likelihood under each class's correlations, up to a constant per sample.

        Every class sees the same standardised sample, taken from its nearest class mean, so that a
        shift in the means cannot pass for a difference in structure.
        """
        means = np.array([group.mean for group in self.references]) / self.pooled_scale
        centre = means.mean(axis=0)
        means, z = means - centre, x / self.pooled_scale - centre
        z -= means[(z @ means.T - (means * means).sum(axis=1) / 2).argmax(axis=1)]
        return np.transpose([_log_likelihood(group, z) for group in self.references])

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
    return Structure(references, pooled_scale)


def standardise(
    x: Floats, labels: Ints, weights: Floats
) -> tuple[Floats, Floats, list[tuple[Floats, Floats]]]:
    """Class means, pooled spreads, and per class its spreads and rows whose product is its S."""
    means = class_means(x, labels, weights)
    shares = weights / np.bincount(labels, weights)[labels]
    noise = (x - means[labels]) * np.sqrt(shares)[:, None]
    classes = [noise[labels == label] for label in range(len(means))]
    variances = np.array([np.einsum("ij,ij->j", rows, rows) for rows in classes])
    pooled = variances.mean(axis=0)
    varies = pooled > (CONSTANT * np.abs(means).max(axis=0)) ** 2
    pooled[~varies] = 1
    scales = np.sqrt((1 - POOLED_SHARE) * variances + POOLED_SHARE * pooled)
    return means, np.sqrt(pooled), [(s, rows * (varies / s)) for s, rows in zip(scales, classes)]


def _log_likelihood(group: Reference, z: Floats) -> Floats:
    explained = (z @ group.axes.T) ** 2 @ (group.values / (group.values + FLOOR)) / FLOOR
    return (explained - np.log1p(group.values / FLOOR).sum()) / 2
