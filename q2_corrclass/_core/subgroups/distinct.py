"""The one test of whether a set of samples is distinct, or only one end of a gradient.

Along the line that best tells a set from the other samples, there must be a valley between the two
that no single cloud would leave. A cloud, be it bell-shaped, even or skewed, has a log-concave
density along every line: the count between two places is at least the geometric mean of theirs.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix
from ..findings import Verdict
from ..preparation.scale import Scale
from ..schema import stored
from .axes import denoised_axes
from .patterns import find_rows
from .profiles import Profiler, Profiles

NEEDED = 3.7  # standard errors; the best of a search through one cloud stays below it
WIDE, NEEDED_IF_WIDE = 4.2, 3.1  # few cuts of a cloud leave their sides so many deviations apart
SUGGESTIVE = 2.0  # the usual two, which is enough for a set that was not searched for
RIDGE = 0.05  # of the first axis's variance: much weaker axes would let a line find gaps by chance
CUTS = np.linspace(-0.15, 0.15, 7)  # of the smaller side may lie beyond the valley
WIDTHS = np.array([1, 0.6])  # of the widest windows that fit; narrow ones suit a narrow valley
DIP = 0.5  # samples between two subgroups must be twice as dense as those on the way to them
SHALLOWEST = 0.75  # a valley above this much of the lower heap is only a shoulder,
FEW = 40  # unless it holds too few samples to show that
TINY = 1e-9


@stored("distinctness")
@dataclass(frozen=True)
class Distinctness:
    """`statistic` is the depth of the valley in standard errors, and a set is distinct from
    `needed` up. `separation` is Ashman's D: the distance of the sides in standard deviations."""

    verdict: Verdict
    statistic: float
    separation: float
    needed: float = NEEDED


def distinctness(
    training: Profiles, members: Bools, within: Bools, subjects: Ints | None = None
) -> tuple[Distinctness, ...]:
    """A verdict on each column of samples × sets, against the other samples of the same column of
    `within`. Any `subjects` are counted in place of samples."""
    rows, found = training.examined, dict[int, Distinctness]()
    profiles, members, within = training(rows), members[rows], within[rows]
    for among in {column.tobytes(): column for column in within.T}.values():
        sets = np.flatnonzero((within == among[:, None]).all(axis=0))
        size = members[among][:, sets].sum(axis=0)
        if len(sets := sets[(size > 1) & (size < among.sum() - 1)]):
            who = None if subjects is None else subjects[rows[among]]
            cloud = Cloud(profiles[among], training.profiler, len(rows), who)
            found |= dict(zip(sets, cloud.test_together(members[among][:, sets])))
    untested = Distinctness("cannot tell", 0.0, 0.0)
    return tuple(found.get(index, untested) for index in range(members.shape[1]))


