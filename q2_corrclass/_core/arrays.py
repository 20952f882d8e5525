"""Array types, and the few operations that treat dense and sparse tables alike."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # samples × features, float64: a NumPy array, or CSR that stores no zeros

BLOCK_CELLS = 1_000_000  # 8 MB of float64: enough for BLAS to reach its speed
CACHED_CELLS = 32_000  # few enough to stay in the processor's cache over several passes


def dense(x: Matrix) -> Floats:
    return x.toarray() if sparse.issparse(x) else x


def as_csr(x: Matrix) -> Matrix:
    """Several times faster than SciPy's own conversion, which goes by way of coordinates."""
    if sparse.issparse(x):
        return x
    cells = np.flatnonzero(x != 0)
    starts = np.searchsorted(cells, np.arange(len(x) + 1) * x.shape[1])
    return sparse.csr_matrix((x.take(cells), cells % x.shape[1], starts), x.shape)


def cells_of(x: Matrix) -> Floats:
    """The cells held in memory, flat: every cell that is not zero, and perhaps some that are."""
    return x.data if sparse.issparse(x) else x.ravel(order="K")


def cell_rows(x: Matrix) -> Ints:
    """The row of each stored cell of a CSR matrix."""
    return np.repeat(np.arange(x.shape[0]), np.diff(x.indptr))


def row_sums(x: Matrix) -> Floats:
    return x @ np.ones(x.shape[1])


def row_range(x: Matrix) -> tuple[Floats, Floats]:
    """Each row's least and greatest value."""
    if not sparse.issparse(x):
        return x.min(axis=1), x.max(axis=1)
    zero = np.diff(x.indptr) < x.shape[1]
    low, high = _reduce(np.minimum, x, x.data, 0), _reduce(np.maximum, x, x.data, 0)
    return np.where(zero, low.clip(max=0), low), np.where(zero, high.clip(min=0), high)


def smallest(x: Matrix) -> Floats:
    """Each row's least value above zero, or infinity."""
    if sparse.issparse(x):
        return _reduce(np.minimum, x, x.data, np.inf)
    return x.min(axis=1, where=x > 0, initial=np.inf)


def fractional(x: Matrix) -> Bools:
    """The rows that hold a fraction."""
    if sparse.issparse(x):
        return _reduce(np.logical_or, x, x.data != np.rint(x.data), False)
    found = np.empty(len(x), bool)
    for rows in row_blocks(len(x), x.shape[1], CACHED_CELLS):
        found[rows] = (x[rows] != np.rint(x[rows])).any(axis=1)
    return found


def _reduce(operation: np.ufunc, x: Matrix, cells: np.ndarray, if_empty: float) -> np.ndarray:
    out, filled = np.full(x.shape[0], if_empty, cells.dtype), np.diff(x.indptr) > 0
    out[filled] = operation.reduceat(cells, x.indptr[:-1][filled])
    return out


def row_dots(x: Matrix, y: Matrix) -> Floats:
    """The inner product of each row of `x` with the same row of `y`."""
    if not sparse.issparse(x):
        return np.einsum("ij,ij->i", x, y)
    return row_sums(x.power(2) if y is x else x.multiply(y))


def row_squares(x: Matrix) -> Floats:
    return row_dots(x, x)


def prevalence(x: Matrix) -> Ints:
    """The number of samples in which each feature is not zero."""
    if sparse.issparse(x):
        return np.bincount(x.indices[x.data != 0], minlength=x.shape[1])
    return np.count_nonzero(x, axis=0)


def row_blocks(rows: int, cells_per_row: int, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    """Slices that cover the rows, each small enough to work on densely."""
    step = max(1, cells // max(1, cells_per_row))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def check_codes(codes: Ints, count: int, what: str, least: int = 0) -> None:
    """For stored records: every code lies from `least` to `count` - 1."""
    if codes.size and not least <= codes.min() <= codes.max() < count:
        raise ValueError(f"its {what} are out of range")
