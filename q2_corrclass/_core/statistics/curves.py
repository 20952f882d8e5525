"""What a class's probability gives at each cut-off, and whether it is calibrated."""

from itertools import combinations

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints

CUTOFFS = np.arange(1001) / 1000
MAX_BINS, PER_BIN = 10, 20  # of a calibration curve: fewer samples in a bin would show only noise


def log_odds(probabilities: Floats) -> Floats:
    """Of each class against the rest. They stay finite where a probability rounds to 0 or 1."""
    rest = probabilities @ (1 - np.eye(probabilities.shape[1]))
    return np.log(probabilities.clip(1e-300)) - np.log(rest.clip(1e-300))


def called(scores: Floats, cutoffs: Floats = CUTOFFS) -> Ints:
    """How many of the scores are at each cut-off or above."""
    return len(scores) - np.sort(scores).searchsorted(cutoffs)


def pair_aucs(probabilities: Floats, labels: Ints) -> Floats:
    """Classes × classes: the AUC between the samples of two, by the odds of one against the other.
    NaN where either has none."""
    logs, found = np.log(probabilities.clip(1e-300)), np.full((probabilities.shape[1],) * 2, np.nan)
    members = {label: logs[labels == label] for label in np.unique(labels)}
    for a, b in combinations(members, 2):
        high, low = (np.sort(members[c][:, a] - members[c][:, b]) for c in (a, b))
        beaten = low.searchsorted(high) + low.searchsorted(high, "right")
        found[a, b] = found[b, a] = beaten.mean() / (2 * len(low))
    return found


def curve_cutoffs(scores: Floats, inside: Bools, most: int) -> Floats:
    """The scores themselves, from the strictest down. Of too many, the members and the others give
    half each, so that a rare class keeps the shape of its curve."""
    found = np.unique(scores)
    if len(found) > most:
        levels = np.linspace(0, 1, most // 2)
        halves = [np.quantile(scores[rows], levels, method="nearest") for rows in (inside, ~inside)]
        found = np.unique(halves)
    return np.r_[np.inf, found[::-1]]


def operating_points(scores: Floats, inside: Bools, cutoffs: Floats) -> pd.DataFrame:
    """The predictive values are for the class's prevalence among these samples."""
    true, false = called(scores[inside], cutoffs), called(scores[~inside], cutoffs)
    members, others = inside.sum(), (~inside).sum()
    with np.errstate(invalid="ignore"):
        columns = {
            "false_positive_rate": false / others,
            "sensitivity": true / members,
            "threshold": cutoffs,
            "specificity": 1 - false / others,
            "positive_predictive_value": true / (true + false),
            "negative_predictive_value": (others - false) / (len(scores) - true - false),
        }
    return pd.DataFrame(columns)


def calibration(probabilities: Floats, labels: Ints) -> pd.DataFrame:
    """How often the likeliest class is the right one, by its probability, in bins of equal size.
    Classes weigh the same, as the probabilities assume."""
    confidence, weights = probabilities.max(axis=1), 1 / np.bincount(labels)[labels]
    right = probabilities.argmax(axis=1) == labels
    bins = np.clip(len(labels) // PER_BIN, 1, MAX_BINS)
    rows = [
        (len(each), *(np.average(v[each], weights=weights[each]) for v in (confidence, right)))
        for each in np.array_split(np.argsort(confidence, kind="stable"), bins)
    ]
    return pd.DataFrame(rows, columns=["samples", "mean_probability", "fraction_right"])
