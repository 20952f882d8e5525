"""The separation plot, in a browser."""

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from q2_corrclass._examples.artifacts import ids, sample_metadata, table_artifact
from tests.simulations import marked

MARKUP = "<img src=x onerror=alert(1)>"
CLASSES = sorted(
    ['=HYPERLINK("x")', "<b>bold</b> & ../é 菌 %{x}", "</script><script>alert(1)</script>"]
)


@pytest.fixture(scope="module")
def study():
    samples = [f"@{number}{MARKUP}" for number in range(36)]
    features = [f"+{name}{MARKUP}" for name in ids("taxon", 16)]
    lineages = pd.DataFrame(
        {"Taxon": "k__A; g__<i>G</i>; s__"}, pd.Index(features, name="Feature ID")
    )
    metadata = sample_metadata(
        samples, **{MARKUP: np.repeat(CLASSES, 12), "run": [MARKUP, "b"] * 18}
    )
    return {
        "table": table_artifact(marked(0, 18, 16)[0], samples=samples, features=features),
        "metadata": metadata.get_column(MARKUP),
        "taxonomy": qiime2.Artifact.import_data("FeatureData[Taxonomy]", lineages),
    }, metadata.get_column("run")


@pytest.fixture(scope="module")
def results(actions, study):
    return actions.classify_samples(**study[0], batch=study[1])


def assert_text_stays_text(report):
    assert report.frame.locator("main img, main b, main i, main script").count() == 0
    assert MARKUP in report.text and "g__<i>G</i>" in report.text
    for path in report.folder.glob("*.tsv"):
        table = pd.read_csv(path, sep="\t")
        words = [*table.columns, *table.select_dtypes(object).stack()]
        assert not any(word.startswith(tuple("=+-@")) for word in words)


def assert_downloads_work(report, figures):
    for name in figures:
        assert report.download(f"button[data-figure={name}]").startswith("<svg")
    for link in report.frame.locator("a[download]").all():
        name = link.get_attribute("href")
        assert report.download(f"a[href='{name}']") == (report.folder / name).read_text("utf-8")


def test_separation_plot(open_report, results):
    report = open_report(results.separation_plot)
    assert_text_stays_text(report)
    assert report.frame.locator("#separation .scatterlayer .point").count() == 36
    assert MARKUP in report.hover("#separation .scatterlayer .point")
    assert "Log-odds of " in report.frame.locator("#separation .ytitle").text_content()
    figures = "separation explanation confusion-matrix thresholds roc-curves precision-recall "
    figures += "calibration probabilities affinities"
    assert_downloads_work(report, figures.split())
    report.assert_printable()
    assert set(results.predictions.view(pd.Series)) <= set(CLASSES)


def plotted(report, figure, axis="x"):
    """The place of every sample that a figure draws, in the order of their IDs' numbers."""
    traces = report.frame.evaluate(f"document.querySelector('#{figure} .plot').data")
    points = {t.split("&")[0]: x for each in traces for t, x in zip(each["text"], each[axis])}
    return np.array([points[f"@{number}"] for number in range(36)])


def test_the_points_give_the_headline_and_the_controls_work(open_report, results, study):
    report, known = open_report(results.separation_plot), study[0]["metadata"].to_series()
    aucs, affinities = [], results.affinities.view(pd.DataFrame).loc[known.index]
    for index, name in enumerate(CLASSES):
        for figure in ("separation", "affinities"):
            report.frame.locator(f"#{figure} select").first.select_option(index=index)
            report.frame.locator(f"#{figure} select").last.select_option(index=(index + 1) % 3)
            assert name[:8] in report.frame.locator(f"#{figure} .xtitle").text_content()
        probability = np.prod([expit(plotted(report, "separation", axis)) for axis in "xy"], axis=0)
        aucs.append(roc_auc_score(known == name, probability))
        np.testing.assert_allclose(plotted(report, "affinities"), affinities[name], rtol=1e-4)
    assert np.mean(aucs) == pytest.approx(report.table("scores")["value"][2], abs=1e-5)

    report.frame.locator("#thresholds select").select_option(index=2)
    report.frame.fill("#thresholds [name=cutoff]", "0.3")
    report.frame.fill("#thresholds [name=prevalence]", "5")
    called = results.probabilities.view(pd.DataFrame)[CLASSES[2]] >= 0.3
    false, true = called.groupby(known == CLASSES[2]).mean()
    text = report.frame.locator("#thresholds output").text_content()
    assert f"sensitivity {true:.1%}" in text and f"specificity {1 - false:.1%}" in text
    assert f"positive predictive value is {true / (true + 19 * false):.1%}" in text


def test_two_classes_have_one_roc_curve_and_a_search_can_be_cleared(actions, open_report, column):
    x, labels = marked(0, 12, 16)
    groups = column(np.array(["case", "control"])[labels])
    report = open_report(actions.classify_samples(table_artifact(x), groups).separation_plot)

    def legend(figure):
        return " ".join(report.frame.locator(f"#{figure} .legendtext").all_text_contents())

    assert "case" in legend("roc-curves") and "control" not in legend("roc-curves")
    report.frame.locator("#roc-curves select").select_option(index=1)
    assert "control" in legend("roc-curves") and "case" not in legend("roc-curves")
    for typed in ("simulated-03", ""):
        report.frame.fill("#separation input", typed)
        assert ("simulated-03" in legend("separation")) == bool(typed)


def test_without_labels_there_are_no_scores(actions, open_report, study, results):
    new = actions.predict_classification(study[0]["table"], results.classifier)
    (plot,) = actions.separation_plot(new.affinities, results.feature_importance)
    report = open_report(plot)
    assert "there are no scores" in report.text and "AUC" not in report.text
    assert_downloads_work(report, ["separation", "probabilities", "features"])
