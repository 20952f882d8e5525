"""The composite model of Chen et al. 2014: one classifier per bicluster, and a subgroup for each
pattern of their answers."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..arrays import Bools, Floats, Ints, Matrix, check_codes, row_blocks
from ..model import MINOR, UNLIKE, USUAL, Model, Prediction
from ..novelty import Neighbourhood, check_width
from ..preparation.matching import Preparation
from ..progress import progress
from ..resources import require_memory
from ..schema import stored
from ..settings import Between, Seed, Settings
from ..study import Study
from .biclusters import Biclusters
from .classifiers import CLASSIFIERS, BinaryClassifier, Constant, Forest
from .markers import outlying, precision
from .novelty import fit_neighbourhoods
from .profiles import COPIES, Profiler, Profiles, make_profiles

MAX_GATE = 0.7  # of the way up to the members' median: however alike they are, so high will do
NOVELTY_FEATURES = 2000  # the most variable, on which a sample is judged unlike the others

Learner = Literal["svm", "rf", "dlda"]


@stored("composite-settings")
@dataclass(frozen=True)
class CompositeSettings(Settings):
    classifier: Learner = "svm"
    min_subgroup_size: Annotated[int, Between(1)] = 5
    gate: bool = True
    random_state: Seed = 0


@stored("gate")
@dataclass(frozen=True)
class Gate:
    """A member must score like the members, not merely above the other samples."""

    weights: Annotated[Floats, "markers"]
    threshold: float

    @classmethod
    def fit(cls, x: Floats, members: Bools) -> "Gate":
        weights = (x[members].mean(axis=0) - x[~members].mean(axis=0)) * precision(x.var(axis=0))
        inside, outside = x[members] @ weights, (x[~members] @ weights).mean()
        typical = np.median(inside)
        drop = max(outlying(inside), (1 - MAX_GATE) * abs(typical - outside))
        return cls(weights, float(typical - drop))

    def passes(self, x: Floats) -> Bools:
        return x @ self.weights >= self.threshold


@stored("component")
@dataclass(frozen=True)
class Component:
    """One bicluster's classifier, m_i in the paper, on its `columns` of the profile."""

    columns: Annotated[Ints, "markers"]
    classifier: BinaryClassifier
    gate: Gate | None

    def __post_init__(self) -> None:
        if isinstance(self.classifier, Forest) and self.classifier.width != len(self.columns):
            raise ValueError("a forest has the wrong number of features")

    def predict(self, x: Floats) -> Bools:
        return self.classifier.predict(x) & (self.gate is None or self.gate.passes(x))


@stored("composite-model")
@dataclass(frozen=True)
class CompositeModel(Model):
    """Its scores are each bicluster's answer. `patterns` are those of the training samples, the
    commonest first. There is a neighbourhood for each major pattern, then one of all the samples,
    by which the other patterns are judged."""

    judges_all: ClassVar[bool] = True

    settings: CompositeSettings
    profiler: Profiler
    components: Annotated[tuple[Component, ...], "biclusters"]
    patterns: Annotated[Bools, "patterns", "biclusters"]
    sizes: Annotated[Ints, "patterns"]
    neighbourhoods: tuple[Neighbourhood, ...]

    def __post_init__(self) -> None:
        for component in self.components:
            check_codes(component.columns, self.cells_per_sample, "features")
        check_width(self.neighbourhoods, self.cells_per_sample)
        if not len(self.sizes) or (np.diff(self.sizes) > 0).any() or self.sizes[-1] < 1:
            raise ValueError("its subgroups' sizes are not valid")
        if len(self.neighbourhoods) != self.majors + 1:
            raise ValueError("its subgroups and their exemplars do not match")

    @property
    def preparation(self) -> Preparation:  # type: ignore[override]
        return self.profiler.preparation

    @property
    def cells_per_sample(self) -> int:
        return len(self.profiler.features)

    @property
    def majors(self) -> int:
        return int(np.count_nonzero(self.sizes >= self.settings.min_subgroup_size))

    def distances(self) -> Floats:
        """Between the mean profiles of the major subgroups."""
        means = np.array([each.exemplars.profiles.mean(axis=0) for each in self.neighbourhoods])
        return squareform(pdist(means))[:-1, :-1]

    def blank(self) -> Prediction:
        return Prediction(np.empty((0, len(self.components))), np.empty(0, np.int64), np.empty(0))

    def judge(self, x: Matrix) -> Prediction:
        rarefied = self.profiler.rarefy(x)
        patterns = _answers(self.components, rarefied, self.profiler)
        subgroup, points = find_rows(self.patterns, patterns), self.profiler.points(rarefied)
        judge = np.where(subgroup < 0, self.majors, subgroup.clip(max=self.majors))
        novelty = np.empty(len(subgroup))
        for index in np.unique(judge):
            rows = np.flatnonzero(judge == index)
            novelty[rows] = self.neighbourhoods[index].novelty(points[rows])
        status = np.select([subgroup < 0, subgroup >= self.majors], [UNLIKE, MINOR], USUAL)
        return Prediction(patterns.astype(float), status, novelty)

    def explain(self) -> Floats:
        """Each bicluster counts alike, and within it the features that vary most."""
        reliance = np.zeros(len(self.preparation.features))
        for component in self.components:
            variances = self.profiler.deviation[component.columns] ** 2
            reliance[self.profiler.features[component.columns]] += variances / variances.sum()
        return reliance


