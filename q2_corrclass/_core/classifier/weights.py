"""How much each training sample counts."""

import numpy as np

from ..arrays import Floats, Ints

# The assumed fraction of a sample's noise that it has in common with its subject's other samples of
# the same class. Many repeats of one subject then count as about 1/0.4 samples.
SUBJECT_CORRELATION = 0.4


def repeat_groups(labels: Ints, subjects: Ints) -> tuple[Ints, Ints]:
    """Each sample's group of repeats (one subject, one class), and the size of that group."""
    _, group, sizes = np.unique(
        subjects * (labels.max() + 1) + labels, return_inverse=True, return_counts=True
    )
    return group, sizes[group]


def discount(repeats: Ints) -> Floats:
    """What a sample is worth as one of so many repeats."""
    return 1 / (1 + SUBJECT_CORRELATION * (repeats - 1))


def sample_weights(labels: Ints, subjects: Ints) -> Floats:
    """Repeats are discounted, classes weigh the same, and the sum is the effective sample size."""
    worth = discount(repeat_groups(labels, subjects)[1])
    totals = np.bincount(labels, worth)
    return worth * totals[totals > 0].mean() / totals[labels]


def effective_sizes(labels: Ints, weights: Floats) -> Floats:
    """Per class, the number of equally weighted samples that would give as steady a mean."""
    return np.bincount(labels, weights) ** 2 / np.bincount(labels, weights**2)
