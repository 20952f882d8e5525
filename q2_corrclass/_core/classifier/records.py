"""What is kept of a classifier, and of a classification."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, check_codes
from ..covariates import Covariate
from ..markers.panel import Panel
from ..model import EMPTY, Prediction
from ..schema import MayBeMissing, check_names, stored
from ..settings import Between
from ..study import MAX_CLASSES, Study, TrainingSet
from ..table import Groups, Table
from .combiner import EVIDENCE
from .decision import Decision
from .importance import Differences
from .model import Classifier, ClassifierSettings

STATUSES = np.array(["classified", "", "unlike every class", "empty (not classifiable)"], object)


@stored("classifier-summary")
@dataclass(frozen=True)
class ClassifierSummary:
    """What a report says of a classifier."""

    column: str
    sizes: Annotated[Ints, "classes"]
    settings: ClassifierSettings
    features: int
    kept: int
    compared: int
    weights: Annotated[Floats, len(EVIDENCE)]
    training: TrainingSet
    reads_kept: Annotated[float | None, Between(0, 1)] = None  # if depths were matched
    batch_column: str | None = None  # if it learned within batches


@stored("fitted-classifier")
@dataclass(frozen=True)
class FittedClassifier:
    classes: Annotated[tuple[str, ...], "classes"]
    summary: ClassifierSummary
    model: Classifier | Panel

    def __post_init__(self) -> None:
        check_names(self.classes, "classes", least=2, most=MAX_CLASSES)

    @classmethod
    def fit(cls, study: Study, settings: ClassifierSettings) -> "FittedClassifier":
        return cls.of(study, settings.fit(study))

    @classmethod
    def of(cls, study: Study, model: Classifier | Panel) -> "FittedClassifier":
        settings, labels = model.settings, study.labels
        summary = ClassifierSummary(
            str(labels.column),
            np.bincount(labels.codes),
            settings,
            len(study.table.features),
            len(model.kept),
            len(model.compared),
            model.weights(),
            study.training_set(),
            model.reads_kept,
            study.batches.column if study.batches and settings.centres_batches(study) else None,
        )
        return cls(labels.names, summary, model)

    def classify(
        self, table: Table, decision: Decision | None = None, batches: Groups | None = None
    ) -> "Classification":
        found = self.model.predict(table, batches)
        if (found.status == EMPTY).all():
            raise ValueError(
                "Every sample in the table is empty, so none can be classified. "
                "Check the filters that made it."
            )
        return Classification(
            self.classes,
            tuple(table.samples),
            ~self.summary.training.recognises(table),
            replace(found, evidence=None),
            self.summary,
            missed=self.model.preparation.missed(table, self.model.explain()),
            decision=decision or Decision(),
            batches=batches,
            lost=self.model.preparation.lost(table) if isinstance(self.model, Panel) else 0.0,
        )


@stored("design")
@dataclass(frozen=True)
class Design:
    """The labelled samples of a cross-validation, and what is known before any fold is run."""

    rows: Annotated[Ints, "labelled"]  # their places among all samples
    labels: Annotated[Ints, "labelled"]
    subjects: Annotated[Ints, "labelled"]
    folds: Annotated[Ints, "labelled"]
    folds_asked: int
    depth_alone: Annotated[Floats, "labelled", "classes"] | None  # held-out scores
    features: Annotated[tuple[str, ...], "features"]
    differences: Differences
    batches: Groups | None
    batch_alone: Annotated[Floats, "labelled", "classes"] | None
    units: Annotated[Ints, "labelled"] | None = None  # if they are batches, and not subjects
    covariates: tuple[Covariate, ...] = ()

    @property
    def independent(self) -> Ints:
        return self.subjects if self.units is None else self.units

    def check(self, samples: int, classes: int) -> None:
        check_codes(self.rows, samples, "labelled samples")
        check_codes(self.labels, classes, "labels")
        check_codes(
            np.r_[self.subjects, self.independent, self.folds], samples, "subjects or folds"
        )
        found = self.differences
        check_codes(np.r_[found.highest, found.tightest], classes, "directions", least=-1)
        check_codes(found.partner, len(self.features), "partners", least=-1)
        if self.batches and len(self.batches.codes) != len(self.rows):
            raise ValueError("its batches have the wrong shape")
        if any(len(each.values) != len(self.rows) for each in self.covariates):
            raise ValueError("its covariates have the wrong shape")


@stored("validation")
@dataclass(frozen=True)
class Validation:
    evidence: Annotated[Floats, "labelled", "classes", len(EVIDENCE)]  # of the calibrated rule
    importances: Annotated[Floats, "features", 2]  # from shifts, and from rewiring
    batch_held_out: Annotated[Floats, "labelled", "classes", MayBeMissing] | None
    shuffled_aucs: Annotated[Floats, None]
    design: Design
    structure: Annotated[Floats, "labelled", "classes"] | None = None  # apart from abundance
    batch_to_batch: Annotated[Floats, "batches", "batches", MayBeMissing] | None = None  # AUCs
    shuffled_within_folds: bool = False


@stored("classification")
@dataclass(frozen=True)
class Classification:
    classes: Annotated[tuple[str, ...], "classes"]
    samples: Annotated[tuple[str, ...], "samples"]
    held_out: Annotated[Bools, "samples"]  # the model that classified it was not trained on it
    prediction: Prediction
    summary: ClassifierSummary
    validation: Validation | None = None
    missed: tuple[str, ...] = ()  # features that matter to the model, and that the table lacked
    decision: Decision = Decision()
    batches: Groups | None = None  # of new samples, to be centred
    lost: float = 0.0  # of the average training sample, on features that a panel's table lacked

    def __post_init__(self) -> None:
        check_names(self.classes, "classes", least=2, most=MAX_CLASSES)
        check_names(self.samples, "samples")
        shape = len(self.samples), len(self.classes)
        if self.prediction.affinities is None or self.prediction.scores.shape != shape:
            raise ValueError("its predictions have the wrong shape")
        if self.batches and len(self.batches.codes) != len(self.samples):
            raise ValueError("its batches have the wrong shape")
        self.decision.check(len(self.classes))
        if self.validation:
            self.validation.design.check(*shape)

    @property
    def ids(self) -> pd.Index:
        return pd.Index(self.samples, name="sample-id", dtype=object)

    @property
    def status(self) -> Ints:
        return self.prediction.status

    @property
    def probabilities(self) -> Floats:
        """At the prevalences that the user gave. `prediction.scores` are for equal ones."""
        return self.decision.probabilities(self.prediction.scores)

    @property
    def affinities(self) -> Floats:
        return np.asarray(self.prediction.affinities)

    @property
    def classified(self) -> Bools:
        return ~np.isnan(self.probabilities.sum(axis=1))

    @property
    def predicted(self) -> Ints:
        """Each sample's class, or -1."""
        return np.where(self.classified, self.decision.choose(self.prediction.scores), -1)
