"""Which subgroups of a partition are distinct, alone or only together with others."""

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..arrays import Bools, Floats, Ints
from .distinct import Distinctness, distinctness
from .profiles import Profiles


def find_gaps(
    profiles: Profiles, subjects: Ints, subgroup: Ints, distances: Floats, patterns: Bools
) -> list[tuple[Distinctness, tuple[int, ...]]]:
    """Each subgroup's verdict, and if it is distinct only together with others, those others.

    The sets are single subgroups, the branches of their tree, and the biclusters. Each is tested
    among all the samples, and if that fails, inside the smallest distinct set that holds it, where
    larger differences no longer hide it. A pair of neighbours can only fail a set: leaving out the
    samples between them would open a gap in any gradient.
    """
    sets = _candidates(distances, patterns)
    size, tests = sets.sum(axis=1), dict[int, Distinctness]()
    holds = (sets @ sets.T.astype(int) == size[:, None]) & (size > size[:, None])
    distinct, tried = size == len(distances), np.full(len(sets), -1)
    while True:
        around = np.where(holds & distinct, size, np.inf).argmin(axis=1)
        due = np.flatnonzero(~distinct & (around != tried))
        if not len(due):
            break
        found = distinctness(
            profiles, subjects, sets[due].T[subgroup], sets[around[due]].T[subgroup]
        )
        tests |= dict(zip(due.tolist(), found))
        tried[due], distinct[due] = around[due], [test.verdict == "yes" for test in found]
    others = sets[around] & ~sets & (~distinct & (size[around] < len(distances)))[:, None]
    return [(tests[g], tuple(np.flatnonzero(others[g]).tolist())) for g in range(len(distances))]


def _candidates(distances: Floats, patterns: Bools) -> Bools:
    """Sets × subgroups, without repeats. The single subgroups come first, and one set has all."""
    sets = list(np.eye(len(distances), dtype=bool))
    for left, right, *_ in hierarchy.linkage(squareform(distances, checks=False), "average"):
        sets.append(sets[int(left)] | sets[int(right)])
    sets += [members for members in patterns.T if members.any()]
    return np.array(list({members.tobytes(): members for members in sets}.values()))
