"""The features that are raised in a set of samples, and the score that they give each sample."""

import numpy as np
from scipy import special

from ..arrays import Bools, Floats
from ..novelty import outlying

ERROR_RATE = 0.05  # the chance of any false marker in a set of samples that was fixed beforehand
MIN_RISE = 0.1  # of the largest rise: in a big table, trivial differences are significant too
MAX_FENCE = 0.7  # of the way up to the members' median: however alike they are, so high will do
RIDGE = 0.1  # of the mean variance, so that a feature that hardly varies does not rule a score


def rises(centred: Floats, members: Bools) -> Floats:
    """Features × sets: the mean inside each set of samples (a column) less the mean outside."""
    return centred.T @ members.astype(centred.dtype) * _contrast(members)


def marker_rises(rise: Floats, members: Bools, variance: Floats, tests: int = 0) -> Floats:
    """The rises that pass a t-test and are not trivial; else zero. Bonferroni's correction is for
    so many `tests`, or else for the features given."""
    freedom = len(members) - 2
    t = special.stdtrit(freedom, ERROR_RATE / (tests or len(variance)))
    explained = t**2 / (t**2 + freedom)
    least = np.sqrt(explained * len(members) * variance[:, None] * _contrast(members))
    significant = np.where(rise > least, rise, 0)
    return np.where(significant >= MIN_RISE * significant.max(axis=0), significant, 0)


def precision(variance: Floats) -> Floats:
    """What a feature's rise is multiplied by to give its weight in a score."""
    return 1 / (variance + RIDGE * variance.mean() + np.finfo(np.float32).tiny)


def levels(scores: Floats, members: Bools, new: Floats | None = None) -> Floats:
    """Scores, or `new` ones, on the scale where other samples average 0 and the members 1."""
    inside = (scores * members).sum(axis=0) / members.sum(axis=0)
    outside = (scores * ~members).sum(axis=0) / (~members).sum(axis=0)
    return ((scores if new is None else new) - outside) / np.where(
        inside == outside, 1, inside - outside
    )


def fence(scores: Floats, outside: float) -> float:
    """The lowest score that is still like these members', where other samples score `outside`."""
    typical = float(np.median(scores))
    return typical - max(outlying(scores), (1 - MAX_FENCE) * abs(typical - outside))


def _contrast(members: Bools) -> Floats:
    inside = members.sum(axis=0)
    return 1 / inside + 1 / (len(members) - inside)
