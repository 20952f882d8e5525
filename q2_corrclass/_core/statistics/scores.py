"""Accuracy, balanced accuracy and AUC, with intervals over independent units.

A unit's pull is how far a score moves when that unit is left out, and the score's variance is the
sum of the squared pulls: the jackknife. For an AUC of single samples that is DeLong's method.
"""

from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, ndtri, stdtrit

from ..arrays import Bools, Floats, Ints
from ..folds import class_counts, subject_codes

TAIL = 0.025  # on either side of a 95% interval
# In cross-validation each sample also helps to predict the others. Where the signal is weak, that
# about doubles a score's variance, which the fixed predictions cannot show.
CROSS_VALIDATED_WIDTH = 2**0.5
TRUE_SCORES = np.linspace(1e-4, 1 - 1e-4, 1001)
DOUBT = 3  # units that a class needs before what its repeats show counts as much as caution does

Pulled = tuple[float, Floats]  # a score, and each unit's pull on it


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """For an AUC: whether its whole interval is above chance."""
        return self.low > 0.5


def shown(value: float) -> str:
    """A score short of 1 is never shown as 1."""
    return f"{min(value, 0.999) if value < 1 - 1e-12 else 1:.3f}"


def interval(estimate: Estimate) -> str:
    """Rounded outward."""
    low, high = np.floor(estimate.low * 1000 + 1e-6), np.ceil(estimate.high * 1000 - 1e-6)
    return f"{low / 1000 + 0:.3f} to {high / 1000 + 0:.3f}".replace("-", "−")


def quoted(auc: Estimate) -> str:
    return f"AUC {shown(auc.value)}, 95% interval {interval(auc)}"


