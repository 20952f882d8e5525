"""Comparing each pair of groups, from their table to the tests."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice
from typing import Annotated, Literal

import numpy as np
from scipy.stats import false_discovery_control

from ..arrays import Bools, Floats, Ints
from ..classifier.model import MAX_COMPARED, ClassifierSettings
from ..distortion import correlations, phi_between
from ..findings import Verdict
from ..resources import map_threads, require_memory
from ..settings import Between, Fraction, Seed, Settings
from ..study import Study
from .permutation import Tests, feature_tests, whole_matrix_test
from .scores import (
    LEAST_FEATURES,
    MIN_PREVALENCE,
    Scores,
    common_features,
    matched_scores,
    products,
    strata_of,
    stratum_weights,
)

LEVEL = 0.05  # of every test, and of every false-discovery rate
MAX_GROUP = 1000  # samples: time and memory grow with their square, and power is ample by then
MAX_GROUPS = 20  # 190 pairs: more would not fit a page
MIN_PER_GROUP = 4  # subjects: with fewer, no shuffle test can reach p = 0.05

Pair = tuple[str, str]
# Why a test cannot tell: the groups share no batch; they have too few units for any shuffle test to
# reach the level; or too few features can be matched.
Obstacle = Literal["batches", "units", "features"]


@dataclass(frozen=True)
class ComparisonSettings(Settings):
    permutations: Annotated[int, Between(19, 9999)] = 999
    min_prevalence: Fraction = MIN_PREVALENCE
    max_features: Annotated[int, Between(0)] = MAX_COMPARED  # 0 is all
    random_state: Seed = 0


@dataclass(frozen=True)
class Changes:
    """The correlations of the features whose pairs were tested."""

    features: Ints  # columns of the table
    correlations: Floats  # groups × features × features
    pairs: Tests  # over the upper triangle
    rewired: Tests  # of each feature
    spectra: tuple[Floats, ...]  # each group's fractions of variance, by component

    @cached_property
    def difference(self) -> Floats:
        return self.correlations[1] - self.correlations[0]

    @cached_property
    def q_values(self) -> Floats:
        """Features × features."""
        upper = np.ones(self.correlations.shape[1:])
        upper[np.triu_indices(len(upper), 1)] = self.pairs.q_values
        return np.minimum(upper, upper.T)

    @property
    def changed(self) -> Bools:
        return self.q_values <= LEVEL

    @cached_property
    def strongest(self) -> tuple[Ints, Ints, Ints]:
        """The pairs' places among the tests, and their two features. The changed pairs come first,
        and then the largest differences."""
        left, right = np.triu_indices(len(self.features), 1)
        order = np.lexsort((-np.abs(self.difference[left, right]), self.pairs.q_values > LEVEL))
        return order, left[order], right[order]

    @property
    def typical(self) -> Floats:
        """Each feature's root mean square change of correlation."""
        return np.sqrt((self.difference**2).sum(axis=1) / (len(self.features) - 1))

    @cached_property
    def ranking(self) -> Ints:
        """The features that are rewired most, first."""
        return np.lexsort((-self.typical, self.rewired.p_values, -self.changed.sum(axis=1)))


@dataclass(frozen=True)
class Comparison:
    sizes: Ints  # the samples used, of each group
    units: Ints  # the independent units among them
    by_batch: bool  # whole batches are the units
    unshared: int  # samples left out, since their batch lacks the other group
    phi: float
    obstacle: Obstacle | None
    features: int = 0  # that could be matched
    reads_kept: float = 1.0  # after depths were matched
    p_value: float = np.nan
    unreached: bool = False  # no permutation gave as large a difference
    changes: Changes | None = None

    @property
    def changed_pairs(self) -> int:
        return int((self.changes.pairs.q_values <= LEVEL).sum()) if self.changes else 0


@dataclass(frozen=True)
class Comparisons:
    """Every pair of groups. Those with too few features in common have no comparison, and those
    with an obstacle have no q-value."""

    pairs: list[Pair]
    results: dict[Pair, Comparison]
    q_values: dict[Pair, float]

    def verdict(self, pair: Pair) -> Verdict:
        if pair not in self.q_values:
            return "cannot tell"
        return "yes" if self.q_values[pair] <= LEVEL else "no"

    @property
    def changes(self) -> dict[Pair, Changes]:
        """In the order of `ranking`."""
        found = ((pair, self.results.get(pair)) for pair in self.ranking)
        return {pair: each.changes for pair, each in found if each and each.changes}

    @property
    def ranking(self) -> list[Pair]:
        """The pairs of groups that differ most clearly, first."""

        def rank(pair: Pair) -> tuple[float, int]:
            found = self.results.get(pair)
            return (self.q_values.get(pair, 2), -found.changed_pairs) if found else (3, 0)

        return sorted(self.pairs, key=rank)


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
    _require_room(study, settings)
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
    tested = {pair: each for pair, each in results.items() if each.changes and not each.obstacle}
    changes = [each.changes for each in tested.values() if each.changes]
    # Among many pairs of groups, some would have a changed feature pair by luck.
    by_pair = _adjusted([each.pairs.q_values.min() for each in changes])
    by_feature = _adjusted([each.rewired.q_values.min() for each in changes])
    for pair, each, one, other in zip(tested, changes, by_pair, by_feature):
        adjusted = replace(
            each, pairs=each.pairs.at_least(one), rewired=each.rewired.at_least(other)
        )
        results[pair] = replace(results[pair], changes=adjusted)
    q_values = _adjusted([each.p_value for each in tested.values()])
    return Comparisons(pairs, results, dict(zip(tested, q_values)))


