"""Explaining a classifier's predictions, and choosing a small panel of markers."""

from typing import Any

import biom
import pandas as pd
from scipy import sparse

from .._core.classifier.records import FittedClassifier
from .._core.markers.explanation import explain
from .._reports import contributions
from .inputs import read_table
from .running import running


def explain_classification(
    ctx: Any, table: Any, classifier: Any, taxonomy: Any = None, n_jobs: int = 1
) -> tuple:
    with running(n_jobs):
        found = explain(classifier.view(FittedClassifier), read_table(table.view(biom.Table)))
    parts = biom.Table(sparse.csr_matrix(found.found.parts.T), found.features, found.samples)
    report = ctx.get_action("corrclass", "_contribution_report")
    return (
        ctx.make_artifact("FeatureTable[Unconstrained]", parts),
        *report(table, classifier, taxonomy=taxonomy, n_jobs=n_jobs),
    )


def _contribution_report(
    output_dir: str,
    table: biom.Table,
    classifier: FittedClassifier,
    taxonomy: pd.DataFrame = None,
    n_jobs: int = 1,
) -> None:
    with running(n_jobs):
        contributions.draw(output_dir, explain(classifier, read_table(table)), taxonomy)
