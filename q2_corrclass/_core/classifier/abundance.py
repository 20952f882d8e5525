"""Evidence from abundance alone: a linear discriminant on ranks. It sees shifts in the mean."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints
from ..schema import stored
from .linear_algebra import class_means, leading_axes

AXES = 20  # the pooled covariance is these leading axes over an even floor...
FLOOR = 2.0  # ...this many times what noise would give; a high one carries over to new cohorts
SURE_SIGNAL = 9  # a feature three standard errors apart gets half the weight of a sure marker...
NO_SIGNAL = 0.2  # ...and one that shows nothing keeps this much, since weak effects add up
VARIANCE_FLOOR = 0.1  # of the mean variance: keeps the rarest features from being blown up
TINY = 1e-12


@stored("abundance")
@dataclass(frozen=True)
class Abundance:
    slopes: Annotated[Floats, "kept", "classes"]
    intercepts: Annotated[Floats, "classes"]

    def __call__(self, ranks: Floats) -> Floats:
        return ranks @ self.slopes + self.intercepts


def fit_abundance(ranks: Floats, labels: Ints, weights: Floats) -> Abundance:
    """Features are stretched by their own signal, so that a few markers are not lost among many."""
    means = class_means(ranks, labels, weights)
    noise = means[labels]
    noise -= ranks
    noise *= np.sqrt(weights / weights.sum())[:, None].astype(noise.dtype)
    within = np.einsum("ij,ij->j", noise, noise)
    signal = shift_signal(means, within, weights.sum())
    trust = (signal**2 + NO_SIGNAL * SURE_SIGNAL**2) / (signal**2 + SURE_SIGNAL**2)
    stretch = np.sqrt(trust / (within + VARIANCE_FLOOR * within.mean() + TINY))
    noise *= stretch
    values, axes = leading_axes(noise, AXES, refinements=1)
    floor = FLOOR * within @ stretch**2 * (1 / len(stretch) + 1 / weights.sum()) + TINY
    centre = means.mean(axis=0)
    shifts = (means - centre) * stretch
    slopes = (shifts - shifts @ axes.T * (values / (values + floor)) @ axes) / floor
    intercepts = -(slopes * stretch) @ centre - (slopes * shifts).sum(axis=1) / 2
    return Abundance((slopes * stretch).T, intercepts)


def shift_signal(means: Floats, within: Floats, samples: float) -> Floats:
    """Each feature's variance between classes, as a multiple of what chance would give."""
    between = means.var(axis=0)
    return samples * between / (between + within + TINY) / (len(means) - 1)
