"""What a classifier's report says of correlation structure, apart from abundance and depth."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..classifier.combiner import leads
from ..classifier.model import MAX_COMPARED
from ..classifier.weights import discount, repeat_groups
from ..order import at_most
from ..study import Study
from ..table import Groups
from .scores import MIN_PREVALENCE, Scores, common_features, matched_scores, products

ENOUGH = 500  # samples of a class: its correlations are then known to within 0.05
SHUFFLES = 24  # the true classes then stand out from all by luck once in 25 times
NOISE_REACH = 2  # deviations of chance, within which a feature's change counts for nothing


@dataclass(frozen=True)
class Rewiring:
    """Per feature of the table. A class or partner of -1 means that the feature was not used."""

    excess: Floats  # how far its correlations differ between the classes, beyond chance
    tightest: Ints  # the class in which its correlations are strongest
    partner: Ints  # the feature whose correlation with it differs most


def structure_alone(study: Study, folds: Ints, seed: int) -> Floats | None:
    """Samples × classes: each class's lead, by how well a sample fits its correlations in the other
    folds. None if the classes have too few features, or no batch, in common.

    This says what is left when all classes have the same margins. Matching those takes the labels,
    so it is no way to predict a new sample.
    """
    features, rng = (
        common_features(study, MIN_PREVALENCE, MAX_COMPARED),
        np.random.default_rng(seed),
    )
    if not (scores := matched_scores(study, features, MIN_PREVALENCE, rng)):
        return None
    z, labels, weights = scores.z, study.labels.codes, _weights(study, scores)
    fits = np.zeros((len(z), labels.max() + 1))
    for out in (folds == fold for fold in np.unique(folds)):
        masses = np.array(scores.classes.members) * weights * ~out
        if not masses.any(axis=1).all():
            continue
        # Centring on all of a class would tie its held-out samples to the others.
        centred = z - (masses @ z / masses.sum(axis=1, keepdims=True))[labels]
        matrices = products(centred[~out], labels[~out], weights[~out])
        # Cubing lets one small module outweigh the noise of all the other pairs.
        matrices = (matrices - matrices.mean(axis=0)) ** 3 * (1 - np.eye(z.shape[1]))
        # Only a sample's direction counts: a long one would score high for some class or other.
        held = centred[out] / np.linalg.norm(centred[out], axis=1, keepdims=True).clip(1e-9)
        fits[out] = np.transpose([((held @ each) * held).sum(axis=1) for each in matrices])
    return leads(fits)


def rewiring(study: Study, seed: int) -> Rewiring:
    """Each feature's summed squared changes of correlation, against those of shuffled classes."""
    rng, width = np.random.default_rng(seed), study.x.shape[1]
    found = Rewiring(np.zeros(width), np.full(width, -1), np.full(width, -1))
    features = common_features(study, MIN_PREVALENCE, MAX_COMPARED)
    study = _represented(study, features)
    if not (scores := matched_scores(study, features, MIN_PREVALENCE, rng)):
        return found
    used, z, weights = scores.features, scores.z, _weights(study, scores)
    apart = 1 - np.eye(len(used))

    def changes(labels: Ints) -> Floats:
        return products(z, labels, weights + 1e-12).var(axis=0) * apart

    observed = changes(study.labels.codes)
    shuffled = (changes(labels).sum(axis=1) for labels in islice(study.shuffles(rng), SHUFFLES))
    found.excess[used] = _beyond_chance(np.array([observed.sum(axis=1), *shuffled]))
    squares = (scores.correlations() ** 2 - 1 / scores.classes.sizes[:, None, None]) * apart
    found.tightest[used] = squares.sum(axis=2).argmax(axis=0)
    found.partner[used] = used[observed.argmax(axis=1)]
    return found


def _beyond_chance(totals: Floats) -> Floats:
    """The first row's excess over the others. Some of many features always have one by luck, so
    there is none unless that row, as a whole, stands out from every other."""
    excess = np.maximum(totals / totals.mean(axis=0).clip(1e-300) - 1, 0)
    overall = (excess**2).sum(axis=1)
    if overall[0] <= overall[1:].max() * (1 + 1e-9):
        return np.zeros(totals.shape[1])
    return np.maximum(totals[0] - totals[1:].mean(axis=0) - NOISE_REACH * totals[1:].std(axis=0), 0)


def _represented(study: Study, features: Ints) -> Study:
    """Enough samples of each class, chosen and numbered by their content and not their order."""
    labels, order = study.labels.codes, study.scale.order(study.x[:, features])[0]
    chosen = [at_most(order[labels[order] == label], ENOUGH) for label in np.unique(labels)]
    study = study.rows(np.concatenate(chosen))
    return replace(study, subjects=Groups(pd.factorize(study.subjects.codes)[0]))


def _weights(study: Study, scores: Scores) -> Floats:
    repeats = repeat_groups(study.labels.codes, study.subjects.codes)[1]
    return scores.classes.weights * discount(repeats)
