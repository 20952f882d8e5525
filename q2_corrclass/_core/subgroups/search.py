"""The default search: the biclusters of all the samples, then those inside each, and so on."""

import numpy as np

from ..arrays import Bools, Floats
from .axes import RANK
from .division import Division
from .profiles import Profiler

MAX_BICLUSTERS = RANK  # with so many, the search looks inside no more of them


class Search:
    """`members` is samples × biclusters, and `features` is features × biclusters. A bicluster
    stands after the one in which it was found."""

    def __init__(self, profiles: Floats, profiler: Profiler, min_size: int) -> None:
        profiles = profiles.astype(np.float32)
        self.members = np.zeros((len(profiles), 0), bool)
        self.features = np.zeros((profiles.shape[1], 0), bool)
        self.divisions: list[tuple[int, Division]] = []
        waiting = {-1: np.ones(len(profiles), bool)}
        while waiting and (room := MAX_BICLUSTERS - self.members.shape[1]) > 0:
            parent = max(waiting, key=lambda index: waiting[index].sum())
            among = waiting.pop(parent)
            most = room if parent >= 0 else len(profiles)
            division = Division(profiles, among, self.members, profiler, min_size, most)
            if division.members.shape[1]:
                found = np.zeros((len(profiles), division.members.shape[1]), bool)
                found[among] = division.members
                waiting |= dict(enumerate(found.T, self.members.shape[1]))
                self.members = np.c_[self.members, found]
                self.features = np.c_[self.features, division.features]
                self.divisions.append((parent, division))

    def assign(self, profiles: Floats) -> Bools:
        """The memberships of samples that took no part in the search."""
        members = np.zeros((len(profiles), 0), bool)
        for parent, division in self.divisions:
            among = members[:, parent] if parent >= 0 else np.ones(len(profiles), bool)
            found = np.zeros((len(profiles), division.members.shape[1]), bool)
            if among.any():
                found[among] = division.assign(profiles[among])
            members = np.c_[members, found]
        return members
