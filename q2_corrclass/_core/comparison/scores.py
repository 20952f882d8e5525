"""A study as every comparison of correlations takes it: common features with matched margins."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..folds import class_counts
from ..preparation.margins import Classes, matched_margins, standardised
from ..study import Study

MIN_PREVALENCE = 0.1  # a rarer feature's correlations rest on a handful of samples
LEAST_FEATURES = 3  # the log-ratios of two features always correlate at -1


@dataclass(frozen=True)
class Scores:
    z: Floats  # samples × features, standardised in each class
    features: Ints  # columns of the table
    classes: Classes
    reads_kept: float  # after depths were matched

    def correlations(self) -> Floats:
        """Classes × features × features."""
        return products(self.z, self.classes.labels, self.classes.weights)


def products(z: Floats, labels: Ints, weights: Floats) -> Floats:
    """Each class's weighted mean of z zᵀ."""
    members = (labels == label for label in range(labels.max() + 1))
    rows = (z[own] * np.sqrt(weights[own] / weights[own].sum())[:, None] for own in members)
    return np.array([each.T @ each for each in rows])


def strata_of(study: Study) -> Ints:
    """Classes are compared within batches, unless the batches are the units."""
    crossed = study.batches is not None and study.units is study.subjects
    return study.batches.codes if crossed and study.batches else np.zeros(len(study), np.int64)


def stratum_weights(labels: Ints, strata: Ints) -> Floats:
    """Strata × classes: a sample's weight, after Mantel and Haenszel. Every class then has the same
    mix of strata, and one that lacks a class counts for nothing."""
    counts = class_counts(labels, strata)
    worth = counts.all(axis=1) / (1 / counts.clip(1)).sum(axis=1)
    return (worth / (worth.sum() or 1))[:, None] / counts.clip(1)


def common_features(study: Study, min_prevalence: float, most: int) -> Ints:
    """A feature that a class lacks has no correlations there, so it must occur in all."""
    x, scale, labels = study.x, study.scale, study.labels.codes
    varying = [scale.varying(x[labels == label], min_prevalence) for label in np.unique(labels)]
    features = np.flatnonzero(np.all(varying, axis=0))
    return features[scale.top_features(x[:, features], most or len(features))]


def matched_scores(
    study: Study, features: Ints, min_prevalence: float, rng: np.random.Generator
) -> Scores | None:
    """None if no batch has all the classes, or if too few features can be matched."""
    labels, strata = study.labels.codes, strata_of(study)
    classes = Classes(labels, strata, stratum_weights(labels, strata)[strata, labels])
    if len(features) < LEAST_FEATURES or not classes.weights.any():
        return None
    z, features, reads_kept = matched_margins(
        study.scale, study.x, features, classes, min_prevalence, rng
    )
    if len(features) < LEAST_FEATURES:
        return None
    for stratum in np.unique(strata):  # or features that one batch raises would correlate
        z[strata == stratum] -= z[strata == stratum].mean(axis=0)
    return Scores(standardised(z, classes), features, classes, reads_kept)