class Scorer:
    """Scores predictions of fixed labels. Classes without a sample are left out of the means.

    `units` are the samples' independent units, such as subjects.
    """

    def __init__(self, labels: Ints, units: Ints | None, cross_validated: bool = False) -> None:
        self.width = CROSS_VALIDATED_WIDTH if cross_validated else 1
        self.labels, self.units = labels, subject_codes(units, len(labels))
        self.classes = np.unique(labels)
        self.counts = class_counts(labels, self.units)[:, self.classes]
        self.members = (self.counts > 0).sum(axis=0)  # the units of each class
        self.outsiders = (self.counts < self.counts.sum(axis=1, keepdims=True)).sum(axis=0)

    @property
    def too_small(self) -> bool:
        """Whether even a perfect AUC could be chance."""
        return not self._auc_estimate((1.0, np.zeros(1))).is_clear

    def accuracy(self, predicted: Ints) -> Estimate:
        found = self._fraction(predicted == self.labels, np.ones(len(predicted), bool))
        return self._fraction_estimate(found, len(self.counts))

    def balanced_accuracy(self, predicted: Ints) -> Estimate:
        members = (self.labels == label for label in self.classes)
        found = _mean([self._fraction(predicted == self.labels, own) for own in members])
        return self._fraction_estimate(found, len(self.classes) ** 2 / np.sum(1 / self.members))

    def auc(self, scores: Floats, within: Ints | None = None) -> Estimate:
        """The mean over classes of the AUC of that class against the rest. Samples are compared
        only `within` their group, if given."""
        found = list(self._aucs(scores, within).values())
        return self._auc_estimate(_mean(found) if found else (0.5, np.zeros(1)))

    def class_aucs(self, scores: Floats) -> dict[int, float]:
        return {label: found[0] for label, found in self._aucs(scores, None).items()}

    def gain(
        self, scores: Floats, base: Floats, within: Ints | None = None, pooled_base: bool = False
    ) -> Estimate:
        """The AUC of `scores` less that of `base`, paired."""
        new = self._aucs(scores, within)
        old = self._aucs(base, None if pooled_base else within)
        if not new:
            return Estimate(0.0, -1.0, 1.0)
        value, pulls = _mean([(new[c][0] - old[c][0], new[c][1] - old[c][1]) for c in new])
        units = max(2, int(self.members.min()))  # among few, the variance is itself uncertain
        reach = float(self.width * stdtrit(2 * units - 2, 1 - TAIL) * np.linalg.norm(pulls))
        return Estimate(value, max(value - reach, -1.0), min(value + reach, 1.0))

    def _fraction(self, right: Bools, among: Bools) -> Pulled:
        value = float(right[among].mean())
        rest = among.sum() - np.bincount(self.units, among)
        return value, np.bincount(self.units, (right - value) * among) / rest.clip(1)

    def _aucs(self, scores: Floats, within: Ints | None) -> dict[int, Pulled]:
        """Of each class that has a sample to be compared with another."""
        found = {}
        for label in self.classes.tolist():
            inside = self.labels == label
            ordered, pairs = _pairs(scores[:, label], inside, within)
            if total := pairs.sum() / 2:
                value = float(ordered.sum() / 2 / total)
                ends = (np.bincount(self.units, pairs * side) for side in (inside, ~inside))
                rest = total * np.prod([1 - each / total for each in ends], axis=0)
                pulls = np.bincount(self.units, ordered - value * pairs) / rest.clip(1)
                found[label] = value, pulls
        return found

    def _fraction_estimate(self, found: Pulled, units: float) -> Estimate:
        return self._estimate(found, lambda true: np.full_like(true, 1 / units), 1 / units)

    def _auc_estimate(self, found: Pulled) -> Estimate:
        """With Hanley and McNeil's variance, in Newcombe's symmetric form."""
        pairs = self.members * self.outsiders
        others = (self.members + self.outsiders) / 2 - 1

        def variance(true: Floats) -> Floats:
            shared = (1 - true) / (2 - true) + true / (1 + true)
            return ((1 / pairs).mean() + (others / pairs).mean() * shared) / (len(pairs) - 1)

        return self._estimate(found, variance, 1 / pairs.sum() * len(pairs))

    def _estimate(
        self, found: Pulled, variance: Callable[[Floats], Floats], step: float
    ) -> Estimate:
        """The pulls cannot show errors that a study was too small to meet. So the interval also
        holds every true score from which so few units could well have given this one.

        From a true score t, the found one is taken to follow a beta distribution whose variance is
        t (1 − t) `variance(t)`. One unit's error moves it by a `step`.
        """
        value, observed = found[0], found[1] @ found[1]
        relative = self.width**2 * variance(TRUE_SCORES)
        if len(self.counts) < len(self.labels):
            # Repeats make a unit worth more than one sample, as far as the units can show that.
            expected = value * (1 - value) * variance(np.array([value]))[0]
            seen = (observed + step**2) / (expected + step**2)
            seen = np.clip(seen, len(self.counts) / len(self.labels), 1)
            worth = np.average([1, seen], weights=[DOUBT, self.members.min() - 1])
            relative, step = relative * worth, step * worth
        size = np.maximum(1 / relative - 1, 1e-3)
        a, b = TRUE_SCORES * size, (1 - TRUE_SCORES) * size

        def first(score: float, chance: float) -> int:
            """The least true score that has more than this chance to give a higher score."""
            return bisect(range(len(a)), chance, key=lambda at: 1 - betainc(a[at], b[at], score))

        start, end = (
            first(max(0, value - step / 2), TAIL),
            first(min(1, value + step / 2), 1 - TAIL),
        )
        reach = self.width * ndtri(1 - TAIL) * np.sqrt(observed)
        ends = np.append(TRUE_SCORES[start:end].round(3), [value - reach, value + reach]).clip(0, 1)
        return Estimate(value, float(ends.min()), float(ends.max()))


def auc(labels: Ints, scores: Floats) -> float:
    """The mean over classes of the AUC of that class against the rest."""
    each = (_pairs(scores[:, label], labels == label, None) for label in np.unique(labels))
    return float(np.mean([ordered.sum() / pairs.sum() for ordered, pairs in each]))


def _pairs(scores: Floats, inside: Bools, within: Ints | None) -> tuple[Floats, Floats]:
    """Of the pairs of a member and an outsider that each sample is in: how many are in order, with
    a tie as a half, and how many there are."""
    level = np.unique(scores, return_inverse=True)[1]
    if within is None:
        within = np.zeros_like(level)
    else:
        level = np.unique(within * len(level) + level, return_inverse=True)[1]
    other = 1 - inside  # the side that a sample is compared with
    at_level, in_group = (
        np.bincount(2 * codes + inside, minlength=2 * codes.max() + 2).reshape(-1, 2)
        for codes in (level, within)
    )
    below = (at_level.cumsum(axis=0) - at_level / 2)[level, other]
    below -= (in_group.cumsum(axis=0) - in_group)[within, other]
    pairs = in_group[within, other].astype(float)
    return np.where(inside, below, pairs - below), pairs


def _mean(each: list[Pulled]) -> Pulled:
    values, pulls = zip(*each)
    return float(np.mean(values)), np.mean(pulls, axis=0)
