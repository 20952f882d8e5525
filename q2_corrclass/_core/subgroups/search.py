"""The default search: seeds from the singular vectors, each refined into a candidate bicluster."""

import numpy as np
from scipy import optimize
from scipy.cluster import hierarchy
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ..arrays import Bools, Floats, Ints
from .markers import levels, marker_rises, precision, rises
from .neighbours import nearest, vote
from .selection import select

RANK = 20  # singular vectors kept: about as many biclusters as a reader can take in
ROTATED_RANKS = (1, 2, 4, 8, 16, RANK)  # the true rank is unknown, so seeds come from several
BRANCHES = 20  # the top splits of the tree of samples, whose two sides are seeds too
MAX_ROUNDS = 12  # most seeds settle in three or four
NOISE_MARGIN = 1.05  # in a finite table, noise overshoots its limiting edge by a few percent


class Search:
    """`members` is samples × biclusters, and `features` is features × biclusters."""

    def __init__(self, profiles: Floats, min_size: int, min_features: int) -> None:
        self.mean = profiles.mean(axis=0)
        self.centred = (profiles - self.mean).astype(np.float32)
        self.variance = np.square(self.centred).mean(axis=0, dtype=float)
        self.min_size, self.min_features = min_size, min_features
        self.members = np.zeros((len(profiles), 0), bool)
        self.features = np.zeros((profiles.shape[1], 0), bool)
        if len(profiles) < 2 * min_size or not self.variance.any():
            return
        rank = min(RANK, *profiles.shape)
        left, singular, self.axes = randomized_svd(self.centred, rank, random_state=0)
        if singular[0] ** 2 <= NOISE_MARGIN * noise_edge(self.variance, len(profiles)):
            return
        self.points = left * singular
        neighbours = nearest(self.points)
        seeds = np.column_stack(_rotated_seeds(left.astype(float)) + _branch_seeds(self.points))
        members, rise = self._refine(seeds, neighbours)
        kept = select(self.centred, self.variance, members, rise, neighbours)
        self.members, self.features = members[:, kept], rise[:, kept] > 0
        self.weights = self._weights(rise[:, kept])
        self.scores = self.centred @ self.weights

    def assign(self, profiles: Floats) -> Bools:
        """The memberships of samples that took no part in the search, by the same vote."""
        centred = profiles - self.mean
        level = levels(self.scores, self.members, centred @ self.weights)
        return vote(level, self.members, nearest(self.points, centred @ self.axes.T))

    def _refine(self, members: Bools, neighbours: Ints) -> tuple[Bools, Floats]:
        """Alternate between the features raised in a set and the samples that belong with them."""
        settled = []
        for _ in range(MAX_ROUNDS):
            members, rise = self._mark(members)
            level = levels(self.centred @ self._weights(rise), members)
            voted = vote(level, members, neighbours)
            moved = (voted != members).any(axis=0)
            settled.append(members[:, ~moved])
            members = voted[:, moved]
        return self._mark(np.hstack([*settled, members]))

    def _weights(self, rise: Floats) -> Floats:
        return (rise * precision(self.variance)[:, None]).astype(self.centred.dtype)

    def _mark(self, members: Bools) -> tuple[Bools, Floats]:
        """The distinct sets that are large enough and have markers, with their markers' rises."""
        distinct = {column.tobytes(): index for index, column in enumerate(members.T)}
        members = members[:, list(distinct.values())]
        size = members.sum(axis=0)
        members = members[:, np.minimum(size, len(members) - size) >= self.min_size]
        rise = marker_rises(rises(self.centred, members), members, self.variance)
        marked = np.count_nonzero(rise, axis=0) >= self.min_features
        return members[:, marked], rise[:, marked]


def noise_edge(variance: Floats, samples: int) -> float:
    """The largest squared singular value to expect if features with these variances were unrelated.

    It is the upper edge of the Marchenko-Pastur law, and stands in for a permutation test.
    """
    relative = variance / variance.max()

    def eigenvalue(log_gap: float) -> float:
        spike = 1 + np.exp(log_gap)
        return spike * (samples + (relative / (spike - relative)).sum())

    return variance.max() * optimize.minimize_scalar(eigenvalue, bounds=(-12, 12)).fun


def _rotated_seeds(left: Floats) -> list[Bools]:
    """Both sides of each singular vector, after rotations that tease overlapping blocks apart."""
    ranks = sorted({min(rank, left.shape[1]) for rank in ROTATED_RANKS})
    upper = [_upper_side(axis) for rank in ranks for axis in _varimax(left[:, :rank]).T]
    return upper + [~side for side in upper]


def _branch_seeds(points: Floats) -> list[Bools]:
    """The main branches of Ward's tree, which reach groups that are broad but keep together."""
    _, nodes = hierarchy.to_tree(hierarchy.linkage(normalize(points), "ward"), rd=True)
    splits = nodes[len(points) :][-BRANCHES:]
    sides = [side for node in splits for side in (node.left, node.right)]
    return [np.isin(np.arange(len(points)), side.pre_order()) for side in sides]


def _upper_side(values: Floats) -> Bools:
    """The split of one dimension that two-means would make, found exactly."""
    ordered = np.sort(values)
    below = np.arange(1, len(values))
    between = np.cumsum(ordered - values.mean())[:-1] ** 2 / (below * below[::-1])
    return values > ordered[between.argmax()]


def _varimax(vectors: Floats, rounds: int = 50, tolerance: float = 1e-4) -> Floats:
    rotated, last = vectors, 0.0
    for _ in range(rounds):
        squares = rotated * rotated
        left, gains, right = np.linalg.svd(vectors.T @ (rotated * (squares - squares.mean(axis=0))))
        rotated = vectors @ (left @ right)
        if gains.sum() <= last * (1 + tolerance):
            break
        last = gains.sum()
    return rotated
