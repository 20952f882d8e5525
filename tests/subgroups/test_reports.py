"""The pattern table and the heatmap: their numbers, and how they behave in a browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._examples.artifacts import ids, table_artifact
from q2_corrclass._examples.subgroups import COMMUNITY, communities
from tests.simulations import two_runs

SAMPLES, NEW = ids("simulated", 72), ids("new", 72)
STORED = Path(__file__).parent / "stored"
LABELS = np.array(["a", "b", "c"], object)[COMMUNITY]


@pytest.fixture(scope="module")
def new(actions, found):
    """New samples, of which the last ten are from a community that the model never saw."""
    x = communities(1)
    x[-10:] = x[-10:, ::-1]
    return actions.predict_subgroups(table_artifact(x, samples=NEW), found.model).subgroups


@pytest.fixture
def scores(actions, exported):
    def run(subgroups, **options):
        folder = exported(actions.pattern_table(subgroups, **options)[0])
        table = pd.read_csv(folder / "scores.tsv", sep="\t", index_col=0)
        return table, (folder / "index.html").read_text("utf-8")

    return run


def test_pattern_table(found, open_report):
    report = open_report(found.pattern_table)
    assert "fall into 3 major subgroups" in report.text and "Each is distinct" in report.text
    assert "assume independent samples" in report.text and "Unstable" not in report.text
    assert report.table("subgroups").stability.min() > 0.9
    counts = report.table("patterns")[["lake", "river", "spring"]]
    np.testing.assert_array_equal(counts, np.diag([30, 24, 18]))
    training, resampled = report.table("scores").to_numpy().tolist()
    assert training == ["training samples", 72, 1, 0.417, 1]
    assert resampled[:2] == ["held out, mean of 12 resamples", 18] and resampled[2] > 0.95
    report.assert_printable()
    report.frame.select_option("#tree select", label="patterns")
    assert "distance between patterns" in report.download("button[data-figure=tree]")
    assert "simulated-01\t100\tS1" in report.download("a[href='samples.tsv']")


def test_the_majority_rule_is_learned_on_training_samples(new, scores, column):
    swapped = np.array(["b", "a", None], object)[COMMUNITY]
    table, page = scores(new, metadata=column([*LABELS, *swapped], SAMPLES + NEW))
    assert table.index.tolist() == ["held-out samples"] and "flatters" not in page
    assert table.accuracy.iloc[0] == 0 and table.ARI.iloc[0] > 0.9
    table, page = scores(new, metadata=column(swapped, NEW))
    assert table.accuracy.iloc[0] > 0.95 and "flatters" in page


def test_unknown_is_an_answer_only_with_decoys(new, scores, column):
    known = column([*LABELS, *LABELS[:-10], *["x", "y"] * 5], SAMPLES + NEW)
    unknown = (new.view(pd.DataFrame).status == "unknown").to_numpy()
    assert unknown[-10:].all()
    assert scores(new, metadata=known)[0].accuracy.iloc[0] == round(62 / 72, 3)
    with_decoys = scores(new, metadata=known, decoys=["x", "y"])[0]
    assert with_decoys.accuracy.iloc[0] == round(1 - unknown[:-10].sum() / 72, 3)
    with pytest.raises(ValueError, match="no group 'z'"):
        scores(new, metadata=known, decoys=["z"])


def test_new_samples_of_training_subjects_are_not_held_out(new, scores, column):
    subjects = column([*range(72), *range(20), *range(100, 152)], SAMPLES + NEW)
    table, _ = scores(new, metadata=column([*LABELS] * 2, SAMPLES + NEW), subjects=subjects)
    assert table.samples.to_dict() == {
        "new samples of training subjects": 20,
        "held-out samples": 52,
    }


def test_a_sample_left_out_has_no_vote_on_its_own_label(actions, table, found, scores, column):
    (left_out,) = actions.cross_validate_subgroups(table, found.biclusters, max_folds=6)
    labels = np.where(np.arange(72) > 54, None, LABELS)  # one sample of S3 is labelled
    table, page = scores(left_out, metadata=column(labels))
    assert table.accuracy.to_dict() == {"leave-one-out, same biclusters": round(54 / 55, 3)}
    assert "found with every sample" in page


def test_forced_subgroups_are_called_unstable(actions, page_text):
    noise = table_artifact(np.random.default_rng(0).poisson(30, (80, 40)))
    results = actions.discover_subgroups(noise, method="spectral", resamples=4)
    text = page_text(results.pattern_table)
    assert "Unstable under resampling: S1, S2" in text and "Each is distinct" not in text
    assert "The cut was forced" in text and "The cut was forced" in page_text(results.heatmap)
    assert "by spectral co-clustering, set to make 4" in text


def test_nothing_found_is_not_scored(actions, exported, column):
    noise = table_artifact(np.random.default_rng(0).poisson(30, (72, 40)))
    folder = exported(actions.discover_subgroups(noise, metadata=column(LABELS), resamples=0)[3])
    first = pd.read_csv(folder / "findings.tsv", sep="\t").iloc[0]
    assert (first.finding, first.verdict) == ("subgroups", "no") and "Next, try" in first.text
    page = (folder / "index.html").read_text("utf-8")
    assert ">S1<" not in page and ">major<" not in page and not (folder / "scores.tsv").exists()


def test_a_subgroups_file_from_before_the_verdicts_is_drawn(actions, page_text):
    stored = qiime2.Artifact.import_data("SampleData[Subgroups]", STORED / "subgroups")
    assert "from before that test" in page_text(actions.pattern_table(stored)[0])


def test_subgroups_of_depth_are_called_so(actions, counts, page_text):
    presence = table_artifact(1.0 * (two_runs(0) > 0))
    results = actions.discover_subgroups(presence, method="spectral", n_biclusters=2, resamples=0)
    assert "Follows sequencing depth (features present)" in page_text(results.pattern_table)
    counts[54:] *= 20
    results = actions.discover_subgroups(table_artifact(counts), resamples=0)
    assert "Follows sequencing depth (reads): S3." in page_text(results.pattern_table)


def test_heatmap(actions, table, counts, found, open_report, monkeypatch):
    monkeypatch.setattr("q2_corrclass._reports.heatmap_figure.MAX_COLUMNS", 20)
    monkeypatch.setattr("q2_corrclass._reports.heatmap_figure.NAMED_COLUMNS", 20)
    lineages = [f"k__Bacteria; g__Genus{n}; s__" for n in range(1, 41)]
    frame = pd.DataFrame({"Taxon": lineages}, pd.Index(ids("taxon", 40), name="Feature ID"))
    taxonomy = qiime2.Artifact.import_data("FeatureData[Taxonomy]", frame)
    (heatmap,) = actions.bicluster_heatmap(table, found.biclusters, found.subgroups, taxonomy)
    report = open_report(heatmap)
    features = report.table("features").set_index("taxon")
    assert set(features.index[features.bicluster == "B1"]) == {f"g__Genus{n}" for n in range(1, 7)}
    share = (100 * counts[:30, 0] / counts[:30].sum(axis=1)).mean()
    assert features["mean % of sample, members"]["g__Genus1"] == pytest.approx(share, rel=1e-5)
    assert report.frame.locator("#heatmap .shapelayer path").count() == 3
    tip = report.hover("#heatmap .nsewdrag")
    assert "simulated-" in tip and "g__Genus" in tip and "SD from the mean" in tip
    assert report.table("members").bicluster.value_counts().tolist() == [30, 24, 18]
    report.assert_printable()
    drawn = "document.querySelector('#heatmap .plot').data[0]"
    sample = min(set(SAMPLES[30:54]) - set(report.frame.evaluate(f"{drawn}.text[0]")))
    report.frame.fill("#heatmap input", sample)
    report.frame.wait_for_function(f"{drawn}.text[0].includes('{sample}')")
    assert "is in B2; subgroup: S2." in report.text
    ids_drawn, cells = report.frame.evaluate(f"[{drawn}.text[0], {drawn}.z[0]]")
    roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))[
        :, int(features.feature.iloc[0][-2:]) - 1
    ]
    expected = pd.Series((roots - roots.mean()) / roots.std(), SAMPLES)[ids_drawn]
    np.testing.assert_allclose(cells, expected.clip(-2.5, 2.5), atol=0.07)


def test_users_text_stays_text(actions, counts, column, open_report):
    nasty = ['<img src=x onerror="alert(1)">', "=1+1", "../%{x}</script>"]
    samples, features = (nasty + rest[3:] for rest in (SAMPLES, ids("taxon", 40)))
    table = table_artifact(counts, samples=samples, features=features)
    labels = [*nasty[:2], nasty[2] + "群"]  # biom-format before 2.1.18 reads only ASCII IDs
    known = column(np.array(labels)[COMMUNITY], samples)
    results = actions.discover_subgroups(table, metadata=known, resamples=0)
    patterns, heatmap = open_report(results.pattern_table), open_report(results.heatmap)
    assert all(text in patterns.text and text in heatmap.text for text in nasty)
    legend = heatmap.frame.locator("#heatmap .legendtext").all_text_contents()
    assert set(labels) <= set(legend)
    assert "'=1+1" in set(patterns.table("samples")["sample-id"])
    assert "'=1+1" in set(heatmap.table("features").feature)


def test_failed_libraries_that_gather_in_a_subgroup_are_named(actions, found, counts, exported):
    def findings(x):
        (subgroups,) = actions.predict_subgroups(table_artifact(x), found.model)
        folder = exported(actions.pattern_table(subgroups)[0])
        return pd.read_csv(folder / "findings.tsv", sep="\t", index_col=0).text

    assert "failed libraries" not in findings(counts)
    counts[-9:] = np.random.default_rng(0).multinomial(40, counts[-1] / counts[-1].sum(), 9)
    assert "9 samples with under 100 reads, 9 gather in S3" in findings(counts)["failed libraries"]
