"""What a table's numbers are taken to be, in training and in prediction."""

import numpy as np
import pandas as pd
import pytest

from q2_corrclass import CLRTransformer, CorrelationClassifier, SubgroupDiscovery
from q2_corrclass._core.classifier.records import Classification
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests.simulations import survey
from tests.studies import study_of

SPARSE, LABELS = survey(0, 90, 120, classes=2, effect=2)
COUNTS = SPARSE.toarray()
FRACTIONS = COUNTS / COUNTS.sum(axis=1, keepdims=True)
PERCENT = FRACTIONS * np.random.default_rng(0).uniform(87, 100, (90, 1))
LOG_RATIOS = CLRTransformer().fit_transform(COUNTS)
TABLES = {
    "counts": COUNTS,
    "proportions": PERCENT,
    "presence": 1.0 * (COUNTS > 0),
    "continuous": LOG_RATIOS,
}
ESTIMATORS = [CorrelationClassifier, SubgroupDiscovery]


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        *TABLES.items(),
        ("proportions", PERCENT * 1e4),
        ("proportions", (FRACTIONS * 1e6).round()),
        ("proportions", [[0, 40.5, 600], [5, 2.25, 0]]),
        ("proportions", [[0.5, 33.3, 60], [50.5, 4.5, 35]]),
        ("proportions", [[3.5, 3.25, 0.25], [1.5, 2, 3.5]]),
        ("continuous", np.tile(np.linspace(0, 100, 40), (2, 1)) * [[1], [0.9]]),
        ("continuous", [[7.1, 8.4, 9.3], [6.5, 5.2, 8.25]]),
    ],
)
def test_the_rule(kind, rows):
    study = study_of(np.array(rows))
    assert study.scale.kind == kind
    for row in range(2):  # whatever was trained on is accepted again, even alone
        study.preparation().match(study.table.rows([row]) if kind != "proportions" else study.table)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("other", TABLES)
def test_one_sample_cannot_flip_the_kind(kind, other):
    try:
        assert study_of(np.vstack([TABLES[kind], TABLES[other][:1]])).scale.kind == kind
    except ValueError as error:
        assert kind != other and "'90'" in str(error)


@pytest.mark.parametrize(
    ("asked", "x", "problem"),
    [
        ("counts", FRACTIONS, "holds proportions"),
        ("presence", COUNTS, "other than 0"),
        ("counts", LOG_RATIOS, "negative"),
    ],
)
def test_a_request_that_the_numbers_contradict(asked, x, problem):
    with pytest.raises(ValueError, match=problem):
        study_of(x, values=asked)


def test_zeros_among_percentages_lie_below_the_smallest_value(actions):
    table = table_artifact(np.array([[60, 39.9, 0.1, 0], [60, 36.9, 0.1, 0]]))
    found = actions.clr(table).clr_table.view(pd.DataFrame).to_numpy()
    assert (found[:, 3] < found[:, 2]).all()


@pytest.mark.parametrize("unit", [1e-5, 1 / 3, 1e4])
def test_abundances_give_the_same_results_in_any_unit(unit):
    def results(x):
        subgroups = SubgroupDiscovery().fit(x)
        classes = CorrelationClassifier().fit(x[::2], LABELS[::2]).predict_proba(x[1::2])
        return CLRTransformer().fit_transform(x), classes, subgroups.rows_, subgroups.labels_

    for found, expected in zip(results(PERCENT * unit), results(PERCENT)):
        np.testing.assert_allclose(found * 1.0, expected * 1.0, atol=1e-6)


@pytest.mark.parametrize("kind", ["counts", "proportions"])
def test_an_odd_sample_gets_the_same_answer_alone_or_in_company(kind):
    x = TABLES[kind]
    singles = 1.0 * (np.argsort(np.argsort(-x.sum(axis=0))) < 39)
    odd = [singles, x[0]] if kind == "counts" else [singles, 99 * FRACTIONS[0], 100 * FRACTIONS[0]]
    model = CorrelationClassifier().fit(x, LABELS)
    for method in (model.predict_proba, model.unlike_every_class):
        together = method(np.vstack([*odd, x]))[: len(odd)]
        np.testing.assert_allclose([method([row])[0] for row in odd], together)
    assert model.unlike_every_class([singles])[0]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("kind", "new"),
    [
        ("counts", np.log1p(COUNTS)),
        ("counts", PERCENT),
        ("counts", (FRACTIONS * 1e6).round()),
        ("counts", TABLES["presence"]),
        ("proportions", np.log1p(COUNTS)),
        ("proportions", TABLES["presence"]),
        ("continuous", FRACTIONS),
        ("continuous", PERCENT[:1]),
        ("continuous", COUNTS),
    ],
)
def test_a_new_table_of_another_kind_is_refused(estimator, kind, new):
    with pytest.raises(ValueError, match=f"fitted on {kind}.*Prepare the new table"):
        estimator().fit(TABLES[kind], LABELS).predict(new)


