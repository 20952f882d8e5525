"""Accuracy, balanced accuracy and AUC, with intervals from resampling subjects."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints
from ..folds import class_counts, subject_codes

RESAMPLES = 500  # the ends of an interval then wander by about 3% of its width
TAIL = 0.025  # on either side of a 95% interval
# In cross-validation each sample also helps to predict the others. Where the signal is weak, that
# about doubles a score's variance, which resampling fixed predictions cannot see.
CROSS_VALIDATED_WIDTH = 2**0.5


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """For an AUC: whether its whole interval is above chance."""
        return self.low > 0.5


class Scorer:
    """Scores predictions of fixed labels. Classes without a sample are left out of the means."""

    def __init__(
        self,
        labels: Ints,
        subjects: Ints | None,
        resamples: int = RESAMPLES,
        cross_validated: bool = False,
    ) -> None:
        self.width = CROSS_VALIDATED_WIDTH if cross_validated else 1
        self.labels, self.subjects = labels, subject_codes(subjects, len(labels))
        self.classes = np.unique(labels)
        self.counts = class_counts(labels, self.subjects)[:, self.classes]
        self.draws = _draws(len(self.counts), resamples)

    def accuracy(self, predicted: Ints) -> Estimate:
        wrong, right = self._tally((predicted == self.labels).astype(np.int64), 2).astype(float)
        return self._estimate(right / (right + wrong), 1 - TAIL ** (1 / len(self.counts)))

    def balanced_accuracy(self, predicted: Ints) -> Estimate:
        slots = 2 * np.searchsorted(self.classes, self.labels) + (predicted == self.labels)
        tally = self._tally(slots, 2 * len(self.classes)).astype(float)
        return self._mean_of_classes(tally[1::2], tally[::2] + tally[1::2])

    def auc(self, scores: Floats) -> Estimate:
        """The mean over classes of the AUC of that class against the rest."""
        pairs = [self._ordered_pairs(scores[:, c], self.labels == c) for c in self.classes]
        return self._mean_of_classes(*np.swapaxes(pairs, 0, 1))

    def _ordered_pairs(self, scores: Floats, inside: Bools) -> tuple[Floats, Floats]:
        """Of the pairs of a member and an outsider: how many are in order, and how many in all."""
        levels, level = np.unique(scores[inside], return_inverse=True)
        members = self._tally(level, len(levels), inside)
        # An outsider falls in an even slot between two levels, or in an odd one if it ties.
        slot = levels.searchsorted(scores[~inside]) + levels.searchsorted(scores[~inside], "right")
        outsiders = self._tally(slot, 2 * len(levels) + 1, ~inside)
        under, tied = outsiders[:-1:2], outsiders[1::2]
        beaten = (under + tied).cumsum(axis=0) - tied / 2
        ordered = np.einsum("ij,ij->j", members, beaten, dtype=float)
        return ordered, members.sum(axis=0).astype(float) * outsiders.sum(axis=0)

    def _tally(self, slots: Ints, size: int, chosen: Bools | slice = slice(None)) -> Floats:
        """Slots × resamples: how many of the chosen samples fall in each slot. Counts are exact."""
        cells = np.ones(len(slots), np.float32), (slots, self.subjects[chosen])
        return sparse.csr_matrix(cells, (size, len(self.counts))) @ self.draws

    def _mean_of_classes(self, right: Floats, total: Floats) -> Estimate:
        whole = (total > 0).all(axis=0)  # a resample may lack a class
        unseen_errors = 1 - TAIL ** (1 / (self.counts > 0).sum(axis=0).min())
        values = (right[:, whole] / total[:, whole]).mean(axis=0)
        return self._estimate(values, unseen_errors / len(self.classes))

    def _estimate(self, values: Floats, unseen_errors: float) -> Estimate:
        """Resampling cannot show errors that a study was too small to meet, so a perfect score
        would get no interval. The bounds allow for the error rate that could have gone unseen."""
        low, high = np.clip(
            values[0] + self.width * (np.quantile(values, [TAIL, 1 - TAIL]) - values[0]), 0, 1
        )
        low, high = min(low, 1 - unseen_errors, values[0]), max(high, unseen_errors, values[0])
        return Estimate(float(values[0]), float(low), float(high))


def _draws(subjects: int, resamples: int) -> Floats:
    """How often each subject is drawn into each resample. The first column is the study itself."""
    rng = np.random.default_rng(0)
    draws = np.ones((1 + resamples, subjects), np.float32)
    for row in draws[1:]:
        row[:] = np.bincount(rng.integers(subjects, size=subjects), minlength=subjects)
    return np.ascontiguousarray(draws.T)


def auc(labels: Ints, scores: Floats) -> float:
    return Scorer(labels, None, resamples=0).auc(scores).value
