"""Which features set the classes apart, in which direction, how strongly and how steadily."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, check_codes, dense
from ..comparison.evidence import Rewiring, common_scores, held_out_fits, rewiring
from ..preparation.panel import measured
from ..resources import map_threads
from ..schema import MayBeMissing, stored
from ..statistics.effects import Ranking
from ..statistics.scores import Scorer
from ..study import Study
from .abundance import shift_signal
from .linear_algebra import class_means
from .model import ClassifierSettings
from .weights import sample_weights

LEADING = 20  # features whose values, and whose effects in each batch, are kept for a report
NOISE_REACH = 5  # standard errors: an excess within this counts for less than half
BATCH_PRIOR = 1.0  # samples: what batch and class could both explain then goes to the class

Skills = tuple[float, float]  # held-out AUC of abundance and of structure; 0.5 if it is not clear


@stored("feature-profiles")
@dataclass(frozen=True)
class FeatureProfiles:
    """Features as a reader checks them, the most important first. Depths are matched."""

    columns: Annotated[Ints, "listed"]  # of the table
    highest: Annotated[Ints, "listed"]
    lowest: Annotated[Ints, "listed"]
    effects: Annotated[Floats, "listed", 3, MayBeMissing]  # AUC of `highest` against the rest
    prevalence: Annotated[Floats, "listed", "classes"] | None  # unless a zero is a measurement
    means: Annotated[Floats, "listed", "classes"]
    relative: bool  # means and values are percentages of the sample
    values: Annotated[Floats, "labelled", "leading"]
    by_batch: Annotated[Floats, None, "leading", 3, MayBeMissing]  # the effects again
    places: Annotated[Ints, "listed", None] | None = None  # from 1, without each fold in turn

    def __post_init__(self) -> None:
        check_codes(np.r_[self.highest, self.lowest], self.means.shape[1], "directions")
        if self.values.shape[1] > len(self.columns):
            raise ValueError("its leading features have the wrong shape")


@stored("differences")
@dataclass(frozen=True)
class Differences:
    """Per feature of the table. A class or partner of -1 means that the feature was not used."""

    shift: Annotated[Floats, "features"]  # how far class means differ, beyond chance
    highest: Annotated[Ints, "features"]  # the class with the most of it
    rewiring: Annotated[Floats, "features"]  # how far its correlations differ, beyond chance
    tightest: Annotated[Ints, "features"]  # the class in which its correlations are strongest
    partner: Annotated[Ints, "features"]  # the feature whose correlation with it differs most
    profiles: FeatureProfiles | None = None

    def __post_init__(self) -> None:
        if self.profiles:
            check_codes(self.profiles.columns, len(self.shift), "listed features")

    def importances(self, abundance_auc: float, structure_auc: float) -> Floats:
        """Features × (shift, rewiring), summing to 1.

        The strongest feature of each kind counts as much as that kind predicts, so the list opens
        with what separates the classes. Where neither does, shifts alone are ranked.
        """
        parts = np.column_stack([self.shift, self.rewiring])
        skill = np.maximum(np.array([abundance_auc, structure_auc]) - 0.5, 0) * parts.any(axis=0)
        parts *= (skill if skill.any() else [1, 0]) / np.where(parts.any(axis=0), parts.max(0), 1)
        return parts / (parts.sum() or 1)


class Features(NamedTuple):
    """What the features of a cross-validated study show."""

    structure: Floats | None  # held-out scores by correlation structure, apart from abundance
    differences: Differences
    importances: Floats


def examine(study: Study, settings: ClassifierSettings, folds: Ints, abundance: Floats) -> Features:
    """`folds` gives each sample's fold, and `abundance` its held-out scores by that evidence."""
    seed, outs = settings.random_state, (folds == fold for fold in np.unique(folds))
    parts = [np.ones(len(study), bool), *map(study.apart_from, outs)]
    scorer = Scorer(study.labels.codes, study.units.codes, cross_validated=True)

    def of_structure() -> tuple[Floats | None, float, Rewiring]:
        scores = common_scores(study, seed)
        fits = held_out_fits(study, scores, folds) if scores else None
        skill = _skill(scorer, fits)
        return fits, skill, rewiring(study, scores if skill > 0.5 else None, seed, parts)

    jobs: list[Callable[[], Any]] = [of_structure, lambda: _shifts(study, settings, parts)]
    (fits, skill, rewired), shifts = map_threads(lambda job: job(), jobs, "Checking")
    skills = _skill(scorer, abundance), skill
    found = _differences(shifts, rewired, skills)
    return Features(fits, found, found.importances(*skills))


