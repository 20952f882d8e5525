"""The separation plot: how well a classification went, and why."""

import pandas as pd
import qiime2

from ..._types.affinities import Affinities
from ..page import Page
from . import batches, explanation, features, overview, performance, samples
from .truth import read_truth


def separation_plot(
    output_dir: str,
    affinities: Affinities,
    importances: pd.DataFrame = None,
    taxonomy: pd.DataFrame = None,
    metadata: qiime2.MetadataColumn = None,
    subjects: qiime2.MetadataColumn = None,
    missing_samples: str = "error",
) -> None:
    record, validation = affinities, affinities.validation
    truth = read_truth(record, metadata, subjects, missing_samples)
    page = Page(output_dir, f"Classification by {record.training.column}")
    if truth.scorer:
        performance.scores(page, record, truth)
    overview.cautions(page, record, truth)
    if validation and truth.as_validated:
        explanation.add(page, validation, truth)
        batches.add(page, validation, truth)
    samples.add(page, record, truth)
    if truth.scorer:
        performance.errors(page, record, truth)
    features.add(page, record, importances, taxonomy)
    overview.methods(page, record, truth)
    page.write()
