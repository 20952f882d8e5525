"""Ranks of many sparse features at once, and each one's AUC with an interval."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, stdtrit

from ..arrays import Floats, Ints, Matrix, as_csr, cell_rows
from .scores import TAIL


def cell_keys(x: Matrix) -> Ints:
    """Keys that sort the positive cells of a CSR table by column, and then by value. Their lower
    half is the value in single precision, in which the unit of proportions cannot break a tie."""
    return x.indices.astype(np.int64) << 32 | x.data.astype(np.float32).view(np.int32)


class Ranking:
    """Each feature's values in order. Only the cells above a feature's zeros are held."""

    def __init__(self, x: Matrix) -> None:
        x = x if sparse.issparse(x) else as_csr(x - x.min(axis=0))
        keys = cell_keys(x)
        order = keys.argsort()
        keys = keys[order]
        self.shape, self.rows, self.columns = x.shape, cell_rows(x)[order], keys >> 32
        self.starts = self.columns.searchsorted(np.arange(x.shape[1] + 1))
        new = np.diff(keys, prepend=-1) != 0
        self.ties, self.tie = np.r_[np.flatnonzero(new), len(new)], new.cumsum() - 1

    def ranks(self, weights: Floats) -> Matrix:
        """Weighted mid-ranks as fractions, less the rank of the feature's zeros."""
        return self._matrix(self._below(weights[self.rows] / weights.sum())[0])

    def effects(self, labels: Ints, units: Ints, toward: Ints) -> Floats:
        """Features × (AUC, low, high), of the class `toward` each feature against all others.

        The 95% interval is DeLong's on the logit scale, with whole units as the independent draws.
        All three are NaN where one side has no sample, and the bounds where it has one unit.
        """
        member = labels == np.arange(max(labels.max(), toward.max(initial=0)) + 1)[:, None]
        inside, outside = (
            side / side.sum(axis=1, keepdims=True).clip(1) for side in (member, ~member)
        )
        cells = toward[self.columns] * len(labels) + self.rows
        own, other = inside.take(cells), outside.take(cells)
        (beats, zero_beats), (beaten, zero_beaten) = self._below(other), self._below(own)
        auc = zero_beats + np.bincount(self.columns, own * beats, self.shape[1])
        # A unit pulls on the AUC as it would if it had only zeros, and further by its other cells.
        sums = sparse.csc_matrix((np.ones(len(units)), units, np.arange(len(units) + 1)))
        inside, outside = sums @ inside.T, sums @ outside.T
        up, down = zero_beats - auc, zero_beaten - 1 + auc
        pulls = (sums @ self._matrix(own * beats - other * beaten)).tocoo()
        cells = pulls.row * np.int64(len(member)) + toward[pulls.col]
        of_zeros = inside.take(cells) * up[pulls.col] - outside.take(cells) * down[pulls.col]
        variance = np.maximum(
            (inside**2).sum(axis=0)[toward] * up**2
            - 2 * (inside * outside).sum(axis=0)[toward] * up * down
            + (outside**2).sum(axis=0)[toward] * down**2
            + np.bincount(pulls.col, pulls.data * (pulls.data + 2 * of_zeros), len(auc)),
            0,
        )
        fewest = np.minimum((inside > 0).sum(axis=0), (outside > 0).sum(axis=0))[toward]
        return _with_bounds(np.where(fewest > 0, auc.clip(0, 1), np.nan), variance, fewest)

    def _below(self, weights: Floats) -> tuple[Floats, Floats]:
        """For weights that sum to 1 over a feature's samples: how much more weight lies below each
        cell than below a zero, and how much below a zero. Ties count half."""
        running = np.r_[0, weights.cumsum()]
        zero = (1 - np.diff(running[self.starts])) / 2
        middle = (running[self.ties[:-1]] + running[self.ties[1:]]) / 2
        return middle[self.tie] + (zero - running[self.starts[:-1]])[self.columns], zero

    def _matrix(self, cells: Floats) -> Matrix:
        return sparse.csc_matrix((cells, self.rows, self.starts), self.shape)


def _with_bounds(auc: Floats, variance: Floats, units: Ints) -> Floats:
    """A perfect AUC has no variance, so the bounds allow for errors that so few units could have
    missed, as those of a `Scorer` do."""
    freedom = np.where(units > 1, units - 1, np.nan)
    inner = auc.clip(1e-6, 1 - 1e-6)
    reach = stdtrit(freedom, 1 - TAIL) * np.sqrt(variance * units / freedom) / (inner * (1 - inner))
    unseen = (1 - TAIL ** (1 / (freedom + 1))) / 2
    low = np.minimum(np.minimum(expit(logit(inner) - reach), 1 - unseen), auc)
    high = np.maximum(np.maximum(expit(logit(inner) + reach), unseen), auc)
    return np.column_stack([auc, low, high])
