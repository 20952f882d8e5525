"""What a classifier's report says of correlation structure, apart from abundance and depth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..classifier.combiner import leads
from ..classifier.model import MAX_COMPARED
from ..classifier.weights import discount, repeat_groups
from ..study import Study
from ..table import Groups
from .scores import MIN_PREVALENCE, Scores, common_features, matched_scores, products

SHUFFLES = 24  # the true classes then stand out from all by luck once in 25 times
NOISE_REACH = 2  # deviations of chance, within which a feature's change counts for nothing


@dataclass(frozen=True)
class Rewiring:
    """Per feature of the table. A class or partner of -1 means that the feature was not used."""

    excess: Floats  # parts × features: how far its correlations differ by class, beyond chance
    tightest: Ints  # the class in which its correlations are strongest
    partner: Ints  # the feature whose correlation with it differs most


def common_scores(study: Study, seed: int) -> Scores | None:
    """None if the classes have too few features, or no batch, in common."""
    features = common_features(study, MIN_PREVALENCE, MAX_COMPARED)
    return matched_scores(study, features, MIN_PREVALENCE, np.random.default_rng(seed))


def held_out_fits(study: Study, scores: Scores, folds: Ints) -> Floats:
    """Samples × classes: each class's lead, by how well a sample fits its correlations in the other
    folds.

    This says what is left when all classes have the same margins. Matching those takes the labels,
    so it is no way to predict a new sample.
    """
    z, labels, weights = scores.z, study.labels.codes, _weights(study, scores)
    members, diagonal = scores.classes.members, np.arange(z.shape[1])
    fits, rooted = np.zeros((len(z), len(members))), z * np.sqrt(weights)[:, None]
    sums = [(rows := rooted[own]).T @ rows for own in members]
    matrices = np.empty((len(members), *sums[0].shape))
    for out in (folds == fold for fold in np.unique(folds)):
        masses = members * weights * ~out
        if not masses.any(axis=1).all():
            continue
        # Centring on all of a class would tie its held-out samples to the others.
        totals = masses.sum(axis=1)
        means = masses @ z / totals[:, None]
        for matrix, whole, own, mean, total in zip(matrices, sums, members, means, totals):
            rows = np.vstack([rooted[own & out], mean * np.sqrt(total)])
            np.subtract(whole, rows.T @ rows, out=matrix)
            matrix /= total
        matrices -= matrices.mean(axis=0)
        matrices[:, diagonal, diagonal] = 0
        # Only a sample's direction counts: a long one would score high for some class or other.
        held = z[out] - means[labels[out]]
        held /= np.linalg.norm(held, axis=1, keepdims=True).clip(1e-9)
        # Cubing lets one small module outweigh the noise of all the other pairs.
        for label, matrix in enumerate(matrices):
            fits[out, label] = np.einsum("ij,ij->i", held @ (matrix * matrix * matrix), held)
    return leads(fits)


def rewiring(study: Study, scores: Scores | None, seed: int, parts: Sequence[Bools]) -> Rewiring:
    """Each feature's summed squared changes of correlation, against those of shuffled classes.

    The excess is among each of the `parts` of the samples. All share the whole study's shuffles,
    since squared changes by chance go inversely with the number of samples.
    """
    width = study.x.shape[1]
    found = Rewiring(np.zeros((len(parts), width)), *np.full((2, width), -1))
    if scores is None:
        return found
    # Samples and subjects are shuffled in the order of their content, and not of the table.
    order, used = study.scale.order(study.x[:, scores.features])[0], scores.features
    z, weights, study = scores.z[order], _weights(study, scores)[order] + 1e-12, study.rows(order)
    study = replace(study, subjects=Groups(pd.factorize(study.subjects.codes)[0]))
    labels, apart = study.labels.codes, 1 - np.eye(len(used))

    def changes(labels: Ints, rows: Bools | slice = slice(None)) -> Floats:
        matrices = products(z[rows], labels[rows], weights[rows])
        matrices -= matrices.mean(axis=0)
        return np.einsum("cij,cij->ij", matrices, matrices) * apart / len(matrices)

    shuffles = islice(study.shuffles(np.random.default_rng(seed)), SHUFFLES)
    chance = np.array([changes(each).sum(axis=1) for each in shuffles])
    for excess, rows in zip(found.excess, parts):
        excess[used] = _beyond(changes(labels, rows[order]).sum(axis=1), chance / rows.mean())
    squares = (scores.correlations() ** 2 - 1 / scores.classes.sizes[:, None, None]) * apart
    found.tightest[used] = squares.sum(axis=2).argmax(axis=0)
    found.partner[used] = used[changes(labels).argmax(axis=1)]
    return found


def _beyond(observed: Floats, chance: Floats) -> Floats:
    """Each feature's excess. Some of many features always have one by luck, so there is none unless
    the observed changes, as a whole, stand out from those of every shuffle."""
    totals = np.vstack([observed, chance])
    overall = (np.maximum(totals / totals.mean(axis=0).clip(1e-300) - 1, 0) ** 2).sum(axis=1)
    if overall[0] <= overall[1:].max() * (1 + 1e-9):
        return np.zeros(len(observed))
    return np.maximum(observed - chance.mean(axis=0) - NOISE_REACH * chance.std(axis=0), 0)


def _weights(study: Study, scores: Scores) -> Floats:
    repeats = repeat_groups(study.labels.codes, study.subjects.codes)[1]
    return scores.classes.weights * discount(repeats)
