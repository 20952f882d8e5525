"""Tables and metadata as they really come, in every action that takes labels or a classifier."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._actions.inputs import read_covariate
from q2_corrclass._core.classifier.records import Classification, FittedClassifier
from q2_corrclass._examples.artifacts import ids, sample_metadata, table_artifact

SAMPLES, FEATURES = ids("simulated", 24), ids("taxon", 20)


@pytest.fixture(params=["fit_classifier", "classify_samples", "compare_structure"])
def learn(request, actions):
    return getattr(actions, request.param)


@pytest.fixture
def predict(actions, classifier):
    def predict(x, **names):
        results = actions.predict_classification(table_artifact(x, **names), classifier)
        return results.affinities.view(pd.DataFrame)

    return predict


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.arange(24) + 20.0, "24 different numbers.* continuous.*#q2:types"),
        (["Gut"] * 8 + ["gut"] * 8 + ["skin"] * 8, "both 'Gut' and 'gut'"),
        (["a"] * 24, "only the class 'a' among the 24 samples.* minimum is 2"),
        (["a"] * 22 + ["b"] * 2, r"at least \d samples, but 'b' has 2 samples"),
    ],
)
def test_unusable_labels(learn, counts, column, labels, message):
    with pytest.raises(ValueError, match=message):
        learn(table_artifact(counts), column(labels))


@pytest.mark.parametrize(
    ("subjects", "message"),
    [
        (np.arange(24) // 6, r"at least \d subjects, but 'a' has 2 subjects"),
        ([np.nan, *range(23)], "blank.* 1 sample: 'simulated-01'"),
        (["NA", "not provided", *map(str, range(22))], "blank.* 2 samples: 'simulated-01'"),
        (["p1", "P1", *map(str, range(22))], "both 'P1' and 'p1'"),
    ],
)
def test_unusable_subjects(learn, counts, groups, column, subjects, message):
    with pytest.raises(ValueError, match=message):
        learn(table_artifact(counts), column(groups), subjects=column(subjects))


@pytest.mark.parametrize(
    ("value", "word"), [(np.nan, "missing"), (np.inf, "infinite"), (-1, "negative")]
)
def test_bad_cells(learn, predict, counts, groups, column, value, word):
    counts[3, 4] = counts[9, 2] = value
    message = f"2 cells with .*{word}.* feature 'taxon-05' in sample 'simulated-04'"
    with pytest.raises(ValueError, match=message):
        learn(table_artifact(counts), column(groups))
    with pytest.raises(ValueError, match=message):
        predict(counts)


def test_samples_that_the_metadata_lacks(learn, counts, groups, column):
    labels = column([*groups[2:], "c"], [*SAMPLES[2:], "not-in-the-table"])
    with pytest.raises(ValueError, match="lacks 2 samples: 'simulated-01', 'sim.*missing_samples"):
        learn(table_artifact(counts), labels)
    assert learn(table_artifact(counts), labels, missing_samples="ignore")


def test_a_transposed_table(learn, predict, counts, groups, column):
    with pytest.raises(ValueError, match="match on the other axis"):
        learn(table_artifact(counts.T, samples=FEATURES, features=SAMPLES), column(groups))
    with pytest.raises(ValueError, match="match on the other axis"):
        predict(counts.T, samples=FEATURES, features=SAMPLES)


def test_ids_and_labels_are_kept_as_typed(actions, counts, column, exported):
    samples = ["007", "7", "1e3", "NA", "nan", "None", "1.0", *SAMPLES[7:]]
    classes = ["01", "1", "NA", "id", "status", "class-id"]
    table = table_artifact(counts, samples=samples, features=[f"{n:03}" for n in range(20)])
    results = actions.classify_samples(table, column(np.repeat(classes, 4), samples))
    frame = results.affinities.view(qiime2.Metadata).to_dataframe()
    assert set(frame.index) == set(samples) and set(frame["prediction"]) <= set(classes)
    assert list(frame.columns[:6]) == [
        "01",
        "1",
        "NA",
        "class-id",
        "class-class-id",
        "class-status",
    ]
    written = (exported(results.probabilities) / "class_probabilities.tsv").read_text()
    assert written.splitlines()[0].split("\t")[1:] == sorted(classes)
    assert "\n007\t" in written and "\nNA\t" in written
    again = actions.predict_classification(table, results.classifier)
    assert again.affinities.view(Classification).classes == tuple(sorted(classes))


def test_numeric_labels_and_subjects(actions, counts, column):
    labels, subjects = column(np.repeat([0.0, 1], 12)), column(np.arange(24.0) // 2)
    (classifier,) = actions.fit_classifier(table_artifact(counts), labels, subjects)
    assert classifier.view(FittedClassifier).classes == ("0", "1")


def test_a_spreadsheets_file_with_blanks_and_missing_terms(
    actions, counts, groups, tmp_path, page_text
):
    groups[:3] = ["", "not collected", " a "]
    lines = ["sample-id\tgroup\t", "#q2:missing\tINSDC:missing\t"]
    lines += [f'"{sample}"\t{group}\t' for sample, group in zip(SAMPLES, groups)] + ["\t\t"]
    (tmp_path / "saved.tsv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    labels = qiime2.Metadata.load(tmp_path / "saved.tsv").get_column("group")
    table = table_artifact(counts)
    results = actions.classify_samples(table, labels)
    assert results.classifier.view(FittedClassifier).summary.training.samples == tuple(SAMPLES[2:])
    final = actions.predict_classification(table, results.classifier).probabilities
    pd.testing.assert_frame_equal(
        *(p.view(pd.DataFrame)[:2] for p in (results.probabilities, final))
    )
    text = page_text(results.separation_plot)
    assert "On 22 held-out samples" in text
    assert "no label (classified by the final model)</dt><dd>2 samples" in text


@pytest.mark.parametrize("named", [["age"], None])
@pytest.mark.parametrize("last", [">89", "41,5"])
def test_a_stray_cell_never_turns_a_measurement_into_categories(
    actions, counts, groups, column, last, named
):
    ages = sample_metadata(age=[*map(str, 30 + np.arange(23) // 2), last])
    with pytest.raises(ValueError, match=f"'{last}', in sample 'simulated-24'"):
        actions.classify_samples(
            table_artifact(counts), column(groups), covariates=ages, covariate_columns=named
        )


def test_text_in_the_row_of_another_sample_leaves_a_measurement_as_it_is():
    ages = [*map(str, range(30, 54))]
    with_control = sample_metadata(age=[*ages, "extraction blank"]).get_column("age")
    found = read_covariate(with_control, pd.Index(SAMPLES))
    assert found.values.tolist() == [*range(30, 54)] and not found.levels
    assert read_covariate(sample_metadata(age=ages).get_column("age"), pd.Index(SAMPLES)).levels


def test_dates_as_a_covariate(actions, counts, groups, column, page_text):
    def run(form):
        dates = sample_metadata(day=pd.date_range("2021-03-14", periods=24).strftime(form))
        return actions.classify_samples(
            table_artifact(counts), column(groups), covariates=dates, covariate_columns=["day"]
        )

    text = page_text(run("%Y-%m-%d").separation_plot)
    assert "'day (days since 2021-03-14)' alone</td><td>1.000" in text
    with pytest.raises(ValueError, match="dates that cannot be put in order"):
        run("%d/%m/%Y")


def test_folds_shrink_to_fit_a_small_class(actions, counts, column, page_text):
    labels = column(["a"] * 21 + ["b"] * 3)
    text = page_text(actions.classify_samples(table_artifact(counts), labels).separation_plot)
    assert "3 stratified folds (the smallest class allows no more; 5 were asked for)" in text
    assert "<td>0.875</td>" in text  # the baseline of accuracy
    with pytest.raises(ValueError, match="fewer than the minimum of 2 training samples. Raise cv"):
        actions.classify_samples(table_artifact(counts), labels, cv=2)


@pytest.mark.parametrize("rule", ["calibrated", "published"])
def test_empty_and_shallow_samples_and_rare_features(
    actions, counts, groups, column, page_text, rule
):
    counts[0], counts[1], counts[1, 0] = 0, 0, 1
    counts[:, 17:], counts[5, 17], counts[12:, 18] = 0, 9, 4
    results = actions.classify_samples(table_artifact(counts), column(groups), rule=rule)
    frame, text = results.affinities.view(pd.DataFrame), page_text(results.separation_plot)
    assert frame["status"].iloc[0] == "empty (not classifiable)"
    assert np.isfinite(frame[["a", "b"]][1:]).all(axis=None)
    assert list(results.predictions.view(pd.Series).index) == SAMPLES[1:]
    assert "Not trained on: empty</dt><dd>1 sample: 'simulated-01'" in text
    assert "18 of 20 used, 2 left out as rare" in text


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (lambda x: x / x.sum(axis=1, keepdims=True), "proportions"),
        (lambda x: (100 * x / x.sum(axis=1, keepdims=True)).round(2), "proportions"),
        (lambda x: np.where(x > 100, x * 0.37, 0), "proportions"),
    ],
)
def test_frequencies_that_are_not_whole(actions, counts, groups, column, change, kind):
    (classifier,) = actions.fit_classifier(table_artifact(change(counts)), column(groups))
    assert classifier.view(FittedClassifier).summary.training.kind == kind


def test_order_changes_nothing(actions, counts, groups, column, exported):
    rows, columns = (np.random.default_rng(0).permutation(size) for size in counts.shape)
    samples, features = np.array(SAMPLES)[rows], np.array(FEATURES)[columns]
    shuffled = table_artifact(counts[rows][:, columns], samples=samples, features=features)
    one = actions.classify_samples(table_artifact(counts), column(groups))
    other = actions.classify_samples(shuffled, column(groups[rows], samples))
    for a, b in zip(one[1:5], other[1:5]):
        assert a.view(qiime2.Metadata).to_dataframe().equals(b.view(qiime2.Metadata).to_dataframe())


def test_new_features_are_matched_by_id(predict, counts):
    counts[:, 0] = 0
    changed = np.c_[counts[:, :0:-1], np.full(24, 3)]
    found = predict(changed, features=[*FEATURES[:0:-1], "new"])
    pd.testing.assert_frame_equal(found, predict(counts))


def test_a_missing_continuous_feature_is_an_error(actions, counts, groups, column):
    (logs,) = actions.clr(table_artifact(counts))
    (classifier,) = actions.fit_classifier(logs, column(groups))
    fewer = table_artifact(logs.view(pd.DataFrame).to_numpy()[:, :-1], "Unconstrained")
    with pytest.raises(ValueError, match="lacks 1 feature of the model: 'taxon-20'"):
        actions.predict_classification(fewer, classifier)


def test_reads_on_unknown_features(predict, counts):
    features = [*FEATURES, "new"]
    with pytest.raises(ValueError, match="Only 10% .* 20 of the table's 21 features.* trimming"):
        predict(np.c_[counts, 9 * counts.sum(axis=1)], features=features)
    x = np.c_[counts, np.zeros(24)]
    x[0, -1], x[1], x[1, -1], x[2] = 10**6, 0, 500, 0
    found = predict(x, features=features)[:4]
    assert list(found["status"].str[:6]) == ["unlike", "unlike", "empty ", "classi"]
    assert list(found["prediction"].isna()) == [False, True, True, False]


def test_proportions_for_a_model_of_counts(predict, counts):
    for rows in (counts, counts[:1]):
        with pytest.raises(ValueError, match="fitted on counts, but this table holds proportions"):
            predict(rows / rows.sum(axis=1, keepdims=True))


def test_one_sample_alone_or_among_a_thousand(predict, counts):
    many = np.random.default_rng(0).poisson(np.tile(counts, (42, 1)))
    alone = predict(many[-1:], samples=["simulated-1008"])
    pd.testing.assert_frame_equal(alone, predict(many)[-1:], rtol=1e-9)
