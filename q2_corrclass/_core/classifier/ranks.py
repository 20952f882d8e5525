"""Each value's rank among the training samples' values of the same feature, from 0 to 1."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Matrix, cell_rows, row_sums
from ..values import Values

GRID = 41  # ranks are kept at this many evenly spaced levels, and interpolated between them
REACH = 4.0  # the grid spans this many standard deviations on either side of a feature's mean
SINGLE_FROM = 512  # samples: larger fits work in single precision, which is twice as fast
LEAST_SPREAD = 1e-6  # of a feature's size: below this, differences are rounding error


@dataclass(frozen=True)
class Ranks:
    """Centred ranks. Unless the table is continuous, zeros tie for the lowest rank."""

    centre: Annotated[Floats, "kept"]
    spread: Annotated[Floats, "kept"]
    above_zero: Annotated[Floats, "kept", GRID]
    of_zero: Annotated[Floats, "kept"]

    def __post_init__(self) -> None:
        if (self.spread <= 0).any():
            raise ValueError("the features' spreads are not all positive")

    def __call__(self, x: Matrix, kind: Values) -> Floats:
        levels, features = _levels(x, kind)
        return self.fill(x, *_place(levels, features, self.centre, self.spread), float)

    def fill(self, x: Matrix, below: Ints, beyond: Floats, dtype: type) -> Floats:
        grid = self.above_zero.ravel()
        ranks: Floats = (grid[below] * (1 - beyond) + grid[below + 1] * beyond).astype(dtype)
        if sparse.issparse(x):
            ranks = sparse.csr_matrix((ranks, x.indices, x.indptr), x.shape).toarray()
        ranks = ranks.reshape(x.shape)
        ranks += self.of_zero.astype(dtype)
        return ranks


def fit_ranks(x: Matrix, kind: Values) -> tuple[Ranks, Floats]:
    """The ranks of a training table, which is dense if it is continuous and CSR if not."""
    samples, width = x.shape
    levels, features = _levels(x, kind)
    seen = np.bincount(features, minlength=width)
    centre = np.bincount(features, levels, width) / np.maximum(seen, 1)
    squares = np.bincount(features, (levels - centre[features]) ** 2, width)
    spread = np.sqrt(squares / np.maximum(seen, 1))
    spread = np.where(spread > LEAST_SPREAD * np.abs(centre), spread, 1 + np.abs(centre))
    below, beyond = _place(levels, features, centre, spread)
    cells = width * GRID
    shares = np.bincount(below, 1 - beyond, cells) + np.bincount(below + 1, beyond, cells)
    shares = shares.reshape(width, GRID) / samples
    absent = 1 - seen / samples
    above_zero = absent[:, None] / 2 + shares.cumsum(axis=1) - shares / 2
    ranks = Ranks(centre, spread, above_zero, (absent - 1) / 2)
    return ranks, ranks.fill(x, below, beyond, np.float32 if samples > SINGLE_FROM else float)


def _levels(x: Matrix, kind: Values) -> tuple[Floats, Ints]:
    """The values to rank, flat, and the feature of each.

    Abundances are taken relative to the sample, so that scaling a sample changes nothing. Its total
    follows a few dominant features and its typical value follows the rare ones: we go halfway.
    """
    if kind == "continuous":
        return x.ravel(), np.tile(np.arange(x.shape[1]), len(x))
    features, logs = x.indices.astype(np.int64), np.log(x.data)
    if kind == "presence":
        return logs, features
    rows = cell_rows(x)
    typical = np.bincount(rows, logs, x.shape[0]) / np.maximum(np.diff(x.indptr), 1)
    total = row_sums(x)
    size = (typical + np.log(total, out=total, where=total > 0)) / 2
    return logs - size[rows], features


def _place(levels: Floats, features: Ints, centre: Floats, spread: Floats) -> tuple[Ints, Floats]:
    """The grid point below each level, in the flattened grids, and how far beyond it that lies."""
    middle = (GRID - 1) / 2
    position = (levels - centre[features]) * (middle / REACH / spread)[features] + middle
    np.clip(position, 0, GRID - 1, out=position)
    below = np.minimum(position.astype(np.int64), GRID - 2)
    return below + GRID * features, position - below
