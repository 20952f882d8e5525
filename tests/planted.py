"""Known markers in a real population."""

import numpy as np

from tests.nulls import halves, thin


def four_markers(x, rng, fold=20, size=160):
    """Four of the 30 commonest features are so many times rarer in one class, two in each."""
    x, labels = halves(x, rng, size)
    markers = rng.choice(np.argsort(-(x > 0).mean(axis=0), kind="stable")[:30], 4, replace=False)
    kept = np.ones((2, x.shape[1]))
    kept[[0, 0, 1, 1], markers] = 1 / fold
    return thin(x, kept[labels], rng), labels, markers
