"""Which bicluster lies inside which, read from their samples alone, so that any can be nested."""

import numpy as np

from ..arrays import Bools, Ints
from .patterns import commonest_first

CONTAINED = 0.9  # of a bicluster's samples are in its parent: two boundaries never agree exactly


def parents(members: Bools) -> Ints:
    """For each column of samples × biclusters, the smallest larger one that holds it, or -1."""
    shared = members.T.astype(float) @ members
    size = shared.diagonal()
    holds = (shared >= CONTAINED * size[:, None]) & (size > size[:, None]) & (shared > 0)
    smallest = np.where(holds, size, np.inf).argmin(axis=1) if len(size) else np.empty(0, np.int64)
    return np.where(holds.any(axis=1), smallest, -1)


def depths(parent: Ints) -> Ints:
    """How many biclusters stand above each: 0 for those of the coarse level."""
    depth, above = np.zeros(len(parent), np.int64), parent
    while (above >= 0).any():
        if depth.max() == len(parent):
            raise ValueError("its biclusters lie inside one another")
        depth += above >= 0
        above = np.where(above >= 0, parent[above], -1)
    return depth


def coarsen(patterns: Bools, subgroup: Ints, parent: Ints) -> tuple[Bools, Ints]:
    """The patterns on the top biclusters alone, the commonest first, and each sample's."""
    return commonest_first(patterns[:, parent < 0][subgroup])
