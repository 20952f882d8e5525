"""Files of every type, stored in format version 2, open and say what they did.

The files under stored/version-2/ were written by that version and must never be written again.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.assessment import Part
from q2_corrclass._examples.artifacts import ids, table_artifact

STORED = Path(__file__).parent / "stored" / "version-2"
COUNTS = np.loadtxt(STORED / "new-classes.tsv")
TABLES = {
    "counts": COUNTS,
    "proportions": COUNTS / COUNTS.sum(axis=1, keepdims=True),
    "continuous": np.log(COUNTS + 0.5) - 2,
    "presence": 1.0 * (COUNTS > 8),
}


def stored(kind, name):
    return qiime2.Artifact.import_data(kind, STORED / name)


def expected(name):
    return pd.read_csv(STORED / f"{name}.tsv", sep="\t", index_col=0, dtype={"pattern": str})


def assert_same(found, wanted):
    wanted = wanted.set_axis(found.index)
    pd.testing.assert_frame_equal(found[wanted.columns], wanted, rtol=1e-6, check_dtype=False)


@pytest.mark.parametrize("name", [*TABLES, "published", "panel"])
def test_classifiers_predict_the_same(actions, column, name):
    samples = ids("new", 24)
    batch = column(["three"] * 20 + [np.nan] * 4, samples) if name in TABLES else None
    results = actions.predict_classification(
        table_artifact(TABLES.get(name, COUNTS), samples=samples),
        stored("CorrelationClassifier", f"{name}-classifier"),
        batch=batch,
    )
    found = results.affinities.view(pd.DataFrame)
    found["probability"] = results.probabilities.view(pd.DataFrame)["a"]
    assert_same(found, expected("classes").loc[name])


@pytest.mark.parametrize("name", ["counts", "panel"])
def test_classifiers_explain(actions, page_text, name):
    new = table_artifact(COUNTS, samples=ids("new", 24))
    classifier = stored("CorrelationClassifier", f"{name}-classifier")
    assert "taxon-0" in page_text(actions.explain_classification(new, classifier).report)


@pytest.mark.parametrize(
    ("name", "findings"),
    [("validated", {"separation", "batch", "covariates", "transfer"}), ("panel", {"separation"})],
)
def test_cross_validations_are_drawn(actions, exported, name, findings):
    (report,) = actions.separation_plot(stored("SampleData[ClassAffinities]", f"{name}-affinities"))
    assert findings <= set(pd.read_csv(exported(report) / "findings.tsv", sep="\t")["finding"])


def test_a_panel_is_drawn(actions, page_text):
    affinities = stored("SampleData[ClassAffinities]", "panel-affinities")
    (report,) = actions._panel_report(
        affinities, stored("CorrelationClassifier", "panel-classifier")
    )
    assert "taxon-0" in page_text(report)


def test_predictions_are_read_and_drawn(actions, page_text):
    affinities = stored("SampleData[ClassAffinities]", "new-affinities")
    wanted = expected("classes").loc["counts"].drop(columns="probability")
    assert_same(affinities.view(pd.DataFrame), wanted)
    assert "new-24" in page_text(actions.separation_plot(affinities).visualization)


@pytest.mark.parametrize("name", ["composite", "mixture"])
def test_subgroups_are_predicted_and_drawn(actions, page_text, name):
    new = table_artifact(np.loadtxt(STORED / "new-subgroups.tsv"), samples=ids("new", 9))
    (found,) = actions.predict_subgroups(new, stored("SubgroupModel", f"{name}-model"))
    assert_same(found.view(pd.DataFrame), expected(name))
    (report,) = actions.pattern_table(stored("SampleData[Subgroups]", f"{name}-subgroups"))
    assert "taxon-0" in page_text(report)


def test_a_part_opens():
    outcomes = stored("AssessmentPart", "part").view(Part).outcomes
    assert {"folds", "shuffles"} <= {outcome.task for outcome in outcomes}