class Cloud:
    """Samples on the scale on which one population is one cloud, along their leading axes."""

    def __init__(
        self, profiles: Floats, profiler: Profiler, studied: int, subjects: Ints | None = None
    ) -> None:
        """They are some of the `studied` samples, and get that part of the chance of an error."""
        self.subjects, self.surcharge = subjects, 2 * np.log(studied / len(profiles))
        self.profiles: Matrix = profiles.astype(np.float32, copy=False)
        self.scale = profiler.preparation.scale
        x, self.depth = self.scale.as_cloud(self.profiles, profiler.depth), profiler.depth
        self.mean = x.mean(axis=0)
        self.points, self.axes = denoised_axes(x - self.mean)

    def place(self, profiles: Floats) -> Floats:
        return (self.scale.as_cloud(profiles, self.depth) - self.mean) @ self.axes.T

    def test(self, members: Bools, among: Bools | None = None) -> list[Distinctness]:
        """Each column of samples × sets, against the others `among` these samples."""
        among = np.ones(len(members), bool) if among is None else among
        if self.subjects is None:
            return self._test(members, among)
        return [self._test(each[:, None], self._once(each, among))[0] for each in members.T]

    def _once(self, inside: Bools, among: Bools) -> Ints:
        """One sample of each subject on each side, or a few subjects' repeats would make heaps."""
        rows = np.flatnonzero(among)
        if self.subjects is None:
            return rows
        return rows[np.unique(2 * self.subjects[rows] + inside[rows], return_index=True)[1]]

    def _test(self, members: Bools, among: Bools | Ints) -> list[Distinctness]:
        members, profiles = members[among], self.profiles[among]
        scores, size = _held_out_scores(self.points[among], members), members.sum(axis=0)
        statistics, gaps = valleys(scores, members), _separations(scores, members)
        found, best = [], _deepest(size, len(members) - size)
        for inside, statistic, gap, most in zip(members.T, statistics, gaps, best):
            needed = float(
                np.sqrt((NEEDED_IF_WIDE if gap >= WIDE else NEEDED) ** 2 + self.surcharge)
            )
            possible = most >= needed
            if statistic >= SUGGESTIVE and self.scale.richness_alone(profiles, inside):
                statistic, possible = 0.0, True
            absent = possible and statistic < SUGGESTIVE
            verdict: Verdict = "yes" if statistic >= needed else "no" if absent else "cannot tell"
            found.append(Distinctness(verdict, float(statistic), float(gap), needed))
        return found

    def test_together(self, members: Bools) -> list[Distinctness]:
        """As `test`, with what the sets say of one another.

        One that runs into its neighbour is not distinct, though far-off samples may make it seem
        so; nor then is the set of all the other samples. One that several distinct sets leave over
        may face each along another line, and nobody searched for it, so a suggestive valley toward
        each will do.
        """
        found = self.test(members)
        for index, inside in enumerate(members.T):
            beside = members.T[~members[inside].any(axis=0)]
            if found[index].verdict != "no" and len(beside):
                pair = inside | min(beside, key=lambda other: self._distance(inside, other))
                near = self.test(inside[:, None], pair)[0]
                found[index] = near if near.verdict == "no" else found[index]
        for index, rest in enumerate(find_rows(members.T, ~members.T)):
            if rest >= 0 and found[rest].verdict == "no":
                found[index] = found[rest]
        distinct = np.array([each.verdict == "yes" for each in found], bool)
        for index in np.flatnonzero(~distinct).tolist():
            inside = members[:, index]
            others: list[Bools] = []
            covered = inside
            for other in sorted(members.T[distinct & ~members[inside].any(axis=0)], key=np.sum):
                if (other & ~covered).any():
                    others, covered = [*others, other], covered | other
            left_over = len(others) > 1 and covered.all()
            least = min(self.between(inside, other) for other in others) if left_over else 0
            if least >= SUGGESTIVE:
                found[index] = Distinctness("yes", least, found[index].separation, SUGGESTIVE)
        return found

    def _distance(self, first: Bools, second: Bools) -> float:
        return float(np.linalg.norm(self.points[first].mean(0) - self.points[second].mean(0)))

    def between(self, few: Bools, others: Bools) -> float:
        """The evidence that the `few` are a heap of their own, and not the tail of the `others`."""
        both = few | others
        if others.sum() < 2 or self.scale.richness_alone(self.profiles[both], few[both]):
            return 0.0
        line = self.points @ (self.points[few].mean(axis=0) - self.points[others].mean(axis=0))
        on_the_way = np.count_nonzero(line[~both] > line[few].mean()) >= few.sum()
        if (
            on_the_way
            and self.scale.relative
            and not parted_as_mixed(self.profiles, few, others, self.scale)
        ):
            return 0.0
        rows = self._once(few, both)
        points, members = self.points[rows], few[rows, None]
        return float(valleys(_held_out_scores(points, members), members, DIP)[0])


def parted(few: Bools, others: Bools, score: Floats, dip: float = DIP) -> bool:
    """Whether the `few` are a heap of their own above the `others`, on a score that is given."""
    both = few | others
    return not few[both].all() and valleys(score[both, None], few[both, None], dip)[0] >= SUGGESTIVE


