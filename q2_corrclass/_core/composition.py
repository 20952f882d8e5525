"""Zero replacement and the centred log-ratio (Racedo 2021, Eq. 4 to 7)."""

from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from scipy import sparse

from .arrays import CACHED_CELLS, Floats, Matrix, cell_rows, dense, row_blocks, row_sums
from .resources import require_memory
from .values import Reading, Values, read_values

Prior = Literal["bayes-laplace", "jeffreys", "perks", "square-root"]
PRIORS: tuple[Prior, ...] = get_args(Prior)
COMPOSITIONS = ("auto", "counts", "proportions")

# Proportions have no depth, so a zero becomes this share of the sample's detection limit, which we
# take to be its smallest value. 0.65 is the customary share in multiplicative replacement.
BELOW_DETECTION = 0.65


def read_composition(x: Matrix, values: str) -> Reading:
    """Counts or proportions. A positive table of any other look is a composition in other units."""
    if values not in COMPOSITIONS:
        raise ValueError(f"values must be one of {COMPOSITIONS}, not {values!r}.")
    reading = read_values(x, values)
    if reading.kind == "presence":
        raise ValueError(
            "The table holds only 0 and 1, and presence/absence has no log-ratios. "
            "If these really are counts, set values to 'counts'."
        )
    return replace(reading, kind="proportions") if reading.kind == "continuous" else reading


def replace_zeros(x: Matrix, kind: Values, prior: Prior) -> Floats:
    """Strictly positive rows that sum to 1 (Eq. 4 and 5)."""
    require_dense(*x.shape, bytes_per_cell=16)
    cells = _replaced(dense(x), kind, prior)
    cells /= cells.sum(axis=1, keepdims=True)
    return cells


def clr(x: Matrix, kind: Values, prior: Prior, columns: np.ndarray | None = None) -> Floats:
    """Zero replacement and the log-ratio (Eq. 7) over all features; only `columns` are returned.

    A row of zeros gives zeros.
    """
    if sparse.issparse(x):
        return _sparse_clr(x, kind, prior, columns)
    wanted = slice(None) if columns is None else columns
    out = np.empty((len(x), x[0, wanted].size))
    for rows in row_blocks(len(x), x.shape[1], CACHED_CELLS):
        logs = _replaced(x[rows], kind, prior)
        np.log(logs, out=logs)
        np.subtract(logs[:, wanted], logs.mean(axis=1, keepdims=True), out=out[rows])
    return out


def _replaced(x: Floats, kind: Values, prior: Prior) -> Floats:
    cells = (x == 0).astype(float)
    cells *= _stand_in(x, row_sums(cells), kind, prior)[:, None]
    cells += x
    return cells


def _sparse_clr(x: Matrix, kind: Values, prior: Prior, columns: np.ndarray | None) -> Floats:
    """Relative to the stand-in for its zeros, a row's logarithms are as sparse as the row."""
    filled = np.diff(x.indptr)
    ratios = x.data / _stand_in(x, x.shape[1] - filled, kind, prior).repeat(filled)
    logs = sparse.csr_matrix((np.log(ratios, out=ratios), x.indices, x.indptr), x.shape)
    centre = row_sums(logs) / x.shape[1]
    logs = logs if columns is None else logs[:, columns]
    require_dense(*logs.shape)
    out = np.empty(logs.shape)
    out[:] = -centre[:, None]
    rows = cell_rows(logs)
    out.put(rows * logs.shape[1] + logs.indices, logs.data - centre[rows])
    return out


def _stand_in(x: Matrix, zeros: np.ndarray, kind: Values, prior: Prior) -> Floats:
    """What each sample's zeros become, in the sample's own units, so that other cells stay put."""
    features, total = x.shape[1], row_sums(x)
    total[total == 0] = 1
    if kind == "counts":
        strength = {
            "bayes-laplace": features,
            "jeffreys": features / 2,
            "perks": 1,
            "square-root": np.sqrt(total),
        }[prior]
        share = strength / features / (total + strength)  # Eq. 4, with t = 1/m
    else:
        limit = np.minimum(smallest(x) / total, 1)
        share = BELOW_DETECTION * limit / (1 + zeros * limit)  # the zeros never fill the sample
    return share * total / (1 - zeros * share)


def smallest(x: Matrix) -> Floats:
    """Each row's least value above zero, or infinity."""
    if not sparse.issparse(x):
        return x.min(axis=1, where=x > 0, initial=np.inf)
    least = np.full(x.shape[0], np.inf)
    np.minimum.at(least, cell_rows(x), x.data)
    return least


def require_dense(samples: int, features: int, *, bytes_per_cell: float = 8) -> None:
    require_memory(
        float(bytes_per_cell) * samples * features,
        f"A table of {samples:,} samples × {features:,} features without zeros",
        "Remove rare features first. The classifiers take the sparse table as it is.",
    )
