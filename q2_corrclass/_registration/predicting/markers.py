"""`explain-classification` and `select-markers`."""

from q2_types.feature_table import FeatureTable
from qiime2.plugin import Visualization

from ..._actions.markers import _contribution_report, explain_classification
from ..._examples import markers as examples
from ..._types.records import CorrelationClassifier
from ..._types.upstream import AnyTable, Unconstrained
from ..classifier import PAPERS, TAXONOMY
from ..plugin import Described, plugin, register, shared

EXPLAINED: Described = {
    "table": (AnyTable, "The samples to explain, processed as the training samples were."),
    "classifier": (
        CorrelationClassifier,
        "From classify-samples or fit-classifier with the calibrated rule, or from select-markers.",
    ),
    **TAXONOMY,
}

register(
    plugin.pipelines,
    explain_classification,
    name="Explain why each sample got its class",
    description=(
        "Split each sample's log-odds of its predicted class among its features, by the fitted "
        "model's own terms. The parts add up to the log-odds, less a baseline and a remainder "
        "that the report shows."
    ),
    inputs=EXPLAINED,
    parameters=shared("n_jobs"),
    outputs={
        "contributions": (
            FeatureTable[Unconstrained],
            "The log-odds that each feature of the model adds to each sample's predicted class.",
        ),
        "report": (Visualization, "A heatmap of all samples, and a chart of any one."),
    },
    cite=PAPERS,
    examples={"new_samples": examples.explain},
)

register(
    plugin.visualizers,
    _contribution_report,
    name="Draw the report of explain-classification",
    description="A step of explain-classification, which calls it for you.",
    inputs=EXPLAINED,
    parameters=shared("n_jobs"),
)
