"""Rough sets of samples, from which the search for biclusters starts."""

import numpy as np
from scipy.cluster import hierarchy

from ..arrays import Bools, Floats
from ..order import at_most
from .neighbours import directions

BRANCHES = 20  # the top splits of the tree of samples, whose two sides are seeds too
MAX_LEAVES = 1000  # the tree is quadratic in them; any other sample goes with its nearest


def seeds(strong: Floats, points: Floats) -> Bools:
    """Samples × seeds, from the samples' places along their leading axes, of which the `strong`
    ones stand above the noise."""
    # Both sides of each axis, after a rotation that teases overlapping blocks apart
    upper = [_upper_side(axis) for axis in _varimax(strong / np.linalg.norm(strong, axis=0)).T]
    return np.column_stack([*upper, *np.invert(upper), *_branch_seeds(points, len(upper))])


def _branch_seeds(points: Floats, strong: int) -> list[Bools]:
    """The main branches of Ward's tree, which reach groups that are broad but keep together."""
    unit = directions(points)
    leaves = unit[at_most(np.arange(len(unit)), MAX_LEAVES)]
    joins = hierarchy.linkage(leaves, "ward")[:, :2].astype(int)
    below = np.eye(2 * len(leaves) - 1, len(leaves), dtype=bool)
    for node, (left, right) in enumerate(joins, len(leaves)):
        below[node] = below[left] | below[right]
    return list(
        below[joins[-min(BRANCHES, 2 * strong) :].ravel()][:, (unit @ leaves.T).argmax(axis=1)]
    )


def _upper_side(values: Floats) -> Bools:
    """The split of one dimension that two-means would make, found exactly."""
    ordered = np.sort(values)
    below = np.arange(1, len(values))
    between = np.cumsum(ordered - values.mean())[:-1] ** 2 / (below * below[::-1])
    return values > ordered[between.argmax()]


def _varimax(vectors: Floats, rounds: int = 20, tolerance: float = 1e-3) -> Floats:
    rotated, last = vectors, 0.0
    for _ in range(rounds):
        squares = rotated * rotated
        left, gains, right = np.linalg.svd(vectors.T @ (rotated * (squares - squares.mean(axis=0))))
        rotated = vectors @ (left @ right)
        if gains.sum() <= last * (1 + tolerance):
            break
        last = gains.sum()
    return rotated
