"""A classifier of a few markers, whose formula can be worked out by hand."""

from dataclasses import dataclass, fields
from typing import Annotated, Literal, NamedTuple

import numpy as np
from scipy.special import softmax

from ..arrays import Floats, Ints, Matrix, dense
from ..classifier.combiner import EVIDENCE
from ..classifier.learner import Grouping, inner_folds
from ..classifier.model import MAX_FEATURES, ClassifierSettings
from ..classifier.novelty import ClassProfiles
from ..classifier.weights import sample_weights
from ..model import USUAL, Model, Prediction
from ..preparation.panel import PanelPreparation, measured
from ..preparation.scale import Scale
from ..schema import stored
from ..settings import Between
from ..study import Study
from .search import Path, calibrate, fit_signals, search, signals

MAX_MARKERS = 50
USUAL_MOST = 20  # the largest panel that is tried unasked
# A size's cost is its held-out loss and, after Akaike, a nat for each marker. The size that costs
# least is mostly luck, so sizes are averaged by their support.
LOSS_NOISE = 4.0  # nats
LEAST_PRESENT = 0.2  # a marker occurs in as many samples as this fraction of the smallest class
DIGITS = 3  # the model holds the very numbers that its formula prints


@stored("panel-settings")
@dataclass(frozen=True)
class PanelSettings(ClassifierSettings):
    rule: Literal["panel"] = "panel"  # type: ignore[assignment]
    markers: Annotated[int | None, Between(1, MAX_MARKERS)] = None

    def fit_lean(self, study: Study) -> "Panel":  # type: ignore[override]
        return self.fit_sizes(study)[0]

    def calibrated(self) -> ClassifierSettings:
        shared = {each.name: getattr(self, each.name) for each in fields(ClassifierSettings)}
        del shared["rule"]
        return ClassifierSettings(**shared)

    def matches_depth(self, scale: Scale) -> bool:
        return self.calibrated().matches_depth(scale)

    def fit_sizes(self, study: Study) -> tuple["Panel", "Sizes"]:
        """The panel of the size that was asked for or is best, and the formulas of every size."""
        matched = self.matched(study)
        scale, labels = study.scale, study.labels.codes
        kept = self.choose_features(matched)[0]
        least = LEAST_PRESENT * np.bincount(labels).min() / len(study)
        common = scale.informative(matched.x, least)[kept]
        kept = kept[common] if np.count_nonzero(common) >= (self.markers or 1) else kept
        values = measured(matched.x, kept, scale)
        centres, halves = fit_signals(values)
        centres, halves = _rounded(centres, halves), _rounded(halves, halves)
        groups = Grouping.of(study, np.arange(len(study)))
        path, best = self._path(signals(values, centres, halves), groups)
        slopes, intercepts = path.slopes, path.intercepts
        if len(path.means) == 2:  # one score will do: the log-odds of the second class
            slopes, intercepts = slopes - slopes[..., :1], intercepts - intercepts[:, :1]
        largest = np.abs(slopes).max(axis=(1, 2))[:, None]
        sizes = Sizes(
            kept[path.order],
            centres[path.order],
            halves[path.order],
            _rounded(slopes, largest[..., None]),
            _rounded(intercepts, largest),
        )
        size = min(self.markers or best, len(slopes))
        markers = sizes.columns[:size]
        panel = Panel(
            self,
            PanelPreparation.of(study.table, scale, markers, scale.reads(matched.x)),
            sizes.centres[:size],
            sizes.halves[:size],
            sizes.slopes[size - 1, :size],
            sizes.intercepts[size - 1],
            path.means[:, :size].mean(axis=0),
            matched.reads_kept,
        )
        return panel, sizes

    def _path(self, x: Matrix, groups: Grouping) -> tuple[Path, int]:
        """With its scores as log-odds, and the best size, both by inner folds."""
        labels, most = groups.labels, max(self.markers or 0, USUAL_MOST)
        path = search(x, labels, sample_weights(*groups), most)
        rows, scores = np.empty(0, np.int64), np.empty((len(path.order), len(path.means), 0))
        for out in inner_folds(labels, groups.subjects, self.random_state):
            inner = search(x[~out], labels[~out], sample_weights(*groups.rows(~out)), most)
            rows, scores = (
                np.r_[rows, np.flatnonzero(out)],
                np.dstack([scores, inner.scores(x[out])]),
            )
        weights = sample_weights(*groups.rows(rows)) if len(rows) else np.empty(0)
        factors, losses = calibrate(scores, labels[rows], weights)
        calibrated = path._replace(slopes=path.slopes * factors[:, None, None])
        sizes = np.arange(1, len(losses) + 1)
        return calibrated, round(softmax(-(losses + sizes) / LOSS_NOISE) @ sizes)


class Sizes(NamedTuple):
    """The formulas of the first marker, of the first two, and so on."""

    columns: Ints  # of the table
    centres: Floats
    halves: Floats
    slopes: Floats  # sizes × markers × classes
    intercepts: Floats

    def probabilities(self, x: Matrix, scale: Scale) -> Floats:
        """Sizes × samples × classes."""
        found = signals(dense(measured(x, self.columns, scale)), self.centres, self.halves)
        return softmax(found @ self.slopes + self.intercepts[:, None], axis=2)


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