def find_differences(
    study: Study, settings: ClassifierSettings, skills: Skills = (1.0, 1.0)
) -> Differences:
    """Without a cross-validation."""
    parts, seed = [np.ones(len(study), bool)], settings.random_state
    rewired = rewiring(study, common_scores(study, seed) if skills[1] > 0.5 else None, seed, parts)
    return _differences(_shifts(study, settings, parts), rewired, skills)


def _skill(scorer: Scorer, scores: Floats | None) -> float:
    """The AUC of some evidence if it is clear, so that importances agree with the findings."""
    found = None if scores is None else scorer.auc(scores)
    return found.value if found and found.is_clear else 0.5


class _Shifts(NamedTuple):
    matched: Study
    excess: Floats  # parts × features
    highest: Ints


def _shifts(study: Study, settings: ClassifierSettings, parts: list[Bools]) -> _Shifts:
    settings, width = settings.calibrated(), study.x.shape[1]
    matched = settings.matched(study)
    kept = settings.choose_features(matched)[0]
    found = _mean_ranks(Ranking(measured(matched.x, kept, study.scale)), study, parts)
    excess, highest = np.zeros((len(parts), width)), np.full(width, -1)
    excess[:, kept] = [_beyond_chance(signal, len(means) - 1) for means, signal in found]
    highest[kept] = found[0][0].argmax(axis=0)
    return _Shifts(matched, excess, highest)


def _differences(shifts: _Shifts, rewired: Rewiring, skills: Skills) -> Differences:
    """Of the first part of the samples, which is all. The others rank the features again."""
    each = [
        Differences(shift, shifts.highest, excess, rewired.tightest, rewired.partner)
        for shift, excess in zip(shifts.excess, rewired.excess)
    ]
    importances = np.array([found.importances(*skills).sum(axis=1) for found in each])
    orders = np.argsort(-importances, kind="stable")
    listed = orders[0, : max(np.count_nonzero(importances[0]), 1)]
    places = orders[1:].argsort()[:, listed].T + 1 if len(each) > 1 else None
    return replace(each[0], profiles=replace(profile(shifts.matched, listed), places=places))


def profile(study: Study, columns: Ints, leading: int = LEADING) -> FeatureProfiles:
    """Of these columns of a study whose depths are matched."""
    labels, scale, each = study.labels.codes, study.scale, np.ones(len(study))
    values = measured(study.x, columns, scale)
    ranking, first = Ranking(values), values[:, :leading]
    means = _mean_ranks(ranking, study, [np.ones(len(study), bool)])[0][0]
    highest, by_batch = means.argmax(axis=0), []
    if batches := study.batches:
        by_batch = [
            Ranking(first[rows]).effects(
                labels[rows], study.subjects.codes[rows], highest[:leading]
            )
            for rows in (batches.codes == batch for batch in range(len(batches.names)))
        ]
    return FeatureProfiles(
        columns,
        highest,
        means.argmin(axis=0),
        ranking.effects(labels, study.units.codes, highest),
        class_means(values.sign(), labels, each).T if scale.zero_is_absent else None,
        class_means(values, labels, each).T,
        scale.relative,
        dense(first),
        np.reshape(by_batch, (-1, first.shape[1], 3)),
    )


def _mean_ranks(ranking: Ranking, study: Study, parts: list[Bools]) -> list[tuple[Floats, Floats]]:
    """In each part of the samples: the classes' mean ranks, as they are within batches, and each
    feature's signal."""
    labels, subjects = study.labels.codes, study.subjects.codes
    ranks = ranking.ranks(sample_weights(labels, subjects)).T
    squares, groups = ranks.copy(), np.eye(labels.max() + 1)[labels]
    squares.data **= 2  # `power` would sort the cells first
    classes, found = groups.shape[1], []
    if study.batches:
        groups = np.hstack([groups, np.eye(len(study.batches.names))[study.batches.codes]])
    prior = np.diag(BATCH_PRIOR * (np.arange(groups.shape[1]) >= classes))
    for rows in parts:
        weights = np.zeros(len(study))
        weights[rows] = sample_weights(labels[rows], subjects[rows])
        weighted, total = groups * weights[:, None], weights.sum()
        sums = (ranks @ weighted).T
        means = np.linalg.inv(groups.T @ weighted + prior) @ sums
        within = np.maximum(squares @ weights - (means * sums).sum(axis=0), 0) / total
        found.append((means[:classes], shift_signal(means[:classes], within, total)))
    return found


def _beyond_chance(ratios: Floats, freedom: int) -> Floats:
    """The excess of variance ratios over 1, damped where noise alone could have made it."""
    excess = np.maximum(ratios - 1, 0)
    return excess**2 / (excess + NOISE_REACH * np.sqrt(2 / freedom))
