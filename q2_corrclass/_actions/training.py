"""A table and its metadata, checked and made ready for training a classifier."""

from dataclasses import dataclass

import biom
import numpy as np
import qiime2

from .._core.arrays import Bools, Ints, prevalence
from .._core.classifier.model import MAX_CLASSES, Classifier, Settings
from .._core.classifier.validation import Study
from .._core.folds import subject_codes
from .._text import count, some
from .._types.classifier import StoredClassifier, Training
from .metadata import Groups, read_labels, read_subjects, with_metadata
from .tables import Table, read_kind, read_table

MIN_PER_CLASS = 3  # subjects, or samples without them: one to hold out, and two to correlate


@dataclass(frozen=True)
class TrainingSet:
    table: Table  # every sample that has a row in the metadata
    empty: Bools
    rows: Ints  # the samples of the study: labelled, and not empty
    unlabelled: Ints  # neither labelled nor empty
    unlisted: tuple[str, ...]
    column: str
    subject_column: str | None
    classes: tuple[str, ...]
    study: Study

    def store(self, model: Classifier) -> StoredClassifier:
        samples, features = self.table.samples, self.table.features
        training = Training(
            self.column,
            self.subject_column,
            np.bincount(self.study.labels),
            model.settings,
            model.reading.kind,
            len(features),
            len(model.kept),
            len(model.compared),
            model.weights(),
            tuple(samples[self.empty]),
            tuple(samples[self.unlabelled]),
            self.unlisted,
        )
        seen = prevalence(self.study.x) > 0
        trained = tuple(samples[self.rows])
        return StoredClassifier(self.classes, tuple(features), seen, trained, training, model)


def read_training(
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    subjects: qiime2.MetadataColumn | None,
    batch: qiime2.MetadataColumn | None,
    values: str,
    missing_samples: str,
    settings: Settings,
    min_per_class: int = MIN_PER_CLASS,
) -> TrainingSet:
    listed, unlisted = with_metadata(
        read_table(table), [metadata, subjects, batch], missing_samples
    )
    reading = read_kind(listed, values)
    empty = reading.empty(listed.x)
    usable = np.flatnonzero(~empty)
    labels = read_labels(metadata, listed.samples[usable])
    rows, codes = usable[labels.codes >= 0], labels.codes[labels.codes >= 0]
    if len(labels.names) < 2:
        found = f"only the class {some(labels.names)}" if labels.names else "no class"
        raise ValueError(
            f"Column '{metadata.name}' has {found} among the {count(len(usable), 'sample')} "
            "that are not empty, and the minimum is 2 classes. Choose another column."
        )
    who = subject_codes(read_subjects(subjects, listed.samples[rows]), len(rows))
    sizes = np.bincount(np.unique(np.c_[codes, who], axis=0)[:, 0])
    _require_class_sizes(labels, sizes, "sample" if subjects is None else "subject", min_per_class)
    return TrainingSet(
        listed,
        empty,
        rows,
        usable[labels.codes < 0],
        unlisted,
        metadata.name,
        subjects and subjects.name,
        labels.names,
        Study(
            listed.x if len(rows) == len(empty) else listed.x[rows], codes, who, reading, settings
        ),
    )


def _require_class_sizes(labels: Groups, sizes: Ints, unit: str, least: int) -> None:
    column, classes = labels.column, labels.names
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"Column '{column}' has {len(classes):,} classes, and the limit is {MAX_CLASSES}. "
            "Check that it holds groups and not names or measurements, or merge rare classes."
        )
    small = [f"'{c}' has {count(n, unit)}" for c, n in zip(classes, sizes) if n < least]
    if small:
        more = f", and {len(small) - 10} more classes are too small" if len(small) > 10 else ""
        raise ValueError(
            f"Each class of column '{column}' needs at least {count(least, unit)}, but "
            f"{', '.join(small[:10])}{more}. Merge such classes with others, or leave their "
            "labels blank."
        )
