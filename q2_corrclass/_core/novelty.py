"""Distances to the nearest training samples, as version-1 models keep them; see exemplars.py."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .arrays import Floats, Ints, Matrix
from .schema import stored

OUTLIER_DEVIATIONS = 3.0  # the usual fence, in robust standard deviations
NORMAL_MAD = 0.6745  # a bell curve's median absolute deviation
ROUNDING = 1e-6  # so that a distance equal to a limit falls on one side on every machine


@stored("points")
@dataclass(frozen=True)
class Points:
    """Profiles as they are compared, with their squared lengths over all features."""

    profiles: Annotated[Floats, "points", "profile"]
    squares: Annotated[Floats, "points"]

    def __getitem__(self, rows: Ints) -> "Points":
        return Points(self.profiles[rows], self.squares[rows])

    def distances(self, other: "Points") -> Floats:
        products: Matrix = self.profiles @ other.profiles.T
        return np.sqrt(np.maximum(self.squares[:, None] + other.squares - 2 * products, 0))


@stored("neighbourhood")
@dataclass(frozen=True)
class Neighbourhood:
    """A group's exemplars, and how far from the `near` nearest of them an ordinary sample is."""

    exemplars: Points
    near: int
    limit: float

    def __post_init__(self) -> None:
        if not 0 < self.near <= len(self.exemplars.squares) or self.limit <= 0:
            raise ValueError("a group's exemplars are incomplete")

    def novelty(self, points: Points) -> Floats:
        """Distances as a multiple of the limit: a sample above 1 is unlike this group."""
        return nearest_mean(points.distances(self.exemplars), self.near) / self.limit


def nearest_mean(distances: Floats, count: int) -> Floats:
    return np.sort(distances, axis=1)[:, :count].mean(axis=1)


def outlying(values: Floats) -> float:
    """How far from the median a value becomes an outlier."""
    return OUTLIER_DEVIATIONS * float(np.median(abs(values - np.median(values))) / NORMAL_MAD)


def check_width(neighbourhoods: tuple[Neighbourhood, ...], width: int) -> None:
    if {each.exemplars.profiles.shape[1] for each in neighbourhoods} != {width}:
        raise ValueError("its exemplars have the wrong shape")
