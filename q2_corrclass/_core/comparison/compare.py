"""One comparison of two groups, from their table to the tests."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Matrix, dense, prevalence
from ..classifier.features import MAX_COMPARED, foremost
from ..classifier.model import Settings, pretreat
from ..distortion import Reference, phi_between, reference
from ..folds import shuffle_labels, subject_codes
from ..values import Values
from .depth import match_depths
from .permutation import feature_pair_tests, whole_matrix_test

MAX_GROUP = 1000  # samples: time and memory grow with their square, and power is ample by then
LEAST_FEATURES = 3  # the log-ratios of two features always correlate at -1


@dataclass(frozen=True)
class Options:
    permutations: int = 999
    min_prevalence: float = 0.1
    max_features: int = MAX_COMPARED
    random_state: int = 0


@dataclass(frozen=True)
class Comparison:
    sizes: Ints  # the samples used, of each group
    features: Ints  # columns of the table
    reads_kept: float  # after depths were matched
    spectra: tuple[Floats, Floats]
    phi: float
    p_value: float
    paired: Ints  # those of the features whose pairs were tested, as columns of the table
    correlations: Floats  # groups × paired × paired
    pair_p_values: Floats  # over the upper triangle
    pair_q_values: Floats


def compare(
    x: Matrix, labels: Ints, subjects: Ints, kind: Values, options: Options
) -> Comparison | None:
    """Compare groups 0 and 1 of a CSR table. None if they have too few features in common."""
    rng = np.random.default_rng(options.random_state)
    rows = _sample_subjects(labels, subject_codes(subjects, len(labels)), rng)
    x, labels, subjects = x[rows], labels[rows], subject_codes(subjects[rows], len(rows))
    features = _common_features(x, labels, kind, options)
    if len(features) < LEAST_FEATURES:
        return None
    x, reads_kept = x[:, features], 1.0
    cells = dense(x)
    if kind == "counts":
        reads, cells = np.ceil(cells).sum(), match_depths(cells, labels, rng)
        reads_kept = cells.sum() / reads
    cells = pretreat(cells, kind, "bayes-laplace", np.arange(len(features)))
    groups = [reference(cells[labels == label]) for label in (0, 1)]
    z = _standardised(cells, labels, groups)
    shuffles = (shuffle_labels(labels, subjects, rng) for _ in range(options.permutations))
    groupings = np.array([labels, *shuffles], float)
    paired = foremost(x, kind, MAX_COMPARED)
    blocks = [z[labels == label][:, paired] for label in (0, 1)]
    return Comparison(
        np.bincount(labels),
        features,
        reads_kept,
        (groups[0].values, groups[1].values),
        phi_between(groups[0], groups[1], Settings.alpha),
        whole_matrix_test(z, groupings, subjects),
        features[paired],
        np.array([block.T @ block / len(block) for block in blocks]),
        *feature_pair_tests(z[:, paired], cells[:, paired], groupings),
    )


def _sample_subjects(labels: Ints, subjects: Ints, rng: np.random.Generator) -> Ints:
    """At most MAX_GROUP samples of each group, taken from every subject in turn."""
    order = np.lexsort((labels, subjects))
    cell = (2 * subjects + labels)[order]
    repeat = np.arange(len(order)) - np.searchsorted(cell, cell)
    order = order[np.lexsort((rng.permutation(subjects.max() + 1)[subjects[order]], repeat))]
    return np.sort(np.concatenate([order[labels[order] == label][:MAX_GROUP] for label in (0, 1)]))


def _common_features(x: Matrix, labels: Ints, kind: Values, options: Options) -> Ints:
    """A feature that one group lacks has no correlations there, so it must occur in both."""
    common = np.ones(x.shape[1], bool)
    if kind != "continuous":
        for label, size in enumerate(np.bincount(labels)):
            needed = max(2, np.ceil(options.min_prevalence * size - 1e-9))
            seen = prevalence(x[labels == label])
            common &= (seen >= needed) & ((seen < size) | (kind != "presence"))
    features = np.flatnonzero(common)
    return features[foremost(x[:, features], kind, options.max_features)]


def _standardised(cells: Floats, labels: Ints, groups: list[Reference]) -> Floats:
    """Each group on its own scale, so that shifts and spreads do not count as structure."""
    z = np.empty_like(cells)
    for label, group in enumerate(groups):
        rows, size = labels == label, np.count_nonzero(labels == label)
        z[rows] = (cells[rows] - group.mean) / group.scale * np.sqrt(size / (size - 1))
    return z
