"""The one way to tell that a sample is unlike the training samples: how far it is from the nearest
of them, against how far they are from one another."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from .arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    as_csr,
    cell_rows,
    check_codes,
    dense,
    row_blocks,
    row_squares,
)
from .novelty import ROUNDING, nearest_mean, outlying
from .order import at_most
from .preparation.rarefying import common_depth
from .preparation.scale import Scale
from .schema import stored

EXEMPLARS = 400  # shared among the groups by size, which bounds a model's size
LEAST_EXEMPLARS = 20  # of each group, if it has them
MAX_CALIBRATION = 2000  # samples: enough to place the limit within half a percent
MAX_FEATURES = 1000  # those that weigh most; any others only lengthen a sample
MAX_GROUPS = 100  # the largest have exemplars
MOST = 2 / 3  # of a group's exemplars count as near: its strays must not vouch for a newcomer
NEAR = 20  # and no more of a group that was found: it may be a ragbag of unlike kinds
FALSE_ALARMS = 0.04  # of ordinary samples lie beyond the limit; failed libraries add to them
CLASS_ALARMS = 0.045  # beyond their own class's limit; another class takes in some of those
POWER = 0.75  # of abundances: under roots, the contaminants of one habitat vouch for another
REACH = 3.0  # standard deviations, beyond which a continuous feature adds no more to a distance
LEAST_SIGNAL = 0.25  # of a sample's squared length, even if it has only single reads
LEEWAY = 0.1  # of the squared cosine at a limit: more would let a similar habitat in
MOST_LEEWAY = 0.5  # where there are only a handful of samples to go by
CONSTANT = 1e-12  # a deviation this small beside the mean is only rounding


@stored("measure")
@dataclass(frozen=True)
class Measure:
    """Distances between directions where a zero is an absence, and else in standard deviations."""

    scale: Scale
    features: Annotated[Ints, "measured"]
    centre: Annotated[Floats, "measured"]
    weights: Annotated[Floats, "measured"]
    power: float = POWER
    reach: float = REACH
    least_signal: float = LEAST_SIGNAL

    @classmethod
    def fit(cls, x: Matrix, scale: Scale, exemplars: Ints) -> "Measure":
        if not scale.zero_is_absent:
            features = scale.top_features(x, MAX_FEATURES)
            centre, deviation = x[:, features].mean(axis=0), x[:, features].std(axis=0)
            return cls(
                scale,
                features,
                centre,
                1 / np.where(deviation > CONSTANT * abs(centre), deviation, 1),
            )
        squares = x[exemplars].power(2 * POWER)
        weight = ((1 / np.ravel(squares.sum(axis=1)).clip(min=1e-300)) @ squares).astype(np.float32)
        least = np.sort(weight)[-MAX_FEATURES - 1] if len(weight) > MAX_FEATURES else 0
        features = np.flatnonzero(weight > least if least < weight.max() else weight == least)
        return cls(scale, features, np.zeros(len(features)), np.ones(len(features)))

    def points(self, x: Matrix) -> tuple[Floats, Floats]:
        """The samples on the compared features, and their squared lengths on all."""
        if not self.scale.zero_is_absent:
            points = ((x[:, self.features] - self.centre) * self.weights).clip(
                -self.reach, self.reach
            )
            return points, row_squares(points)
        if not self.scale.has_reads:
            return dense(x[:, self.features]), row_squares(x).clip(min=1)
        # Sampling noise lengthens a shallow sample. Pairs of different reads are free of it.
        reads = self.scale.as_reads(as_csr(x))
        rows, cells = cell_rows(reads), reads.data
        pairs = np.maximum(cells - 1, 0) * cells
        signal, whole = (np.bincount(rows, v**self.power, x.shape[0]) for v in (pairs, cells**2))
        length = np.sqrt(np.maximum(signal, self.least_signal * whole)).clip(min=1e-300)
        return dense(reads[:, self.features].power(self.power)) / length[:, None], np.ones(
            len(length)
        )

    def distances(self, x: Matrix, others: Floats, other_squares: Floats) -> Floats:
        points, squares = self.points(x)
        products, squares = points @ others.T, squares[:, None]
        if not self.scale.zero_is_absent:
            return np.sqrt(np.maximum(squares + other_squares - 2 * products, 0))
        # A sample that has only some of another's features may just be shallower.
        cosines = products / np.sqrt(squares * np.minimum(squares, other_squares))
        return np.sqrt(2 - 2 * cosines.clip(max=1))


@stored("exemplars")
@dataclass(frozen=True)
class Exemplars:
    """Some training samples of each group, and how far an ordinary sample is from the nearest."""

    measure: Measure
    points: Annotated[Floats, "exemplars", None]
    squares: Annotated[Floats, "exemplars"]
    group: Annotated[Ints, "exemplars"]
    near: Annotated[Ints, "neighbourhoods"]
    limits: Annotated[Floats, "neighbourhoods"]

    def __post_init__(self) -> None:
        check_codes(self.group, len(self.near), "exemplars' groups")
        sizes = np.bincount(self.group, minlength=len(self.near))
        sound = (self.near > 0) & (self.near <= sizes) & (self.limits > 0)
        if not len(sound) or not sound.all() or self.points.shape[1] != len(self.measure.features):
            raise ValueError("its exemplars are incomplete")

    def check(self, width: int) -> None:
        check_codes(self.measure.features, width, "exemplars' features")

    def novelty(self, x: Matrix) -> Floats:
        """The distance to the nearest group as a multiple of its limit: above 1 is unlike all."""
        distances = self.measure.distances(x, self.points, self.squares)
        return (self.to_groups(distances) / self.limits).min(axis=1)

    def to_groups(self, distances: Floats) -> Floats:
        return np.column_stack(
            [nearest_mean(distances[:, self.group == g], near) for g, near in enumerate(self.near)]
        )


def fit_exemplars(x: Matrix, scale: Scale, order: Ints, groups: Ints, subjects: Ints) -> Exemplars:
    """Of groups that were found."""
    return Calibration(x, scale, order, groups, subjects).exemplars()


class Calibration:
    """Exemplars, and how far training samples are from those of other subjects than their own.

    `order` is the rows in an order set by content. Groups that are the user's `classes` may each be
    as broad as it is. Those that were found share one limit, since the broadest of them collects
    the strays, and would let any newcomer in.
    """

    def __init__(
        self,
        x: Matrix,
        scale: Scale,
        order: Ints,
        groups: Ints,
        subjects: Ints,
        classes: bool = False,
    ) -> None:
        self.x, self.groups, self.subjects, self.classes = x, groups, subjects, classes
        reads = scale.reads(x)
        deep = reads >= common_depth(reads)
        self.drawn = _draw(order, groups, deep)
        chosen, tried = np.concatenate(self.drawn), at_most(order[deep[order]], MAX_CALIBRATION)
        self.rows, self.tried = np.r_[tried, chosen[~np.isin(chosen, tried)]], len(tried)
        near = []
        for each in self.drawn:
            others = len(each) - self._own(each, each).sum(axis=1).max()
            near.append(min(int(np.ceil(MOST * others)), others if classes else NEAR))
        measure = Measure.fit(x, scale, chosen)
        group = np.arange(len(near)).repeat([*map(len, self.drawn)])
        self.unlimited = Exemplars(
            measure, *measure.points(x[chosen]), group, np.array(near), np.ones(len(near))
        )
        self.distances = self._distances(self.rows)

    def exemplars(self) -> Exemplars:
        return replace(self.unlimited, limits=self._limits(np.ones(len(self.rows), bool)))

    def held_out(self, folds: Ints) -> Floats:
        """The novelty of every training sample, against limits that the other folds set."""
        distances = np.empty((len(folds), len(self.drawn)))
        distances[self.rows], rest = self.distances, np.setdiff1d(np.arange(len(folds)), self.rows)
        for block in row_blocks(len(rest), MAX_FEATURES):
            distances[rest[block]] = self._distances(rest[block])
        for fold in np.unique(folds):
            distances[folds == fold] /= self._limits(folds[self.rows] != fold)
        return distances.min(axis=1)

    def _own(self, rows: Ints, exemplars: Ints) -> Bools:
        """One subject's repeats, if they are all the exemplars, are compared with one another."""
        subjects = self.subjects[exemplars]
        if (subjects == subjects[0]).all():
            return (rows[:, None] == exemplars) & (len(exemplars) > 1)
        return self.subjects[rows][:, None] == subjects

    def _distances(self, rows: Ints) -> Floats:
        fitted = self.unlimited
        distances = fitted.measure.distances(self.x[rows], fitted.points, fitted.squares)
        distances[np.hstack([self._own(rows, each) for each in self.drawn])] = np.inf
        return fitted.to_groups(distances)

    def _limits(self, used: Bools) -> Floats:
        nearest, limits = self.distances[: self.tried][used[: self.tried]].min(axis=1), []
        for column, each in zip(self.distances.T, self.drawn):
            members = self.groups[self.rows] == self.groups[each[0]]
            held_out = column[members & used if (members & used).any() else members]
            own_kind = held_out if self.classes or len(held_out) >= LEAST_EXEMPLARS / 2 else nearest
            pool, alarms = (held_out, CLASS_ALARMS) if self.classes else (nearest, FALSE_ALARMS)
            limits.append(_limit(pool, alarms, own_kind, self.unlimited.measure.scale))
        return np.array(limits)


