"""The composite model of Chen et al. 2014: one classifier per bicluster, and a subgroup for each
pattern of their answers."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..arrays import Bools, Floats, Ints, Matrix, check_codes, row_blocks
from ..folds import subject_codes
from ..progress import progress
from ..resources import require_memory
from ..values import Reading
from .biclusters import Biclusters
from .classifiers import CLASSIFIERS, Classifier, Forest
from .markers import outlying, precision
from .novelty import Points, Reference, fit_references
from .profiles import COPIES, Profiler, Training, prepare

MAX_GATE = 0.7  # of the way up to the members' median: however alike they are, so high will do
REFERENCE_FEATURES = 2000  # the most variable, on which a sample is judged unlike the others

STATUSES = ("major", "minor", "unknown", "empty")
MAJOR, MINOR, UNKNOWN, EMPTY = range(len(STATUSES))


@dataclass(frozen=True)
class ModelSettings:
    classifier: Literal["svm", "rf", "dlda"] = "svm"
    min_subgroup_size: int = 5
    gate: bool = True
    random_state: int = 0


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


@dataclass(frozen=True)
class Component:
    """One bicluster's classifier, m_i in the paper, on its `columns` of the profile."""

    columns: Annotated[Ints, "markers"]
    classifier: Classifier
    gate: Gate | None

    def __post_init__(self) -> None:
        if isinstance(self.classifier, Forest) and self.classifier.width != len(self.columns):
            raise ValueError("a forest has the wrong number of features")

    def predict(self, x: Floats) -> Bools:
        return self.classifier.predict(x) & (self.gate is None or self.gate.passes(x))


@dataclass(frozen=True)
class Assignment:
    """Each sample's answers from the classifiers, and what the model makes of them."""

    patterns: Bools  # samples × biclusters
    status: Ints  # an index into STATUSES
    novelty: Floats  # above 1 is unlike the training samples; NaN for an empty sample


@dataclass(frozen=True)
class CompositeModel:
    """`patterns` are those of the training samples, the commonest first. `references` has one entry
    for each major pattern, then one of all the samples, by which the other patterns are judged."""

    settings: ModelSettings
    profiler: Profiler
    components: Annotated[tuple[Component, ...], "biclusters"]
    patterns: Annotated[Bools, "patterns", "biclusters"]
    sizes: Annotated[Ints, "patterns"]
    references: tuple[Reference, ...]

    def __post_init__(self) -> None:
        width = len(self.profiler.features)
        for component in self.components:
            check_codes(component.columns, width, "features")
        if {reference.exemplars.profiles.shape[1] for reference in self.references} != {width}:
            raise ValueError("its reference samples have the wrong shape")
        if not len(self.sizes) or (np.diff(self.sizes) > 0).any() or self.sizes[-1] < 1:
            raise ValueError("its subgroups' sizes are not valid")
        if len(self.references) != self.majors + 1:
            raise ValueError("its subgroups and their reference samples do not match")

    @property
    def majors(self) -> int:
        return int(np.count_nonzero(self.sizes >= self.settings.min_subgroup_size))

    def distances(self) -> Floats:
        """Between the mean profiles of the major subgroups."""
        means = np.array([each.exemplars.profiles.mean(axis=0) for each in self.references])
        return squareform(pdist(means))[:-1, :-1]

    def assign(self, x: Matrix) -> Assignment:
        """Columns beyond those of the training table are features that it did not have."""
        patterns = np.zeros((x.shape[0], len(self.components)), bool)
        subgroup, novelty = np.full(x.shape[0], -1), np.full(x.shape[0], np.nan)
        empty = self.profiler.reading.empty(x)
        filled = np.flatnonzero(~empty)
        blocks = list(row_blocks(len(filled), len(self.profiler.features)))
        for block in progress(blocks, "Assigning samples"):
            rows = filled[block]
            rescaled = self.profiler.rescale(x[rows])
            patterns[rows] = _answers(self.components, rescaled, self.profiler)
            subgroup[rows] = find_rows(self.patterns, patterns[rows])
            points = Points.of(rescaled, self.profiler)
            judge = np.where(subgroup[rows] < 0, self.majors, subgroup[rows].clip(max=self.majors))
            for index in np.unique(judge):
                judged = np.flatnonzero(judge == index)
                novelty[rows[judged]] = self.references[index].novelty(points[judged])
        unknown = (subgroup < 0) | (novelty > 1)
        status = np.select(
            [empty, unknown, subgroup >= self.majors], [EMPTY, UNKNOWN, MINOR], MAJOR
        )
        return Assignment(patterns, status, novelty)


def fit_model(
    x: Matrix,
    reading: Reading,
    biclusters: Biclusters,
    settings: ModelSettings,
    subjects: Ints | None = None,
) -> CompositeModel:
    needed = np.flatnonzero(biclusters.features.any(axis=1))
    training = prepare(x, reading, REFERENCE_FEATURES, needed)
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
        [_answers(components, training.rescaled[rows[b]], profiler) for b in blocks]
    )
    patterns, sizes = np.unique(answers, axis=0, return_counts=True)
    order = np.lexsort((-np.arange(len(sizes)), -sizes))
    patterns, sizes = patterns[order], sizes[order]
    subgroup = find_rows(patterns, answers)
    groups = [
        rows[subgroup == index] for index in np.flatnonzero(sizes >= settings.min_subgroup_size)
    ]
    remainder = next((index for index in range(len(groups)) if not patterns[index].any()), None)
    references = fit_references(training, groups, remainder, subject_codes(subjects, x.shape[0]))
    return CompositeModel(settings, profiler, components, patterns, sizes, references)


def find_rows(known: Bools, patterns: Bools) -> Ints:
    """Where each pattern stands among the known ones, or -1."""
    index = {pattern.tobytes(): row for row, pattern in enumerate(known)}
    return np.array([index.get(pattern.tobytes(), -1) for pattern in patterns], np.int64)


def _fit_component(
    training: Training, members: Bools, columns: Ints, settings: ModelSettings
) -> Component:
    inside = members[training.rows]
    if inside.all() or not inside.any():
        raise ValueError(
            "A bicluster holds every sample of the table, or only empty ones, so no classifier can "
            "be trained for it. Remove that bicluster."
        )
    require_memory(
        COPIES * 8.0 * len(inside) * len(columns),
        f"Training on {len(inside):,} samples and a bicluster's {len(columns):,} features",
        "Fit on some of the samples and predict the rest, or use biclusters with fewer features.",
    )
    block = training.profiles(training.rows, columns)
    gate = Gate.fit(block, inside) if settings.gate else None
    if gate is not None:
        inside = inside & gate.passes(block)
    classifier = CLASSIFIERS[settings.classifier].fit(block, inside, settings.random_state)
    return Component(columns, classifier, gate)


def _answers(components: tuple[Component, ...], rescaled: Matrix, profiler: Profiler) -> Bools:
    answers = np.zeros((rescaled.shape[0], len(components)), bool)
    for index, component in enumerate(components):
        answers[:, index] = component.predict(profiler.select(rescaled, component.columns))
    return answers
