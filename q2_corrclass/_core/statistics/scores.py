"""Accuracy, balanced accuracy and AUC, with intervals from resampling independent units."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betainc, ndtri, stdtrit

from ..arrays import Bools, Floats, Ints
from ..folds import class_counts, subject_codes

RESAMPLES = 500  # the ends of an interval then wander by about 3% of its width
TAIL = 0.025  # on either side of a 95% interval
# In cross-validation each sample also helps to predict the others. Where the signal is weak, that
# about doubles a score's variance, which resampling fixed predictions cannot see.
CROSS_VALIDATED_WIDTH = 2**0.5
TRUE_SCORES = np.linspace(1e-4, 1 - 1e-4, 1001)
DOUBT = 3  # units that a class needs before what its repeats show counts as much as caution does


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

    `units` are the samples' independent units, such as subjects, which are resampled whole.
    """

    def __init__(
        self,
        labels: Ints,
        units: Ints | None,
        resamples: int = RESAMPLES,
        cross_validated: bool = False,
    ) -> None:
        self.width = CROSS_VALIDATED_WIDTH if cross_validated else 1
        self.labels, self.units = labels, subject_codes(units, len(labels))
        self.classes = np.unique(labels)
        self.counts = class_counts(labels, self.units)[:, self.classes]
        self.draws = _draws(len(self.counts), resamples)
        self.members = (self.counts > 0).sum(axis=0)  # the units of each class
        self.outsiders = (self.counts < self.counts.sum(axis=1, keepdims=True)).sum(axis=0)

    @property
    def too_small(self) -> bool:
        """Whether even a perfect AUC could be chance."""
        return not self._auc_estimate(np.ones(1)).is_clear

    def accuracy(self, predicted: Ints) -> Estimate:
        wrong, right = self._tally((predicted == self.labels).astype(np.int64), 2).astype(float)
        return self._fraction_estimate(right / (right + wrong), len(self.counts))

    def balanced_accuracy(self, predicted: Ints) -> Estimate:
        slots = 2 * np.searchsorted(self.classes, self.labels) + (predicted == self.labels)
        tally = self._tally(slots, 2 * len(self.classes)).astype(float)
        values = _mean_of_classes(tally[1::2], tally[::2] + tally[1::2])
        return self._fraction_estimate(values, len(self.classes) ** 2 / np.sum(1 / self.members))

    def auc(self, scores: Floats, within: Ints | None = None) -> Estimate:
        """The mean over classes of the AUC of that class against the rest. Samples are compared
        only `within` their group, if given."""
        return self._auc_estimate(_mean_of_classes(*self._pairs(scores, within)))

    def class_aucs(self, scores: Floats) -> dict[int, float]:
        ordered, total = Scorer(self.labels, None, resamples=0)._pairs(scores, None)[..., 0]
        return dict(zip(self.classes.tolist(), (ordered / total).tolist()))

    def gain(
        self, scores: Floats, base: Floats, within: Ints | None = None, pooled_base: bool = False
    ) -> Estimate:
        """The AUC of `scores` less that of `base`, with both taken on the same resamples."""
        ordered, total = self._pairs(scores, within)
        less, among = self._pairs(base, None if pooled_base else within)
        values = _mean_of_classes(ordered - less * total / np.maximum(among, 1), total)
        # Resampling underrates the variance among few units, and does not know that it does.
        units = max(2, int(self.members.min()))
        few = stdtrit(2 * units - 2, TAIL) / ndtri(TAIL) * np.sqrt(units / (units - 1))
        low, high = np.clip(_percentiles(values, self.width * few), -1, 1)
        return Estimate(float(values[0]), float(low), float(high))

    def _pairs(self, scores: Floats, within: Ints | None) -> Floats:
        """Ordered pairs and all pairs, each classes × resamples."""
        groups = [slice(None)] if within is None else [within == g for g in np.unique(within)]
        pairs = [
            np.sum([self._ordered_pairs(scores[:, c], self.labels == c, g) for g in groups], axis=0)
            for c in self.classes
        ]
        return np.swapaxes(pairs, 0, 1)

    def _ordered_pairs(
        self, scores: Floats, inside: Bools, among: Bools | slice
    ) -> tuple[Floats, Floats]:
        """Of the pairs of a member and an outsider: how many are in order, and how many in all."""
        scores, inside, units = scores[among], inside[among], self.units[among]
        levels, level = np.unique(scores[inside], return_inverse=True)
        members = self._tally(level, len(levels), units[inside])
        # An outsider falls in an even slot between two levels, or in an odd one if it ties.
        slot = levels.searchsorted(scores[~inside]) + levels.searchsorted(scores[~inside], "right")
        outsiders = self._tally(slot, 2 * len(levels) + 1, units[~inside])
        under, tied = outsiders[:-1:2], outsiders[1::2]
        beaten = (under + tied).cumsum(axis=0) - tied / 2
        ordered = np.einsum("ij,ij->j", members, beaten, dtype=float)
        return ordered, members.sum(axis=0).astype(float) * outsiders.sum(axis=0)

    def _tally(self, slots: Ints, size: int, units: Ints | None = None) -> Floats:
        """Slots × resamples: how many samples fall in each slot. Counts are exact."""
        cells = np.ones(len(slots), np.float32), (slots, self.units if units is None else units)
        return sparse.csr_matrix(cells, (size, len(self.counts))) @ self.draws

    def _fraction_estimate(self, values: Floats, units: float) -> Estimate:
        return self._estimate(values, lambda true: np.full_like(true, 1 / units), 1 / units)

    def _auc_estimate(self, values: Floats) -> Estimate:
        """With Hanley and McNeil's variance, in Newcombe's symmetric form."""
        pairs = self.members * self.outsiders
        others = (self.members + self.outsiders) / 2 - 1

        def variance(true: Floats) -> Floats:
            shared = (1 - true) / (2 - true) + true / (1 + true)
            return ((1 / pairs).mean() + (others / pairs).mean() * shared) / (len(pairs) - 1)

        return self._estimate(values, variance, 1 / pairs.sum() * len(pairs))

    def _estimate(
        self, values: Floats, variance: Callable[[Floats], Floats], step: float
    ) -> Estimate:
        """Resampling cannot show errors that a study was too small to meet. So the interval also
        holds every true score from which so few units could well have given this one.

        From a true score t, the found one is taken to follow a beta distribution whose variance is
        t (1 − t) `variance(t)`. One unit's error moves it by a `step`.
        """
        value, relative = float(values[0]), self.width**2 * variance(TRUE_SCORES)
        if len(self.counts) < len(self.labels):
            # Repeats make a unit worth more than one sample, as far as the units can show that.
            expected = value * (1 - value) * variance(values[:1])[0]
            seen = (values.var() + step**2) / (expected + step**2)
            seen = np.clip(seen, len(self.counts) / len(self.labels), 1)
            worth = np.average([1, seen], weights=[DOUBT, self.members.min() - 1])
            relative, step = relative * worth, step * worth
        size = np.maximum(1 / relative - 1, 1e-3)
        shape = TRUE_SCORES * size, (1 - TRUE_SCORES) * size
        could = (betainc(*shape, max(0, value - step / 2)) < 1 - TAIL) & (
            betainc(*shape, min(1, value + step / 2)) > TAIL
        )
        ends = np.r_[_percentiles(values, self.width), TRUE_SCORES[could].round(3)].clip(0, 1)
        return Estimate(value, float(ends.min()), float(ends.max()))


def _mean_of_classes(right: Floats, total: Floats) -> Floats:
    right, total = right[total[:, 0] > 0], total[total[:, 0] > 0]
    if not len(total):  # no two samples can be compared
        return np.zeros(1)
    whole = (total > 0).all(axis=0)  # a resample may lack a class
    return (right[:, whole] / total[:, whole]).mean(axis=0)


def _percentiles(values: Floats, width: float) -> tuple[float, float]:
    """The first of the values is the study's own."""
    low, high = values[0] + width * (np.quantile(values, [TAIL, 1 - TAIL]) - values[0])
    return min(low, values[0]), max(high, values[0])


def _draws(units: int, resamples: int) -> Floats:
    """How often each unit is drawn into each resample. The first column is the study itself."""
    rng = np.random.default_rng(0)
    draws = np.ones((1 + resamples, units), np.float32)
    for row in draws[1:]:
        row[:] = np.bincount(rng.integers(units, size=units), minlength=units)
    return np.ascontiguousarray(draws.T)


def auc(labels: Ints, scores: Floats) -> float:
    return float(_mean_of_classes(*Scorer(labels, None, resamples=0)._pairs(scores, None))[0])
