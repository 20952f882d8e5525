"""Permutation tests of the difference between two correlation matrices.

With z standardised within each sample's own group, a group's correlation r_jk is its mean of
z_j z_k. So a shuffle only regroups fixed products, and needs no new matrices. Standardising again
after each shuffle would raise many false alarms on sparse tables; not doing so errs toward caution.

`groupings` is 2 × labellings × samples: each sample's weight in either group, which is 0 in the one
that it is not in. The true labelling comes first, and the shuffles follow.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import false_discovery_control

from ..arrays import Bools, Floats, Ints, row_blocks

CENTRING_ROUNDS = 8  # each shrinks what is left by about the number of subjects
PAIR_SHUFFLES = 200  # pooled over all feature pairs, these give a fine enough null


class Tests(NamedTuple):
    p_values: Floats
    q_values: Floats

    def at_least(self, q_value: float) -> "Tests":
        """No test is surer than its whole family is."""
        return Tests(self.p_values, np.maximum(self.q_values, q_value))


def whole_matrix_test(z: Floats, groupings: Floats, units: Ints) -> float:
    """The p-value of the squared Frobenius distance.

    Products of a unit with itself are left out. They hold each group's sampling noise, which
    would otherwise pass for a difference whenever one group is noisier.
    """
    apart = (units[:, None] != units).astype(float)
    labels, squares = groupings[1, 0] > 0, z * z
    own = squares @ squares.T
    if np.intersect1d(units[labels], units[~labels]).size:
        # Scaling ties a group's samples together too, and a paired design is keen enough to see it.
        own = _recentred(own, labels, apart)
    # For two samples, the sum over features j ≠ k of (z_j z_k)(z'_j z'_k).
    products = (_recentred(z @ z.T, labels, apart) ** 2 - own) * apart
    by_unit = np.array([each @ _incidence(units[:, None], units.max() + 1) for each in groupings])
    pairs = _block_sums(*[groupings.sum(axis=2, keepdims=True)] * 2) - _block_sums(by_unit, by_unit)
    means = _block_sums(groupings @ products, groupings) / np.where(pairs > 1e-9, pairs, np.inf)
    distances = np.array([1, 1, -2]) @ means
    slack = 1e-9 * np.abs(distances).max()
    return float(np.mean(distances >= distances[0] - slack))


def feature_tests(z: Floats, groupings: Floats) -> tuple[Tests, Tests]:
    """Of the feature pairs, in the order of `numpy.triu_indices(features, 1)`, and of each
    feature's summed squared changes with all the others."""
    contrasts = np.subtract(*groupings[::-1, : 1 + PAIR_SHUFFLES]).T.astype(np.float32)
    pairs, columns = (
        np.transpose(np.triu_indices(z.shape[1], 1)),
        np.ascontiguousarray(z.T, np.float32),
    )
    scaled = np.empty((len(pairs), contrasts.shape[1]), np.float32)
    for block in row_blocks(len(pairs), sum(contrasts.shape)):
        left, right = pairs[block].T
        scaled[block] = _scaled(((columns[left] * columns[right]) @ contrasts) ** 2)
    totals = _incidence(pairs, z.shape[1]).T @ scaled
    totals -= totals.mean(axis=1, keepdims=True)
    # Mostly absent features have heavy tails and little to show, so their pairs get less of the
    # error rate. The weights know nothing of the groups.
    worth = (np.mean((z * z) ** 2, axis=0).clip(1) ** -2.0)[pairs].prod(axis=1)
    return _pooled(scaled, worth / worth.mean()), _pooled(np.sign(totals) * _scaled(totals**2))


def _scaled(squares: Floats) -> Floats:
    """Each row over its mean, so that all rows can share one null distribution."""
    mean = squares.mean(axis=1, keepdims=True)
    return squares / np.where(mean > 1e-12, mean, np.inf)


def _pooled(statistics: np.ndarray, weights: Floats | float = 1) -> Tests:
    observed, null = statistics[:, 0], np.sort(statistics[:, 1:], axis=None)
    p_values = 1 - np.searchsorted(null, observed - 1e-5 * np.abs(observed)) / (len(null) + 1)
    return Tests(p_values, false_discovery_control(np.minimum(p_values / weights, 1)))


def _incidence(codes: Ints, width: int) -> sparse.csr_matrix:
    """Ones, at the columns that each row of `codes` names."""
    starts = np.arange(len(codes) + 1) * codes.shape[1]
    return sparse.csr_matrix((np.ones(codes.size), codes.ravel(), starts), (len(codes), width))


def _recentred(gram: Floats, labels: Bools, apart: Floats) -> Floats:
    """Subtracting a group's mean ties its samples together, which in a wide table looks like
    shared structure. Centring each block on its cells from different units unties them."""
    groups = [np.flatnonzero(labels == label) for label in (0, 1)]
    for cells in (np.ix_(rows, columns) for rows in groups for columns in groups):
        block, used = gram[cells], apart[cells]
        for axis in (0, 1) * CENTRING_ROUNDS:
            sizes = np.maximum(used.sum(axis=axis, keepdims=True), 1)
            block -= (block * used).sum(axis=axis, keepdims=True) / sizes
        gram[cells] = block
    return gram


def _block_sums(left: Floats, right: Floats) -> Floats:
    """For each labelling, the inner products within group 0, within group 1, and between them."""
    return np.array([np.einsum("ij,ij->i", left[a], right[b]) for a, b in ((0, 0), (1, 1), (0, 1))])
