"""Which features set the classes apart, in which direction, how strongly and how steadily."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, Matrix, check_codes, dense
from ..comparison.evidence import rewiring
from ..preparation.panel import measured
from ..schema import MayBeMissing, stored
from ..statistics.effects import Ranking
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


def find_differences(
    study: Study,
    settings: ClassifierSettings,
    folds: Ints | None = None,
    skills: Skills = (1.0, 1.0),
) -> Differences:
    """`folds` gives each sample's fold, to rank the features again without each of them."""
    settings, width = settings.calibrated(), study.x.shape[1]
    matched = settings.matched(study)[0]
    kept = settings.choose_features(matched)[0]
    ranking = Ranking(measured(matched.x, kept, study.scale))
    ranks = ranking.ranks(_weights(study))

    def among(rows: np.ndarray) -> Differences:
        part = study.rows(rows)
        means, signal = _shifts(ranks[rows], part)
        shift, highest = np.zeros(width), np.full(width, -1)
        shift[kept], highest[kept] = _beyond_chance(signal, len(means) - 1), means.argmax(axis=0)
        if skills[1] <= 0.5:
            return Differences(shift, highest, np.zeros(width), *np.full((2, width), -1))
        found = rewiring(part, settings.random_state)
        return Differences(shift, highest, found.excess, found.tightest, found.partner)

    def ordered(found: Differences) -> tuple[Ints, int]:
        importance = found.importances(*skills).sum(axis=1)
        return np.argsort(-importance, kind="stable"), int(np.count_nonzero(importance))

    whole = among(np.arange(len(study)))
    order, listed = ordered(whole)
    profiles = profile(matched, order[: max(listed, 1)])
    if folds is not None:
        again = (among(study.apart_from(folds == fold)) for fold in np.unique(folds))
        places = [ordered(each)[0].argsort()[profiles.columns] + 1 for each in again]
        profiles = replace(profiles, places=np.transpose(places))
    return replace(whole, profiles=profiles)


def profile(study: Study, columns: Ints, leading: int = LEADING) -> FeatureProfiles:
    """Of these columns of a study whose depths are matched."""
    labels, weights, scale = study.labels.codes, _weights(study), study.scale
    values, each = measured(study.x, columns, scale), np.ones(len(study))
    ranking, first = Ranking(values), values[:, :leading]
    means = _shifts(ranking.ranks(weights), study)[0]
    highest, units = means.argmax(axis=0), study.units.codes
    batches = range(len(study.batches.names) if study.batches else 0)
    by_batch = np.empty((len(batches), first.shape[1], 3))
    for batch in batches:
        assert study.batches
        rows = study.batches.codes == batch
        by_batch[batch] = Ranking(first[rows]).effects(
            labels[rows], study.subjects.codes[rows], each[rows], highest[:leading]
        )
    return FeatureProfiles(
        columns,
        highest,
        means.argmin(axis=0),
        ranking.effects(labels, units, each, highest),
        class_means(1.0 * (values != 0), labels, each).T if scale.zero_is_absent else None,
        class_means(values, labels, each).T,
        scale.relative,
        dense(first),
        by_batch,
    )


def _weights(study: Study) -> Floats:
    return sample_weights(study.labels.codes, study.subjects.codes)


def _shifts(ranks: Matrix, study: Study) -> tuple[Floats, Floats]:
    """Classes' mean ranks, as they are within batches, and each feature's signal."""
    labels, weights = study.labels.codes, _weights(study)
    groups = np.eye(labels.max() + 1)[labels]
    classes = groups.shape[1]
    if study.batches:
        groups = np.hstack([groups, np.eye(len(study.batches.names))[study.batches.codes]])
    prior = np.diag(BATCH_PRIOR * (np.arange(groups.shape[1]) >= classes))
    sums = groups.T * weights @ ranks
    means = np.linalg.solve(groups.T * weights @ groups + prior, sums)
    squares = weights @ ranks.power(2)
    within = np.maximum(squares - (means * sums).sum(axis=0), 0) / weights.sum()
    return means[:classes], shift_signal(means[:classes], within, weights.sum())


def _beyond_chance(ratios: Floats, freedom: int) -> Floats:
    """The excess of variance ratios over 1, damped where noise alone could have made it."""
    excess = np.maximum(ratios - 1, 0)
    return excess**2 / (excess + NOISE_REACH * np.sqrt(2 / freedom))
