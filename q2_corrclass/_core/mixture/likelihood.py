"""The Dirichlet-multinomial likelihood of a sparse table, and how to raise it.

A zero adds nothing to the likelihood, and equal counts of one feature add the same. So the gamma
functions are needed once for each distinct (feature, count), and the rest is two sparse products.
Throughout, `alpha` is features × types and `memberships` is samples × types.
"""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import digamma, gammaln, zeta

from ..arrays import Floats, Matrix, cell_rows, row_sums

SHAPE = RATE = 0.1  # of the Gamma prior on each alpha, as in R's DirichletMultinomial
MAX_STEP = 5.0  # in log alpha; it only guards the first steps from a poor start
MIN_SLACK = 1e-3  # far from the peak the Hessian need not be definite, and this keeps it so
TINY = 1e-10  # stands in for a variance or a chance of zero


class Tally:
    """A table of reads, as the distinct (feature, count) pairs that each sample has.

    What a fit repeats thousands of times is done by Stirling's series in single precision, which
    is several times faster. What it reports is exact.
    """

    def __init__(self, reads: Matrix) -> None:
        width = reads.shape[1]
        codes, counts = pd.factorize(reads.data)
        pair, keys = pd.factorize(codes * width + reads.indices)
        self.count, self.feature = counts[keys // width, None], keys % width
        self.rough_count = self.count.astype(np.float32)
        ones, pairs = np.ones(reads.nnz, np.float32), len(keys)
        self.has = sparse.csr_matrix((ones, pair, reads.indptr), (reads.shape[0], pairs))
        self.had = self.has.T
        self.of = sparse.csc_matrix(
            (ones[:pairs], self.feature, np.arange(pairs + 1)), (width, pairs)
        )
        self.depth = row_sums(reads)[:, None]

    def log_likelihood(self, alpha: Floats) -> Floats:
        """Samples × types: log B(x + alpha) - log B(alpha), without the multinomial coefficient."""
        cells = gammaln(self.count + alpha[self.feature]) - gammaln(alpha)[self.feature]
        return self._by_sample(cells, alpha)

    def rough_log_likelihood(self, alpha: Floats) -> Floats:
        """The same, less a large part that no parameter changes, which would use up the digits."""
        own, count = self._by_pair(alpha), self.rough_count
        cells, both = np.log1p(own / count), own + count
        cells *= both - 0.5
        own *= np.log(count) - 1
        cells += own
        cells += 1 / 12 / (both + 0.028 / both)
        cells -= self._by_pair(gammaln(alpha))
        return self._by_sample(cells, alpha)

    @cached_property
    def log_coefficient(self) -> float:
        """The multinomial coefficients, which no parameter changes."""
        return gammaln(self.depth + 1).sum() - (self.has @ gammaln(self.count + 1)).sum()

    def improve(self, alpha: Floats, memberships: Floats) -> tuple[Floats, Floats]:
        """One Newton step toward each type's most probable alpha, and about what it adds to each
        one's log posterior.

        The slope in log alpha is `gain - loss`, and the step solves log(gain / loss) = 0. That is
        nearly linear, so the step is good from afar, and for a rare feature it is exact.
        """
        weight, total = self.had @ memberships.astype(np.float32), alpha.sum(axis=0)
        present, cells = self.of @ weight, _exp_digamma(self.rough_count + self._by_pair(alpha))
        gain = self.of @ (weight * np.log(cells)) - present * digamma(alpha)
        own = present * _rough_trigamma(alpha) - self.of @ (weight / cells)
        gain, own = alpha * gain.clip(0) + SHAPE, alpha**2 * own.clip(0) + SHAPE
        loss = alpha * (
            (memberships * (digamma(self.depth + total) - digamma(total))).sum(axis=0) + RATE
        )
        common = self._common(total, memberships, _rough_trigamma)

        step = (np.log(gain / loss) * gain / own).clip(-MAX_STEP, MAX_STEP)
        pull = common * alpha * gain / (loss * own)
        slack = np.maximum(1 - (alpha * pull).sum(axis=0), MIN_SLACK)
        step += (pull * (alpha * step).sum(axis=0) / slack).clip(-1, 1)
        return alpha * np.exp(step), np.abs(((gain - loss) * step).sum(axis=0))

    def log_determinant(self, alpha: Floats, memberships: Floats) -> float:
        """Of the negative Hessian in log alpha. At the peak it has a block for each type,
        diag(own) - common × alpha alphaᵀ."""
        weight, trigamma = self.had @ memberships, partial(zeta, 2)
        cells = trigamma(alpha)[self.feature] - trigamma(self.count + alpha[self.feature])
        own = alpha**2 * (self.of @ (weight * cells)) + SHAPE
        common = self._common(alpha.sum(axis=0), memberships, trigamma)
        return np.log(own).sum() + np.log(np.abs(1 - common * (alpha**2 / own).sum(axis=0))).sum()

    def _common(self, total: Floats, memberships: Floats, trigamma: Callable) -> Floats:
        return (memberships * (trigamma(total) - trigamma(self.depth + total))).sum(axis=0)

    def _by_pair(self, values: Floats) -> Floats:
        return values.astype(np.float32).take(self.feature, axis=0)

    def _by_sample(self, cells: Floats, alpha: Floats) -> Floats:
        total = alpha.sum(axis=0)
        return self.has @ cells + (gammaln(total) - gammaln(self.depth + total))


def log_prior(alpha: Floats) -> float:
    """The density of log alpha."""
    return (SHAPE * np.log(RATE * alpha) - RATE * alpha - gammaln(SHAPE)).sum()


def posterior(log_likelihood: Floats, weights: Floats) -> tuple[Floats, float]:
    """The memberships, by Bayes' rule, and the log likelihood of the whole mixture."""
    joint = np.add(log_likelihood, np.log(weights), order="F")  # NumPy sums short rows slowly
    top = joint.max(axis=1, keepdims=True)
    odds = np.exp(joint - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, (top + np.log(total)).sum()


def rarefied_log_likelihood(reads: Matrix, alpha: Floats, depth: float) -> Floats:
    """`Tally.log_likelihood`, averaged over the rarefactions of any sample deeper than `depth`."""
    totals, rows = row_sums(reads), cell_rows(reads)
    kept = depth / np.maximum(totals, depth)
    cells = _mean_rising(reads.data, kept[rows], alpha[reads.indices])
    by_row = sparse.csr_matrix(
        (np.ones(len(rows)), np.arange(len(rows)), reads.indptr), (len(totals), len(rows))
    )
    return by_row @ cells - _mean_rising(totals, kept, alpha.sum(axis=0))


def _mean_rising(counts: Floats, kept: Floats, alpha: Floats) -> Floats:
    """E[log Γ(Y + alpha) - log Γ(alpha)] for Y ~ Binomial(count, kept).

    It is zero for Y = 0 and smooth above, where Gauss's two-point rule is within 0.05.
    """
    counts, kept = counts[:, None], kept[:, None]
    mean, none = counts * kept, (1 - kept) ** counts
    some = np.maximum(1 - none, TINY)
    shift = none * mean / some
    second = (mean * (1 - kept) - none * mean**2) / some
    third = (mean * (1 - kept) * (1 - 2 * kept) + none * mean**3) / some
    variance = np.maximum(second - shift**2, 0) + TINY
    lean = (third - 3 * shift * second + 2 * shift**3) / variance / 2
    reach = np.sqrt(variance + lean**2)
    low, high = (gammaln((mean + shift + lean + r).clip(0.5) + alpha) for r in (-reach, reach))
    return (1 - none) * (low + (high - low) * (reach - lean) / (2 * reach) - gammaln(alpha))


def _exp_digamma(x: Floats) -> Floats:
    """Within 0.01% from 1 up. Its reciprocal is near enough to the trigamma to size a step."""
    half = x - 0.5
    return half + 1 / 24 / (half + 0.178 / x)


def _rough_trigamma(x: Floats) -> Floats:
    return 1 / (x * x) + 1 / _exp_digamma(x + 1)
