"""`classify-samples` and `predict-classification`."""

from q2_types.feature_data import FeatureData
from q2_types.sample_data import SampleData
from qiime2.plugin import List, Str, Visualization

from ..._actions.classifier import classify_samples, predict_classification
from ..._core.classifier.decision import Decision
from ..._examples import classifier as examples
from ..._types.records import ClassAffinities, CorrelationClassifier
from ..._types.upstream import AnyTable, ClassifierPredictions, Importance, Probabilities
from ..classifier import CLASSIFIER, COVARIATES, PAPERS, TABLE, TAXONOMY, VALIDATING
from ..plugin import Column, Described, described, plugin, register, shared

PREDICTIONS: Described = {
    "predictions": (SampleData[ClassifierPredictions], "Each classifiable sample's class."),
    "probabilities": (
        SampleData[Probabilities],
        "The probability of each class, if all were equally common or at the given prevalences. "
        "Those of the published rule are not calibrated.",
    ),
    "affinities": (
        SampleData[ClassAffinities],
        "The whole record: each sample's affinity to each class, and whether it is empty or "
        "unlike every class. It can be used as metadata.",
    ),
}
IMPORTANCE: Described = {
    "feature_importance": (
        FeatureData[Importance],
        "Each feature's part of the difference between the classes, in abundance or correlations.",
    )
}

register(
    plugin.pipelines,
    classify_samples,
    name="Classify samples, with cross-validation and a report",
    description=(
        "Learn to tell known groups apart, and see how well that works and why. Every labelled "
        "sample is predicted by a model that has seen neither it nor its subject; samples without "
        "a label are predicted by the final classifier."
    ),
    inputs=TABLE | TAXONOMY,
    parameters=VALIDATING | COVARIATES,
    outputs={
        **CLASSIFIER,
        **PREDICTIONS,
        **IMPORTANCE,
        "separation_plot": (Visualization, "The scores, plots and explanation."),
    },
    cite=PAPERS,
    examples={
        "simulated_study": examples.classify,
        "with_covariates": examples.classify_with_covariates,
    },
)

register(
    plugin.methods,
    predict_classification,
    name="Classify new samples",
    description=(
        "Assign each sample to a class with a fitted classifier, and mark those that are unlike "
        "every class. Features are matched by ID."
    ),
    inputs={
        "table": (AnyTable, "New samples, processed as the training samples were."),
        "classifier": (
            CorrelationClassifier,
            "From classify-samples, fit-classifier or select-markers.",
        ),
    },
    parameters={
        "prevalences": (
            List[Str],
            "How common each class is among such samples, each as CLASS=FRACTION, such as "
            "case=0.05. One class may be left to take the rest. By default all are equally common.",
        ),
        **described(
            Decision,
            cutoff="For two classes: call positive_class when its probability is at least this, "
            "as chosen in the separation plot. By default the likelier class is called.",
        ),
        "positive_class": (Str, "The class that the cutoff is for."),
        "batch": (
            Column,
            "The new samples' runs, sites or studies. Each is then centred on itself, without "
            "labels, which needs a mix of the classes in it. By default a sample is judged alone.",
        ),
        **shared("n_jobs"),
    },
    outputs=PREDICTIONS,
    cite=PAPERS,
    examples={"new_samples": examples.predict},
)
