"""Samples on a boundary join a subgroup beside it, and make none of their own."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import numpy as np
from scipy.spatial.distance import cdist

from ..arrays import Bools, Floats, Ints
from ..preparation.scale import Scale
from ..schema import stored
from .distinct import DIP, parted, parted_as_mixed
from .patterns import find_rows, pattern_numbers

FAR_DIP = 0.25  # stricter than the usual dip: a bridge was cut where it happened to be thinnest


@stored("real-patterns")
@dataclass(frozen=True)
class Patterns:
    """The patterns that are subgroups, and the mean places of their samples. A sample with another
    pattern takes the nearest of them, if that is within `reach`."""

    patterns: Annotated[Bools, "real", "biclusters"]
    centres: Annotated[Floats, "real", None]
    reach: float = float(np.finfo(float).max)

    def __post_init__(self) -> None:
        if not len(self.patterns):
            raise ValueError("it has no real pattern")

    @classmethod
    def of(cls, members: Bools, places: Floats) -> "Patterns":
        own = pattern_numbers(members)[:, None]
        own = own == np.arange(own.max() + 1)
        return cls(members[own.argmax(axis=0)], own.T @ places / own.sum(axis=0)[:, None])

    def nearest(self, places: Floats) -> tuple[Ints, Floats]:
        """Each sample's nearest real pattern, and the distance to it."""
        distances = cdist(places, self.centres)
        return distances.argmin(axis=1), distances.min(axis=1)

    def strays(self, answers: Bools, places: Floats) -> tuple[Ints, Ints, Floats]:
        """The samples with another pattern, the nearest real one, and the distance to it."""
        rows = np.flatnonzero(find_rows(self.patterns, answers) < 0)
        return rows, *self.nearest(places[rows])

    def settle(self, answers: Bools, places: Floats, usual: Bools | None = None) -> Bools:
        """Samples that are known to be `usual` settle from any distance."""
        rows, nearest, distance = self.strays(answers, places)
        near, settled = distance <= self.reach, answers.copy()
        near |= usual is not None and usual[rows]
        settled[rows[near]] = self.patterns[nearest[near]]
        return settled


def on_boundaries(members: Bools, level: Floats) -> Bools:
    """Samples that two biclusters share, unless a valley parts them from the rest of each."""
    found = np.zeros(len(members), bool)
    for pair in map(list, combinations(range(members.shape[1]), 2)):
        shared = members[:, pair[0]] & members[:, pair[1]]
        sides = zip(members[:, pair].T, level[:, pair[::-1]].T)
        if shared.any() and not all(parted(shared, side, score) for side, score in sides):
            found |= shared
    return found


def is_bridge(profiles: Floats, among: Bools, members: Bools, level: Floats, scale: Scale) -> bool:
    """Whether a set found `among` some samples is only on the way from them to samples outside,
    which have more of its markers: a valley must then part it from both."""
    if members.mean() > 0.5:  # a core, which would leave the bridge over
        members, level = ~members, 1 - level
    inside, beyond = among.copy(), ~among & (level > 1)
    inside[among] = members
    if beyond.sum() < inside.sum():
        return False
    sides = (among, DIP), (beyond, FAR_DIP)
    return not all(parted_as_mixed(profiles, inside, side, scale, dip) for side, dip in sides)
