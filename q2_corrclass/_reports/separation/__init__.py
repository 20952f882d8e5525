"""The separation plot: how well a classification went, and why."""

import pandas as pd

from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..page import Page
from ..taxonomy import add_missed
from . import batches, explanation, features, overview, performance, samples


def draw(
    output_dir: str,
    record: Classification,
    truth: Evaluation,
    importances: pd.DataFrame | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    page = Page(output_dir, f"Classification by {record.summary.column}")
    add_missed(page, record.missed)
    if truth.scores:
        performance.scores(page, record, truth)
    overview.cautions(page, record, truth)
    if truth.evidence:
        explanation.add(page, record, truth)
    if truth.batches:
        batches.add(page, truth.batches)
    samples.add(page, record, truth)
    if truth.scores:
        performance.errors(page, record, truth)
    features.add(page, record, importances, taxonomy)
    overview.methods(page, record, truth)
    page.write()
