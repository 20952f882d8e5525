"""The classifier's types and actions."""

from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.sample_data import SampleData
from qiime2.plugin import List, Metadata, Str

from .._actions.classifier import (
    fit_classifier,
    separation_plot,
)
from .._core.classifier.model import ClassifierSettings
from .._core.splitters import Folds, Shuffles
from .._examples import classifier as examples
from .._types.records import ClassAffinities, CorrelationClassifier
from .._types.upstream import (
    CAN_PREDICT,
    AnyTable,
    Importance,
)
from .composition import PRIOR
from .plugin import Column, Described, described, plugin, register, shared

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
        "The column with each sample's class. Samples with a blank are not trained on. If a "
        "subject gave several samples, give subjects too.",
    )
}
FITTING: Described = {
    **LABELS,
    **shared("subjects", "values"),
    "batch": (
        Column,
        "A column of sequencing runs, sites or studies. The classifier learns what holds within "
        "batches.",
    ),
    **PRIOR,
    **described(
        ClassifierSettings,
        rule="'calibrated' weighs abundances, correlations and their distortion φ, and predicts "
        "better. "
        "'published' is the rule of Racedo et al. 2021, exactly, and decides by φ alone.",
        match_depth="Subsample the classes to the same sequencing depths, so that the calibrated "
        "rule cannot learn depth. Turn it off only if depth itself is the biology.",
        min_prevalence="Use the features that occur in at least this fraction of the training "
        "samples, and in two. 0 keeps them all. Continuous tables are not filtered.",
        alpha="Published rule only: the fraction of variance, in the smallest components, that is "
        "ignored.",
        max_dimension="Published rule only: a new sample is added as if its class had 2, 2 + step, "
        "... samples, up to this many (10 if not given), and never more than the smallest has.",
        dimension_step="Published rule only: the step between those artificial dimensions.",
    ),
    **shared("missing_samples", "random_state", "n_jobs"),
}
VALIDATING: Described = {
    **FITTING,
    "batch": (
        Column,
        "A column of sequencing runs, cages, sites or studies. The classifier learns what holds "
        "within batches, and the report scores each when it is left out. Where classes are "
        "nested in batches, a whole batch is the unit of every score and test.",
    ),
    **described(
        Folds, cv="The number of cross-validation folds. It shrinks to fit the smallest class."
    ),
    **described(
        Shuffles,
        permutations="How many times to repeat the cross-validation with shuffled labels, for a "
        "p-value. 0 skips it.",
    ),
    **shared("shares"),
}
COVARIATES: Described = {
    "covariates": (
        Metadata,
        "Metadata with what else may go with the classes, such as age, sex or antibiotics. Columns "
        "may hold numbers, dates or categories, and may have gaps. The report shows how well they "
        "predict the classes, and what the table adds to them. The classifier does not use them.",
    ),
    "covariate_columns": (
        List[Str],
        "The columns of covariates to use. By default, all but the classes, subjects and batch.",
    ),
}
CLASSIFIER: Described = {
    "classifier": (CorrelationClassifier, "The classifier, fitted on all labelled samples.")
}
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
    plugin.visualizers,
    separation_plot,
    name="Plot how the classes separate",
    description=(
        "Show each sample's evidence and probabilities and, where labels are known, the scores "
        "with their intervals, the confusion matrix, and what each cut-off gives."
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
    examples={"cross_validated": examples.plot} if CAN_PREDICT else {},
)
