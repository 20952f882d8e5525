"""`survival-plot`: R's numbers, subjects that count once, and metadata as people write it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import chi2

from q2_corrclass._core.statistics.survival import log_rank
from q2_corrclass._examples.artifacts import ids, sample_metadata, table_artifact
from q2_corrclass._examples.associations import metadata as with_covariates
from tests.cohorts import prognosis, trial

RATIOS = ["hazard_ratio", "lower", "upper", "p"]


def verdicts(found):
    return {each.name: each.verdict for each in found.findings}


def test_the_numbers_are_those_of_rs_survival_package():
    """From `python -m benchmarks.survival --print`, with survival 3.5.3."""
    found, close = prognosis(trial(), ["age", "stage"], "S1"), {"rtol": 2e-5}
    first = found.curves[0][1:5]
    np.testing.assert_allclose(first.surviving, [0.933333, 0.9, 0.833333, 0.766667], **close)
    np.testing.assert_allclose(first.lower, [0.848208, 0.798804, 0.710098, 0.62932], **close)
    medians = found.summary[["median time", "lower", "upper"]].to_numpy().tolist()
    assert medians == [[25, 14, 35], [8, 7, 16], [5, 4, 11]]
    np.testing.assert_allclose(found.pairs["χ²"], [9.59933, 17.1486, 1.81885], **close)
    tests = [found.tests["log-rank"][0], found.tests["adjusted"][0]]
    np.testing.assert_allclose(tests, [19.5752, 14.2011], **close)
    np.testing.assert_allclose(found.tests["proportional hazards"][2], 0.410619, **close)
    expected = [
        [2.44932, 1.35538, 4.42619, 0.0030057],
        [3.52536, 1.95701, 6.35061, 2.7188e-05],
        [1.97702, 1.0478, 3.73029, 0.0353688],
        [3.3571, 1.76445, 6.38732, 0.000224096],
        [1.05639, 1.02581, 1.08788, 0.000251635],
        [0.363244, 0.186742, 0.706568, 0.00285308],
        [1.00435, 0.577901, 1.74548, 0.987722],
    ]
    np.testing.assert_allclose(found.hazards[RATIOS], expected, rtol=1e-4)
    assert found.hazards.term.tolist() == ["S2", "S3", "S2", "S3", "per unit", "I", "III"]
    assert "leaves out 6 of 90" in str(found.findings)


def test_log_rank_is_the_textbook_sum():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1, 2], 25)
    time, event = rng.integers(1, 12 + 6 * group), rng.random(75) < 0.7
    difference, variance = np.zeros(3), np.zeros((3, 3))
    for moment in np.unique(time[event]):
        at_risk = np.bincount(group[time >= moment], minlength=3)
        died = np.bincount(group[(time == moment) & event], minlength=3)
        n, d, part = at_risk.sum(), died.sum(), at_risk / at_risk.sum()
        difference += died - d * part
        variance += d * (n - d) / max(n - 1, 1) * (np.diag(part) - np.outer(part, part))
    expected = difference[1:] @ np.linalg.solve(variance[1:, 1:], difference[1:])
    found = log_rank(pd.DataFrame({"time": time, "event": event * 1.0, "group": group}))
    assert found == pytest.approx((expected, 2, np.exp(-expected / 2)))


@pytest.mark.parametrize(
    "time, event", [([1, 2, 3, 4], [0, 0, 0, 0]), ([1, 1, 3, 4], [0, 0, 1, 0]), ([2] * 4, [1] * 4)]
)
def test_no_comparison_gives_no_p_and_no_ratio(time, event):
    found = prognosis(pd.DataFrame({"time": time, "event": event, "group": [0, 0, 1, 1]}))
    assert np.isnan(found.tests["log-rank"][2]) and found.hazards.empty
    assert verdicts(found)["survival"] == "cannot tell"


def test_a_subgroup_without_events_has_a_ratio_of_zero_and_a_profile_limit():
    frame = trial(tied=False)
    frame.loc[frame.group == 0, "event"] = 0
    both = prognosis(frame).hazards.set_index("term")
    assert set(both.against) == {"S2"}
    others = prognosis(frame[frame.group > 0]).hazards.set_index("term")
    np.testing.assert_allclose(
        both.loc["S3", RATIOS].tolist(), others.loc["S3", RATIOS].tolist(), 1e-4
    )

    two = frame[frame.group < 2]
    odds = [(two.group[two.time >= t] == 0).mean() for t in two.time[two.event == 1]]
    odds = np.divide(odds, np.subtract(1, odds))
    limit = brentq(lambda ratio: 2 * np.log1p(ratio * odds).sum() - 3.841459, 0, 10)
    expected = [0, 0, limit, chi2.sf(2 * np.log1p(odds).sum(), 1)]
    assert prognosis(two).hazards[RATIOS].iloc[0].tolist() == pytest.approx(expected, rel=1e-3)
    with pytest.raises(ValueError, match="'S1' is not a subgroup with events"):
        prognosis(frame, reference="S1")


def test_a_subgroup_that_all_dies_first_has_no_finite_ratio():
    frame = pd.DataFrame({"time": np.arange(20) + 1, "event": 1, "group": np.arange(20) < 6})
    (row,) = prognosis(frame.astype(int)).hazards.itertuples()
    assert row.hazard_ratio == row.upper == np.inf and 1 < row.lower < 100 and row.p < 1e-4


@settings(max_examples=12)
@given(st.lists(st.tuples(*map(st.integers, [0] * 4, [5, 1, 2, 2])), min_size=2, max_size=14))
def test_tiny_studies_give_ordered_intervals_or_none(rows):
    frame = pd.DataFrame(rows, columns=["time", "event", "group", "dose"]).astype({"dose": float})
    found = prognosis(frame, ["dose"])
    for row in found.hazards.dropna().itertuples():
        assert 0 <= row.lower <= row.hazard_ratio <= row.upper and 0 <= row.p <= 1
    assert "nan" not in " ".join(each.text for each in found.findings)


def test_covariates_that_explain_the_subgroups_or_cannot_be_used():
    rng = np.random.default_rng(0)
    age = rng.normal(60, 10, 300)
    frame = pd.DataFrame({"age": age, "group": (age + rng.normal(0, 8, 300) > 60) * 1, "event": 1})
    frame = frame.assign(time=rng.exponential(np.exp(-age / 10)), seconds=age * 3e7, one=1.0)
    found = prognosis(frame, ["age", "one", "seconds"])
    assert (verdicts(found)["survival"], verdicts(found)["beyond covariates"]) == ("yes", "no")
    assert found.hazards.hazard_ratio.isna().tolist() == [False, False, False, True, True]
    in_seconds = prognosis(frame, ["seconds"]).tests["adjusted"]
    assert in_seconds == pytest.approx(found.tests["adjusted"])
    for cells in (frame.group.astype(str), np.nan, frame.age.where(frame.index < 2)):
        found = prognosis(frame.assign(other=cells), ["other"])
        assert verdicts(found)["beyond covariates"] == "cannot tell"
        assert set(found.hazards.model) == {"unadjusted"}
    with pytest.raises(ValueError, match="299 of them from 'name'"):
        prognosis(frame.assign(name=ids("n", 300)), ["name"])


def test_a_subgroup_inside_a_category_without_events_is_no_degree_of_freedom():
    frame = trial()
    well = (frame.group == 2) | (frame.index < 15)
    frame = frame.assign(
        event=frame.event * ~well, ward=np.where(well, "well", "ill").astype(object)
    )
    expected = prognosis(frame[~well].assign(one=1.0), ["one"]).tests["adjusted"]
    assert prognosis(frame, ["ward"]).tests["adjusted"] == pytest.approx(expected, rel=1e-4)


def test_crossing_curves_are_a_caveat():
    rng, group = np.random.default_rng(0), np.arange(200) % 2
    frame = pd.DataFrame({"time": rng.weibull(0.7 + 2 * group), "event": 1, "group": group})
    assert verdicts(prognosis(frame))["proportional hazards"] == "no"
    assert verdicts(prognosis(trial()))["proportional hazards"] == "yes"


def test_each_subject_counts_once():
    once = trial().assign(subject=np.arange(90), visit=1.0)
    expected = prognosis(once, ["age", "stage"]).tests
    thrice = pd.concat([once.assign(visit=3.0), once, once.assign(visit=2.0)], ignore_index=True)
    assert prognosis(thrice.drop(columns="visit"), ["age", "stage"]).tests == expected

    moved = thrice.assign(group=thrice.group.mask(thrice.index < 10, (thrice.group + 1) % 3))
    found = prognosis(moved.drop(columns="visit"), ["age", "stage"])
    assert found.tests == expected and verdicts(found)["one subgroup per subject"] == "no"
    tied = prognosis(moved[:180].drop(columns="visit"))
    assert tied.tests == prognosis(once[10:]).tests

    later = thrice.visit > 1
    changed = thrice.assign(group=thrice.group.mask(later, 0), time=thrice.time - 0.5 * later)
    assert prognosis(changed, ["age", "stage"]).tests == expected
    with pytest.raises(ValueError, match="'time' differs between several samples of 90 subjects"):
        prognosis(changed.drop(columns="visit"))
    with pytest.raises(ValueError, match="'visit' is blank for 180 samples"):
        prognosis(changed.assign(visit=changed.visit.mask(later)))
    with pytest.raises(ValueError, match="'event' differs .* at the end of follow-up"):
        prognosis(thrice.assign(event=thrice.event * later))
    with pytest.raises(ValueError, match="looks like the time of the visit"):
        prognosis(thrice.assign(time=thrice.visit))
    blank_later = thrice.assign(time=thrice.time.mask(later)).drop(columns="visit")
    assert prognosis(blank_later, ["age", "stage"]).tests == expected


def test_blanks_that_follow_the_outcome_are_refused():
    frame = trial()
    alive = frame.event == 0
    for blanks, message in (
        ({"time": frame.time.mask(alive)}, "'time' is blank for .* without the event"),
        ({"time": frame.time.mask(alive & (frame.index > 30))}, "without the event"),
        ({"time": frame.time.mask(~alive)}, "subjects with the event"),
        ({"event": frame.event.mask(alive)}, "'event' has only events"),
    ):
        with pytest.raises(ValueError, match=message):
            prognosis(frame.assign(**blanks))
    assert len(prognosis(frame.assign(time=frame.time.mask(frame.index < 9))).follow_up.data) == 81


@pytest.fixture
def run(actions, found, exported):
    """Gives the folder of a report on these cells."""

    def run(time=tuple(range(72)), event=("dead", "alive") * 36, subgroups=None, **options):
        columns = map(sample_metadata(time=time, event=event).get_column, ("time", "event"))
        options = {"event_value": "dead"} | options
        return exported(actions.survival_plot(subgroups or found.subgroups, *columns, **options)[0])

    return run


def read(folder, name):
    return (folder / name).read_text("utf-8")


def test_no_event_is_censored_by_guess(run):
    for third in ("NA", "[Not Available]", "deceased"):
        with pytest.raises(ValueError, match=f"make of .*'{third}'".replace("[", r"\[")):
            run(event=["dead", "alive", third] * 24)
    for options, message in (
        ({"event": ["dead", "not provided"] * 36}, "make of 'not provided'"),
        ({"event": ["dead", "Dead"] * 36}, "make of 'Dead'"),
        ({"event": ["1", "0", "NA"] * 24, "event_value": None}, "make of 'NA'"),
        ({"event_value": None}, "holds 'alive', 'dead'. Set event_value"),
        ({"event": [1, 2] * 36, "event_value": None}, "holds '1', '2'"),
        ({"censored_values": ["dead"]}, "two meanings"),
    ):
        with pytest.raises(ValueError, match=message):
            run(**options)
    meanings = {"event_values": ["deceased"], "censored_values": ["alive", "lost"]}
    said = run(
        event=["dead", "deceased", "alive", "lost", "NA", "NA"] * 12,
        missing_values=["NA"],
        **meanings,
    )
    clean = run(event=[1, 1, 0, 0, np.nan, np.nan] * 12, event_value=None)
    assert read(said, "curves.tsv") == read(clean, "curves.tsv")
    assert "Read as censored" in read(said, "index.html")


def test_a_bad_cell_is_named(run):
    times = np.arange(72.0)
    typed = ["n/a" if time == 4 else str(time) for time in times]
    with pytest.raises(ValueError, match="'time' has 1 cell .* 'n/a', in sample 'simulated-05'"):
        run(typed)
    clean = run(np.where(times == 4, np.nan, times))
    assert read(run(typed, missing_values=["n/a"]), "curves.tsv") == read(clean, "curves.tsv")
    assert "simulated-05\twithout a time" in read(clean, "left-out.tsv")
    for options, message in (
        ({"time": times - 1}, "negative time for 1 sample"),
        ({"min_subgroup_size": 50}, "lower min_subgroup_size"),
        ({"covariates": sample_metadata(age=["90+", *map(str, times[1:])])}, "'age' .* '90\\+'"),
    ):
        with pytest.raises(ValueError, match=message):
            run(**options)
    assert "cannot tell\tThere is only one subgroup" in read(
        run(min_subgroup_size=25), "findings.tsv"
    )


def test_the_artifacts_subjects_are_used(actions, counts, column, run):
    subjects, table = column(np.arange(72) // 2), table_artifact(counts)
    model = actions.fit_subgroups(table, actions.find_biclusters(table)[0], subjects=subjects)[0]
    cells = {"time": np.arange(72) // 2, "event": ["dead", "dead", "alive", "alive"] * 18}
    known = run(subgroups=actions.predict_subgroups(table, model)[0], **cells)
    assert "36 subjects with 18 events" in read(known, "findings.tsv")
    assert read(known, "curves.tsv") == read(run(subjects=subjects, **cells), "curves.tsv")


def test_the_page(actions, found, open_report):
    frame = with_covariates().to_dataframe().rename(columns={"sex": "=<b>sex"})
    frame.loc[frame.community == "lake", "relapsed"] = 0
    metadata = sample_metadata(**frame)
    columns = [metadata.get_column(name) for name in ("months", "relapsed")]
    options = {"covariates": metadata, "covariate_columns": ["age", "=<b>sex"]}
    report = open_report(actions.survival_plot(found.subgroups, *columns, **options)[0])
    assert "among 3 subgroups" in report.text and "'=<b>sex'" in report.text
    assert "no finite estimate" in report.text and "Number at risk" in report.text
    findings = report.table("findings").set_index("finding").verdict
    assert findings["survival"] == findings["beyond covariates"] == "yes"
    assert "'=<b>sex" in set(report.table("hazard-ratios").covariate)
    pairs = report.table("pairs")
    assert pairs["p, Holm-adjusted"][0] == pytest.approx(3 * pairs.p[0], rel=1e-4)
    report.assert_printable()
