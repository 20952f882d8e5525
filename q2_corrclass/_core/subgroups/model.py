"""The composite model of Chen et al. 2014: one classifier per bicluster, and a subgroup for each
pattern of their answers."""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Literal

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix, check_codes, row_blocks
from ..exemplars import Exemplars, fit_exemplars
from ..model import MINOR, UNLIKE, USUAL, Prediction
from ..novelty import ROUNDING, Neighbourhood, check_width
from ..preparation.matching import Preparation
from ..progress import progress
from ..resources import require_memory
from ..schema import stored
from ..settings import Between, Seed
from ..study import Study
from .biclusters import Biclusters
from .boundaries import Patterns
from .classifiers import CLASSIFIERS, BinaryClassifier, Constant, Forest
from .hierarchy import depths, parents
from .markers import fence, precision
from .patterns import commonest_first, find_rows
from .profiles import COPIES, Profiler, Profiles, make_profiles
from .protocol import SubgroupModel, SubgroupSettings

LEAST_DEEP = 3  # samples on each side, from which a classifier can do without the shallow ones
REMNANT = 5  # samples, as in the paper's least subgroup
DOUBT = 0.5  # of the way between two patterns: a sample this near to a real one always takes it

Learner = Literal["svm", "rf", "dlda"]


@stored("composite-settings")
@dataclass(frozen=True)
class CompositeSettings(SubgroupSettings):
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
    low: float = 0.0  # the other samples' mean score
    high: float = 1.0  # and the members' median

    @classmethod
    def fit(cls, x: Floats, members: Bools) -> "Gate":
        weights = (x[members].mean(axis=0) - x[~members].mean(axis=0)) * precision(x.var(axis=0))
        inside, outside = x[members] @ weights, float((x[~members] @ weights).mean())
        return cls(weights, fence(inside, outside), outside, float(np.median(inside)))

    def passes(self, x: Floats) -> Bools:
        return x @ self.weights >= self.threshold

    def level(self, x: Floats) -> Floats:
        """From 0 for a score like the other samples' to 1 for one like the members'."""
        return ((x @ self.weights - self.low) / (self.high - self.low or 1)).clip(0, 1)


@stored("component")
@dataclass(frozen=True)
class Component:
    """One bicluster's classifier, m_i in the paper, on its `columns` of the profile.

    One with a `parent` divides only the members of that bicluster.
    """

    columns: Annotated[Ints, "markers"]
    classifier: BinaryClassifier
    gate: Gate | None
    parent: int = -1

    def __post_init__(self) -> None:
        if isinstance(self.classifier, Forest) and self.classifier.width != len(self.columns):
            raise ValueError("a forest has the wrong number of features")

    def predict(self, x: Floats) -> Bools:
        return self.classifier.predict(x) & (self.gate is None or self.gate.passes(x))


@stored("composite-model")
@dataclass(frozen=True)
class CompositeModel(SubgroupModel):
    """Its scores are each bicluster's answer. `patterns` are those of the training samples, the
    commonest first. In place of `exemplars`, a version-1 model has a neighbourhood for each major
    pattern, then one of all the samples, by which the other patterns are judged."""

    judges_all: ClassVar[bool] = True

    settings: CompositeSettings
    profiler: Profiler
    components: Annotated[tuple[Component, ...], "biclusters"]
    patterns: Annotated[Bools, "patterns", "biclusters"]
    sizes: Annotated[Ints, "patterns"]
    neighbourhoods: tuple[Neighbourhood, ...]
    exemplars: Exemplars | None = None
    real: Patterns | None = None  # the patterns that samples on a boundary settle on

    def __post_init__(self) -> None:
        for component in self.components:
            check_codes(component.columns, len(self.profiler.features), "features")
        _top_down(self.components)
        if self.real and not self.real.patterns.shape[1] == self.real.centres.shape[1] == len(
            self.components
        ):
            raise ValueError("its real patterns have the wrong shape")
        if not len(self.sizes) or (np.diff(self.sizes) > 0).any() or self.sizes[-1] < 1:
            raise ValueError("its subgroups' sizes are not valid")
        if self.exemplars:
            self.exemplars.check(len(self.preparation.features))
        elif len(self.neighbourhoods) != self.majors + 1:
            raise ValueError("its subgroups and their exemplars do not match")
        else:
            check_width(self.neighbourhoods, self.cells_per_sample)

    @property
    def preparation(self) -> Preparation:  # type: ignore[override]
        return self.profiler.preparation

    @property
    def cells_per_sample(self) -> int:
        return max(
            len(self.profiler.features), self.exemplars.points.shape[1] if self.exemplars else 0
        )

    def blank(self) -> Prediction:
        return Prediction(np.empty((0, len(self.components))), np.empty(0, np.int64), np.empty(0))

    def judge(self, x: Matrix) -> Prediction:
        rarefied = self.profiler.rarefy(x)
        patterns, level = _answers(self.components, rarefied, self.profiler)
        novelty = self.exemplars.novelty(x) if self.exemplars else self._novelty(rarefied, patterns)
        patterns = self.real.settle(patterns, level, novelty <= 1) if self.real else patterns
        subgroup = find_rows(self.patterns, patterns)
        status = np.select([subgroup < 0, subgroup >= self.majors], [UNLIKE, MINOR], USUAL)
        return Prediction(patterns.astype(float), status, novelty)

    def _novelty(self, rarefied: Matrix, patterns: Bools) -> Floats:
        subgroup = find_rows(self.patterns, patterns)
        judge = np.where(subgroup < 0, self.majors, subgroup.clip(max=self.majors))
        points, novelty = self.profiler.points(rarefied), np.empty(len(subgroup))
        for index in np.unique(judge):
            rows = np.flatnonzero(judge == index)
            novelty[rows] = self.neighbourhoods[index].novelty(points[rows])
        return novelty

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
    training = (biclusters.profiles or make_profiles(study)).over(needed)
    profiler, rows = training.profiler, training.rows
    members, marked = biclusters.samples[rows], biclusters.features[profiler.features]
    parent = parents(members) if settings.gate else np.full(members.shape[1], -1)
    for index in np.argsort(depths(parent), kind="stable"):
        members[:, index] &= members[:, parent[index]] | (parent[index] < 0)
    components = tuple(
        _fit_component(training, members, index, int(parent[index]), marked[:, index], settings)
        for index in progress(range(len(parent)), "Training classifiers", len(parent))
    )
    blocks = row_blocks(len(rows), len(profiler.features))
    parts = [_answers(components, training.rarefied[rows[b]], profiler) for b in blocks]
    answers, level = (np.vstack(part) for part in zip(*parts))
    real = None
    if settings.gate and components:
        real = _real_patterns(members, answers, level)
        answers = real.settle(answers, level)
    patterns, subgroup = commonest_first(answers)
    sizes, subgroup = np.bincount(subgroup), subgroup[np.argsort(rows)]
    exemplars = fit_exemplars(study.x, study.scale, rows, subgroup, study.subjects.codes)
    return CompositeModel(settings, profiler, components, patterns, sizes, (), exemplars, real)


