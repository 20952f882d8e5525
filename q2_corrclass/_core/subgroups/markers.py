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
    return centred.T @ (members * _contrast(members)).astype(centred.dtype)


def marker_rises(rise: Floats, members: Bools, variance: Floats, tests: int = 0) -> Floats:
    """The rises that pass a t-test and are not trivial; else zero. Bonferroni's correction is for
    so many `tests`, or else for the features given."""
    freedom = len(members) - 2
    t = special.stdtrit(freedom, ERROR_RATE / (tests or len(variance)))
    explained = t**2 / (t**2 + freedom)
    sides = explained * len(members) * variance, _contrast(members)
    significant = rise * (rise > np.outer(*(np.sqrt(each, dtype=rise.dtype) for each in sides)))
    return significant * (significant >= MIN_RISE * significant.max(axis=0))


def precision(variance: Floats) -> Floats:
    """What a feature's rise is multiplied by to give its weight in a score."""
    return 1 / (variance + RIDGE * variance.mean() + np.finfo(np.float32).tiny)


def levels(scores: Floats, members: Bools, new: Floats | None = None) -> Floats:
    """Scores, or `new` ones, on the scale where other samples average 0 and the members 1."""
    size, total = members.sum(axis=0), (scores * members).sum(axis=0)
    inside, outside = total / size, (scores.sum(axis=0) - total) / (len(members) - size)
    span = np.where(inside == outside, 1, inside - outside)
    return ((scores if new is None else new) - outside) / span


def fence(scores: Floats, outside: float) -> float:
    """The lowest score that is still like these members', where other samples score `outside`."""
    typical = float(np.median(scores))
    return typical - max(outlying(scores), (1 - MAX_FENCE) * abs(typical - outside))


def _contrast(members: Bools) -> Floats:
    inside = members.sum(axis=0)
    return 1 / inside + 1 / (len(members) - inside)
