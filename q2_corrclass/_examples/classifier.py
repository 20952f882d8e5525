"""Usage examples of the classifier's actions, on a small simulated study."""

from typing import Any

import numpy as np
import qiime2

from .artifacts import run_example, sample_metadata, table_artifact
from .counts import marked

PER_CLASS, FEATURES = 30, 30
OUTPUTS = ("predictions", "probabilities", "affinities")


def counts() -> qiime2.Artifact:
    return table_artifact(marked(0, PER_CLASS, FEATURES)[0])


def metadata() -> qiime2.Metadata:
    return sample_metadata(
        group=np.repeat(["control", "case"], PER_CLASS),
        subject=[f"subject-{number // 2}" for number in range(2 * PER_CLASS)],
        age=np.random.default_rng(0).integers(20, 80, PER_CLASS).repeat(2),
    )


def _study(use: Any) -> dict[str, Any]:
    table = use.init_artifact("table", counts)
    columns = use.init_metadata("sample_metadata", metadata)
    return {
        "table": table,
        "metadata": use.get_metadata_column("group", "group", columns),
        "subjects": use.get_metadata_column("subject", "subject", columns),
    }


def _made_by(action: str, **extra: Any) -> Any:
    """The outputs of an action on the study, as the input of another example."""
    from qiime2.plugins import corrclass

    return getattr(corrclass.actions, action)(counts(), metadata().get_column("group"), **extra)


def _classifier() -> qiime2.Artifact:
    return _made_by("fit_classifier").classifier


def _affinities() -> qiime2.Artifact:
    return _made_by("classify_samples").affinities


def _new_counts() -> qiime2.Artifact:
    x = marked(0, PER_CLASS, FEATURES)[0]
    thinned = np.random.default_rng(0).binomial(x[::6].astype(int), 0.5)
    return table_artifact(thinned, samples=[f"resequenced-{n}" for n in range(len(thinned))])


def fit(use: Any) -> None:
    (classifier,) = run_example(use, "fit_classifier", ("classifier",), **_study(use))
    classifier.assert_output_type("CorrelationClassifier")


def predict(use: Any) -> None:
    table = use.init_artifact("new_table", _new_counts)
    classifier = use.init_artifact("classifier", _classifier)
    results = run_example(
        use, "predict_classification", OUTPUTS, table=table, classifier=classifier
    )
    results.predictions.assert_output_type("SampleData[ClassifierPredictions]")


def classify(use: Any) -> None:
    outputs = ("classifier", *OUTPUTS, "feature_importance", "separation_plot")
    results = run_example(use, "classify_samples", outputs, **_study(use))
    results.affinities.assert_output_type("SampleData[ClassAffinities]")


def classify_with_covariates(use: Any) -> None:
    outputs = ("classifier", *OUTPUTS, "feature_importance", "separation_plot")
    study = _study(use) | {"covariates": use.init_metadata("covariates", metadata)}
    results = run_example(use, "classify_samples", outputs, **study, covariate_columns=["age"])
    results.separation_plot.assert_output_type("Visualization")


def plot(use: Any) -> None:
    affinities = use.init_artifact("affinities", _affinities)
    (page,) = run_example(use, "separation_plot", ("visualization",), affinities=affinities)
    page.assert_output_type("Visualization")


def compare(use: Any) -> None:
    (page,) = run_example(
        use, "compare_structure", ("visualization",), **_study(use), permutations=199
    )
    page.assert_output_type("Visualization")
