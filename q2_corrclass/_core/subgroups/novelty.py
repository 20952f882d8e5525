"""Each pattern's exemplars, and how far from them its own samples reach."""

import numpy as np

from ..arrays import Floats, Ints
from ..novelty import Neighbourhood, Points, nearest_mean
from ..order import at_most
from .markers import outlying
from .profiles import Profiles

MAX_EXEMPLARS = 200  # kept for each pattern, which bounds the model's size
MAX_CALIBRATION = 1000  # enough to place a quantile of 98%
NEAR_FRACTION = 1 / 3  # of the exemplars count as near: a few strays must not vouch for a newcomer
MIN_NEAR = 3
FALSE_ALARMS = 0.02  # the fraction of ordinary samples that a limit is set to call unknown
MIN_LIKENESS = 0.4  # of the typical cosine; near zero, distances crowd and quantiles mean little
ROUNDING = 1e-6  # so that a distance equal to the limit falls on one side on every machine


def fit_neighbourhoods(
    training: Profiles, groups: list[Ints], remainder: int | None, subjects: Ints
) -> tuple[Neighbourhood, ...]:
    """One for each group of rows, then one for all samples.

    The `remainder` is the group that is in no bicluster. It may be a real subgroup, but it also
    collects strays, which would vouch for any newcomer. So it is held to the standard of all the
    groups' samples together.
    """
    fitted = [_held_out(training, rows, subjects) for rows in [*groups, training.rows]]
    limits = [_limit(distances) for _, _, distances in fitted]
    if remainder is not None:
        sizes = [len(_deep(training, rows)) for rows in groups]
        pooled = np.concatenate([np.resize(each[2], size) for each, size in zip(fitted, sizes)])
        limits[remainder] = min(limits[remainder], _limit(pooled))
        if training.profiler.preparation.scale.relative:
            cosine = MIN_LIKENESS * (1 - np.median(pooled) ** 2 / 2)
            limits[remainder] = min(limits[remainder], float(np.sqrt(2 - 2 * cosine)))
    return tuple(Neighbourhood(*each[:2], limit) for each, limit in zip(fitted, limits))


def _deep(training: Profiles, rows: Ints) -> Ints:
    deep = rows[~training.shallow[rows]]
    return deep if len(deep) > MIN_NEAR else rows


def _held_out(training: Profiles, rows: Ints, subjects: Ints) -> tuple[Points, int, Floats]:
    """Exemplars, how many count as near, and the samples' distances to those of other subjects."""
    rows = at_most(_deep(training, rows), MAX_CALIBRATION)
    points = training.profiler.points(training.rarefied[rows])
    chosen = at_most(np.arange(len(rows)), MAX_EXEMPLARS)
    own = subjects[rows][:, None] == subjects[rows][chosen]
    if own.all(axis=1).any():  # one subject's repeats can only be compared with one another
        own = np.arange(len(rows))[:, None] == chosen
    near = int(min(len(chosen) - own.sum(axis=1).max(), max(MIN_NEAR, NEAR_FRACTION * len(chosen))))
    if not near:
        return points, 1, np.zeros(1)
    distances = np.where(own, np.inf, points.distances(points[chosen]))
    return points[chosen], near, nearest_mean(distances, near)


def _limit(held_out: Floats) -> float:
    # A new sample exceeds the i-th of n held-out distances with chance 1 - i / (n + 1).
    limit = np.quantile(held_out, 1 - FALSE_ALARMS, method="weibull")
    if (len(held_out) + 1) * FALSE_ALARMS < 1:  # even the largest of so few is often exceeded
        limit = max(limit, np.median(held_out) + outlying(held_out))
    return float(limit) + ROUNDING
