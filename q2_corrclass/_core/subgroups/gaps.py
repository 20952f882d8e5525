"""Which subgroups of a partition are distinct, alone or only together with others."""

from dataclasses import replace

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from ..arrays import Bools, Floats, Ints
from .distinct import Distinctness, distinctness
from .profiles import Profiles

Gap = tuple[Distinctness, tuple[int, ...]]


def find_gaps(
    profiles: Profiles, subjects: Ints, subgroup: Ints, distances: Floats, patterns: Bools
) -> list[Gap]:
    """Each subgroup's verdict, and if it is distinct only together with others, those others.

    A gap among repeats must also show among their subjects. If it does not, that may be for want
    of subjects, so it is left open.
    """
    sets = _candidates(distances, patterns)
    found = _top_down(profiles, sets, subgroup)
    if np.bincount(subjects).max() == 1:
        return found
    for group, (test, together) in enumerate(_top_down(profiles, sets, subgroup, subjects)):
        if found[group][0].verdict != "yes":
            test = found[group][0]
        elif test.verdict != "yes":
            test = replace(test, verdict="cannot tell")
        found[group] = test, together
    return found


def _top_down(
    profiles: Profiles, sets: Bools, subgroup: Ints, subjects: Ints | None = None
) -> list[Gap]:
    """Each set is tested among all the samples, and if that fails, inside the smallest distinct set
    that holds it, where larger differences no longer hide it. A pair of neighbours can only fail a
    set: leaving out the samples between them would open a gap in any gradient."""
    groups = sets.shape[1]
    size, tests = sets.sum(axis=1), dict[int, Distinctness]()
    holds = (sets @ sets.T.astype(int) == size[:, None]) & (size > size[:, None])
    distinct, tried = size == groups, np.full(len(sets), -1)
    while True:
        around = np.where(holds & distinct, size, np.inf).argmin(axis=1)
        due = np.flatnonzero(~distinct & (around != tried))
        if not len(due):
            break
        found = distinctness(
            profiles, sets[due].T[subgroup], sets[around[due]].T[subgroup], subjects
        )
        tests |= dict(zip(due.tolist(), found))
        tried[due], distinct[due] = around[due], [test.verdict == "yes" for test in found]
    others = sets[around] & ~sets & (~distinct & (size[around] < groups))[:, None]
    return [(tests[g], tuple(np.flatnonzero(others[g]).tolist())) for g in range(groups)]


def _candidates(distances: Floats, patterns: Bools) -> Bools:
    """Sets × subgroups, without repeats: the single subgroups, then the branches of their tree, one
    of which has all, and the biclusters."""
    sets = list(np.eye(len(distances), dtype=bool))
    for left, right, *_ in hierarchy.linkage(squareform(distances, checks=False), "average"):
        sets.append(sets[int(left)] | sets[int(right)])
    sets += [members for members in patterns.T if members.any()]
    return np.array(list({members.tobytes(): members for members in sets}.values()))
