"""Fitting a classifier, and classifying new samples."""

import biom
import numpy as np
import pandas as pd
import qiime2

from .._core.classifier.model import Settings
from .._core.settings import settings_from
from .._types.affinities import CLASSIFIED, EMPTY, UNLIKE, Affinities
from .._types.classifier import StoredClassifier
from .running import running
from .tables import match_features, read_table
from .training import read_training


def fit_classifier(
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    subjects: qiime2.MetadataColumn = None,
    rule: str = Settings.rule,
    min_prevalence: float = Settings.min_prevalence,
    values: str = "auto",
    prior: str = Settings.prior,
    alpha: float = Settings.alpha,
    max_dimension: int | None = Settings.max_dimension,
    dimension_step: int = Settings.dimension_step,
    missing_samples: str = "error",
    random_state: int = Settings.random_state,
    n_jobs: int = 1,
) -> StoredClassifier:
    settings = settings_from(Settings, locals())
    training = read_training(table, metadata, subjects, None, values, missing_samples, settings)
    with running(n_jobs):
        return training.store(training.study.fit())


def predict_classification(
    table: biom.Table, classifier: StoredClassifier, n_jobs: int = 1
) -> tuple[pd.Series, pd.DataFrame, Affinities]:
    new, reading = read_table(table), classifier.model.reading
    x, foreign = match_features(new, classifier.features, reading, classifier.seen)
    usable = ~reading.empty(x[:, classifier.seen])
    if not usable.any():
        raise ValueError(
            "Every sample in the table is empty, so none can be classified. "
            "Check the filters that made it."
        )
    with running(n_jobs):
        verdicts = classifier.model.predict(x[usable])
    affinities, probabilities = np.full((2, len(usable), len(classifier.classes)), np.nan)
    affinities[usable], probabilities[usable] = verdicts.affinities, verdicts.probabilities
    status = np.full(len(usable), EMPTY)
    status[usable] = np.where(verdicts.unlike, UNLIKE, CLASSIFIED)
    status[foreign] = UNLIKE
    record = Affinities(
        classifier.classes,
        tuple(new.samples),
        status,
        ~new.samples.isin(classifier.samples),
        affinities,
        probabilities,
        classifier.training,
        None,
    )
    return *upstream_views(record), record


def upstream_views(record: Affinities) -> tuple[pd.Series, pd.DataFrame]:
    """Predictions and probabilities for q2-sample-classifier, which fails on missing ones."""
    classified = record.classified
    index = pd.Index(record.samples, name="SampleID", dtype=object)[classified]
    names = np.array(record.classes, object)
    return (
        pd.Series(names[record.predicted[classified]], index, name="prediction"),
        pd.DataFrame(record.probabilities[classified], index, names),
    )
