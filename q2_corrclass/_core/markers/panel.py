"""A classifier of a few markers, whose formula can be worked out by hand."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

import numpy as np
from scipy.special import softmax

from ..arrays import Floats, Ints, Matrix, dense
from ..classifier.calibrated import Grouping, inner_folds
from ..classifier.combiner import EVIDENCE
from ..classifier.linear_algebra import class_means
from ..classifier.model import MAX_FEATURES, ClassifierSettings
from ..classifier.novelty import ClassProfiles
from ..classifier.weights import crossed_batches, sample_weights
from ..model import USUAL, Model, Prediction
from ..preparation.panel import PanelPreparation, measured
from ..preparation.scale import Scale
from ..schema import stored
from ..settings import Between
from ..study import Study
from .search import calibrate, fit_signals, intercepts, search, signals

MAX_MARKERS = 50
USUAL_MOST = 20  # the largest panel that is tried unasked
# The size with the least held-out loss is mostly luck, so sizes are averaged by their support.
LOSS_NOISE = 4.0  # nats
LEAST_PRESENT = 0.2  # a marker occurs in as many samples as this fraction of the smallest class
DIGITS = 3  # the model holds the very numbers that its formula prints


@stored("panel-settings")
@dataclass(frozen=True)
class PanelSettings(ClassifierSettings):
    rule: Literal["panel"] = "panel"  # type: ignore[assignment]
    markers: Annotated[int | None, Between(1, MAX_MARKERS)] = None

    def fit(self, study: Study) -> "Panel":  # type: ignore[override]
        panels, size = self.fit_sizes(study)
        x, scale, labels = study.x, study.scale, study.labels.codes
        profiles = ClassProfiles.fit(x, scale, scale.order(x)[0], labels, study.subjects.codes)
        return replace(panels[size - 1], profiles=profiles)

    def calibrated(self) -> ClassifierSettings:
        shared = {each.name: getattr(self, each.name) for each in fields(ClassifierSettings)}
        del shared["rule"]
        return ClassifierSettings(**shared)

    def matches_depth(self, scale: Scale) -> bool:
        return self.calibrated().matches_depth(scale)

    def fit_sizes(self, study: Study) -> tuple[list["Panel"], int]:
        """The panels of one marker, two, and so on, and the size that was asked for or is best."""
        matched, reads_kept = self.matched(study)
        scale, labels, units = study.scale, study.labels.codes, study.units.codes
        kept = self.choose_features(matched)[0]
        least = LEAST_PRESENT * np.bincount(labels).min() / len(study)
        common = scale.informative(matched.x[:, kept], least)
        kept = kept[common] if np.count_nonzero(common) >= (self.markers or 1) else kept
        groups = Grouping(labels, units, crossed_batches(study))
        values = measured(matched.x, kept, scale)
        centres, halves = fit_signals(values)
        centres, halves = _rounded(centres, halves), _rounded(halves, halves)
        x, most = signals(values, centres, halves), max(self.markers or 0, USUAL_MOST)

        def discriminants(rows: Ints) -> tuple[Ints, Floats, Floats]:
            weights = sample_weights(*groups.rows(rows))
            order, slopes = search(x[rows], labels[rows], weights, most)
            return order, slopes, class_means(dense(x[rows][:, order]), labels[rows], weights)

        order, slopes, means = discriminants(np.arange(len(study)))
        rows, scores = np.empty(0, np.int64), np.empty((len(order), 0, len(means)))
        for out in inner_folds(labels, units, self.random_state):
            columns, inner, inner_means = discriminants(np.flatnonzero(~out))
            found = dense(x[out][:, columns]) @ inner + intercepts(inner, inner_means)[:, None]
            rows, scores = np.r_[rows, np.flatnonzero(out)], np.concatenate([scores, found], axis=1)
        weights = sample_weights(*groups.rows(rows)) if len(rows) else np.empty(0)
        factors, losses = np.transpose([calibrate(each, labels[rows], weights) for each in scores])
        support = softmax(-losses / LOSS_NOISE)
        best = round(support @ np.arange(1, len(losses) + 1))

        slopes *= factors[:, None, None]
        offsets = intercepts(slopes, means)
        if len(means) == 2:  # one score will do: the log-odds of the second class
            slopes, offsets = slopes - slopes[..., :1], offsets - offsets[:, :1]
        preparations = PanelPreparation.nested(
            study.table, scale, kept[order], scale.reads(matched.x)
        )
        panels = [
            Panel(
                self,
                preparations[size - 1],
                centres[order[:size]],
                halves[order[:size]],
                _rounded(own[:size], np.abs(own).max()),
                _rounded(offset, np.abs(own).max()),
                means[:, :size].mean(axis=0),
                reads_kept if self.matches_depth(scale) else None,
            )
            for size, (own, offset) in enumerate(zip(slopes, offsets), 1)
        ]
        return panels, min(self.markers or best, len(panels))


@stored("panel")
@dataclass(frozen=True)
class Panel(Model):
    settings: PanelSettings
    preparation: PanelPreparation
    centres: Annotated[Floats, "markers"]
    halves: Annotated[Floats, "markers"]
    slopes: Annotated[Floats, "markers", "classes"]
    intercepts: Annotated[Floats, "classes"]
    average: Annotated[Floats, "markers"]  # signals in training, with the classes equally common
    reads_kept: float | None
    profiles: ClassProfiles | None = None  # of whole samples, to tell those unlike every class

    def __post_init__(self) -> None:
        if not len(self.halves) or (self.halves <= 0).any():
            raise ValueError("its markers' scales are not all positive")
        if self.profiles:
            width = len(self.preparation.features)
            self.profiles.check(width, len(self.kept), self.preparation.scale.zero_is_absent)

    @property
    def kept(self) -> Ints:
        return self.preparation.markers

    @property
    def compared(self) -> Ints:
        return self.kept[:0]

    @property
    def cells_per_sample(self) -> int:
        return min(len(self.preparation.features), MAX_FEATURES) // 4

    def signals(self, x: Matrix) -> Floats:
        values = measured(x, self.kept, self.preparation.scale)
        return signals(dense(values), self.centres, self.halves)

    def blank(self) -> Prediction:
        none = np.empty((0, len(self.intercepts)))
        return Prediction(none, np.empty(0, np.int64), np.empty(0), none)

    def judge(self, x: Matrix) -> Prediction:
        found = softmax(self.signals(x) @ self.slopes + self.intercepts, axis=1)
        novelty, whole = np.zeros(len(found)), self.preparation.surveyed(x)
        if self.profiles and whole.any():
            known = x[whole][:, : len(self.preparation.features)]
            novelty[whole] = self.profiles.novelty(known, self.kept)
        return Prediction(found, np.full(len(found), USUAL), novelty, found)

    def explain(self) -> Floats:
        reliance = np.zeros(len(self.preparation.features))
        reliance[self.kept] = np.ptp(self.slopes, axis=1)
        return reliance

    def weights(self) -> Floats:
        return np.array([kind == "abundance" for kind in EVIDENCE], float)


def _rounded(values: Floats, size: Floats | float) -> Floats:
    """To the decimal place of the last digit that counts in `size`."""
    unit = 10.0 ** (DIGITS - 1 - np.floor(np.log10(np.maximum(size, 1e-100))))
    return np.round(values * unit) / unit
