"""Permutation tests of the difference between two correlation matrices.

With z standardised within each sample's own group, a group's correlation r_jk is its mean of
z_j z_k. So a shuffle only regroups fixed products, and needs no new matrices. Standardising again
after each shuffle would raise many false alarms on sparse tables; not doing so errs toward caution.
"""

import numpy as np
from scipy.stats import false_discovery_control

from ..arrays import Floats, Ints, row_blocks

CENTRING_ROUNDS = 8  # each shrinks what is left by about the number of subjects
PAIR_SHUFFLES = 200  # pooled over all feature pairs, these give a fine enough null


def whole_matrix_test(z: Floats, groupings: Floats, subjects: Ints) -> float:
    """The p-value of the squared Frobenius distance. `groupings` has the true 0/1 labels in its
    first row, and a shuffle in each other row.

    Products of a subject with itself are left out. They hold each group's sampling noise, which
    would otherwise pass for a difference whenever one group is noisier.
    """
    apart = (subjects[:, None] != subjects).astype(float)
    labels, squares = groupings[0], z * z
    own = squares @ squares.T
    if np.intersect1d(subjects[labels == 0], subjects[labels == 1]).size:
        # Scaling ties a group's samples together too, and a paired design is keen enough to see it.
        own = _recentred(own, labels, apart)
    # For two samples, the sum over features j ≠ k of (z_j z_k)(z'_j z'_k).
    products = (_recentred(z @ z.T, labels, apart) ** 2 - own) * apart
    sums, pairs = (_block_sums(matrix, groupings) for matrix in (products, apart))
    distances = np.array([1, 1, -2]) @ (sums / np.maximum(pairs, 1))
    slack = 1e-9 * np.abs(distances).max()
    return float(np.mean(distances >= distances[0] - slack))


def feature_pair_tests(z: Floats, x: Floats, groupings: Floats) -> tuple[Floats, Floats]:
    """p- and q-values of the feature pairs, in the order of `numpy.triu_indices(features, 1)`.

    A pair must stand out both in `z` and in `x` before standardising. The first cannot be misled
    by shifts or deviations, and the second not by a rare feature that a few subjects carry.
    """
    groupings = groupings[: 1 + PAIR_SHUFFLES]
    p_values = np.maximum(*(_pooled_p_values(v, groupings) for v in (z, x - x.mean(axis=0))))
    return p_values, false_discovery_control(p_values)


def _pooled_p_values(z: Floats, groupings: Floats) -> Floats:
    """Each pair's difference is scaled by its deviation under shuffling; all share one null."""
    one, other = groupings.T, 1 - groupings.T
    contrasts = one / one.sum(axis=0) - other / other.sum(axis=0)
    left, right = np.triu_indices(z.shape[1], 1)
    columns = np.ascontiguousarray(z.T)
    scaled = np.empty((len(left), len(groupings)), np.float32)
    for pairs in row_blocks(len(left), len(z) + len(groupings)):
        differences = (columns[left[pairs]] * columns[right[pairs]]) @ contrasts
        deviation = np.sqrt(np.einsum("ij,ij->i", differences, differences) / len(groupings))
        scaled[pairs] = np.abs(differences) / np.where(deviation > 0, deviation, 1)[:, None]
    null = np.sort(scaled, axis=None)
    return 1 - np.searchsorted(null, scaled[:, 0] * (1 - 1e-6)) / len(null)


def _recentred(gram: Floats, labels: Floats, apart: Floats) -> Floats:
    """Subtracting a group's mean ties its samples together, which in a wide table looks like
    shared structure. Centring each block on its cells from different subjects unties them."""
    groups = [np.flatnonzero(labels == label) for label in (0, 1)]
    for cells in (np.ix_(rows, columns) for rows in groups for columns in groups):
        block, used = gram[cells], apart[cells]
        for axis in (0, 1) * CENTRING_ROUNDS:
            sizes = np.maximum(used.sum(axis=axis, keepdims=True), 1)
            block -= (block * used).sum(axis=axis, keepdims=True) / sizes
        gram[cells] = block
    return gram


def _block_sums(matrix: Floats, groupings: Floats) -> Floats:
    """For each grouping, the sums within group 1, within group 0, and between them."""
    within = np.einsum("ij,ij->i", groupings @ matrix, groupings)
    between = groupings @ matrix.sum(axis=1) - within
    return np.array([within, matrix.sum() - within - 2 * between, between])