def _real_patterns(members: Bools, answers: Bools, level: Floats) -> Patterns:
    """Those of the biclusters, less any of which the classifiers can find only a remnant. They
    reach far enough for every training sample to settle."""
    real = Patterns.of(members, level)
    given, found = (
        np.bincount(find_rows(real.patterns, each) + 1, minlength=len(real.patterns) + 1)[1:]
        for each in (members, real.settle(answers, level))
    )
    kept = (found >= np.minimum(given, REMNANT)) | (found == found.max())
    real = Patterns(real.patterns[kept], real.centres[kept])
    return replace(real, reach=float(real.strays(answers, level)[2].max(initial=DOUBT)) + ROUNDING)


def _fit_component(
    training: Profiles,
    members: Bools,
    index: int,
    parent: int,
    marked: Bools,
    settings: CompositeSettings,
) -> Component:
    among, columns = members[:, parent] | (parent < 0), np.flatnonzero(marked)
    deep = among & ~training.shallow[training.rows]
    if settings.gate and np.bincount(members[deep, index], minlength=2).min() >= LEAST_DEEP:
        among = deep  # or a classifier may learn to tell failed libraries
    inside = members[among, index]
    if inside.all() or not inside.any():  # all its members, or all the others, are held out
        return Component(columns, Constant(bool(inside.any())), None, parent)
    require_memory(
        COPIES * 8.0 * len(inside) * len(columns),
        f"Training on {len(inside):,} samples and a bicluster's {len(columns):,} features",
        "Fit on some of the samples and predict the rest, or use biclusters with fewer features.",
    )
    block = training(training.rows[among], columns)
    gate = Gate.fit(block, inside) if settings.gate else None
    if gate is not None:
        inside = inside & gate.passes(block)
    classifier = CLASSIFIERS[settings.classifier].fit(block, inside, settings.random_state)
    return Component(columns, classifier, gate, parent)


def _top_down(components: tuple[Component, ...]) -> Ints:
    parent = np.array([component.parent for component in components], np.int64)
    check_codes(parent, len(parent), "parents", least=-1)
    return np.argsort(depths(parent), kind="stable")


def _answers(
    components: tuple[Component, ...], rarefied: Matrix, profiler: Profiler
) -> tuple[Bools, Floats]:
    """Samples × biclusters: each classifier's answer, and the sample's level on its gate."""
    shape = rarefied.shape[0], len(components) + 1  # the last column is the parent of the top ones
    answers, level, profiles = np.ones(shape, bool), np.ones(shape), profiler.select(rarefied)
    for index in _top_down(components):
        component = components[index]
        x, among = profiles[:, component.columns], answers[:, component.parent]
        answers[:, index] = among
        if among.any():
            answers[among, index] = component.predict(x[among])
        own = component.gate.level(x) if component.gate else answers[:, index]
        level[:, index] = own * level[:, component.parent]
    return answers[:, :-1], level[:, :-1]