def test_a_model_of_proportions_takes_counts():
    model = CorrelationClassifier().fit(PERCENT, LABELS)
    np.testing.assert_allclose(model.predict_proba(COUNTS), model.predict_proba(PERCENT))


def test_filled_zeros_are_refused_with_the_remedy(actions, column):
    (filled,) = actions.replace_zeros(table_artifact(COUNTS))
    (classifier,) = actions.fit_classifier(table_artifact(PERCENT), column(LABELS))
    for run in (
        lambda: actions.find_biclusters(filled),
        lambda: actions.find_biclusters(table_artifact(COUNTS + 1, "Composition")),
        lambda: actions.fit_classifier(filled, column(LABELS)),
        lambda: actions.predict_classification(filled, classifier),
    ):
        with pytest.raises(ValueError, match="zeros have been filled in.*original table"):
            run()


@pytest.mark.parametrize("mark", ["|", "; "])
def test_stacked_ranks_are_refused(actions, mark):
    species = [f"k__A{mark}g__{n // 4}{mark}s__{n}" for n in range(120)]
    genera = [f"k__A{mark}g__{n}" for n in range(30)]
    stacked = np.c_[PERCENT, PERCENT.reshape(90, 30, 4).sum(axis=2), PERCENT.sum(axis=1)]
    for action in (actions.find_biclusters, actions.clr):
        with pytest.raises(ValueError, match="stacks several taxonomic ranks.*Keep one rank"):
            action(table_artifact(stacked, features=[*species, *genera, "k__A"]))
    # Reads that were classified only as far as the genus are no sum.
    assert actions.find_biclusters(table_artifact(COUNTS, features=species[30:] + genera))


def test_percentiles_are_continuous(actions, column):
    percentiles = 100 * pd.DataFrame(LOG_RATIOS).rank(pct=True).to_numpy()
    table = table_artifact(percentiles, "PercentileNormalized")
    results = actions.classify_samples(table, column(LABELS))
    assert results.affinities.view(Classification).summary.training.kind == "continuous"
    assert actions.predict_classification(table, results.classifier)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_estimators_name_a_stray_negative(estimator):
    x = COUNTS.copy()
    x[3, 4] = -1
    for run in (lambda m: m.fit(x, LABELS), lambda m: m.fit(COUNTS, LABELS).predict(x[3:4])):
        with pytest.raises(ValueError, match="1 cell with a negative value.*feature 'x4'"):
            run(estimator())


@pytest.mark.parametrize("cell", [1e19, 5e-324])
def test_impossible_cells_are_refused(actions, column, cell):
    x = COUNTS.copy()
    x[3, 4] = cell
    for run in (actions.clr, lambda table: actions.compare_structure(table, column(LABELS))):
        with pytest.raises(ValueError, match="impossibly large or small.*'taxon-005'"):
            run(table_artifact(x))


def test_a_sample_wholly_on_unseen_features_gets_no_class_by_either_path(actions, column):
    x = np.c_[COUNTS, np.zeros(90)]
    x[0], x[0, -1] = 0, 500
    results = actions.classify_samples(table_artifact(x), column([np.nan, *LABELS[1:]]))
    again = actions.predict_classification(table_artifact(x), results.classifier)
    first, second = (each.affinities.view(pd.DataFrame)[:1] for each in (results, again))
    pd.testing.assert_frame_equal(first, second)
    assert first["prediction"].isna().all() and first["status"].item() == "unlike every class"


def test_renamed_markers_are_named_at_the_top(actions, column, page_text):
    x, features = COUNTS.copy(), ids("taxon", 120)
    x[:, :2] = 5 + 40 * LABELS[:, None] + np.arange(90)[:, None] % 7
    (classifier,) = actions.fit_classifier(table_artifact(x), column(LABELS))

    def page(features):
        found = actions.predict_classification(table_artifact(x, features=features), classifier)
        return page_text(actions.separation_plot(found.affinities).visualization)

    text = page(["one", "two", *features[2:]])
    assert text.index("lacks 2 features that the model relies on") < text.index("<figure")
    assert "'taxon-001'" in text and "relies on" not in page(features)


def test_proportions_have_a_detection_limit_and_no_depth(actions, column, page_text):
    results = actions.classify_samples(table_artifact(PERCENT, "RelativeFrequency"), column(LABELS))
    assert "detection limit" in page_text(results.separation_plot)


def test_ages_are_no_batches(actions, column):
    with pytest.raises(ValueError, match="70 different numbers.*covariates"):
        actions.classify_samples(
            table_artifact(COUNTS), column(LABELS), batch=column(np.arange(90.0) % 70)
        )


def test_no_limit_on_features_and_no_seed(actions, column, exported):
    (report,) = actions.compare_structure(table_artifact(COUNTS), column(LABELS), max_features=0)
    assert pd.read_csv(exported(report) / "tests.tsv", sep="\t")["features"].item() > 20
    for estimator in ESTIMATORS:
        assert len(estimator(random_state=None).fit(COUNTS, LABELS).predict(COUNTS)) == 90
