"""Fitting and cross-validating a classifier, classifying new samples, and the report."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2

from .._core.arrays import Floats
from .._core.assessment import Result, Task
from .._core.classifier.decision import decide
from .._core.classifier.model import ClassifierSettings, Rule
from .._core.classifier.records import Classification, FittedClassifier
from .._core.classifier.validation import plan, validated
from .._core.composition import Prior
from .._core.splitters import Folds, Shuffles
from .._core.study import Study
from .cells import as_predictors
from .inputs import (
    read_covariates,
    read_groups,
    read_labels,
    read_new_batches,
    read_study,
    read_table,
    require_rows,
    values_for,
)
from .running import running, start

Default = ClassifierSettings
MIN_PER_CLASS = 3  # subjects, or samples without them: one to hold out, and two to correlate


def fit_classifier(
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    subjects: qiime2.MetadataColumn = None,
    rule: Rule = Default.rule,
    min_prevalence: float = Default.min_prevalence,
    values: str = "auto",
    prior: Prior = Default.prior,
    alpha: float = Default.alpha,
    max_dimension: int | None = Default.max_dimension,
    dimension_step: int = Default.dimension_step,
    missing_samples: str = "error",
    random_state: int = Default.random_state,
    n_jobs: int = 1,
    batch: qiime2.MetadataColumn = None,
    match_depth: bool = Default.match_depth,
) -> FittedClassifier:
    settings = ClassifierSettings(
        rule, alpha, max_dimension, dimension_step, min_prevalence, prior, random_state, match_depth
    )
    study = read_study(read_table(table), values, missing_samples, metadata, subjects, batch)
    study.require_classes(MIN_PER_CLASS)
    with running(n_jobs):
        return FittedClassifier.fit(study, settings)


def predict_classification(
    table: biom.Table,
    classifier: FittedClassifier,
    n_jobs: int = 1,
    prevalences: list = None,  # type: ignore[assignment]
    cutoff: float | None = None,
    positive_class: str | None = None,
    batch: qiime2.MetadataColumn = None,
) -> tuple[pd.Series, pd.DataFrame, Classification]:
    calibrated = classifier.summary.settings.rule != "published"
    decision = decide(classifier.classes, calibrated, prevalences, cutoff, positive_class)
    read = read_table(table)
    with running(n_jobs):
        record = classifier.classify(read, decision, read_new_batches(batch, read.samples))
    return *_upstream_views(record), record


def classify_samples(
    ctx: Any,
    table: Any,
    metadata: Any,
    taxonomy: Any = None,
    subjects: Any = None,
    batch: Any = None,
    cv: int = Folds.cv,
    permutations: int = Shuffles.permutations,
    rule: Rule = Default.rule,
    min_prevalence: float = Default.min_prevalence,
    values: str = "auto",
    prior: Prior = Default.prior,
    alpha: float = Default.alpha,
    max_dimension: int | None = Default.max_dimension,
    dimension_step: int = Default.dimension_step,
    missing_samples: str = "error",
    random_state: int = Default.random_state,
    n_jobs: int = 1,
    shares: int | None = None,
    covariates: Any = None,
    covariate_columns: Any = None,
    match_depth: bool = Default.match_depth,
) -> tuple:
    settings = ClassifierSettings(
        rule, alpha, max_dimension, dimension_step, min_prevalence, prior, random_state, match_depth
    )
    _, fitted, record, _ = run_validation(
        ctx,
        table,
        settings,
        Folds(cv, random_state),
        permutations,
        shares,
        n_jobs,
        covariates,
        covariate_columns,
        metadata=metadata,
        subjects=subjects,
        batch=batch,
        values=values,
        missing_samples=missing_samples,
    )
    assert record.validation
    frame = ranked(record.validation.design.features, record.validation.importances.sum(axis=1))
    artifacts = as_artifacts(ctx, fitted, record, frame)
    plot = ctx.get_action("corrclass", "separation_plot")(artifacts[3], taxonomy=taxonomy)
    return *artifacts, *plot


def run_validation(
    ctx: Any,
    table: Any,
    settings: ClassifierSettings,
    folds: Folds,
    permutations: int,
    shares: int | None,
    n_jobs: int,
    covariates: qiime2.Metadata = None,
    covariate_columns: list[str] | None = None,
    more: tuple[Task, ...] = (),
    **inputs: Any,
) -> tuple[Study, FittedClassifier, Classification, dict[str, list[Result]]]:
    """A pipeline's cross-validation and final fit. `inputs` are those of `read_study`."""
    read = read_table(table.view(biom.Table))
    inputs["values"] = values_for(table, inputs["values"])
    study = read_study(read, **inputs)
    study.require_classes(MIN_PER_CLASS)
    used = tuple(inputs.get(role) for role in ("metadata", "subjects", "batch"))
    columns = read_covariates(
        covariates, covariate_columns, study.table.samples, inputs["missing_samples"], used
    )
    columns = as_predictors(columns, study.table.samples, named=bool(covariate_columns))
    settings.choose_features(study)  # refuses now what the final fit would refuse later
    assessment = plan(settings, folds, permutations, more)
    final = cache(lambda: FittedClassifier.fit(study, settings))
    finish = start(ctx, assessment, study, shares, final, table=table, n_jobs=n_jobs, **inputs)
    with running(n_jobs):
        results, fitted = finish(), final()
        listed = read.rows(~read.samples.isin(study.unlisted))
        who = inputs.get("subjects") and read_groups(inputs["subjects"], listed.samples)
        record = validated(listed, study, fitted, folds, results, columns, who)
    return study, fitted, record, results


