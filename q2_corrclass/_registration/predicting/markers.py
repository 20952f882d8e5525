"""`explain-classification` and `select-markers`."""

from q2_types.feature_table import FeatureTable
from qiime2.plugin import Visualization

from ..._actions.markers import (
    _contribution_report,
    _panel_report,
    explain_classification,
    select_markers,
)
from ..._core.markers.panel import PanelSettings
from ..._examples import markers as examples
from ..._types.records import CorrelationClassifier
from ..._types.upstream import AnyTable, Unconstrained
from ..classifier import COVARIATES, PAPERS, TABLE, TAXONOMY, VALIDATING
from ..plugin import Column, Described, described, plugin, register, shared
from .classifier import IMPORTANCE, PREDICTIONS

EXPLAINED: Described = {
    "table": (AnyTable, "The samples to explain, processed as the training samples were."),
    "classifier": (
        CorrelationClassifier,
        "From classify-samples or fit-classifier with the calibrated rule, or from select-markers.",
    ),
    **TAXONOMY,
}
CENTRING: Described = {
    "batch": (Column, "The batches that predict-classification was given, if any, to centre."),
    **shared("n_jobs"),
}
PANEL: Described = {
    "classifier": (CorrelationClassifier, "The panel, chosen and fitted on all labelled samples.")
}
NOT_FOR_PANELS = "rule", "prior", "alpha", "max_dimension", "dimension_step"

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
    parameters=CENTRING,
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
    inputs={"affinities": PREDICTIONS["affinities"], **TAXONOMY},
    parameters={},
)

register(
    plugin.pipelines,
    select_markers,
    name="Choose a small panel of markers",
    description=(
        "Choose a few features that tell the classes apart, and write them as a formula that can "
        "be used by hand. Markers are chosen afresh inside every fold, so the scores are those of "
        "new samples. Each is measured against the whole sample: give the unfiltered table."
    ),
    inputs=TABLE | TAXONOMY,
    parameters={
        **{name: each for name, each in VALIDATING.items() if name not in NOT_FOR_PANELS},
        **described(
            PanelSettings,
            markers="How many markers the panel has. By default an inner cross-validation chooses "
            "up to 20.",
            match_depth="Subsample the classes to the same sequencing depths, so that no marker "
            "stands for depth. Turn it off only if depth itself is the biology.",
        ),
        **COVARIATES,
    },
    outputs={
        **PANEL,
        **PREDICTIONS,
        "feature_importance": (
            IMPORTANCE["feature_importance"][0],
            "The markers alone, each with its part of what moves the panel's scores.",
        ),
        "report": (Visualization, "AUC by panel size, the markers, the formula and the scores."),
    },
    examples={"three_markers": examples.select},
)

register(
    plugin.visualizers,
    _panel_report,
    name="Draw the report of select-markers",
    description="A step of select-markers, which calls it for you.",
    inputs={"affinities": PREDICTIONS["affinities"], **PANEL, **TAXONOMY},
    parameters={},
)
