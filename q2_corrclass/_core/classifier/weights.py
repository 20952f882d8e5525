"""How much each training sample counts."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from ..arrays import Floats, Ints
from ..folds import class_counts
from ..study import Study, in_own_batches

# The assumed fraction of a sample's noise that it has in common with its subject's other samples of
# the same class. Many repeats of one subject then count as about 1/0.4 samples.
SUBJECT_CORRELATION = 0.4
UNCONTRASTED = 1e-3  # the weight in a batch of one class; above zero, lest a fold lose a class


def repeat_groups(labels: Ints, subjects: Ints) -> tuple[Ints, Ints]:
    """Each sample's group of repeats (one subject, one class), and the size of that group."""
    _, group, sizes = np.unique(
        subjects * (labels.max() + 1) + labels, return_inverse=True, return_counts=True
    )
    return group, sizes[group]


def discount(repeats: Ints) -> Floats:
    """What a sample is worth as one of so many repeats."""
    return 1 / (1 + SUBJECT_CORRELATION * (repeats - 1))


def sample_weights(labels: Ints, subjects: Ints, batches: Ints | None = None) -> Floats:
    """Repeats are discounted, classes weigh the same, and the sum is the effective sample size.

    With batches, classes weigh the same within each, so that a batch says nothing of the class.
    A batch then counts by the harmonic mean of its classes, as in the Mantel-Haenszel estimator.
    """
    worth = discount(repeat_groups(labels, subjects)[1])
    if batches is not None:
        cells = np.zeros((batches.max() + 1, labels.max() + 1))
        np.add.at(cells, (batches, labels), worth)
        classes = np.count_nonzero(cells, axis=1)
        inverses = np.divide(1, cells, out=np.zeros_like(cells), where=cells > 0).sum(axis=1)
        balanced = classes[batches] / inverses[batches] / cells[batches, labels]
        worth *= np.where(classes[batches] > 1, balanced, UNCONTRASTED)
    totals = np.bincount(labels, worth)
    return worth * totals[totals > 0].mean() / totals[labels]


def crossed_batches(study: Study) -> Ints | None:
    """The batches, if every class can be compared with the others within them.

    Where a class is mostly in batches of its own, as treatments are in cages, that would erase it.
    """
    if study.batches is None:
        return None
    labels, batches = study.labels.codes, study.batches.codes
    present = class_counts(labels, batches) > 0
    linked = connected_components(present.T @ present, return_labels=False) == 1
    return batches if linked and (in_own_batches(labels, batches) <= 0.5).all() else None


def strata(study: Study) -> Ints | None:
    """The batches within which classes are compared, if there are several."""
    batches = crossed_batches(study)
    return batches if batches is not None and batches.any() else None


def effective_sizes(labels: Ints, weights: Floats) -> Floats:
    """Per class, the number of equally weighted samples that would give as steady a mean."""
    return np.bincount(labels, weights) ** 2 / np.bincount(labels, weights**2)
