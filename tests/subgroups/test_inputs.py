"""Real-world trouble, through the registered actions."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.subgroups.biclusters import BiclusterList
from q2_corrclass._core.subgroups.records import Assignment
from q2_corrclass._examples.artifacts import ids, table_artifact

SAMPLES, TAXA = ids("simulated", 72), ids("taxon", 40)
COMMUNITY = np.repeat([0, 1, 2], [30, 24, 18])


@pytest.fixture
def predict(actions, found):
    def run(x, **names):
        return actions.predict_subgroups(table_artifact(x, **names), found.model)[0].view(
            pd.DataFrame
        )

    return run


@pytest.fixture
def discover(actions):
    return lambda table, **options: actions.discover_subgroups(table, **{"resamples": 0} | options)


def test_subgroups_are_metadata_and_patterns_stay_text(found, tmp_path):
    metadata = qiime2.Metadata.load(found.subgroups.view(qiime2.Metadata).save(str(tmp_path / "m")))
    frame = metadata.to_dataframe()
    assert frame.pattern.tolist() == np.array(["100", "010", "001"])[COMMUNITY].tolist()
    assert frame.subgroup.tolist() == np.array(["S1", "S2", "S3"])[COMMUNITY].tolist()
    assert set(frame.status) <= {"major", "unknown"} and set(frame["held-out"]) == {"no"}


def test_another_plugin_takes_them(found, table):
    from qiime2.plugins import feature_table

    subgroup = found.subgroups.view(qiime2.Metadata).get_column("subgroup")
    (grouped,) = feature_table.actions.group(table, "sample", subgroup, "sum")
    assert list(grouped.view(pd.DataFrame).index) == ["S1", "S2", "S3"]


def test_ids_that_look_like_numbers_or_gaps(discover, counts):
    samples, features = ["01", "1", "1.0", "NA", *SAMPLES[4:]], ["007", "7", "nan", *TAXA[3:]]
    results = discover(table_artifact(counts, samples=samples, features=features))
    first = results.biclusters.view(BiclusterList).items[0]
    assert set(first.samples) == set(samples[:30]) and set(first.features) == set(features[:6])
    assert set(results.subgroups.view(qiime2.Metadata).ids) == set(samples)


def test_numeric_blank_and_reserved_labels(actions, found, column, page_text):
    def report(cells):
        return page_text(actions.pattern_table(found.subgroups, metadata=column(cells))[0])

    assert "not scored: 1 sample: 'simulated-01'" in report(np.r_[np.nan, COMMUNITY[1:]])
    assert "<th>id</th><th>pattern</th><th>total</th><th>total</th>" in report(
        np.array(["id", "pattern", "total"])[COMMUNITY]
    )
    assert "<td>1</td><td>1</td><td>0</td>" in report(["one class"] * 72)


@pytest.mark.parametrize(
    "cells, message",
    [(np.arange(72) + 0.5, "continuous measurement"), (["a", "A"] * 36, "'A' and 'a'")],
)
def test_bad_labels_stop_the_pipeline(discover, table, column, cells, message):
    with pytest.raises(ValueError, match=message):
        discover(table, metadata=column(cells))


def test_samples_that_the_metadata_lacks(discover, table, column, page_text):
    subjects = column(np.arange(71) // 2, [*SAMPLES[2:], "extra"])
    with pytest.raises(ValueError, match="'simulated-01', 'simulated-02'.*ignore"):
        discover(table, subjects=subjects)
    results = discover(table, subjects=subjects, missing_samples="ignore", resamples=2)
    assert "simulated-01" not in results.biclusters.view(BiclusterList).items[0].samples
    assert results.subgroups.view(pd.DataFrame)["held-out"].tolist() == ["yes"] * 2 + ["no"] * 70
    assert "2 samples: 'simulated-01', 'simulated-02'" in page_text(results.pattern_table)


def test_a_transposed_table(actions, discover, found, counts, column):
    turned = table_artifact(counts.T, samples=TAXA, features=SAMPLES)
    for run in (
        lambda: discover(turned, metadata=column(COMMUNITY)),
        lambda: actions.fit_subgroups(turned, found.biclusters),
        lambda: actions.predict_subgroups(turned, found.model),
    ):
        with pytest.raises(ValueError, match="other axis"):
            run()


def test_subjects_stay_together(actions, discover, table, found, column):
    subjects = np.arange(72) // 3
    record = discover(table, subjects=column(subjects), resamples=8).subgroups.view(Assignment)
    held_out = np.array([each.held_out for each in record.resamples])
    assert (held_out.sum(axis=0) == 2).all() and (held_out[0] != held_out[4]).any()
    assert (np.ptp(held_out.reshape(8, 24, 3) * 1, axis=2) == 0).all()
    (left_out,) = actions.cross_validate_subgroups(table, found.biclusters, column(subjects), 6)
    folds = left_out.view(Assignment).folds.reshape(24, 3)
    assert (np.ptp(folds, axis=1) == 0).all() and folds.max() == 5


def test_one_subjects_repeats(actions, discover, table, found, column, page_text):
    subjects = column(np.minimum(np.arange(72), 54))
    text = page_text(discover(table, subjects=subjects).pattern_table)
    assert "Only one subject's repeats: S3." in text
    (left_out,) = actions.cross_validate_subgroups(table, found.biclusters, subjects, 4)
    assert set(left_out.view(pd.DataFrame).status[54:]) == {"unknown"}
    with pytest.raises(ValueError, match="come from one subject"):
        discover(table, subjects=column(["a"] * 72), resamples=4)


def test_empty_and_shallow_samples_and_rare_features(discover, counts, page_text):
    counts[:2], counts[:, -2:] = 0, 0
    counts[1, 0] = counts[5, -1] = 1
    results = discover(table_artifact(counts), resamples=2)
    frame = results.subgroups.view(qiime2.Metadata).to_dataframe()
    assert frame.status.iloc[0] == "empty" and frame.iloc[0][["pattern", "subgroup"]].isna().all()
    assert frame.status.iloc[1] == "unknown" and np.isfinite(frame.novelty[1:]).all()
    text = page_text(results.pattern_table)
    assert "as empty</dt><dd>1 sample: 'simulated-01'" in text
    assert "less surely</dt><dd>1 sample: 'simulated-02'" in text
    assert "1 sample: 'simulated-01'" in page_text(results.heatmap)


def test_a_table_of_empty_samples(actions, predict):
    with pytest.raises(ValueError, match="Every sample in the table is empty"):
        actions.find_biclusters(table_artifact(np.zeros((12, 4))))
    assert set(predict(np.zeros((2, 40))).status) == {"empty"}


@pytest.mark.parametrize("total", [1, 100, None])
def test_proportions_imported_as_counts(discover, counts, total):
    counts[:, -1] = 0
    x = total * counts / counts.sum(axis=1, keepdims=True) if total else counts * 0.37
    record = discover(table_artifact(x)).subgroups.view(Assignment)
    assert record.summary.training.kind == "proportions"
    np.testing.assert_array_equal(record.subgroup, COMMUNITY)


def test_the_pipeline_reads_unconstrained_tables_as_continuous(discover, counts):
    results = discover(table_artifact(counts, "Unconstrained"))
    assert results.subgroups.view(Assignment).summary.training.kind == "continuous"


@pytest.mark.parametrize("bad", [np.nan, np.inf, -1])
def test_bad_cells_are_named(actions, counts, predict, bad):
    counts[3, 4] = counts[9, 2] = bad
    for run in (lambda x: actions.find_biclusters(table_artifact(x)), predict):
        with pytest.raises(ValueError, match="2 cells .*'taxon-05' in sample 'simulated-04'"):
            run(counts)


def test_features_are_matched_by_id(predict, counts):
    counts[:, -1] = 0
    changed = predict(np.c_[counts[:, -2::-1], np.zeros(72)], features=[*TAXA[-2::-1], "new"])
    pd.testing.assert_frame_equal(changed, predict(counts))


def test_reads_on_new_features_make_a_sample_unknown(predict, counts):
    extra = np.zeros(72)
    extra[:2] = counts[:2].sum(axis=1) * [0.8, 5] // 1
    frame = predict(np.c_[counts, extra], features=[*TAXA, "new"])
    assert frame.status.tolist()[:3] == ["unknown", "unknown", "major"]
    with pytest.raises(ValueError, match="Only .* reads fall on features seen.*trimming"):
        predict(counts, features=[*TAXA[:3], *ids("other", 37)])


def test_a_missing_continuous_feature_is_an_error(actions, found, counts):
    logs = np.log((counts + 1) / 100)
    (model,) = actions.fit_subgroups(table_artifact(logs, "Unconstrained"), found.biclusters)
    with pytest.raises(ValueError, match="lacks 1 feature of the model: 'taxon-40'"):
        actions.predict_subgroups(table_artifact(logs[:, :-1], "Unconstrained"), model)


def test_counts_in_training_and_proportions_later(predict, counts):
    with pytest.raises(ValueError, match="fitted on counts, but this table holds proportions"):
        predict(counts / counts.sum(axis=1, keepdims=True))


def test_one_sample_alone_or_among_a_thousand(predict, counts):
    rng = np.random.default_rng(0)
    many = counts[rng.integers(72, size=1000)] + counts[rng.integers(72, size=1000)]
    names = ids("new", 1000)
    together = predict(many, samples=names)
    assert together.subgroup.str.startswith("new-").any()
    for row in np.unique(together.subgroup, return_index=True)[1]:
        alone = predict(many[[row]], samples=[names[row]])
        pd.testing.assert_frame_equal(alone, together.iloc[[row]])


def test_another_order(actions, found, counts):
    turned = table_artifact(counts[::-1, ::-1], samples=SAMPLES[::-1], features=TAXA[::-1])
    results = actions.discover_subgroups(turned)
    assert results.biclusters.view(BiclusterList) == found.biclusters.view(BiclusterList)
    first, second = (each.subgroups.view(Assignment) for each in (found, results))
    pd.testing.assert_frame_equal(first.frame(), second.frame())
    np.testing.assert_array_equal(first.resamples[5].held_out, second.resamples[5].held_out)


@pytest.mark.parametrize("samples", [2, 60])
def test_no_structure(actions, column, page_text, samples):
    table = table_artifact(np.random.default_rng(0).poisson(30, (samples, 20)))
    results = actions.discover_subgroups(
        table, metadata=column(np.arange(samples) % 2), resamples=2
    )
    assert results.biclusters.view(BiclusterList).items == ()
    assert set(results.subgroups.view(pd.DataFrame).pattern) == {"none"}
    assert "No subgroups were found" in page_text(results.pattern_table)
    assert "No bicluster was found" in page_text(results.heatmap)


def test_the_heatmap_refuses_another_studys_subgroups(actions, table, found, counts):
    other = table_artifact(counts, samples=ids("other", 72))
    (subgroups,) = actions.predict_subgroups(other, found.model)
    with pytest.raises(ValueError, match="of another study.*'other-01'"):
        actions.bicluster_heatmap(table, found.biclusters, subgroups)


def test_neighbouring_seeds_share_no_resample(discover, table):
    records = (discover(table, resamples=12, random_state=seed).subgroups for seed in (0, 1))
    held_out = {r.held_out.tobytes() for each in records for r in each.view(Assignment).resamples}
    assert len(held_out) == 24
