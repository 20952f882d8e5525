"""Each value's rank among the training samples' values of the same feature, from 0 to 1."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Matrix
from ..preparation.scale import Scale
from ..schema import stored

GRID = 41  # ranks are kept at this many evenly spaced levels, and interpolated between them
REACH = 4.0  # the grid spans this many standard deviations on either side of a feature's mean
EVENNESS = 0.25  # the power of its variance by which a feature is divided; 0.5 would standardise
SINGLE_FROM = 512  # samples: larger fits work in single precision, which is twice as fast
LEAST_DEVIATION = 1e-6  # of a feature's size: below this, differences are rounding error


@stored("ranks")
@dataclass(frozen=True)
class Ranks:
    """Centred ranks. Unless the table is continuous, zeros tie for the lowest rank.

    Ties leave a rare feature's ranks little variance, so they are scaled halfway to that of others.
    """

    centre: Annotated[Floats, "kept"]
    deviation: Annotated[Floats, "kept"]
    above_zero: Annotated[Floats, "kept", GRID]
    of_zero: Annotated[Floats, "kept"]
    reach: float = REACH

    def __post_init__(self) -> None:
        if (self.deviation <= 0).any() or self.reach <= 0:
            raise ValueError("the features' deviations are not all positive")

    def __call__(self, x: Matrix, scale: Scale) -> Floats:
        levels, features = scale.levels(x)
        return self.fill(
            x, *_place(levels, features, self.centre, self.deviation, self.reach), float
        )

    def fill(self, x: Matrix, below: Ints, beyond: Floats, dtype: type) -> Floats:
        grid = self.above_zero.ravel()
        ranks: Floats = (grid[below] * (1 - beyond) + grid[below + 1] * beyond).astype(dtype)
        if sparse.issparse(x):
            ranks = sparse.csr_matrix((ranks, x.indices, x.indptr), x.shape).toarray()
        ranks = ranks.reshape(x.shape)
        ranks += self.of_zero.astype(dtype)
        return ranks


def fit_ranks(x: Matrix, scale: Scale) -> tuple[Ranks, Floats]:
    """The ranks of a training table, which is dense if it is continuous and CSR if not."""
    samples, width = x.shape
    levels, features = scale.levels(x)
    seen = np.bincount(features, minlength=width)
    centre = np.bincount(features, levels, width) / np.maximum(seen, 1)
    squares = np.bincount(features, (levels - centre[features]) ** 2, width)
    deviation = np.sqrt(squares / np.maximum(seen, 1))
    deviation = np.where(
        deviation > LEAST_DEVIATION * np.abs(centre), deviation, 1 + np.abs(centre)
    )
    below, beyond = _place(levels, features, centre, deviation, REACH)
    cells = width * GRID
    fractions = np.bincount(below, 1 - beyond, cells) + np.bincount(below + 1, beyond, cells)
    fractions = fractions.reshape(width, GRID) / samples
    absent = 1 - seen / samples
    above_zero = absent[:, None] / 2 + fractions.cumsum(axis=1) - fractions / 2
    of_zero = (absent - 1) / 2
    variance = absent * of_zero**2 + (fractions * (above_zero + of_zero[:, None]) ** 2).sum(axis=1)
    # Without ties the variance is a twelfth. A feature that never varied says nothing of a class.
    factor = np.where(12 * variance > 1 / samples, 12 * variance, np.inf) ** -EVENNESS
    ranks = Ranks(centre, deviation, above_zero * factor[:, None], of_zero * factor)
    return ranks, ranks.fill(x, below, beyond, np.float32 if samples > SINGLE_FROM else float)


def _place(
    levels: Floats, features: Ints, centre: Floats, deviation: Floats, reach: float
) -> tuple[Ints, Floats]:
    """The grid point below each level, in the flattened grids, and how far beyond it that lies."""
    middle = (GRID - 1) / 2
    position = (levels - centre[features]) * (middle / reach / deviation)[features] + middle
    np.clip(position, 0, GRID - 1, out=position)
    below = np.minimum(position.astype(np.int64), GRID - 2)
    return below + GRID * features, position - below
