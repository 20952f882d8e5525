"""`subgroup-associations`: textbook tests, false alarms among repeated measures, and the page."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy import stats

from q2_corrclass._core.resources import MEMORY_VARIABLE
from q2_corrclass._core.statistics.dependence import dependence
from q2_corrclass._core.subgroups.associations import Variable, associate
from q2_corrclass._core.subgroups.biclusters import Bicluster, BiclusterList
from q2_corrclass._core.subgroups.transitions import rate_interval, transitions
from q2_corrclass._examples.artifacts import ids, sample_metadata
from q2_corrclass._examples.subgroups import COMMUNITY
from tests.cohorts import cohort_of, meaningless


def relate(values, groups, subjects=None, numeric=False, shuffles=20_000):
    subjects = np.arange(len(groups)) if subjects is None else subjects
    return dependence(
        np.asarray(values) * 1.0, numeric, np.asarray(groups) * 1, subjects, shuffles, 0
    )


def associated(frame, groups, subjects=None):
    cohort = cohort_of(groups, subjects)
    return associate(cohort, [Variable(c) for _, c in frame.set_axis(cohort.samples).items()], 0)


def test_independent_samples_get_the_textbook_tests():
    rng = np.random.default_rng(1)
    groups = rng.integers(3, size=401)
    kinds = np.where(rng.random(401) < 0.1, groups, rng.integers(4, size=401))
    numbers = rng.normal(0.12 * groups).round(1)
    table, found = pd.crosstab(groups, kinds).to_numpy(), relate(kinds, groups)
    assert found.effect == pytest.approx(stats.contingency.association(table))
    assert found.p == pytest.approx(stats.chi2_contingency(table).pvalue, rel=0.25)
    kruskal = stats.kruskal(*(numbers[groups == group] for group in range(3)))
    found = relate(numbers, groups, numeric=True)
    assert found.effect == pytest.approx(np.sqrt(kruskal.statistic / 400))
    assert found.p == pytest.approx(kruskal.pvalue, rel=0.25)


def test_whole_subjects_trade_a_value_that_is_constant_in_each():
    rng = np.random.default_rng(0)
    subjects = np.arange(8).repeat(rng.integers(2, 12, 8))
    groups = rng.random(len(subjects)) < np.where(subjects < 4, 0.8, 0.3)
    fractions = pd.Series(groups).groupby(subjects).mean()
    gaps = [
        abs(fractions[list(four)].mean() - fractions.mean()) for four in combinations(range(8), 4)
    ]
    found = relate(subjects < 4, groups, subjects)
    assert found.p == pytest.approx(np.mean(np.array(gaps) >= gaps[0] - 1e-9), rel=0.2)
    assert not found.varies and np.isnan(found.within)


def test_pairs_get_mcnemars_exact_test():
    groups = np.array([[0, 1]] * 11 + [[1, 0]] * 3 + [[0, 0]] * 30 + [[1, 1]] * 30).ravel()
    found = relate(np.arange(148) % 2, groups, np.arange(148) // 2)
    assert np.isnan(found.between)
    assert found.p == pytest.approx(stats.binomtest(3, 14).pvalue, rel=0.25)


def test_meaningless_columns_among_runs_in_time_raise_few_alarms():
    rng, found = np.random.default_rng(0), []
    subjects = np.arange(30).repeat(rng.integers(1, 25, 30))
    for _ in range(30):
        walk = pd.Series(rng.normal(size=len(subjects))).groupby(subjects).cumsum()
        found.append(associated(meaningless(subjects, rng), np.digitize(walk, [-1, 2]), subjects))
    p = pd.concat(each.frame() for each in found).set_index("column").p_value
    assert 0.01 < (p < 0.05).mean() < 0.07 and (p["runs: random walk"] < 0.05).mean() < 0.2


def test_rare_values_that_never_meet_within_subjects_are_no_evidence():
    place = np.arange(300) % 20
    assert relate(place == 0, place == 1, np.arange(300) // 20).p > 0.2


def test_subjects_with_one_sample_raise_no_alarms():
    rng, subjects = np.random.default_rng(0), np.arange(60).repeat([1] * 15 + [20] * 45)
    draws = rng.integers(2, size=(100, 2, len(subjects)))
    assert np.mean([relate(*each, subjects, shuffles=500).between < 0.05 for each in draws]) < 0.1


def test_the_significant_come_first_by_size_and_q_values_are_bh():
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    frame = pd.DataFrame({f"{shift}": rng.normal(shift * groups) for shift in (0, 1, 3, 0.05, 2)})
    found = associated(frame, groups).frame()
    assert found.column[:3].tolist() == ["3", "2", "1"]
    np.testing.assert_allclose(found.q_value, stats.false_discovery_control(found.p_value))
    pd.testing.assert_frame_equal(associated(frame.iloc[:, ::-1], groups).frame(), found)


def test_too_few_subjects_or_one_subgroup_cannot_tell():
    subjects = np.arange(80) // 20
    frame = pd.DataFrame({"kit": np.where(subjects < 2, "a", "b").astype(object)})
    for groups in (subjects // 2, 0 * subjects):
        assert associated(frame, groups, subjects).findings()[0].verdict == "cannot tell"


def test_rare_categories_are_pooled():
    plates = pd.DataFrame({"plate": np.repeat(ids("plate", 130), 3).astype(object)})
    (found,) = associated(plates, np.arange(390) // 195).significant
    assert found.profile.shape == (2, 100) and "rarest 31" in found.note


def test_changes_are_counted_between_visits_in_order():
    subjects = list("aaaabbbbcd")
    groups, times = [1, 0, 0, 0, 1, 0, 1, 1, 2, 2], [10, 2, 1, 2, 1, 2, 2, 3, 1, np.nan]
    cohort = cohort_of(groups, subjects)
    found = transitions(cohort, pd.Series(times, cohort.samples, name="day"))
    assert found.counts.to_numpy().tolist() == [[1, 1], [0, 1]]
    assert list(found.ambiguous) == ["s00005", "s00006"] and list(found.undated) == ["s00009"]
    assert "1 of 3 steps" in found.finding().text and found.finding().verdict == "cannot tell"


def test_the_interval_of_a_rate_allows_for_subjects():
    rng, trials = np.random.default_rng(0), pd.Series([12] * 25)
    ends = [
        rate_interval(pd.Series(rng.binomial(12, rng.beta(0.6, 1.4, 25))), trials)
        for _ in range(200)
    ]
    assert 0.91 < np.mean([low < 0.3 < high for low, high in ends]) < 0.99


@pytest.fixture(scope="module")
def untidy():
    rng, place = np.random.default_rng(0), np.arange(72)
    numbers = rng.normal(size=72).round(3)
    columns = {
        "=<i>kit": np.array(["<b>a", "b", "b"])[COMMUNITY],
        "kit number": np.where(COMMUNITY == 0, 2, 1 + 2 * (place // 3 % 2)),
        "ph": ["not provided", "<4", *map(str, numbers[2:] + 3 * COMMUNITY[2:])],
        "extracted": [str(np.datetime64("2020-01-01") + day) for day in place],
        "shipped": [f"{day % 28 + 1}.{day // 28 + 1}.2020" for day in place],
        "subject": place // 3,
        "person": np.repeat(ids("p", 24), 3),
        "visit": place % 3,
        "barcode": ids("code", 72),
        "study": ["one"] * 72,
        "empty": np.full(72, np.nan),
        "rare": np.where(place % 20, np.nan, numbers),
        "sparse": np.where(place % 4, np.nan, numbers),
        "sex": ["male", "Male", "female"] * 24,
        "weight": [f"{60 + each},5" for each in place // 2],
    }
    return sample_metadata(**columns, **{f"noise {n}": rng.normal(size=72) for n in range(7)})


def test_the_page(actions, found, untidy, open_report):
    columns = {"subjects": untidy.get_column("subject"), "time": untidy.get_column("visit")}
    report = open_report(actions.subgroup_associations(found.subgroups, untidy, **columns)[0])
    table = report.table("associations").set_index("column")
    assert set(table.index[table.q_value < 0.05]) == {"'=<i>kit", "kit number", "ph", "extracted"}
    assert table.measure[["kit number", "ph", "extracted"]].tolist() == ["V", "η", "η"]
    assert table.contrast["'=<i>kit"] == "'<b>a' is 100% of S1 and 0% of the rest"
    reasons = report.table("columns").set_index("column").reason
    expected = {
        "subject": "Names the subjects",
        "person": "Identifies subjects",
        "visit": "same mix in every subject",
        "barcode": "Identifies samples",
        "shipped": "year-month-day",
        "study": "one value",
        "empty": "Blank",
        "rare": "Mostly blank: 4 values",
        "sparse": "tested on the 18 samples",
        "sex": "'Male' and 'male'",
        "weight": "'60,5'",
        "ph": "2 samples: 'not provided', '<4'",
    }
    assert set(reasons.index) == set(expected)
    assert all(text in reasons[name] for name, text in expected.items())
    findings = report.table("findings").set_index("finding").verdict
    assert findings["associations"] == findings["more lasting than chance"] == "yes"
    assert "0 of 48 steps" in report.text and "'=<i>kit'" in report.text
    assert "<b>a" in report.frame.locator(".legendtext").all_text_contents()
    report.assert_printable()


def test_bad_inputs(actions, found, untidy, page_text):
    def run(metadata=untidy, **options):
        return actions.subgroup_associations(found.subgroups, metadata, **options)[0]

    fewer, subjects = untidy.filter_ids(untidy.ids[2:]), untidy.get_column("subject")
    for options, message in (
        ({"time": untidy.get_column("visit")}, "needs subjects too"),
        ({"time": untidy.get_column("study"), "subjects": subjects}, "'one', in sample"),
        ({"subjects": untidy.get_column("rare")}, "'rare' is blank.* for 68 samples"),
        ({"metadata": fewer}, "lacks 2 samples"),
        ({"min_subgroup_size": 31}, "Lower min_subgroup_size"),
    ):
        with pytest.raises(ValueError, match=message):
            run(**options)
    text = page_text(run(fewer, missing_samples="ignore"))
    assert (
        "not in the metadata</dt><dd>2 samples" in text and "repeat in 'person', 'subject'" in text
    )


def test_both_pages_take_community_types_and_either_level(actions, table, metadata, page_text):
    def pages(subgroups, **options):
        follow_up = map(metadata.get_column, ("months", "relapsed"))
        return (
            page_text(actions.subgroup_associations(subgroups, metadata, **options)[0]),
            page_text(actions.survival_plot(subgroups, *follow_up, **options)[0]),
        )

    types = actions.type_communities(table, types=3, restarts=2, resamples=0).subgroups
    for text in pages(types):
        assert "3 subgroups" in text and "The cut was forced" in text

    samples, taxa = np.array(ids("simulated", 72), object), ids("taxon", 40)
    outer = Bicluster("outer", tuple(samples[COMMUNITY < 2]), tuple(taxa[:12]))
    inner = Bicluster("inner", tuple(samples[COMMUNITY == 1]), tuple(taxa[6:12]))
    biclusters = qiime2.Artifact.import_data("Biclusters", BiclusterList((outer, inner)))
    (model,) = actions.fit_subgroups(table, biclusters, gate=False)
    (nested,) = actions.predict_subgroups(table, model)
    for level, expected in (("fine", "3 subgroups"), ("coarse", "2 subgroups")):
        for text in pages(nested, level=level):
            assert expected in text and f"at the {level} level" in text


def test_what_cannot_fit_is_refused_before_any_test(actions, found, metadata, monkeypatch):
    monkeypatch.setattr("q2_corrclass._core.subgroups.associations.dependence", None)
    monkeypatch.setenv(MEMORY_VARIABLE, "0.001")
    with pytest.raises(ValueError, match="in 3 subgroups needs about .* min_subgroup_size"):
        actions.subgroup_associations(found.subgroups, metadata)


def test_a_column_that_cannot_be_read_is_a_caveat(actions, found, page_text):
    metadata = sample_metadata(sex=["Male", "male", "female"] * 24, age=np.arange(72.0))
    text = page_text(actions.subgroup_associations(found.subgroups, metadata)[0])
    assert "1 column could not be read, and so went untested" in text
