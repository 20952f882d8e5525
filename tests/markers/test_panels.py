"""Panels find what was planted, claim nothing from nothing, and are their own formula."""

import biom
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from q2_corrclass._core.assessment import Assessment, pooled
from q2_corrclass._core.classifier.cautions import cautions
from q2_corrclass._core.classifier.evaluation import evaluate
from q2_corrclass._core.classifier.records import FittedClassifier
from q2_corrclass._core.comparison import compare
from q2_corrclass._core.markers import search
from q2_corrclass._core.markers.panel import PanelSettings
from q2_corrclass._core.model import UNLIKE
from q2_corrclass._core.splitters import Folds
from q2_corrclass._core.statistics.scores import auc
from q2_corrclass._core.table import Table
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests import nulls
from tests.planted import four_markers
from tests.studies import study_of, table_of

FEATURES = np.array(ids("taxon", 120))


@pytest.fixture(scope="module")
def planted():
    return four_markers(nulls.population(features=120), np.random.default_rng(0), size=120)


@pytest.fixture(scope="module")
def panel(planted):
    return PanelSettings(markers=4).fit(study_of(*planted[:2]))


@pytest.fixture(scope="module")
def inputs(planted, column):
    classes, batches = np.array(["<i>a", "b"])[planted[1]], list("xxyy") * 30
    return {
        "table": table_artifact(planted[0]),
        "metadata": column(classes),
        "batch": column(batches),
    }


@pytest.fixture(scope="module")
def results(actions, inputs):
    return actions.select_markers(**inputs, markers=4, cv=3)


def held_out(study, **settings):
    trials = Folds().trials(study, PanelSettings(**settings))
    return pooled((trial() for trial in trials), len(study)).scores


def test_the_search_is_forward_selection_on_a_ridge_regression():
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    x = rng.normal(size=(60, 12)) @ rng.normal(size=(12, 12)) + np.outer(
        labels, rng.normal(size=12)
    )
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    y = 2.0 * labels - 1
    trust = 1 + (z.T @ y) ** 2 / 60
    kernel = z * trust @ z.T
    fitted = kernel @ np.linalg.solve(kernel + search.NOISE_RATIO * trust.sum() * np.eye(60), y)
    aims = z.T @ (y + fitted * (y @ y) / (y @ fitted)) / 120
    correlations = z.T @ z / 60
    np.fill_diagonal(correlations, 1 + search.PRIOR_SAMPLES / 60)

    def weights(columns):
        return np.linalg.solve(correlations[np.ix_(columns, columns)], aims[columns])

    chosen = []
    for _ in range(5):
        trials = [[*chosen, column] for column in range(12) if column not in chosen]
        chosen = max(trials, key=lambda columns: weights(columns) @ aims[columns])
    order, slopes, _ = search.search(x, labels, np.ones(60), 5)
    assert order.tolist() == chosen
    scores = x[:, order] @ slopes[-1, :, 1], z[:, chosen] @ weights(chosen)
    assert np.corrcoef(*scores)[0, 1] == pytest.approx(1, abs=1e-6)


def test_planted_markers_are_recovered(planted, panel):
    x, labels, markers = planted
    assert set(panel.kept) == set(markers)
    assert set(markers) <= set(chosen := PanelSettings().fit(study_of(x, labels)).kept)
    assert len(chosen) < 8


@pytest.mark.parametrize("case", [nulls.halves, nulls.depth_only, nulls.duplicated])
def test_nothing_is_learned_from_nothing(case):
    aucs, doubts = [], []
    for seed in range(3):
        x, labels = case(nulls.population(seed), np.random.default_rng(seed))
        scores = held_out(study_of(x, labels), markers=10)
        aucs.append(auc(labels, scores))
        doubts.append(scores.max(axis=1).mean())
    assert 0.4 < np.mean(aucs) < 0.58 and max(doubts) < 0.62


