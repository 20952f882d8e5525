"""Zero replacement and the centred log-ratio (Racedo 2021, Eq. 4 to 7)."""

from typing import Literal, get_args

import numpy as np
from scipy import sparse

from .arrays import CACHED_CELLS, Floats, Matrix, cell_rows, dense, row_blocks, row_sums, smallest
from .resources import require_memory

Prior = Literal["bayes-laplace", "jeffreys", "perks", "square-root"]
PRIORS: tuple[Prior, ...] = get_args(Prior)

# What zeros become: counts have a prior. Proportions have no depth, so their zeros become a given
# fraction of the sample's detection limit, which we take to be its smallest value.
Zeros = Prior | float
BELOW_DETECTION = 0.65  # the customary fraction in multiplicative replacement


def replace_zeros(x: Matrix, zeros: Zeros) -> Floats:
    """Strictly positive rows that sum to 1 (Eq. 4 and 5)."""
    require_dense(*x.shape, bytes_per_cell=16)
    cells = _replaced(dense(x), zeros)
    cells /= cells.sum(axis=1, keepdims=True)
    return cells


def clr(x: Matrix, zeros: Zeros, columns: np.ndarray | None = None) -> Floats:
    """Zero replacement and the log-ratio (Eq. 7) over all features; only `columns` are returned.

    A row of zeros gives zeros.
    """
    if sparse.issparse(x):
        return _sparse_clr(x, zeros, columns)
    wanted = slice(None) if columns is None else columns
    out = np.empty((len(x), x[0, wanted].size))
    for rows in row_blocks(len(x), x.shape[1], CACHED_CELLS):
        logs = _replaced(x[rows], zeros)
        np.log(logs, out=logs)
        np.subtract(logs[:, wanted], logs.mean(axis=1, keepdims=True), out=out[rows])
    return out


def per_total(x: Matrix) -> Floats:
    """What turns each row into proportions."""
    totals = row_sums(x)
    return 1 / np.where(totals > 0, totals, 1)


def _replaced(x: Floats, zeros: Zeros) -> Floats:
    cells = (x == 0).astype(float)
    cells *= _stand_in(x, row_sums(cells), zeros)[:, None]
    cells += x
    return cells


def _sparse_clr(x: Matrix, zeros: Zeros, columns: np.ndarray | None) -> Floats:
    """Relative to the stand-in for its zeros, a row's logarithms are as sparse as the row."""
    filled = np.diff(x.indptr)
    ratios = x.data / _stand_in(x, x.shape[1] - filled, zeros).repeat(filled)
    logs = sparse.csr_matrix((np.log(ratios, out=ratios), x.indices, x.indptr), x.shape)
    centre = row_sums(logs) / x.shape[1]
    logs = logs if columns is None else logs[:, columns]
    require_dense(*logs.shape)
    out = np.empty(logs.shape)
    out[:] = -centre[:, None]
    rows = cell_rows(logs)
    out.put(rows * logs.shape[1] + logs.indices, logs.data - centre[rows])
    return out


def _stand_in(x: Matrix, absent: np.ndarray, zeros: Zeros) -> Floats:
    """What each sample's zeros become, in the sample's own units, so that other cells stay put."""
    features, total = x.shape[1], row_sums(x)
    total[total == 0] = 1
    if isinstance(zeros, str):
        strength = {
            "bayes-laplace": features,
            "jeffreys": features / 2,
            "perks": 1,
            "square-root": np.sqrt(total),
        }[zeros]
        proportion = strength / features / (total + strength)  # Eq. 4, with t = 1/m
    else:
        limit = np.minimum(smallest(x) / total, 1)
        proportion = zeros * limit / (1 + absent * limit)  # the zeros never fill the sample
    return proportion * total / (1 - absent * proportion)


def require_dense(samples: int, features: int, *, bytes_per_cell: float = 8) -> None:
    require_memory(
        float(bytes_per_cell) * samples * features,
        f"A table of {samples:,} samples × {features:,} features without zeros",
        "Remove rare features first. The classifiers take the sparse table as it is.",
    )
