"""Held-out predictions: by fold, by batch, and with shuffled labels."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix
from ..folds import assign_folds, class_counts, shuffle_labels
from ..values import Reading
from .calibrated import LEAST_TRAINING
from .model import Classifier, Settings, Verdicts, choose_features, fit_classifier
from .scores import auc


@dataclass(frozen=True)
class Study:
    """The labelled samples, and how to learn from them."""

    x: Matrix
    labels: Ints
    subjects: Ints
    reading: Reading
    settings: Settings

    def fit(self, rows: Bools | slice = slice(None)) -> Classifier:
        chosen = self.x[rows], self.labels[rows], self.subjects[rows]
        return fit_classifier(*chosen, self.reading, self.settings)

    def check_size(self) -> None:
        """Refuse now what the final fit would refuse later."""
        choose_features(self.x, self.labels, self.reading.kind, self.settings)

    def folds(self, cv: int) -> Ints:
        return assign_folds(self.labels, self.subjects, cv, self.settings.random_state)

    def can_hold_out(self, out: Bools) -> bool:
        left = class_counts(self.labels, self._apart_from(out).astype(np.int64))
        return len(left) == 2 and bool(left[1].min() >= LEAST_TRAINING)

    def hold_out(self, out: Bools) -> Verdicts:
        """Classify some samples by a model that has seen neither them nor their subjects."""
        return self.fit(self._apart_from(out)).predict(self.x[out])

    def explain(self, out: Bools) -> Verdicts:
        """`hold_out`, always with the evidence of the calibrated rule."""
        verdicts = self.hold_out(out)
        if self.settings.rule == "calibrated":
            return verdicts
        calibrated = replace(self, settings=replace(self.settings, rule="calibrated"))
        return verdicts._replace(evidence=calibrated.hold_out(out).evidence)

    def shuffled_auc(self, cv: int, permutation: int) -> float:
        """The whole cross-validation again, on one shuffle of the labels.

        A shuffle that leaves a class too small to train on counts as perfect, which can only
        raise the p-value.
        """
        rng = np.random.default_rng([self.settings.random_state, permutation])
        study = replace(self, labels=shuffle_labels(self.labels, self.subjects, rng))
        folds = study.folds(cv)
        probabilities: Floats = np.empty((len(folds), self.labels.max() + 1))
        for fold in np.unique(folds):
            if not study.can_hold_out(folds == fold):
                return 1.0
            probabilities[folds == fold] = study.hold_out(folds == fold).probabilities
        return auc(study.labels, probabilities)

    def _apart_from(self, out: Bools) -> Bools:
        return ~np.isin(self.subjects, self.subjects[out])
