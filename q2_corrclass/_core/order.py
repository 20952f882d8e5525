"""An order of rows and columns that depends on a table's content alone.

Seeded steps and ties then fall the same way however the table was shuffled.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .arrays import Floats, Ints, Matrix, as_csr

ROUNDS = 3  # a 0/1 table needs more than one: at first, rows with equal totals look alike
DROPPED_BITS = 46  # leaves two digits; a factor of π keeps round numbers off the boundaries


def content_order(x: Matrix, exact: bool = True) -> tuple[Ints, Ints]:
    """Rows and columns, each sorted by a hash of their cells and of the lines that cross them.

    Unless it is `exact`, rounding error cannot change the order: that goes by which cells are
    filled, and then by the values' leading digits.
    """
    cells = as_csr(x)
    if exact:
        keys = [_hashes(cells, cells.data.view(np.uint64))]
    else:
        keys = [_hashes(cells, _leading(cells)), _hashes(cells, np.ones(cells.nnz, np.uint64))]
    rows, columns = zip(*keys)
    return np.lexsort(rows), np.lexsort(columns)


def column_keys(x: Matrix) -> Ints:
    """A hash of each column of a CSR table. Rounding error changes none."""
    return _hashes(x, _leading(x))[1].view(np.int64)


def content_draws(x: Matrix, seed: int | Ints, keys: Ints) -> tuple[Floats, Floats]:
    """A uniform draw for each row and each stored cell of a CSR table, from nothing but the seed,
    the row's own values and the keys of their columns."""
    columns = keys.view(np.uint64)
    rows = sparse.csr_matrix((_mix(_leading(x)), x.indices, x.indptr), x.shape) @ columns
    rows = _mix(rows + np.asarray(seed, np.uint64))
    cells = _mix(rows.repeat(np.diff(x.indptr)) + columns[x.indices])
    return ((rows >> np.uint64(12)) + 0.5) / 2**52, ((cells >> np.uint64(12)) + 0.5) / 2**52


def _leading(x: Matrix) -> NDArray[np.uint64]:
    return (x.data * np.pi).view(np.uint64) >> np.uint64(DROPPED_BITS)


def _hashes(x: Matrix, bits: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], ...]:
    # Sums of unsigned integers wrap around exactly, so the order of their terms cannot matter.
    table = sparse.csr_matrix((_mix(bits), x.indices, x.indptr), x.shape)
    columns = np.ones(x.shape[1], np.uint64)
    for _ in range(ROUNDS):
        rows = _mix(table @ columns)
        columns = _mix(table.T @ rows)
    return rows, columns


def _mix(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The finaliser of SplitMix64, which spreads every input bit over the output."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def at_most(rows: Ints, limit: int, seed: int = 0) -> Ints:
    """The rows, or a seeded random draw of `limit` of them, in their given order."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(seed).permutation(len(rows))[:limit])]
