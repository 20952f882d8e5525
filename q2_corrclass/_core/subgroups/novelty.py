"""Whether a sample is like the training samples of its pattern, or unlike any of them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, Matrix, row_squares
from ..order import at_most
from .markers import outlying
from .profiles import Profiler, Training

MAX_EXEMPLARS = 200  # kept for each pattern, which bounds the model's size
MAX_CALIBRATION = 1000  # enough to place a quantile of 98%
NEAR_SHARE = 1 / 3  # of the exemplars count as near: a few strays must not vouch for a newcomer
MIN_NEAR = 3
FALSE_ALARMS = 0.02  # the share of ordinary samples that a limit is set to call unknown
MAX_DEVIATION = 3.0  # one wild feature among many must not make a sample unknown
COMPOSITIONS = ("counts", "proportions")
MIN_LIKENESS = 0.4  # of the typical cosine; near zero, distances crowd and quantiles mean little
ROUNDING = 1e-6  # so that a distance equal to the limit falls on one side on every machine


@dataclass(frozen=True)
class Points:
    """Profiles as they are compared, with their squared lengths over all features."""

    profiles: Annotated[Floats, "points", "profile"]
    squares: Annotated[Floats, "points"]

    @classmethod
    def of(cls, rescaled: Matrix, profiler: Profiler) -> "Points":
        """Features outside the profile add to a sample's length, and so to its distance from any
        other. Compositions are compared by direction, since rarefying shortens the diverse ones."""
        profiles, kind = profiler.select(rescaled), profiler.reading.kind
        if kind == "continuous":
            profiles = profiles.clip(-MAX_DEVIATION, MAX_DEVIATION)
            return cls(profiles, np.square(profiles).sum(axis=1))
        squares = row_squares(rescaled)
        if kind in COMPOSITIONS:
            return cls(profiles / np.sqrt(squares)[:, None], np.ones(len(profiles)))
        return cls(profiles, squares)

    def __getitem__(self, rows: Ints) -> "Points":
        return Points(self.profiles[rows], self.squares[rows])

    def distances(self, other: "Points") -> Floats:
        products = self.profiles @ other.profiles.T
        return np.sqrt(np.maximum(self.squares[:, None] + other.squares - 2 * products, 0))


@dataclass(frozen=True)
class Reference:
    """Some training samples, and how far from the nearest of them an ordinary sample can be."""

    exemplars: Points
    near: int
    limit: float

    def __post_init__(self) -> None:
        if not 0 < self.near <= len(self.exemplars.squares) or self.limit <= 0:
            raise ValueError("a subgroup's reference samples are incomplete")

    def novelty(self, points: Points) -> Floats:
        """Distances as a multiple of the limit: a sample above 1 is unlike these."""
        return _nearest_mean(points.distances(self.exemplars), self.near) / self.limit


def fit_references(
    training: Training, groups: list[Ints], remainder: int | None, subjects: Ints
) -> tuple[Reference, ...]:
    """One reference for each group of rows, then one for all samples.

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
        if training.profiler.reading.kind in COMPOSITIONS:
            cosine = MIN_LIKENESS * (1 - np.median(pooled) ** 2 / 2)
            limits[remainder] = min(limits[remainder], float(np.sqrt(2 - 2 * cosine)))
    return tuple(Reference(points, near, limit) for (points, near, _), limit in zip(fitted, limits))


def _deep(training: Training, rows: Ints) -> Ints:
    deep = rows[~training.shallow[rows]]
    return deep if len(deep) > MIN_NEAR else rows


def _held_out(training: Training, rows: Ints, subjects: Ints) -> tuple[Points, int, Floats]:
    """Exemplars, how many count as near, and the samples' distances to those of other subjects."""
    rows = at_most(_deep(training, rows), MAX_CALIBRATION)
    points = Points.of(training.rescaled[rows], training.profiler)
    chosen = at_most(np.arange(len(rows)), MAX_EXEMPLARS)
    own = subjects[rows][:, None] == subjects[rows][chosen]
    if own.all(axis=1).any():  # one subject's repeats can only be compared with one another
        own = np.arange(len(rows))[:, None] == chosen
    near = int(min(len(chosen) - own.sum(axis=1).max(), max(MIN_NEAR, NEAR_SHARE * len(chosen))))
    if not near:
        return points, 1, np.zeros(1)
    distances = np.where(own, np.inf, points.distances(points[chosen]))
    return points[chosen], near, _nearest_mean(distances, near)


def _nearest_mean(distances: Floats, count: int) -> Floats:
    return np.partition(distances, count - 1, axis=1)[:, :count].mean(axis=1)


def _limit(held_out: Floats) -> float:
    # A new sample exceeds the i-th of n held-out distances with chance 1 - i / (n + 1).
    limit = np.quantile(held_out, 1 - FALSE_ALARMS, method="weibull")
    if (len(held_out) + 1) * FALSE_ALARMS < 1:  # even the largest of so few is often exceeded
        limit = max(limit, np.median(held_out) + outlying(held_out))
    return float(limit) + ROUNDING
