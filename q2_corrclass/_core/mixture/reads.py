"""A table as the reads that a mixture describes: its commoner features, and the rest as one."""

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Matrix, cell_rows, row_sums

MOST_READS = 1e8  # of a sample; beyond it, rounding in log Γ would drown the likelihood
# Every type pays for a parameter on every feature, so thousands of rare ones leave a single type.
# A study gets as many features as it has samples, within these bounds.
AUTO_FEATURES = 300, 1000


def choose_features(reads: Matrix, order: Ints, most: int | None) -> tuple[Ints, bool]:
    """Those with the largest mean root proportion, which counts both abundance and prevalence,
    and whether any are left over. They come in `order`; `most` of 0 is all."""
    roots = np.sqrt(reads.data / row_sums(reads)[cell_rows(reads)])
    merit = np.bincount(reads.indices, roots, reads.shape[1])[order].astype(np.float32)
    most = int(np.clip(reads.shape[0], *AUTO_FEATURES)) if most is None else most
    ranked = np.argsort(-merit, kind="stable")[: np.count_nonzero(merit)]
    chosen = np.sort(ranked[: most or None])
    return order[chosen], len(chosen) < len(ranked)


def gather(reads: Matrix, features: Ints, pooled: bool) -> Matrix:
    """Whole reads on `features` and, if `pooled`, on all the others together.

    A sum of a Dirichlet's parts is a part of a Dirichlet, so pooling leaves the model as it is.
    """
    column = np.full(reads.shape[1], len(features))
    column[features] = np.arange(len(features))
    merge = sparse.csr_matrix(
        (np.ones(len(column)), column, np.arange(len(column) + 1)), (len(column), len(features) + 1)
    )
    found = (reads @ merge)[:, : len(features) + pooled]
    found.sort_indices()
    shrink = MOST_READS / np.maximum(row_sums(found), MOST_READS)
    return _with(found, np.rint((found.data * shrink[cell_rows(found)]).round(6)))


def rarefy(reads: Matrix, depth: float, seed: int) -> Matrix:
    """Each deeper sample keeps each read with the chance that leaves it about `depth`."""
    kept = depth / np.maximum(row_sums(reads), depth)[cell_rows(reads)]
    return _with(reads, np.random.default_rng(seed).binomial(reads.data.astype(np.int64), kept))


def _with(reads: Matrix, cells: Floats | Ints) -> Matrix:
    found = reads.copy()
    found.data = cells.astype(float)
    found.eliminate_zeros()
    return found