def test_a_feature_of_a_few_samples_is_no_marker():
    x, labels = nulls.halves(nulls.population(features=25), np.random.default_rng(0))
    x[:, 0] = np.r_[labels[:20] * 50, np.zeros(140)]
    assert 0 not in PanelSettings(markers=10).fit(study_of(x, labels)).kept


def test_markers_hold_within_batches():
    rng = np.random.default_rng(0)
    x, labels, markers = four_markers(nulls.population(), rng, fold=5, size=200)
    batches = (rng.random(200) < np.where(labels, 0.85, 0.15)).astype(int)
    kit = np.setdiff1d(np.argsort(-(x > 0).sum(axis=0))[:12], markers)[0]
    x[batches == 0, kit] = 0
    assert kit in PanelSettings(markers=4).fit(study_of(x, labels)).kept
    assert kit not in PanelSettings(markers=4).fit(study_of(x, labels, None, batches)).kept


def test_the_unit_of_proportions_changes_nothing(planted):
    x = nulls.as_proportions(planted[0])
    first, second = (PanelSettings().fit(study_of(x * unit, planted[1])) for unit in (1, 37.3))
    np.testing.assert_allclose(
        first.predict(table_of(x)).scores, second.predict(table_of(x)).scores
    )


def test_a_filtered_table_is_refused_and_an_assays_is_read(planted, panel):
    whole, x = table_of(planted[0]), planted[0]
    rare = np.union1d(panel.kept, np.argsort(x.sum(axis=0))[:60])
    for columns in (panel.kept, panel.kept[:1], rare):
        with pytest.raises(ValueError, match="looks filtered.*'other'"):
            panel.predict(Table(x[:, columns], whole.samples, whole.features[columns]))
    names = pd.Index([*panel.preparation.names, "Other"], dtype=object)
    assay = np.c_[x[:, panel.kept], x.sum(axis=1) - x[:, panel.kept].sum(axis=1)]
    for cells in (assay, 100 * nulls.as_proportions(assay)):
        found = panel.predict(Table(cells, whole.samples, names))
        np.testing.assert_allclose(found.scores, panel.predict(whole).scores)
        assert not (found.status == UNLIKE).any()
    with pytest.raises(ValueError, match="lacks 1 marker"):
        panel.predict(Table(assay[:, 1:], whole.samples, names[1:]))


def test_a_light_filter_is_named(planted):
    whole, x = table_of(planted[0]), planted[0]
    fitted = FittedClassifier.fit(study_of(*planted[:2]), PanelSettings(markers=4))
    means = nulls.as_proportions(x).mean(axis=0)
    others = np.setdiff1d(np.arange(120), fitted.model.kept)
    kept = np.arange(120) != others[means[others].argmax()]

    def caveats(table):
        record = fitted.classify(table)
        return [each.text for each in cautions(record, evaluate(record, None, None))]

    assert not caveats(whole)
    (text,) = caveats(Table(x[:, kept], whole.samples, whole.features[kept]))
    assert f"made up {means[~kept].sum():.0%}" in text


def test_shallow_samples_and_those_of_markers_alone_are_marked(planted, panel):
    x = planted[0][:3].copy()
    x[1] = nulls.thin(x[1], 0.02, np.random.default_rng(0))
    x[2] *= np.isin(np.arange(120), panel.kept)
    assert (panel.predict(table_of(x)).status == UNLIKE).tolist() == [False, True, True]


def test_another_habitat_is_marked(planted, panel):
    foreign = nulls.population(7, samples=20, features=120)
    foreign[:, np.argsort(planted[0].sum(axis=0))[60:]] = 0  # it lacks what is common here
    own, other = (panel.predict(table_of(x)).status == UNLIKE for x in (planted[0], foreign))
    assert own.mean() < 0.05 and other.mean() > 0.8


