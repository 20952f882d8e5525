"""How well depth alone, or batch alone, predicts the labels of held-out samples."""

import numpy as np
from scipy.special import softmax

from ..arrays import Floats, Ints

TINY = 1e-12


def from_depth(depths: Floats, labels: Ints, folds: Ints) -> Floats:
    """Class probabilities from a linear discriminant on the logarithm of depth."""
    logs, scores = np.log(depths), np.empty((len(labels), labels.max() + 1))
    for fold in np.unique(folds):
        out = folds == fold
        means = np.bincount(labels[~out], logs[~out]) / np.bincount(labels[~out])
        variance = np.mean((logs - means[labels])[~out] ** 2) + TINY
        scores[out] = -((logs[out, None] - means) ** 2) / (2 * variance)
    return softmax(scores, axis=1).round(9)  # equal depths tie, whatever the rounding


def from_batch(batches: Ints, labels: Ints, folds: Ints) -> Floats:
    """Class probabilities from how much of each class a sample's batch holds."""
    classes = labels.max() + 1
    scores = np.empty((len(labels), classes))
    for fold in np.unique(folds):
        out = folds == fold
        fractions = np.full((batches.max() + 1, classes), 1 / np.count_nonzero(~out))
        np.add.at(
            fractions, (batches[~out], labels[~out]), 1 / np.bincount(labels[~out])[labels[~out]]
        )
        scores[out] = fractions[batches[out]]
    return scores / scores.sum(axis=1, keepdims=True)
