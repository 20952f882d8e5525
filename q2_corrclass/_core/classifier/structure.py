"""Evidence from each class's correlation structure: how well a sample fits it, and distorts it."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, row_squares
from ..distortion import CONSTANT, Correlations, distortion
from ..schema import stored
from ..settings import Between
from .linear_algebra import class_means, leading_axes
from .weights import effective_sizes

AXES = 10  # a class's correlation matrix is these leading axes over an even floor...
FLOOR = 2.0  # ...of this height
NOISE_FRACTION = 0.75  # of a feature's variance: the part taken to be independent of all others
POOLED_WEIGHT = 0.1  # of a class's variances: steadies features that hardly vary in the class
PHI_AXES = 3  # later axes have near-equal eigenvalues, and turn at the slightest push
PHI_DIMENSION = 10
CLEAR = 2  # standard errors
TINY = 1e-12


@stored("structure")
@dataclass(frozen=True)
class Structure:
    classes: Annotated[tuple[Correlations, ...], "classes"]
    sizes: Annotated[Floats, "classes"]  # effective numbers of samples
    pooled_scale: Annotated[Floats, "compared"]
    floor: Annotated[float, Between(0, strict=True)] = FLOOR
    noise_fraction: Annotated[float, Between(0, 1, strict=True)] = NOISE_FRACTION
    phi_axes: Annotated[int, Between(1)] = PHI_AXES
    phi_dimension: Annotated[int, Between(2, 1000)] = PHI_DIMENSION

    def __post_init__(self) -> None:
        if (self.pooled_scale <= 0).any() or (self.sizes <= 0).any():
            raise ValueError("the class sizes and pooled deviations are not all positive")

    def residuals(self, x: Floats) -> Floats:
        """Standardised samples, less their nearest class mean. Every class sees the same ones, so
        that a shift in the means counts as little as it can for a difference in structure."""
        means = np.array([group.mean for group in self.classes]) / self.pooled_scale
        centre = means.mean(axis=0)
        means, z = means - centre, x / self.pooled_scale - centre
        return z - means[(z @ means.T - (means * means).sum(axis=1) / 2).argmax(axis=1)]

    def fit(self, x: Floats) -> Floats:
        """The Gaussian log-likelihood under each class's correlations, up to a constant."""
        z = self.residuals(x)
        return np.transpose(
            [self._log_likelihood(*group, z) for group in zip(self.classes, self.sizes)]
        )

    def log_affinity(self, x: Floats) -> Floats:
        """−log φ, with unsigned terms over each class's leading axes."""
        leading = (
            replace(group, values=group.values[: self.phi_axes], axes=group.axes[: self.phi_axes])
            for group in self.classes
        )
        return -np.log([distortion(group, x, self.phi_dimension, None) for group in leading]).T

    def _log_likelihood(self, group: Correlations, samples: float, z: Floats) -> Floats:
        extra = strengths(group.values, self.noise_fraction * z.shape[1], samples)
        explained = (z @ group.axes.T) ** 2 @ (extra / (extra + self.floor)) / self.floor
        return (explained - np.log1p(extra / self.floor).sum()) / 2


def likeness(x: Floats) -> Floats:
    """For each pair of samples, how far they speak for the same correlations: the square of their
    cosine, centred."""
    z = x - x.mean(axis=0)
    z /= z.std(axis=0) + TINY
    z /= np.sqrt(row_squares(z))[:, None] + TINY
    squares = (z @ z.T) ** 2
    np.fill_diagonal(squares, 0)
    means = squares.sum(axis=1) / max(len(z) - 1, 1)
    return squares - means - means[:, None] + means.mean()


def may_differ(likeness: Floats, labels: Ints, weights: Floats) -> bool:
    """Whether samples of one class are more alike than others, beyond chance. Pairs from the same
    subject must have no `likeness`."""
    contrasts = np.eye(labels.max() + 1)[labels] * weights[:, None]
    contrasts -= weights[:, None] * (contrasts.sum(axis=0) / weights.sum())
    terms = likeness * (contrasts @ contrasts.T)
    return bool(terms.sum() > CLEAR * np.sqrt(2 * np.vdot(terms, terms)))


def fit_structure(x: Floats, labels: Ints, weights: Floats) -> Structure:
    means, pooled_scale, groups = standardise(x, labels, weights)
    classes = tuple(
        Correlations(mean, scale, *leading_axes(rows, AXES, refinements=3))
        for mean, (scale, rows) in zip(means, groups)
    )
    return Structure(classes, effective_sizes(labels, weights), pooled_scale)


def standardise(
    x: Floats, labels: Ints, weights: Floats
) -> tuple[Floats, Floats, list[tuple[Floats, Floats]]]:
    """Class means, pooled deviations, and each class's own with rows whose product is its S."""
    means = class_means(x, labels, weights)
    fractions = weights / np.bincount(labels, weights)[labels]
    members = (labels == label for label in range(len(means)))
    classes = [(x[own] - mean) * np.sqrt(fractions[own, None]) for own, mean in zip(members, means)]
    variances = np.array([np.einsum("ij,ij->j", rows, rows) for rows in classes])
    pooled = variances.mean(axis=0)
    varies = pooled > (CONSTANT * np.abs(means).max(axis=0)) ** 2
    pooled[~varies] = 1
    scales = np.sqrt((1 - POOLED_WEIGHT) * variances + POOLED_WEIGHT * pooled)
    return means, np.sqrt(pooled), [(s, rows * (varies / s)) for s, rows in zip(scales, classes)]


def strengths(values: Floats, features: float, samples: float) -> Floats:
    """The variance that new samples really have along each axis, above the noise.

    Noise alone gives eigenvalues up to the Marchenko-Pastur edge, and those count for nothing.
    Larger ones are corrected for their upward bias, and for their axes being found only roughly.
    `features` counts only their independent parts.
    """
    ratio = features / max(samples - 1, 1)
    values = np.maximum(values, (1 + np.sqrt(ratio)) ** 2)
    middle = (values + 1 - ratio) / 2
    spikes = middle + np.sqrt(np.maximum(middle**2 - values, 0)) - 1
    return np.maximum(spikes**2 - ratio, 0) / (spikes + ratio)