def test_continuous_markers_need_no_other_feature(planted):
    whole = table_of(np.log1p(planted[0]) - 2.5)
    panel = PanelSettings(markers=4).fit(study_of(whole.x, planted[1]))
    alone = Table(whole.x[:, panel.kept], whole.samples, whole.features[panel.kept])
    np.testing.assert_allclose(panel.predict(alone).scores, panel.predict(whole).scores)
    assert auc(planted[1], panel.predict(alone).scores) > 0.95


def test_the_formula_gives_the_predictions(actions, planted, inputs, results, exported):
    x, _, markers = planted
    predicted = actions.predict_classification(inputs["table"], results.classifier)
    expected, folder = predicted.probabilities.view(pd.DataFrame)["b"], exported(results.report)
    formula = pd.read_csv(folder / "formula.tsv", sep="\t", index_col=0)
    v = pd.DataFrame(100 * nulls.as_proportions(x), columns=FEATURES)[formula.index[:-1]]
    signals = (v / (v + formula["half"])).assign(**{"(constant)": 1})
    np.testing.assert_allclose(expit(signals @ formula["weight for b"]), expected)
    written = (folder / "formula.txt").read_text("utf-8").split("score of b =")[1]
    named = v.set_axis([f"v{n}" for n in range(1, 5)], axis=1)
    np.testing.assert_allclose(expit(named.eval(" ".join(written.split()))), expected)
    importance = results.feature_importance.view(pd.DataFrame)["importance"]
    assert set(importance.index) == set(FEATURES[markers]) and importance.sum() == pytest.approx(1)
    page = actions.separation_plot(predicted.affinities, metadata=inputs["metadata"]).visualization
    assert (exported(page) / "scores.tsv").exists()


def test_the_report(results, open_report):
    report = open_report(results.report)
    sizes, findings = report.table("panel-size"), report.table("findings").set_index("finding")
    assert sizes["AUC"][0] < sizes["AUC"][3] == report.table("scores")["value"].iloc[-1]
    assert (report.table("markers")["folds"] == 3).all()
    for name in ("separation", "panel suffices", "steady markers", "transfer"):
        assert findings.loc[name, "verdict"] == "yes"
    assert "'<i>a'" in report.text and "whole sample" not in findings.index
    report.assert_printable()


def test_a_filtered_training_table_is_named(actions, planted, inputs, page_text):
    table = table_artifact(planted[0][:, planted[2]])
    report = actions.select_markers(table, inputs["metadata"], markers=6, cv=2).report
    assert "make up 100%" in page_text(report) and "More markers were asked" in page_text(report)


def test_workers_give_the_serial_results(actions, inputs, results, workers, exported, monkeypatch):
    explaining = inputs["table"], results.classifier
    serial = results, actions.explain_classification(*explaining)
    # The workers are other processes, so this only stops the pipeline from doing their work.
    monkeypatch.setattr(Assessment, "run", None)
    with workers:
        parallel = (
            actions.select_markers.parallel(**inputs, markers=4, cv=3, shares=2)._result(),
            actions.explain_classification.parallel(*explaining)._result(),
        )
    assert parallel[1].contributions.view(biom.Table) == serial[1].contributions.view(biom.Table)
    for found, expected in zip(parallel, serial):
        folder, tables = exported(found.report), list(exported(expected.report).glob("*.tsv"))
        assert len(tables) > 2
        for path in tables:
            pd.testing.assert_frame_equal(*map(pd.read_table, (folder / path.name, path)))


def test_what_cannot_fit_is_refused_before_any_work(actions, inputs, results, monkeypatch):
    monkeypatch.setenv("CORRCLASS_MEMORY_GIB", "1e-5")
    monkeypatch.setattr(PanelSettings, "fit_sizes", None)
    monkeypatch.setattr(FittedClassifier, "classify", None)
    monkeypatch.setattr(compare, "compare", None)
    for action, arguments in (
        (actions.select_markers, inputs),
        (actions.compare_structure, inputs),
        (actions.explain_classification, {"table": inputs["table"], "classifier": results[0]}),
    ):
        with pytest.raises(ValueError, match="needs about .* GiB of memory"):
            action(**arguments)