def _require_room(study: Study, settings: ComparisonSettings) -> None:
    """For the largest pair of groups, before any is compared."""
    x, labels = study.x, study.labels.codes
    samples = np.sort(np.bincount(labels).clip(max=MAX_GROUP))[-2:].sum()
    common = sorted(
        np.count_nonzero(study.scale.varying(x[labels == label], settings.min_prevalence))
        for label in np.unique(labels)
    )
    features = min(common[-2], settings.max_features or common[-2])
    require_memory(
        float(samples) * (120 * features + 64 * settings.permutations + 40 * samples),  # bytes
        f"Comparing {samples:,} samples on {features:,} features",
        "Lower max_features or permutations.",
    )


def _adjusted(p_values: list[float]) -> list[float]:
    return np.atleast_1d(false_discovery_control(p_values)).tolist() if p_values else []


def compare(study: Study, settings: ComparisonSettings) -> Comparison | None:
    """Compare a study's two groups. None if they have too few features in common."""
    rng = np.random.default_rng(settings.random_state)
    labels, strata = study.labels.codes, strata_of(study)
    shared = stratum_weights(labels, strata)[strata, labels] > 0
    confounded = np.bincount(labels[shared], minlength=2).min() < MIN_PER_GROUP
    study = replace(study, batches=None) if confounded else study.rows(shared)
    study = study.rows(_sample_subjects(study.labels.codes, study.units.codes, rng))
    labels, units = study.labels.codes, study.units.codes
    features = common_features(study, settings.min_prevalence, settings.max_features)
    if len(features) < LEAST_FEATURES:
        return None
    found = Comparison(
        np.bincount(labels),
        np.array([len(np.unique(units[labels == label])) for label in (0, 1)]),
        study.units is not study.subjects,
        0 if confounded else int((~shared).sum()),
        _phi(study, features),
        "batches" if confounded else "features",
    )
    if not (scores := matched_scores(study, features, settings.min_prevalence, rng)):
        return found
    # Within its batch, each sample of confounded groups can only keep its label.
    shuffles = islice(study.shuffles(rng), 0 if confounded else settings.permutations)
    labellings = np.array([labels, *shuffles])
    alike = np.isin((labellings == labels).sum(axis=1), (0, len(labels))).mean()
    weights = stratum_weights(labels, scores.classes.strata)[scores.classes.strata].T
    groupings = np.array([(labellings == label) * weights[label] for label in (0, 1)])
    groupings /= groupings.sum(axis=2, keepdims=True).clip(1e-300)
    p_value = whole_matrix_test(scores.z, groupings, units)
    few = alike > LEVEL and p_value > LEVEL
    return replace(
        found,
        obstacle="batches" if confounded else "units" if few else None,
        features=len(scores.features),
        reads_kept=scores.reads_kept,
        p_value=p_value,
        unreached=p_value * len(labellings) < 1.5,
        changes=_changes(study, scores, groupings, p_value),
    )


def _phi(study: Study, features: Ints) -> float:
    """As in the paper: between the groups' correlations of centred log-ratios, as they come."""
    prior, alpha = ClassifierSettings.prior, ClassifierSettings.alpha
    cells = study.scale.log_ratios(study.x[:, features], prior, np.arange(len(features)))
    one, other = (correlations(cells[study.labels.codes == label]) for label in (0, 1))
    return phi_between(one, other, alpha)


def _changes(study: Study, scores: Scores, groupings: Floats, p_value: float) -> Changes:
    paired = study.scale.top_features(study.x[:, scores.features], MAX_COMPARED)
    z, classes = scores.z[:, paired], scores.classes
    matrices = products(z, classes.labels, classes.weights)
    spectra = tuple(np.linalg.eigvalsh(each)[::-1].clip(0) / len(paired) for each in matrices)
    # That anything changed is shown by the whole test or the best single one, at half the level.
    pairs, rewired = (
        tests.at_least(2 * min(p_value, tests.q_values.min(), 0.5))
        for tests in feature_tests(z, groupings)
    )
    return Changes(scores.features[paired], matrices, pairs, rewired, spectra)


def _sample_subjects(labels: Ints, subjects: Ints, rng: np.random.Generator) -> Ints:
    """At most MAX_GROUP samples of each group, taken from every subject in turn."""
    order = np.lexsort((labels, subjects))
    cell = (2 * subjects + labels)[order]
    repeat = np.arange(len(order)) - np.searchsorted(cell, cell)
    order = order[np.lexsort((rng.permutation(subjects.max() + 1)[subjects[order]], repeat))]
    return np.sort(np.concatenate([order[labels[order] == label][:MAX_GROUP] for label in (0, 1)]))
