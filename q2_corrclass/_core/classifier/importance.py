"""Which features set the classes apart, by their abundance or by their correlations."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, dense
from ..schema import stored
from ..study import Study
from .abundance import shift_signal
from .linear_algebra import class_means
from .model import ClassifierSettings
from .ranks import fit_ranks
from .structure import standardise
from .weights import effective_sizes, sample_weights

LEAST_PRESENT = 0.3  # of a class's samples, for a feature to have correlations in that class
NOISE_REACH = 5  # standard errors: an excess within this counts for less than half
LEAST_SKILL = 0.01  # keeps a ranking when nothing separates the classes


@stored("differences")
@dataclass(frozen=True)
class Differences:
    """Per feature of the table. A class or partner of -1 means that the feature was not used."""

    shift: Annotated[Floats, "features"]  # how far class means differ, beyond chance
    highest: Annotated[Ints, "features"]  # the class with the most of it
    rewiring: Annotated[Floats, "features"]  # how far its correlations differ, beyond chance
    tightest: Annotated[Ints, "features"]  # the class in which its correlations are strongest
    partner: Annotated[Ints, "features"]  # the feature whose correlation with it differs most

    def importances(self, abundance_auc: float, structure_auc: float) -> Floats:
        """Features × (shift, rewiring), summing to 1. Each kind counts by its held-out skill."""
        parts = np.column_stack([self.shift, self.rewiring])
        skill = np.maximum(np.array([abundance_auc, structure_auc]) - 0.5, LEAST_SKILL)
        parts = parts * skill / np.where(parts.any(axis=0), parts.sum(axis=0), 1)
        return parts / (parts.sum() or 1)


def find_differences(study: Study, settings: ClassifierSettings) -> Differences:
    x, scale, labels = study.x, study.scale, study.labels.codes
    kept, compared = settings.calibrated().choose_features(study)
    chosen, weights = x[:, kept], sample_weights(labels, study.subjects.codes)
    shift, rewiring = np.zeros((2, x.shape[1]))
    highest, tightest, partner = np.full((3, x.shape[1]), -1)

    ranks = fit_ranks(chosen, scale)[1]
    means = class_means(ranks, labels, weights)
    ranks -= means[labels]
    within = np.einsum("i,ij,ij->j", weights / weights.sum(), ranks, ranks)
    shift[kept] = _beyond_chance(shift_signal(means, within, weights.sum()), len(means) - 1)
    highest[kept] = means.argmax(axis=0)

    used = kept[compared]
    *_, groups = standardise(scale.log_ratios(chosen, settings.prior, compared), labels, weights)
    # The zeros of features that a class lacks all move together, which is no correlation of theirs.
    occurs = class_means(1.0 * (dense(x[:, used]) != 0), labels, weights) >= LEAST_PRESENT
    occurs |= not scale.zero_is_absent
    valid = occurs[:, :, None] & occurs[:, None] & ~np.eye(len(used), dtype=bool)
    correlations = np.array([rows.T @ rows for _, rows in groups]) * valid
    classes = valid.sum(axis=0)
    usual = correlations.sum(axis=0) / np.maximum(classes, 1)
    changes = ((correlations - usual) ** 2 * valid).sum(axis=0)
    # The sampling variance of a correlation near zero, for each class's effective size.
    chance = 1 / effective_sizes(labels, weights)
    freedom = np.maximum(np.maximum(classes - 1, 0).sum(axis=1), 1)
    ratios = changes.sum(axis=1) / freedom / chance.mean()
    rewiring[used] = _beyond_chance(ratios, freedom) * freedom
    strength = (correlations**2).sum(axis=2) - chance[:, None] * valid.sum(axis=2)
    tightest[used] = np.where(occurs, strength, -np.inf).argmax(axis=0)
    partner[used] = used[changes.argmax(axis=1)]
    return Differences(shift, highest, rewiring, tightest, partner)


def _beyond_chance(ratios: Floats, freedom: Ints | int) -> Floats:
    """The excess of variance ratios over 1, damped where noise alone could have made it."""
    excess = np.maximum(ratios - 1, 0)
    return excess**2 / (excess + NOISE_REACH * np.sqrt(2 / freedom))
