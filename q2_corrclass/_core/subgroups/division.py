"""One level of the search: seeds are refined into candidates, and the distinct ones are kept."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize

from ..arrays import Bools, Floats, Ints
from .axes import principal_axes
from .boundaries import Patterns, is_bridge, on_boundaries
from .distinct import SUGGESTIVE, Cloud
from .markers import fence, levels, marker_rises, precision, rises
from .neighbours import nearest, vote
from .patterns import pattern_numbers
from .profiles import Profiler
from .seeds import seeds
from .selection import select

MAX_ROUNDS = 6  # most seeds settle in three or four, and more rounds find nothing better
GUIDES = 500  # features that vary most along the leading axes, on which seeds are refined
NOISE_MARGIN = 1.05  # in a finite table, noise overshoots its limiting edge by a few percent
FULL = 0.85  # of the members' mean level: so much is the whole signal, whatever else is raised
DOMINANT = 10  # features may vary far more than the rest, and then mark a subgroup by themselves


class Division:
    """Up to `most` biclusters `among` some of the samples, beside those that are `known`."""

    def __init__(
        self,
        profiles: Floats,
        among: Bools,
        known: Bools,
        profiler: Profiler,
        min_size: int,
        most: int,
    ) -> None:
        self.min_size, self.min_features = min_size, profiler.preparation.scale.least_markers
        own = profiles if among.all() else profiles[among]
        self.members, self.mean = np.zeros((len(own), 0), bool), own.mean(axis=0)
        if len(own) < 2 * min_size or (own == own[0]).all():
            return
        self.centred = own - self.mean
        self.variance = np.einsum("ij,ij->j", self.centred, self.centred).astype(float) / len(own)
        self.points, self.axes = principal_axes(self.centred)
        squares = np.square(self.points).sum(axis=0)
        usual = self.variance.clip(max=np.sort(self.variance[self.variance > 0])[-DOMINANT:][0])
        signal = np.count_nonzero(squares > NOISE_MARGIN * noise_edge(usual, len(own)))
        if not signal:
            return
        neighbours = nearest(self.points)
        guides = np.sort(np.argsort(-squares @ np.square(self.axes), kind="stable")[:GUIDES])
        members, rise = self._mark(
            self._refine(seeds(self.points[:, : signal + 1], self.points), neighbours, guides)
        )
        if not members.shape[1]:
            return
        weights, self.cloud = _weights(rise, self.variance), Cloud(own, profiler, len(among))
        scores = profiles @ weights
        level = levels(scores[among], members, scores)

        def bridges(index: int) -> bool:
            return is_bridge(profiles, among, members[:, index], level[:, index], self.cloud.scale)

        kept = select(self.cloud, members, rise, neighbours, known[among], bridges)
        self._keep(members[:, kept[:most]], most)
        del self.centred, self.cloud.profiles

    def assign(self, profiles: Floats) -> Bools:
        """The memberships of samples that took no part in the search, by the same vote."""
        centred = profiles - self.mean
        level = levels(self.scores, self.members, centred @ self.weights)
        voted = vote(level, self.members, nearest(self.points, centred @ self.axes.T))
        real = Patterns.of(self.members, self.cloud.points)
        return real.settle(voted, self.cloud.place(profiles))

    def _refine(self, members: Bools, neighbours: Ints, guides: Ints) -> Bools:
        """Alternate between the features raised in a set and the samples that belong with them."""
        centred, variance, settled = self.centred[:, guides], self.variance[guides], []
        seen: set[bytes] = set()  # a set that was met before would only go the same way again
        for _ in range(MAX_ROUNDS):
            members, rise = self._mark(members, centred, variance)
            voted = vote(levels(centred @ _weights(rise, variance), members), members, neighbours)
            moved = (voted != members).any(axis=0)
            settled.append(members[:, ~moved])
            seen.update(column.tobytes() for column in members.T)
            fresh = np.array([column.tobytes() not in seen for column in voted.T], bool)
            members = voted[:, fresh]
            if not fresh.any():
                break
        return np.hstack([*settled, members])

    def _mark(
        self, members: Bools, centred: Floats | None = None, variance: Floats | None = None
    ) -> tuple[Bools, Floats]:
        """The different sets that are large enough and have markers, with their markers' rises."""
        if centred is None or variance is None:
            centred, variance = self.centred, self.variance
        different = {column.tobytes(): index for index, column in enumerate(members.T)}
        members = members[:, list(different.values())]
        size = members.sum(axis=0)
        members = members[:, np.minimum(size, len(members) - size) >= self.min_size]
        rise = marker_rises(rises(centred, members), members, variance, len(self.variance))
        marked = (rise > 0).sum(axis=0) >= self.min_features
        return members[:, marked], rise[:, marked]

    def _keep(self, members: Bools, most: int) -> None:
        """Settle the boundaries in the first way that leaves every set distinct. If none does,
        give up the smallest set that failed."""
        while count := members.shape[1]:
            failed = count - 1
            for way, background in self._settlements(members, count < most):
                settled, rise = self._mark(way)
                if not np.array_equal(settled[:, :count], way[:, :count]):
                    continue
                sound = self._distinct(settled, background)
                if sound[:count].all():
                    self.members, rise = settled[:, sound], rise[:, sound]
                    self.features, self.weights = rise > 0, _weights(rise, self.variance)
                    self.scores = self.centred @ self.weights
                    return
                failed = np.flatnonzero(~sound[:count])[-1]
            members = np.delete(members, failed, axis=1)

    def _distinct(self, members: Bools, background: bool) -> Bools:
        """As the report will judge them: one that runs into the `background` is not distinct."""
        left = ~members.any(axis=1)
        beside = background and left.sum() >= self.min_size
        tests = self.cloud.test_together(np.c_[members, left] if beside else members)
        return np.array([test.verdict == "yes" for test in tests[: members.shape[1]]])

    def _level(self, members: Bools) -> Floats:
        rise = marker_rises(rises(self.centred, members), members, self.variance)
        return levels(self.centred @ _weights(rise, self.variance), members)

    def _settlements(self, members: Bools, room: bool) -> Iterator[tuple[Bools, bool]]:
        """What several biclusters leave over may be a subgroup, which becomes one more bicluster if
        it has markers and there is `room`. Else it is their edges, or failing that, background.
        Each way comes with whether it is that last one."""
        if members.shape[1] == 1:
            yield members, False
            return
        level, points = self._level(members), self.cloud.points

        def settled(sets: Bools, edges: Bools) -> Bools:
            if edges.all():
                return sets
            return Patterns.of(sets[~edges], points[~edges]).settle(sets, points)

        for sets in (_cores(members, level), members):
            edges, left = on_boundaries(sets, level), sets.sum(axis=1) == 0
            pattern = np.where(edges, -1, pattern_numbers(sets))
            larger = pattern == np.flatnonzero(np.bincount(pattern[~edges]) > left.sum())[:, None]
            apart = (self.cloud.between(left, other) >= SUGGESTIVE for other in larger)
            if left.sum() >= self.min_size and len(larger) and all(apart):
                marked = room and self._has_markers(left)
                yield settled(np.c_[sets, left] if marked else sets, edges), False
        if len(larger):
            yield settled(members, edges | left), False
        yield settled(members, edges), True

    def _has_markers(self, inside: Bools) -> bool:
        """Markers that pick out most of these samples and few others, which a chance one cannot."""
        picked = self._level(inside[:, None])[:, 0] > 0.5
        return bool(np.count_nonzero(picked & inside) > np.count_nonzero(picked != inside) / 2)


def _cores(members: Bools, level: Floats) -> Bools:
    """The sets without the samples that have half their signal, which the vote puts on either
    side, though they may be a heap of their own."""
    cores = members & (level >= [fence(s[inside], 0) for s, inside in zip(level.T, members.T)])
    real = Patterns.of(cores, level)
    near_a_core = real.patterns[real.nearest(level)[0]].any(axis=1, keepdims=True)
    return cores & (near_a_core | (level > FULL))


def _weights(rise: Floats, variance: Floats) -> Floats:
    return rise * precision(variance).astype(rise.dtype)[:, None]


def noise_edge(variance: Floats, samples: int) -> float:
    """The largest squared singular value to expect if features with these variances were unrelated.

    It is the upper edge of the Marchenko-Pastur law, and stands in for a permutation test.
    """
    relative = variance / variance.max()

    def eigenvalue(log_gap: float) -> float:
        spike = 1 + np.exp(log_gap)
        return spike * (samples + (relative / (spike - relative)).sum())

    return variance.max() * optimize.minimize_scalar(eigenvalue, bounds=(-12, 12)).fun
