"""The separation plot: how well a classification went, and why."""

import pandas as pd

from ..._core.classifier.cautions import cautions
from ..._core.classifier.conclusions import conclude
from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..page import Page
from . import batches, covariates, explanation, features, overview, performance, samples, thresholds


def draw(
    output_dir: str,
    record: Classification,
    truth: Evaluation,
    importances: pd.DataFrame | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    page = Page(output_dir, f"Classification by {record.summary.column}")
    findings = conclusion(page, record, truth)
    samples.title_figure(page, record, truth)
    scores(page, record, truth, findings)
    features.add(page, record, importances, taxonomy)
    samples.add(page, record, truth)
    overview.facts(page, record, truth)
    overview.methods(page, record, truth)
    page.write()


def conclusion(page: Page, record: Classification, truth: Evaluation) -> dict[str, str]:
    """Opens the page. Gives the findings that are left for their own sections, by name."""
    findings = [*conclude(record, truth), *cautions(record, truth)]
    page.findings(findings)
    return {each.name: each.text for each in findings if each.role == "detail"}


def scores(page: Page, record: Classification, truth: Evaluation, details: dict[str, str]) -> None:
    """Every section that rests on known labels."""

    def tell(*names: str) -> None:
        for name in filter(details.__contains__, names):
            page.text(details[name])

    if not truth.scores:
        performance.counts(page, record)
        return
    page.section("Scores")
    performance.scores(page, record, truth)
    tell("overlap")
    if truth.evidence:
        page.section("What separates the classes")
        tell("abundance", "structure", "depth")
        explanation.add(page, record, truth)
    if truth.batches:
        page.section(f"Batches ({truth.batches.column})")
        tell("batch", "transfer")
        batches.add(page, truth.batches)
    if truth.covariates:
        page.section("Covariates")
        tell("covariates", "beyond covariates")
        covariates.add(page, truth.covariates, truth.scores["AUC"], len(truth.scored))
    performance.errors(page, record, truth)
    if "AUC" in truth.scores:
        thresholds.add(page, record, truth)
