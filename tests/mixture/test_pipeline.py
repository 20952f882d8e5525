"""type-communities in QIIME 2, and the actions that take its results."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.assessment import Assessment, hold_out
from q2_corrclass._core.mixture import model
from q2_corrclass._core.resources import MEMORY_VARIABLE
from q2_corrclass._core.subgroups.biclusters import BiclusterList
from q2_corrclass._core.subgroups.records import Assignment
from q2_corrclass._examples import subgroups as examples
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests import nulls
from tests.studies import study_of

QUICK = {"max_types": 4, "restarts": 2, "resamples": 4}
NAMES = np.array(["S1", "S2", "S3"])[examples.COMMUNITY]


@pytest.fixture(scope="module")
def table():
    return examples.counts()


@pytest.fixture(scope="module")
def found(actions, table):
    return actions.type_communities(table, **QUICK)


@pytest.fixture
def findings(exported):
    return lambda report: pd.read_csv(exported(report) / "findings.tsv", sep="\t", index_col=0)


def verdicts(result):
    portraits = result.subgroups.view(Assignment).summary.description.portraits
    return [portrait.distinctness.verdict for portrait in portraits]


def test_types_markers_and_stability(found):
    frame = found.subgroups.view(qiime2.Metadata).to_dataframe()
    np.testing.assert_array_equal(frame["subgroup"], NAMES)
    np.testing.assert_allclose(frame.filter(like="probability-").sum(axis=1), 1)
    for number, item in enumerate(found.biclusters.view(BiclusterList).items):
        assert list(item.samples) == frame.index[frame["subgroup"] == f"S{number + 1}"].tolist()
        assert list(item.features) == ids("taxon", 40)[6 * number : 6 * number + 6]
    record = found.subgroups.view(Assignment)
    assert [resample.biclusters for resample in record.resamples] == [3] * 4
    assert verdicts(found) == ["yes"] * 3
    found.model.validate()


def test_new_samples_are_typed_by_feature_id(actions, found):
    x = np.c_[examples.communities(1), np.ones(72)][:, ::-1]
    x[0] = 0
    new = table_artifact(x, samples=ids("new", 72), features=["novel", *ids("taxon", 40)[::-1]])
    frame = actions.predict_subgroups(new, found.model).subgroups.view(Assignment).frame()
    np.testing.assert_array_equal(frame["subgroup"][1:], NAMES[1:])
    assert frame["status"].iloc[0] == "empty" and (frame["status"] == "major").mean() > 0.9


def test_reports_take_the_results(actions, table, found, page_text):
    metadata = examples.metadata()
    known, time, event = map(metadata.get_column, ("community", "months", "relapsed"))
    (patterns,) = actions.pattern_table(found.subgroups, metadata=known)
    (heatmap,) = actions.bicluster_heatmap(table, found.biclusters, found.subgroups)
    (survival,) = actions.survival_plot(found.subgroups, time=time, event=event)
    assert all(word in page_text(patterns) for word in ("spring", "Laplace", "Holmes"))
    assert "taxon-13" in page_text(heatmap) and "S3" in page_text(survival)


def test_the_types_of_a_gradient_are_not_distinct(actions, page_text):
    x = nulls.cloud(nulls.population(0, 200, 60), np.random.default_rng(0))
    table = table_artifact(nulls.as_proportions(x), "RelativeFrequency")
    result = actions.type_communities(table, **QUICK | {"resamples": 0})
    assert len(verdicts(result)) > 1 and "yes" not in verdicts(result)
    assert "No community type was shown to be distinct." in page_text(result.report)
    assert "detection limit" in page_text(result.report)


def test_one_type_is_no_error(actions):
    table = table_artifact(examples.communities(0)[:30])
    result = actions.type_communities(table, **QUICK)
    assert result.biclusters.view(BiclusterList).items == ()
    assert result.subgroups.view(Assignment).resamples == ()
    frame = actions.predict_subgroups(table, result.model).subgroups.view(Assignment).frame()
    assert set(frame["subgroup"]) == {"S1"}


def test_presence_is_refused(actions):
    table = table_artifact(np.sign(nulls.population(0, 20, 30)), "PresenceAbsence")
    with pytest.raises(ValueError, match="holds presence/absence.*discover-subgroups"):
        actions.type_communities(table)


def test_workers_give_the_serial_result(actions, table, found, workers, page_text, monkeypatch):
    monkeypatch.setattr(Assessment, "run", None)  # the workers, in other processes, must do it
    with workers:
        result = actions.type_communities.parallel(table, shares=2, **QUICK)._result()
    parallel, serial = (each.subgroups.view(Assignment) for each in (result, found))
    pd.testing.assert_frame_equal(parallel.frame(), serial.frame())
    for first, second in zip(parallel.resamples, serial.resamples, strict=True):
        np.testing.assert_equal(vars(first), vars(second))
    assert page_text(result.report) == page_text(found.report)


@pytest.mark.parametrize("gib, work", [(1e-5, "Comparing 72 samples"), (5e-4, "Fitting 7 types")])
def test_what_cannot_fit_is_refused_before_the_search(actions, table, monkeypatch, gib, work):
    monkeypatch.setattr(model, "search", None)
    monkeypatch.setenv(MEMORY_VARIABLE, str(gib))
    with pytest.raises(ValueError, match=f"{work} .* needs about .* GiB"):
        actions.type_communities(table)


def test_one_subject_is_refused_before_the_search(actions, table, column, monkeypatch):
    monkeypatch.setattr(model, "search", None)
    with pytest.raises(ValueError, match="come from one subject"):
        actions.type_communities(table, subjects=column(["only"] * 72))


def test_held_out_samples_do_not_inform_a_resample():
    x, out = nulls.population(0, 80, 30), np.arange(80) < 20
    other = np.r_[nulls.population(1, 20, 30), x[~out]]
    first, second = (
        hold_out(study_of(each), model.Refit(3), out, predict_all=True) for each in (x, other)
    )
    np.testing.assert_array_equal(first.prediction.scores[~out], second.prediction.scores[~out])
