"""How well depth, batch or covariates predict the labels of held-out samples, without the table."""

import numpy as np
from scipy.stats import rankdata

from ..arrays import Floats, Ints
from ..covariates import Covariate

WAVES = 4  # cosines of a number's rank: enough for a class that lies in the middle, or at both ends
PENALTY = 1.0  # of the ridge: each column starts from one sample's worth of no effect
DIGITS = 9  # equal inputs tie, whatever the rounding


def from_depth(depths: Floats, labels: Ints, folds: Ints) -> Floats:
    return regress([columns_of(Covariate("depth", depths.round(6)))], labels, folds)


def from_batch(batches: Ints, labels: Ints, folds: Ints) -> Floats:
    return regress([_indicators(batches)], labels, folds)


def columns_of(covariate: Covariate) -> Floats:
    """Its categories, or smooth curves of its rank. A gap is a category of its own."""
    values, known = covariate.values, covariate.known
    if covariate.levels or len(np.unique(values[known])) <= 2:
        return _indicators(np.where(known, values, np.inf))
    turns, waves = np.arange(1, WAVES + 1), np.zeros((len(values), WAVES))
    quantiles = (rankdata(values[known]) - 0.5) / known.sum()
    waves[known] = np.cos(np.pi * np.outer(quantiles, turns)) / turns
    return waves if known.all() else np.c_[waves, ~known]


def regress(blocks: list[Floats], labels: Ints, folds: Ints) -> Floats:
    """Samples × classes: held-out scores of a ridge regression in which classes weigh the same.

    Each block of columns is penalised by how little it says alone, so that idle covariates do not
    drown one that matters.
    """
    x, classes = np.hstack(blocks), labels.max() + 1
    block = np.repeat(np.arange(len(blocks)), [each.shape[1] for each in blocks])
    targets, scores = np.eye(classes)[labels] - 1 / classes, np.empty((len(labels), classes))
    for fold in np.unique(folds):
        out, known = folds == fold, labels[folds != fold]
        weights = len(known) / classes / np.bincount(known)[known]
        centre = np.average(x[~out], axis=0, weights=weights)
        weighted = (x[~out] - centre).T * weights
        gram, moments = weighted @ (x[~out] - centre), weighted @ targets[~out]
        penalty = np.full(len(block), PENALTY)
        for own in (block == number for number in range(len(blocks)) if len(blocks) > 1):
            penalty[own] += _doubt(gram[own][:, own], moments[own], np.mean(weights**2))
        scores[out] = (x[out] - centre) @ np.linalg.solve(gram + np.diag(penalty), moments)
    return scores.round(DIGITS)


def _doubt(gram: Floats, moments: Floats, inflation: float) -> float:
    """The penalty that shrinks a block away unless it explains twice what chance would, which is
    Akaike's bar. It is large for an idle block, and near 0 for a strong one."""
    classes, inverse = moments.shape[1], np.linalg.inv(gram + PENALTY * np.eye(len(gram)))
    chance = 2 * np.vdot(inverse, gram) * inflation * (1 - 1 / classes)
    excess = np.vdot(moments, inverse @ moments) - chance
    return float(gram.diagonal().max() * chance / max(excess, 1e-9))


def _indicators(values: Ints | Floats) -> Floats:
    return (values[:, None] == np.unique(values)).astype(float)