def parted_as_mixed(
    profiles: Floats, few: Bools, others: Bools, scale: Scale, dip: float = DIP
) -> bool:
    """The same along the line between the two, on the scale on which samples mix. Roots and
    logarithms would make a heap of the even mixtures of two communities."""
    both = few | others
    x, few = profiles[both] ** (2 if scale.relative else 1), few[both]
    return not few.all() and parted(
        few, ~few, x @ (x[few].mean(axis=0) - x[~few].mean(axis=0)), dip
    )


def _held_out_scores(points: Floats, members: Bools) -> Floats:
    """Ridge discriminants, each leaving out the sample that it scores."""
    points = points - points.mean(axis=0)
    gram, target = points.T @ points, members - members.mean(axis=0)
    solved = np.linalg.solve(
        gram + (RIDGE * gram.max(initial=0) + TINY) * np.eye(len(gram)), points.T
    )
    leverage = (points * solved.T).sum(axis=1, keepdims=True)
    return (points @ (solved @ target) - leverage * target) / (1 - leverage)


def valleys(scores: Floats, members: Bools, dip: float = 1) -> Floats:
    """For each column, the evidence of a valley where the members end and the others begin.

    Samples are counted in three equal windows: at the others' median, at the boundary, and at the
    members' median. The middle count must be at most `dip` times the lower of the outer ones.
    """
    counts = np.zeros((3, members.shape[1], len(WIDTHS), len(CUTS)))
    places = np.full(counts.shape[1:], 0.5)
    for index, (score, inside) in enumerate(zip(scores.T, members.T)):
        sides = np.sort(score[~inside]), np.sort(score), np.sort(score[inside])
        low, high = ((s[len(s) // 2] + s[(len(s) - 1) // 2]) / 2 for s in sides[::2])
        if high - low > TINY:
            ranks = len(sides[0]) + np.rint(CUTS[[0, -1]] * min(map(len, sides))).astype(int)
            ends = (sides[1][ranks - 1] + sides[1][ranks]) / 2
            cuts = np.interp(CUTS, CUTS[[0, -1]], ends)
            places[index] = place = ((cuts - low) / (high - low)).clip(TINY, 1 - TINY)
            reach = WIDTHS[:, None] * np.minimum(place, 1 - place) * (high - low) / 2
            for count, side, at in zip(counts, sides, (low, cuts, high)):
                count[index] = side.searchsorted(at + reach) - side.searchsorted(at - reach)
    peak = np.minimum(counts[0], counts[2])
    dips = counts[1] <= np.minimum(dip * peak, np.maximum(SHALLOWEST * peak, FEW))
    found = np.zeros(places.shape)
    if dips.any():
        found[dips] = _shortfall(counts[:, dips], places[dips])
    return found.max(axis=(1, 2))


def _deepest(members: Ints, others: Ints) -> Floats:
    """The most that so many samples could show: `_shortfall` with half of each side in its window
    and none halfway between, which has a closed form."""
    both = members + others
    moved = (np.sqrt(both**2 + 12 * members * others) - both) / 6
    return np.sqrt(-members * np.log1p(-moved / members) - others * np.log1p(-moved / others))


def _shortfall(counts: Floats, place: Floats) -> Floats:
    """The root of the Poisson deviance of three counts from the nearest log-concave means, where
    the middle window stands at `place` between 0 and 1. The means are `counts + t * slopes`."""
    counts, slopes = counts + TINY, np.array([place - 1, np.ones_like(place), -place])
    low, high = np.zeros_like(place), np.minimum(counts[0] / (1 - place), counts[2] / place)
    for _ in range(12):
        t = (low + high) / 2
        short = (slopes * np.log(counts + t * slopes)).sum(axis=0) < 0
        low, high = np.where(short, t, low), np.where(short, high, t)
    return np.sqrt(2 * abs((counts * np.log1p(low * slopes / counts)).sum(axis=0)))


def _separations(scores: Floats, members: Bools) -> Floats:
    sides = np.array([members, ~members])
    weights = sides / sides.sum(axis=1, keepdims=True)
    means = (weights * scores).sum(axis=1)
    variance = (weights * (scores - means[:, None]) ** 2).sum(axis=(0, 1))
    return (means[0] - means[1]) / np.sqrt(variance / 2 + TINY)
