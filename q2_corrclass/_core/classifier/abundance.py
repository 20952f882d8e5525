"""Evidence from abundance alone: a linear discriminant on ranks. It sees shifts in the mean."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints
from ..schema import stored
from .linear_algebra import Components, class_means

CHANCE = 4  # the signal of a feature two standard errors apart, which doubles its room
AXES = 10
JITTER = 1e-6  # keeps the equations solvable when there are more axes than samples
TINY = 1e-12


@stored("abundance")
@dataclass(frozen=True)
class Abundance:
    slopes: Annotated[Floats, "kept", "classes"]
    intercepts: Annotated[Floats, "classes"]

    def __call__(self, ranks: Floats) -> Floats:
        return ranks @ self.slopes.astype(ranks.dtype) + self.intercepts


def fit_abundances(
    ranks: Floats, leading: Components, labels: Ints, weights: Floats
) -> list[Abundance]:
    """One for each row of `weights`, all on one scale.

    It is a ridge regression whose prior gives a feature room by its own signal, so that a few
    markers are not lost among many. Features count as independent, but for the noise that goes
    with the table's leading axes (Nyström).
    """
    means, samples = class_means(ranks, labels, weights).astype(float), weights.sum(1)[:, None]
    centres, variances = means.mean(axis=1, keepdims=True), leading.variances + TINY
    room = 1 + (shift_signal(means, variances, samples) / CHANCE) ** 2
    trust = room / (room + room.sum(axis=1, keepdims=True) / samples)
    shifts, precisions = means - centres, (trust / variances)[:, None]
    loadings, among_axes = _noise(ranks, leading.scores[:, :AXES], labels, weights / samples)
    scaled = loadings * precisions
    system = scaled @ loadings.swapaxes(1, 2) + among_axes
    explained = np.linalg.solve(system, scaled @ shifts.swapaxes(1, 2))
    slopes = shifts * precisions - explained.swapaxes(1, 2) @ scaled
    slopes /= np.sqrt((slopes**2 @ variances).mean(axis=1))[:, None, None] + TINY
    intercepts = -(slopes * (centres + shifts / 2)).sum(axis=2)
    return [Abundance(each.T, offsets) for each, offsets in zip(slopes, intercepts)]


def _noise(ranks: Floats, scores: Floats, labels: Ints, fractions: Floats) -> tuple[Floats, Floats]:
    """For each fit, the covariances within classes of the scores with the ranks and themselves."""
    noise = scores - class_means(scores, labels, fractions)[:, labels]
    weighted = (noise * fractions[..., None]).swapaxes(1, 2)
    fits, axes, samples = weighted.shape
    loadings = weighted.reshape(fits * axes, samples).astype(ranks.dtype, copy=False) @ ranks
    among = weighted @ noise + JITTER * np.eye(axes)
    return loadings.reshape(fits, axes, ranks.shape[1]).astype(float, copy=False), among


def shift_signal(means: Floats, within: Floats, samples: Floats | float) -> Floats:
    """Each feature's variance between classes, as a multiple of what chance would give."""
    between = means.var(axis=-2)
    return samples * between / (between + within + TINY) / (means.shape[-2] - 1)
