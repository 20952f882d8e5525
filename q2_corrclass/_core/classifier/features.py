"""Which features a classifier uses."""

import numpy as np

from ..arrays import Floats, Ints, Matrix, dense, prevalence
from ..values import Values

MAX_FEATURES = 5000  # of the calibrated rule, which holds the kept features densely
MAX_COMPARED = 200  # correlations among more features than this are mostly zeros and noise


def keep_features(x: Matrix, kind: Values, min_prevalence: float) -> Ints:
    """Features in at least that share of the samples, and in two. A share of 0 keeps them all."""
    if kind == "continuous" or min_prevalence == 0:
        return np.arange(x.shape[1])
    needed = max(2, np.ceil(min_prevalence * x.shape[0] - 1e-9))
    kept = np.flatnonzero(prevalence(x) >= needed)
    if len(kept) == 0:
        raise ValueError(
            f"No feature occurs in at least {needed:.0f} of the {x.shape[0]:,} training samples. "
            "Lower min_prevalence, or collapse the features to a higher taxonomic level."
        )
    return kept


def foremost(x: Matrix, kind: Values, count: int) -> Ints:
    """Up to `count` features, in table order: the commonest, or else the most variable."""
    if x.shape[1] <= count:
        return np.arange(x.shape[1])
    keys: tuple[Floats | Ints, ...]
    if kind == "continuous":
        keys = (dense(x).var(axis=0),)
    elif kind == "presence":
        keys = (-np.abs(prevalence(x) - x.shape[0] / 2),)
    else:
        keys = (np.bincount(x.indices, x.data, x.shape[1]), prevalence(x))
    return np.sort(np.lexsort([-key for key in keys])[:count])
