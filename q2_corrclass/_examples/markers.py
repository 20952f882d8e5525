"""Usage examples of explanations and panels, on the classifier's simulated study."""

from typing import Any

from .artifacts import run_example
from .classifier import OUTPUTS, _classifier, _new_counts, _study


def explain(use: Any) -> None:
    table = use.init_artifact("new_table", _new_counts)
    classifier = use.init_artifact("classifier", _classifier)
    outputs = "contributions", "report"
    results = run_example(
        use, "explain_classification", outputs, table=table, classifier=classifier
    )
    results.contributions.assert_output_type("FeatureTable[Unconstrained]")


def select(use: Any) -> None:
    outputs = ("classifier", *OUTPUTS, "feature_importance", "report")
    results = run_example(use, "select_markers", outputs, **_study(use), markers=3)
    results.classifier.assert_output_type("CorrelationClassifier")
