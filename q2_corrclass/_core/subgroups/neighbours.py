"""Which samples are most alike, judged by their directions along the leading singular vectors."""

import numpy as np

from ..arrays import CACHED_CELLS, Bools, Floats, Ints, row_blocks

MAX_NEIGHBOURS = 10
MIN_NEIGHBOURS = 3
SAMPLES_PER_NEIGHBOUR = 20  # so that a twentieth of a small table can keep to itself


def directions(points: Floats) -> Floats:
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return points / np.where(lengths > 0, lengths, 1)


def nearest(points: Floats, others: Floats | None = None) -> Ints:
    """For each of `others`, its nearest points in order. By default, each point's but itself."""
    count = min(max(len(points) // SAMPLES_PER_NEIGHBOUR, MIN_NEIGHBOURS), MAX_NEIGHBOURS)
    known = directions(points).astype(np.float32)
    asked = known if others is None else directions(others).astype(np.float32)
    found = np.empty((len(asked), min(count, len(points) - 1)), np.int64)
    for block in row_blocks(len(asked), len(known), CACHED_CELLS * 8):
        cosines, rows = asked[block] @ known.T, np.arange(block.stop - block.start)
        if others is None:
            cosines[rows, rows + block.start] = -np.inf
        for place in found[block].T:  # for so few, faster than a partition
            place[:] = cosines.argmax(axis=1)
            cosines[rows, place] = -np.inf
    return found


def vote(level: Floats, members: Bools, neighbours: Ints) -> Bools:
    """Membership: a sample's score and the fraction of members among its neighbours count alike.

    The score alone cuts a broad subgroup in the wrong place, and the neighbours alone lose a sample
    whose combination of biclusters is rare.
    """
    near = np.ascontiguousarray(members)[neighbours.T].sum(axis=0, dtype=np.uint8)
    return np.clip(level, 0, 1) + near / neighbours.shape[1] > 1


def mixing(members: Bools, neighbours: Ints) -> float:
    """Conductance: links between neighbours that cross the boundary, as a fraction of chance."""
    smaller = min(members.sum(), (~members).sum())
    neighbours = neighbours[:, : smaller - 1]  # more would have to lie outside
    return float((members[neighbours] != members[:, None]).mean() / (2 * members.var()))
