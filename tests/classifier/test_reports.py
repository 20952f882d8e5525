"""The separation plot and the structure comparison, in a browser."""

import numpy as np
import pandas as pd
import pytest
import qiime2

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
    assert report.frame.locator("figure").count() == len(figures)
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
    assert CLASSES[1] in report.frame.locator("#separation .ytitle").text_content()
    figures = "explanation separation probabilities confusion-matrix roc-curves features"
    assert_downloads_work(report, figures.split())
    assert set(results.predictions.view(pd.Series)) <= set(CLASSES)


def test_another_pair_of_classes_can_be_chosen(open_report, results):
    report = open_report(results.separation_plot)
    report.frame.locator("#separation select").first.select_option(index=2)
    plotted = report.frame.evaluate(
        "document.querySelector('#separation .plot').data.slice(0, -1).flatMap(trace => trace.x)"
    )
    expected = results.affinities.view(pd.DataFrame)[CLASSES[2]]
    np.testing.assert_allclose(sorted(plotted), sorted(expected), rtol=1e-4)
    assert CLASSES[2] in report.frame.locator("#separation .xtitle").text_content()


def test_without_labels_there_are_no_scores(actions, open_report, study, results):
    new = actions.predict_classification(study[0]["table"], results.classifier)
    (plot,) = actions.separation_plot(new.affinities, results.feature_importance)
    report = open_report(plot)
    assert "there are no scores" in report.text and "AUC" not in report.text
    assert_downloads_work(report, ["separation", "probabilities", "features"])


def test_compare_structure(actions, open_report, study):
    report = open_report(actions.compare_structure(**study[0], permutations=19).visualization)
    assert_text_stays_text(report)
    assert "correlation:" in report.hover("#correlations .nsewdrag")
    report.frame.locator("#correlations select").select_option(index=2)
    assert CLASSES[2] in report.frame.locator("#correlations .x2title").text_content()
    assert_downloads_work(report, ["correlations", "spectra"])
