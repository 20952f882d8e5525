"""Making two groups' sequencing depths alike, since depth alone changes log-ratio correlations."""

import numpy as np

from ..arrays import Floats, Ints

MOST_READS = 999_999_999  # NumPy's limit for drawing without replacement


def match_depths(counts: Floats, labels: Ints, rng: np.random.Generator) -> Floats:
    """Subsample each sample to the other group's depth at the same rank, where that is lower."""
    reads = np.ceil(counts).astype(np.int64)
    depths = reads.sum(axis=1)
    for label in (0, 1):
        rows = np.flatnonzero(labels == label)
        rows = rows[np.argsort(depths[rows], kind="stable")]
        ranks = (np.arange(len(rows)) + 0.5) / len(rows)
        targets = np.quantile(depths[labels != label], ranks, method="inverted_cdf")
        for row, target in zip(rows, np.maximum(targets, 1)):
            if depths[row] > MOST_READS:
                reads[row] = rng.binomial(reads[row], min(1, target / depths[row]))
            elif target < depths[row]:
                reads[row] = rng.multivariate_hypergeometric(reads[row], int(target))
    return reads.astype(float)
