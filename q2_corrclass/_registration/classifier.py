"""The classifier's types and actions."""

import pandas as pd
import qiime2
from q2_sample_classifier import ClassifierPredictions, Importance, Probabilities
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.sample_data import SampleData
from qiime2.plugin import Choices, Float, Int, List, Range, Str, Visualization

from .._actions.classifier import fit_classifier, predict_classification
from .._actions.collation import collate_classification
from .._actions.cross_validation import classify_samples, classify_share
from .._reports.separation import separation_plot
from .._storage.model_file import load_model
from .._types.affinities import Affinities, ClassAffinities, ClassAffinitiesDirFmt
from .._types.classifier import CorrelationClassifier, CorrelationClassifierDirFmt
from .._types.shares import ClassificationShare, ClassificationShareDirFmt
from .._types.stored import register_stored
from .._types.tables import AnyTable
from . import classifier_examples as examples
from .composition import PRIOR
from .plugin import Column, Described, plugin, register, shared

plugin.register_semantic_types(CorrelationClassifier, ClassAffinities, ClassificationShare)
register_stored(plugin, CorrelationClassifier, CorrelationClassifierDirFmt)
register_stored(plugin, SampleData[ClassAffinities], ClassAffinitiesDirFmt)
register_stored(plugin, ClassificationShare, ClassificationShareDirFmt)


@plugin.register_transformer
def _as_frame(folder: ClassAffinitiesDirFmt) -> pd.DataFrame:  # type: ignore[valid-type]
    return load_model(Affinities, folder.path).frame()  # type: ignore[attr-defined]


@plugin.register_transformer
def _as_metadata(folder: ClassAffinitiesDirFmt) -> qiime2.Metadata:  # type: ignore[valid-type]
    return qiime2.Metadata(_as_frame(folder))


PAPERS = ("racedo2021", "martinfernandez2015")
TABLE: Described = {
    "table": (AnyTable, "The feature table as it is: no rarefying or transforming is needed.")
}
TAXONOMY: Described = {
    "taxonomy": (FeatureData[Taxonomy], "Gives the features their taxonomic names in the report.")
}
LABELS: Described = {
    "metadata": (
        Column,
        "The column with each sample's class. Samples with a blank are not trained on.",
    )
}
MIN_PREVALENCE: Described = {
    "min_prevalence": (
        Float % Range(0, 1, inclusive_end=True),
        "Use the features that occur in at least this share of the training samples, and in two. "
        "0 keeps them all. Continuous tables are not filtered.",
    )
}
FITTING: Described = {
    **LABELS,
    **shared("subjects"),
    "rule": (
        Str % Choices("calibrated", "published"),
        "'calibrated' weighs the distortion of each class's correlations together with abundances, "
        "and predicts better. 'published' is the rule of Racedo et al. 2021, exactly.",
    ),
    **MIN_PREVALENCE,
    **shared("values"),
    **PRIOR,
    "alpha": (
        Float % Range(0, 1, inclusive_start=False),
        "Published rule only: the share of variance, in the smallest components, that is ignored.",
    ),
    "max_dimension": (
        Int % Range(2, 1000, inclusive_end=True),
        "Published rule only: a new sample is added as if its class had 2, 2 + step, ... samples, "
        "up to this many (10 if not given), and never more than the smallest class has.",
    ),
    "dimension_step": (
        Int % Range(1, 1000, inclusive_end=True),
        "Published rule only: the step between those artificial dimensions.",
    ),
    **shared("missing_samples", "random_state", "n_jobs"),
}
VALIDATING: Described = {
    **FITTING,
    "batch": (
        Column,
        "A column of sequencing runs, sites or studies. The report then shows how far batch alone "
        "predicts the classes, and the scores when each batch is left out of training.",
    ),
    "cv": (
        Int % Range(2, 1000, inclusive_end=True),
        "The number of cross-validation folds. It shrinks to fit the smallest class.",
    ),
    "permutations": (
        Int % Range(0, 9999, inclusive_end=True),
        "How many times to repeat the cross-validation with shuffled labels, for a p-value. "
        "0 skips it; 99 takes about 80 times as long as none.",
    ),
    **shared("shares"),
}
CLASSIFIER: Described = {
    "classifier": (CorrelationClassifier, "The classifier, fitted on all labelled samples.")
}
PREDICTIONS: Described = {
    "predictions": (SampleData[ClassifierPredictions], "Each classifiable sample's class."),
    "probabilities": (
        SampleData[Probabilities],
        "The probability of each class, if all were equally common. Those of the published rule "
        "are not calibrated.",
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
        "Each feature's share of the difference between the classes, in abundance or correlations.",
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
    parameters=VALIDATING,
    outputs={
        **CLASSIFIER,
        **PREDICTIONS,
        **IMPORTANCE,
        "separation_plot": (Visualization, "The scores, plots and explanation."),
    },
    cite=PAPERS,
    examples={"simulated_study": examples.classify},
)

register(
    plugin.methods,
    fit_classifier,
    name="Fit a classifier",
    description=(
        "Learn each class's abundances and correlation structure from labelled samples. This "
        "gives no scores: classify-samples does the same and cross-validates it."
    ),
    inputs=TABLE,
    parameters=FITTING,
    outputs=CLASSIFIER,
    cite=PAPERS,
    examples={"simulated_study": examples.fit},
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
        "classifier": (CorrelationClassifier, "From fit-classifier or classify-samples."),
    },
    parameters=shared("n_jobs"),
    outputs=PREDICTIONS,
    cite=PAPERS,
    examples={"new_samples": examples.predict},
)

register(
    plugin.methods,
    classify_share,
    name="Do one share of classify-samples",
    description=(
        "A step of classify-samples, which calls it for you: fit and predict some of the folds, "
        "batches and permutations."
    ),
    inputs=TABLE,
    parameters=VALIDATING | shared("share"),
    outputs={"result": (ClassificationShare, "This share's results.")},
    cite=PAPERS,
    examples={"first_of_two": examples.share},
)

register(
    plugin.methods,
    collate_classification,
    name="Join the shares of classify-samples",
    description="A step of classify-samples, which calls it for you: join the shares' results.",
    inputs={"shares": (List[ClassificationShare], "Every share of one run, in any order.")},
    parameters={},
    outputs=CLASSIFIER | PREDICTIONS | IMPORTANCE,
    examples={"one_share": examples.collate},
)

register(
    plugin.visualizers,
    separation_plot,
    name="Plot how the classes separate",
    description=(
        "Show each sample's affinities and probabilities and, where labels are known, the "
        "confusion matrix, ROC curves and scores with their intervals."
    ),
    inputs={
        "affinities": (
            SampleData[ClassAffinities],
            "From classify-samples or predict-classification.",
        ),
        "importances": (
            FeatureData[Importance],
            "Features to rank. The affinities of classify-samples bring their own.",
        ),
        **TAXONOMY,
    },
    parameters={
        "metadata": (
            Column,
            "The samples' known classes, to score the predictions against. The affinities of "
            "classify-samples bring their own.",
        ),
        **shared("subjects", "missing_samples"),
    },
    cite=("racedo2021",),
    examples={"cross_validated": examples.plot},
)
