"""The report of `compare-structure`."""

import networkx
import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import stats

from q2_corrclass._examples.artifacts import ids, table_artifact
from q2_corrclass._reports import comparison_tables
from tests.simulations import marked, rewired

LINKED = "<b>linked</b> & %{x}"
PLANTED = ids("taxon", 60)[:6]


def read(folder, name):
    return pd.read_csv(folder / f"{name}.tsv", sep="\t")


def test_the_page_names_the_rewired_features(actions, column, open_report):
    x, labels = marked(0, 160, shifted=0)
    names = np.where(labels == 1, LINKED, np.where(np.arange(320) % 2, "1", "2"))
    lineages = [f"k__Bacteria; g__Genus{number % 7}" for number in range(60)]
    taxonomy = pd.DataFrame({"Taxon": lineages}, pd.Index(ids("taxon", 60), name="Feature ID"))
    taxonomy = qiime2.Artifact.import_data("FeatureData[Taxonomy]", taxonomy)
    (drawn,) = actions.compare_structure(
        table_artifact(x), column(names), taxonomy, permutations=199
    )
    report = open_report(drawn)

    tests = read(report.folder, "tests")
    assert list(tests.columns[:5]) == ["group_a", "group_b", "phi", "p_value", "q_value"]
    assert list(tests["differ"]) == ["no", "yes", "yes"]
    adjusted = stats.false_discovery_control(tests["p_value"])
    np.testing.assert_allclose(tests["q_value"], adjusted, 1e-5)
    conclusion = read(report.folder, "findings").iloc[0]
    assert list(conclusion[:2]) == ["structure", "yes"] and conclusion["text"] in report.text

    pairs = read(report.folder, "feature-pairs").query("q_value <= 0.05")
    planted = pairs[["feature_1", "feature_2"]].isin(PLANTED).all(axis=1)
    assert planted.sum() >= 20 and planted.mean() >= 0.85
    assert set(read(report.folder, "rewired-features")["feature"][:6]) == set(PLANTED)
    graph = networkx.read_graphml(report.folder / "network.graphml")
    assert len(graph.edges) == len(pairs) == tests["changed_pairs"].sum()
    assert graph.nodes[PLANTED[1]]["taxonomy"] == lineages[1]
    assert graph.nodes[PLANTED[1]]["taxon"] == "g__Genus1"

    # The figures open on groups that differ, and agree with the tables.
    frame, most = report.frame, tests["changed_pairs"].max()
    plot = "document.querySelector('#correlations .plot')"
    assert LINKED in frame.locator("#correlations .annotation-text").all_text_contents()
    assert frame.evaluate(f"{plot}.data[3].x.length") == 2 * most
    ticks = frame.locator("#correlations .x3tick").all_text_contents()
    named = frame.locator("table").nth(1).locator("td:nth-child(3), td:nth-child(4)")
    assert named.count() and set(named.all_text_contents()) <= set(ticks)
    assert f"Correlation higher in {LINKED}" in frame.locator(".legendtext").all_text_contents()
    report.assert_printable()
    frame.evaluate(f"Plotly.relayout({plot}, {{'xaxis.range': [2, 5]}})")
    assert frame.evaluate(f"{plot}._fullLayout.xaxis3.range") == [2, 5]
    frame.select_option("#correlations select", index=2)
    frame.wait_for_function(f"{plot}.data[3].x.length === 0")


def test_the_download_has_every_changed_pair(actions, column, exported, monkeypatch):
    monkeypatch.setattr(comparison_tables, "LISTED_PAIRS", 10)
    x, labels = rewired(0, 100, 30)
    folder = exported(actions.compare_structure(table_artifact(x), column(labels)).visualization)
    assert len(read(folder, "feature-pairs")) == read(folder, "tests")["changed_pairs"].item() > 10
    assert "999 permutations" in (folder / "methods.txt").read_text("utf-8")


def test_a_batch_for_each_group_cannot_tell(actions, column, exported):
    x, labels = rewired(0, 30, 30)
    (report,) = actions.compare_structure(table_artifact(x), column(labels), batch=column(labels))
    folder = exported(report)
    findings = read(folder, "findings").set_index("finding")
    assert findings["verdict"].to_dict() == {"structure": "cannot tell", "batch": "yes"}
    assert "cannot be told apart" in findings["text"]["batch"]
    assert read(folder, "feature-pairs")["q_value"].min() == 1


def test_groups_with_nothing_in_common(actions, column, counts, groups):
    counts[:12, :10] = counts[12:, 10:] = 0
    with pytest.raises(ValueError, match="No two groups have 3 features in common"):
        actions.compare_structure(table_artifact(counts), column(groups))