def fit_composite(
    study: Study, biclusters: Biclusters, settings: CompositeSettings
) -> CompositeModel:
    needed = np.flatnonzero(biclusters.features.any(axis=1))
    training = make_profiles(study, NOVELTY_FEATURES, needed)
    profiler, rows = training.profiler, training.rows
    components = tuple(
        _fit_component(training, members, np.flatnonzero(marked), settings)
        for members, marked in progress(
            zip(biclusters.samples.T, biclusters.features[profiler.features].T),
            "Training classifiers",
            biclusters.samples.shape[1],
        )
    )
    blocks = row_blocks(len(rows), len(profiler.features))
    answers = np.vstack(
        [_answers(components, training.rarefied[rows[b]], profiler) for b in blocks]
    )
    patterns, sizes = np.unique(answers, axis=0, return_counts=True)
    order = np.lexsort((-np.arange(len(sizes)), -sizes))
    patterns, sizes = patterns[order], sizes[order]
    subgroup = find_rows(patterns, answers)
    groups = [
        rows[subgroup == index] for index in np.flatnonzero(sizes >= settings.min_subgroup_size)
    ]
    remainder = next((index for index in range(len(groups)) if not patterns[index].any()), None)
    neighbourhoods = fit_neighbourhoods(training, groups, remainder, study.subjects.codes)
    return CompositeModel(settings, profiler, components, patterns, sizes, neighbourhoods)


def find_rows(known: Bools, patterns: Bools) -> Ints:
    """Where each pattern stands among the known ones, or -1."""
    index = {pattern.tobytes(): row for row, pattern in enumerate(known)}
    return np.array([index.get(pattern.tobytes(), -1) for pattern in patterns], np.int64)


def _fit_component(
    training: Profiles, members: Bools, columns: Ints, settings: CompositeSettings
) -> Component:
    inside = members[training.rows]
    if inside.all() or not inside.any():  # all its members, or all the others, are held out
        return Component(columns, Constant(bool(inside.all())), None)
    require_memory(
        COPIES * 8.0 * len(inside) * len(columns),
        f"Training on {len(inside):,} samples and a bicluster's {len(columns):,} features",
        "Fit on some of the samples and predict the rest, or use biclusters with fewer features.",
    )
    block = training(training.rows, columns)
    gate = Gate.fit(block, inside) if settings.gate else None
    if gate is not None:
        inside = inside & gate.passes(block)
    classifier = CLASSIFIERS[settings.classifier].fit(block, inside, settings.random_state)
    return Component(columns, classifier, gate)


def _answers(components: tuple[Component, ...], rarefied: Matrix, profiler: Profiler) -> Bools:
    answers = np.zeros((rarefied.shape[0], len(components)), bool)
    for index, component in enumerate(components):
        answers[:, index] = component.predict(profiler.select(rarefied, component.columns))
    return answers
