"""The parts add up to what predict-classification gives, and point at what was planted."""

from pathlib import Path

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.special import logit

from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.classifier.records import FittedClassifier
from q2_corrclass._core.markers.explanation import explain
from q2_corrclass._core.markers.panel import PanelSettings
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests import nulls
from tests.planted import four_markers
from tests.simulations import rewired
from tests.studies import groups_of, study_of, table_of

STORED = Path(__file__).parents[1] / "classifier" / "stored"
KINDS = {
    "counts": lambda x: x,
    "proportions": nulls.as_proportions,
    "presence": lambda x: 1.0 * (x > 0),
    "continuous": lambda x: np.log1p(x) - 2.5,
}


@pytest.fixture(scope="module")
def planted():
    return four_markers(nulls.population(features=120), np.random.default_rng(0), size=200)


def without_distortion(fitted):
    fitted.model.rule.combiner.weights[-1] = 0
    return fitted


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("classes", [2, 3])
def test_only_the_distortion_is_left_over(planted, kind, classes):
    x, labels = planted[0], planted[1] + (classes - 2) * (np.arange(200) % 4 == 1)
    study = study_of(KINDS[kind](x[:80]), labels[:80])
    new = table_of(KINDS[kind](nulls.thin(x[80:110], 0.3, np.random.default_rng(0))))
    whole = without_distortion(FittedClassifier.fit(study, ClassifierSettings()))
    whole.model.rule.combiner.weights[:-1] += 0.5  # so that every other term is tested
    for fitted in (whole, FittedClassifier.fit(study, PanelSettings(markers=5))):
        found, parts = explain(fitted, new)
        predicted = logit(fitted.classify(new).probabilities.max(axis=1))
        np.testing.assert_allclose(found.baseline + parts.sum(axis=1), predicted, atol=1e-5)


def test_centred_batches_are_explained_as_they_were_predicted(planted):
    x, labels, _ = planted
    fitted = without_distortion(
        FittedClassifier.fit(study_of(x[:100], labels[:100]), ClassifierSettings())
    )
    new, batches = table_of(x[100:]), groups_of(np.arange(100) // 2 % 2, "run")
    found, parts = explain(fitted, new, batches)
    predicted = logit(fitted.classify(new, batches=batches).probabilities.max(axis=1))
    np.testing.assert_allclose(found.baseline + parts.sum(axis=1), predicted, atol=1e-5)
    assert not np.allclose(predicted, explain(fitted, new)[0].log_odds)


def test_planted_markers_lead_whether_a_sample_is_alone_or_not(planted):
    x, labels, markers = planted
    fitted = FittedClassifier.fit(study_of(x[:140], labels[:140]), ClassifierSettings())
    parts = explain(fitted, table_of(x[140:]))[1]
    assert np.isin(fitted.model.kept[parts.argmax(axis=1)], markers).mean() >= 0.9
    np.testing.assert_allclose(explain(fitted, table_of(x[-1:]))[1], parts[-1:], atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "told"), [("counts", "marker, typically at"), ("presence", "the presence of marker")]
)
def test_a_marker_of_a_minority_is_not_said_to_act_by_its_absence(kind, told):
    x, labels = nulls.halves(nulls.population(features=40), np.random.default_rng(0))
    place = np.arange(len(x)) // 2 % 10  # no marker is in over two fifths of class 1
    x = np.c_[x, 500 * (labels[:, None] * (place[:, None] // 4 == np.arange(3)))]
    fitted = FittedClassifier.fit(study_of(KINDS[kind](x), labels), PanelSettings(markers=3))
    explained = explain(fitted, table_of(KINDS[kind](x)))[0]
    assert sorted(fitted.model.kept) == [40, 41, 42]
    of_0, of_1 = explained.findings(["marker"] * 3)[0].text.split(";")
    assert "the absence of marker" in of_0 and told in of_1


def test_features_explain_a_change_of_correlations():
    x, labels = rewired(0)
    fitted = FittedClassifier.fit(study_of(x[::2], labels[::2]), ClassifierSettings())
    explained = explain(fitted, table_of(x[1::2]))[0]
    assert explained.findings(explained.features)[0].verdict == "yes"


def test_a_version_1_classifier_is_explained_and_the_published_rule_refused(actions, exported):
    counts = pd.read_csv(STORED / "table.tsv", sep="\t", index_col=0)
    table = table_artifact(counts.to_numpy(), samples=counts.index, features=counts.columns)
    calibrated, published = (
        qiime2.Artifact.import_data("CorrelationClassifier", str(STORED / rule))
        for rule in ("calibrated", "published")
    )
    results = actions.explain_classification(table, calibrated)
    samples = pd.read_csv(exported(results.report) / "samples.tsv", sep="\t", index_col=0)
    parts = results.contributions.view(biom.Table).to_dataframe(dense=True).sum()
    expected = logit(pd.read_csv(STORED / "calibrated.tsv", sep="\t", index_col=0).max(axis=1))
    np.testing.assert_allclose(
        parts + samples["baseline"] + samples["remainder"], expected, 0, 1e-4
    )
    assert samples["remainder"].abs().max() < 0.2 * parts.abs().max()
    with pytest.raises(ValueError, match="published rule.*calibrated rule"):
        actions.explain_classification(table, published)


def test_a_sample_without_a_row_in_the_batch_column_is_refused(actions, column, planted):
    table = table_artifact(planted[0][:40])
    (classifier,) = actions.fit_classifier(table, column(planted[1][:40].astype(str)))
    with pytest.raises(ValueError, match="lacks 2 samples"):
        actions.explain_classification(table, classifier, batch=column(["a", "b"] * 19))


def test_the_report_draws_any_sample(actions, column, planted, open_report):
    x, labels, _ = planted
    features = [f"<b>{name}</b>%{{x}}" for name in ids("taxon", 120)]
    table = table_artifact(x[:60], features=features)
    (classifier,) = actions.fit_classifier(table, column(np.array(["<i>a", "b"])[labels[:60]]))
    new = table_artifact(np.r_[x[60:80], 0 * x[:1]], samples=ids("<new>", 21), features=features)
    results = actions.explain_classification(new, classifier)
    predicted = actions.predict_classification(new, classifier).probabilities.view(pd.DataFrame)
    report = open_report(results.report)
    samples = report.table("samples").set_index("sample-id")
    parts = results.contributions.view(biom.Table).to_dataframe(dense=True).sum()
    total = parts + samples["baseline"] + samples["remainder"]
    np.testing.assert_allclose(total, logit(predicted.max(axis=1)), atol=1e-4)
    assert "not explained: 1 sample: '<new>-21'" in report.text
    assert report.table("findings")["verdict"].iloc[0] == "yes"
    report.frame.fill("#sample input", "<new>-07")
    report.frame.wait_for_selector("#sample .gtitle:has-text('<new>-07')")
    chart = report.frame.text_content("#sample .plot")
    assert samples.loc["<new>-07", "most toward"] in chart
    assert f"+{samples.loc['<new>-07', 'log-odds']:.2f}" in chart
    report.assert_printable()
