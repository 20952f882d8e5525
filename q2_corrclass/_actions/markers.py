"""Explaining a classifier's predictions, and choosing a small panel of markers."""

from typing import Any

import biom
import pandas as pd
from q2_types.feature_table import BIOMV210Format

from .._core.arrays import as_csr
from .._core.assessment import Task
from .._core.classifier.records import Classification, FittedClassifier
from .._core.markers.contributions import feature_importances
from .._core.markers.explanation import Explanation, explain
from .._core.markers.panel import Panel, PanelSettings
from .._core.markers.selection import PanelSizes, Selection, selected
from .._core.splitters import Folds, Shuffles
from .classifier import as_artifacts, ranked, run_validation
from .inputs import read_new_batches, read_table
from .running import running


def explain_classification(
    ctx: Any, table: Any, classifier: Any, taxonomy: Any = None, batch: Any = None, n_jobs: int = 1
) -> tuple:
    read = read_table(table.view(biom.Table))
    batches = read_new_batches(batch, read.samples)
    with running(n_jobs):
        record, parts = explain(classifier.view(FittedClassifier), read, batches)
    cells = as_csr(parts).T
    del parts  # BIOM makes copies of its own
    written = BIOMV210Format()
    with written.open() as file:  # compressing takes longer than explaining, and a .qza does it too
        explained = biom.Table(cells, record.features, list(record.ids[record.classified]))
        explained.to_hdf5(file, "q2-corrclass", compress=False)
    affinities = ctx.make_artifact("SampleData[ClassAffinities]", record, Classification)
    return (
        ctx.make_artifact("FeatureTable[Unconstrained]", written),
        *ctx.get_action("corrclass", "_contribution_report")(affinities, taxonomy=taxonomy),
    )


def _contribution_report(
    output_dir: str, affinities: Classification, taxonomy: pd.DataFrame = None
) -> None:
    from .._core.classifier.evaluation import evaluate
    from .._reports import contributions

    if not isinstance(affinities, Explanation):
        raise ValueError("These affinities hold no explanation. Run explain-classification.")
    contributions.draw(output_dir, affinities, evaluate(affinities, None, None), taxonomy)


def select_markers(
    ctx: Any,
    table: Any,
    metadata: Any,
    taxonomy: Any = None,
    subjects: Any = None,
    batch: Any = None,
    markers: int | None = PanelSettings.markers,
    covariates: Any = None,
    covariate_columns: Any = None,
    cv: int = Folds.cv,
    permutations: int = Shuffles.permutations,
    match_depth: bool = PanelSettings.match_depth,
    min_prevalence: float = PanelSettings.min_prevalence,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = PanelSettings.random_state,
    n_jobs: int = 1,
    shares: int | None = None,
) -> tuple:
    settings = PanelSettings(
        min_prevalence=min_prevalence,
        random_state=random_state,
        match_depth=match_depth,
        markers=markers,
    )
    folds = Folds(cv, random_state)
    study, fitted, record, results = run_validation(
        ctx,
        table,
        settings,
        folds,
        permutations,
        shares,
        n_jobs,
        covariates,
        covariate_columns,
        more=(Task("folds", settings, PanelSizes(folds)),),
        metadata=metadata,
        subjects=subjects,
        batch=batch,
        values=values,
        missing_samples=missing_samples,
    )
    assert isinstance(model := fitted.model, Panel)
    with running(n_jobs):
        selection = selected(study, model, record, results)
        importance = feature_importances(study, model)
    frame = ranked(model.preparation.names, importance[model.kept])
    artifacts = as_artifacts(ctx, fitted, selection, frame)
    report = ctx.get_action("corrclass", "_panel_report")
    return *artifacts, *report(artifacts[3], artifacts[0], taxonomy=taxonomy)


def _panel_report(
    output_dir: str,
    affinities: Classification,
    classifier: FittedClassifier,
    taxonomy: pd.DataFrame = None,
) -> None:
    from .._core.classifier.evaluation import evaluate
    from .._reports import panel

    if not (isinstance(affinities, Selection) and isinstance(classifier.model, Panel)):
        raise ValueError("Give the affinities and the classifier of one run of select-markers.")
    truth = evaluate(affinities, None, None)
    panel.draw(output_dir, affinities, truth, classifier.model, taxonomy)