def _draw(order: Ints, groups: Ints, deep: Bools) -> list[Ints]:
    """The exemplars of each group. A single sample is no group, unless all are single."""
    sizes, drawn = np.bincount(groups), []
    for group in np.argsort(-sizes, kind="stable")[:MAX_GROUPS]:
        if sizes[group] >= min(2, sizes.max()):
            rows = order[groups[order] == group]
            most = max(LEAST_EXEMPLARS, EXEMPLARS * len(rows) // len(order))
            enough = deep[rows].sum() >= min(len(rows), LEAST_EXEMPLARS)
            drawn.append(at_most(rows[deep[rows]] if enough else rows, most))
    return drawn


def _limit(pool: Floats, alarms: float, own_kind: Floats, scale: Scale) -> float:
    """A quantile of the `pool` of held-out distances. Where a group's samples lie close together,
    or are too few for the quantile, it moves out toward their fence, to spare nearly all."""
    # A new sample exceeds the i-th of n held-out distances with chance 1 - i / (n + 1).
    limit = np.quantile(pool, 1 - alarms, method="weibull")
    fence = np.median(own_kind) + outlying(own_kind)
    if scale.zero_is_absent:
        cosine = max(1 - float(limit) ** 2 / 2, 0.0)
        leeway = np.clip(1 / (alarms * (len(pool) + 1)) - 1, LEEWAY, MOST_LEEWAY)
        fence = min(fence, np.sqrt(2 - 2 * cosine * (1 - leeway * cosine)))
    return float(max(limit, fence)) + ROUNDING
