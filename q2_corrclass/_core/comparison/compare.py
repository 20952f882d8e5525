"""One comparison of two groups, from their table to the tests."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import numpy as np
from scipy.stats import false_discovery_control

from ..arrays import Floats, Ints, dense
from ..classifier.model import MAX_COMPARED, ClassifierSettings
from ..composition import require_dense
from ..distortion import Correlations, correlations, phi_between
from ..folds import shuffle_labels
from ..resources import map_threads
from ..settings import Between, Fraction, Seed, Settings
from ..study import Study
from .permutation import feature_pair_tests, whole_matrix_test

MAX_GROUP = 1000  # samples: time and memory grow with their square, and power is ample by then
MAX_GROUPS = 20  # 190 pairs: more would not fit a page
MIN_PER_GROUP = 4  # subjects: with fewer, no shuffle test can reach p = 0.05
LEAST_FEATURES = 3  # the log-ratios of two features always correlate at -1


@dataclass(frozen=True)
class ComparisonSettings(Settings):
    permutations: Annotated[int, Between(19, 9999)] = 999
    min_prevalence: Fraction = 0.1
    max_features: Annotated[int, Between(0)] = MAX_COMPARED  # 0 is all
    random_state: Seed = 0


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


@dataclass(frozen=True)
class Comparisons:
    """Every pair of groups. Those with too few features in common have no comparison."""

    pairs: list[tuple[str, str]]
    results: dict[tuple[str, str], Comparison]
    q_values: dict[tuple[str, str], float]


def compare_groups(study: Study, settings: ComparisonSettings) -> Comparisons:
    study.require_classes(MIN_PER_GROUP)
    labels = study.labels
    if len(labels.names) > MAX_GROUPS:
        raise ValueError(
            f"Column '{labels.column}' has {len(labels.names)} groups, and the limit is "
            f"{MAX_GROUPS}. Merge some, or leave their labels blank."
        )
    if 0 < settings.max_features < LEAST_FEATURES:
        raise ValueError(f"max_features must be {LEAST_FEATURES} or more, or 0 for all.")
    found = map_threads(
        lambda pair: compare(study.rows(np.isin(labels.codes, pair)), settings),
        list(combinations(range(len(labels.names)), 2)),
        "Pairs of groups",
    )
    pairs = list(combinations(labels.names, 2))
    results = {pair: each for pair, each in zip(pairs, found) if each}
    if not results:
        raise ValueError(
            f"No two groups have {LEAST_FEATURES} features in common, so there are no correlations "
            "to compare. Lower min_prevalence, or collapse to a higher taxonomic level."
        )
    q_values = false_discovery_control([each.p_value for each in results.values()])
    return Comparisons(pairs, results, dict(zip(results, np.atleast_1d(q_values))))


def compare(study: Study, settings: ComparisonSettings) -> Comparison | None:
    """Compare a study's two groups. None if they have too few features in common."""
    rng, scale = np.random.default_rng(settings.random_state), study.scale
    study = study.rows(_sample_subjects(study.labels.codes, study.subjects.codes, rng))
    labels, subjects = study.labels.codes, study.subjects.codes
    features = _common_features(study, settings)
    if len(features) < LEAST_FEATURES:
        return None
    require_dense(len(study), len(features), bytes_per_cell=48)
    x = study.x[:, features]
    cells, reads_kept = scale.at_matched_depth(dense(x), labels, rng)
    cells = scale.log_ratios(cells, "bayes-laplace", np.arange(len(features)))
    groups = [correlations(cells[labels == label]) for label in (0, 1)]
    z = _standardised(cells, labels, groups)
    shuffles = (shuffle_labels(labels, subjects, rng) for _ in range(settings.permutations))
    groupings = np.array([labels, *shuffles], float)
    paired = scale.top_features(x, MAX_COMPARED)
    blocks = [z[labels == label][:, paired] for label in (0, 1)]
    return Comparison(
        np.bincount(labels),
        features,
        reads_kept,
        (groups[0].values, groups[1].values),
        phi_between(groups[0], groups[1], ClassifierSettings.alpha),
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


def _common_features(study: Study, settings: ComparisonSettings) -> Ints:
    """A feature that one group lacks has no correlations there, so it must occur in both."""
    x, scale, labels = study.x, study.scale, study.labels.codes
    one, other = (scale.varying(x[labels == label], settings.min_prevalence) for label in (0, 1))
    features = np.flatnonzero(one & other)
    return features[scale.top_features(x[:, features], settings.max_features or len(features))]


def _standardised(cells: Floats, labels: Ints, groups: list[Correlations]) -> Floats:
    """Each group on its own scale, so that shifts and deviations do not count as structure."""
    z = np.empty_like(cells)
    for label, group in enumerate(groups):
        rows, size = labels == label, np.count_nonzero(labels == label)
        z[rows] = (cells[rows] - group.mean) / group.scale * np.sqrt(size / (size - 1))
    return z
