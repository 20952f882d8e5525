"""Which samples are most alike, judged by their directions along the leading singular vectors."""

import numpy as np
from sklearn.preprocessing import normalize

from ..arrays import Bools, Floats, Ints, row_blocks

MAX_NEIGHBOURS = 10
MIN_NEIGHBOURS = 3
SAMPLES_PER_NEIGHBOUR = 20  # so that a twentieth of a small table can keep to itself


def nearest(points: Floats, others: Floats | None = None) -> Ints:
    """For each of `others`, its nearest points in order. By default, each point's but itself."""
    count = np.clip(len(points) // SAMPLES_PER_NEIGHBOUR, MIN_NEIGHBOURS, MAX_NEIGHBOURS)
    points = normalize(points)
    queries = points if others is None else others
    found = np.empty((len(queries), count), np.int64)
    for rows in row_blocks(len(queries), len(points)):
        distance = -queries[rows] @ points.T
        if others is None:
            np.fill_diagonal(distance[:, rows], np.inf)
        near = np.argpartition(distance, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(distance, near, axis=1), axis=1)
        found[rows] = np.take_along_axis(near, order, axis=1)
    return found


def vote(level: Floats, members: Bools, neighbours: Ints) -> Bools:
    """Membership: a sample's own score and the share of members among its neighbours count alike.

    The score alone cuts a broad subgroup in the wrong place, and the neighbours alone lose a sample
    whose combination of biclusters is rare.
    """
    return np.clip(level, 0, 1) + members[neighbours].mean(axis=1) > 1


def mixing(members: Bools, neighbours: Ints) -> float:
    """Conductance: links between neighbours that cross the boundary, as a share of chance."""
    smaller = min(members.sum(), (~members).sum())
    neighbours = neighbours[:, : smaller - 1]  # more would have to lie outside
    return float((members[neighbours] != members[:, None]).mean() / (2 * members.var()))
