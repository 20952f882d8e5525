"""Principal components of the profiles, on which new samples can be placed too."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Matrix, row_blocks
from ..classifier.linear_algebra import leading_axes
from ..schema import stored
from .profiles import Profiler, Profiles

AXES = 4  # two plots: nested subgroups often part only on the second
REFINEMENTS = 6  # of the axes, after which a plot no longer changes


@stored("ordination")
@dataclass(frozen=True)
class Ordination:
    profiler: Profiler
    centre: Annotated[Floats, "profile"]
    axes: Annotated[Floats, AXES, "profile"]  # zero where the table has too few dimensions

    def place(self, x: Matrix) -> Floats:
        """Samples × axes, for matched samples, each by itself."""
        profiler, found = self.profiler, np.empty((x.shape[0], AXES))
        for rows in row_blocks(len(found), len(self.centre)):
            found[rows] = (profiler.select(profiler.rarefy(x[rows])) - self.centre) @ self.axes.T
        return found


def ordinate(profiles: Profiles) -> tuple[Ordination, Floats]:
    """The ordination, and the fraction of the variance on each axis."""
    x = profiles(profiles.examined)
    centre, axes = x.mean(axis=0), np.zeros((AXES, x.shape[1]))
    x = x - centre
    total = np.square(x).sum()
    if total > 0:
        found = leading_axes(x, AXES, REFINEMENTS)[1]
        largest = found[np.arange(len(found)), np.abs(found).argmax(axis=1)]
        axes[: len(found)] = found * np.sign(largest)[:, None]
    explained = np.square(x @ axes.T).sum(axis=0) / (total or 1)
    return Ordination(profiles.profiler, centre, axes), explained
