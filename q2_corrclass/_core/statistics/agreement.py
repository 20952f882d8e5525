"""How well patterns match known groups: the paper's majority rule, and the adjusted Rand index."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import adjusted_rand_score

from ..arrays import Floats, Ints

NO_LABEL = -1


@dataclass(frozen=True)
class Scores:
    """Per known group, then overall. A rate with nothing to count is NaN."""

    correct: Ints
    sensitivity: Floats
    specificity: Floats
    accuracy: float
    baseline: float  # the accuracy of calling every sample the largest known group
    ari: float


def majority_labels(known: Ints, labels: Ints, asked: Ints, min_size: int) -> Ints:
    """The commonest label in each pattern `asked`, among training samples with patterns `known`.

    As in the paper's tables, a pattern with under `min_size` training samples earns no label.
    Unlabelled samples count toward that size, but have no vote.
    """
    patterns = max(known.max(initial=0), asked.max(initial=0)) + 1
    votes = np.zeros((patterns, labels.max(initial=0) + 1), np.int64)
    np.add.at(votes, (known[labels != NO_LABEL], labels[labels != NO_LABEL]), 1)
    major = np.bincount(known, minlength=patterns) >= min_size
    return np.where(major & votes.any(axis=1), votes.argmax(axis=1), NO_LABEL)[asked]


def score(labels: Ints, predicted: Ints, patterns: Ints, groups: int) -> Scores:
    """Compare labels, numbered below `groups`, with those predicted from the patterns."""
    right = predicted == labels
    sizes = np.bincount(labels, minlength=groups)
    correct = np.bincount(labels[right], minlength=groups)
    false = np.bincount(predicted[~right & (predicted != NO_LABEL)], minlength=groups)
    with np.errstate(invalid="ignore"):
        sensitivity = np.divide(correct, sizes)
        specificity = 1 - np.divide(false, len(labels) - sizes)
    ari = adjusted_rand_score(labels, patterns)
    return Scores(correct, sensitivity, specificity, right.mean(), sizes.max() / len(labels), ari)


def best_matches(groups: Ints, others: Ints) -> Floats:
    """For each group, the highest correlation of its membership with a group of another partition.

    Unlike an overlap, it is 0 for a large group when the other partition has only one.
    """
    shared = np.zeros((groups.max() + 1, others.max() + 1))
    np.add.at(shared, (groups, others), 1 / len(groups))
    rows, columns = shared.sum(axis=1, keepdims=True), shared.sum(axis=0)
    deviation = np.sqrt(np.abs(rows * (1 - rows) * columns * (1 - columns)))
    varies = deviation > 0.5 / len(groups)  # one sample against the rest gives twice this
    return np.divide(shared - rows * columns, deviation, out=0 * shared, where=varies).max(axis=1)