def as_artifacts(
    ctx: Any, fitted: FittedClassifier, record: Classification, importances: pd.DataFrame
) -> tuple:
    """The classifier, predictions, probabilities, affinities and importances."""
    predictions, probabilities = _upstream_views(record)
    return (
        ctx.make_artifact("CorrelationClassifier", fitted),
        ctx.make_artifact("SampleData[ClassifierPredictions]", predictions),
        ctx.make_artifact("SampleData[Probabilities]", probabilities),
        ctx.make_artifact("SampleData[ClassAffinities]", record, Classification),
        ctx.make_artifact("FeatureData[Importance]", importances),
    )


def separation_plot(
    output_dir: str,
    affinities: Classification,
    importances: pd.DataFrame = None,
    taxonomy: pd.DataFrame = None,
    metadata: qiime2.MetadataColumn = None,
    subjects: qiime2.MetadataColumn = None,
    missing_samples: str = "error",
) -> None:
    from .._core.classifier.evaluation import evaluate
    from .._reports import separation

    samples = affinities.ids
    require_rows(samples, [metadata], missing_samples)
    known = metadata and read_labels(metadata, samples)
    everyone = samples.append(pd.Index(affinities.summary.training.samples, dtype=object))
    who = subjects and read_groups(subjects, samples if affinities.validation else everyone)
    scored = evaluate(affinities, known, who)
    separation.draw(output_dir, affinities, scored, importances, taxonomy)


def _upstream_views(record: Classification) -> tuple[pd.Series, pd.DataFrame]:
    """Predictions and probabilities for q2-sample-classifier, which fails on missing ones."""
    classified, names = record.classified, np.array(record.classes, object)
    index = record.ids.rename("SampleID")[classified]
    return (
        pd.Series(names[record.predicted[classified]], index, name="prediction"),
        pd.DataFrame(record.probabilities[classified], index, names),
    )


def ranked(features: Sequence[str], importances: Floats) -> pd.DataFrame:
    """Importances as `FeatureData[Importance]` holds them, the largest first."""
    index = pd.Index(features, name="feature", dtype=object)
    frame = pd.DataFrame({"importance": importances}, index)
    return frame.sort_values("importance", ascending=False, kind="stable")
