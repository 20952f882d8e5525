"""Evidence from abundance alone: a linear discriminant on ranks. It sees shifts in the mean."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats
from ..schema import stored
from .linear_algebra import Components

SHARPNESS = 2  # the power of its signal by which a feature counts
TINY = 1e-12


@stored("abundance")
@dataclass(frozen=True)
class Abundance:
    slopes: Annotated[Floats, "kept", "classes"]
    intercepts: Annotated[Floats, "classes"]

    def __call__(self, ranks: Floats) -> Floats:
        return ranks @ self.slopes.astype(ranks.dtype) + self.intercepts


def fit_abundances(means: Floats, samples: Floats, ranks: Components) -> list[Abundance]:
    """One for each fit, from its class means (fits × classes × features) and number of samples.

    It is a ridge regression whose prior gives a feature room by its own signal, so that a few
    markers are not lost among many. Only the leading axes of the noise are allowed for.
    """
    centres, samples = means.mean(axis=1, keepdims=True), samples[:, None]
    shifts, variances = means - centres, ranks.variances + TINY
    room = 1 + shift_signal(means, variances, samples) ** SHARPNESS
    total = room.sum(axis=1, keepdims=True)
    floor = (room**2).sum(axis=1, keepdims=True) / total + total / samples
    prior = (room / floor / variances)[:, None]
    # How each feature goes with each axis, within classes.
    along = (shifts @ ranks.axes.T).transpose(0, 2, 1) / means.shape[1]
    loadings = ranks.axes * ranks.values[:, None] - along @ shifts
    weighted = loadings * prior
    system = (weighted + ranks.axes) @ loadings.transpose(0, 2, 1) + TINY * np.eye(len(ranks.axes))
    noise = np.linalg.solve(system, weighted @ shifts.transpose(0, 2, 1))
    slopes = shifts * prior - noise.transpose(0, 2, 1) @ weighted
    intercepts = -(slopes * (centres + shifts / 2)).sum(axis=2)
    return [Abundance(each.T, offsets) for each, offsets in zip(slopes, intercepts)]


def shift_signal(means: Floats, within: Floats, samples: Floats | float) -> Floats:
    """Each feature's variance between classes, as a multiple of what chance would give."""
    between = means.var(axis=-2)
    return samples * between / (between + within + TINY) / (means.shape[-2] - 1)
