"""The findings, on studies in which the right answer is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from q2_corrclass._actions.inputs import read_covariate
from q2_corrclass._core.classifier import rivals
from q2_corrclass._core.classifier.cautions import cautions
from q2_corrclass._core.classifier.conclusions import conclude
from q2_corrclass._core.duplicates import fingerprints
from q2_corrclass._core.model import UNLIKE, USUAL
from q2_corrclass._core.statistics.scores import Estimate
from q2_corrclass._core.table import Table
from q2_corrclass._examples.artifacts import ids, sample_metadata, table_artifact
from tests import designs, nulls
from tests.designs import analyse, cages, classified, covariate, lowered
from tests.studies import study_of, table_of

POPULATION = nulls.population(samples=160, features=120)
BIOLOGY = ("separation", "abundance", "structure")
either_kind = pytest.mark.parametrize("read", [np.asarray, nulls.as_proportions])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def download(exported):
    return lambda plot, name: pd.read_csv(exported(plot) / f"{name}.tsv", sep="\t", index_col=0)


def claims(findings):
    return {name for name, each in findings.items() if each.verdict == "yes"}


@either_kind
@pytest.mark.parametrize("case", [nulls.depth_only, nulls.depth_spread])
def test_depth_is_named_and_is_not_taken_for_biology(rng, case, read):
    x, labels = case(POPULATION, rng)
    findings = analyse(read(x), labels)[0]
    assert claims(findings) == {"depth"} and "of the reads" in findings["depth"].text
    assert all(each.role != "caveat" for each in findings.values())


def test_unmatched_depth_is_a_caveat(rng):
    depth = analyse(*nulls.depth_only(POPULATION, rng), match_depth=False)[0]["depth"]
    assert (depth.verdict, depth.role) == ("yes", "caveat")


@pytest.mark.parametrize("kept", [1, 0.1])
def test_presence_never_clears_depth(rng, kept):
    x, labels = nulls.depth_only(POPULATION, rng, kept)
    findings = analyse(x > 0, labels)[0]
    assert findings["depth"].verdict == "cannot tell" and "abundance" not in claims(findings)
    assert (findings["depth"].role == "caveat") == (kept < 1)


@either_kind
@pytest.mark.parametrize("options", [{}, {"gaps": 0.4, "idle": 10}, {"effect": 1 / 3}])
def test_the_table_adds_to_a_drug_only_with_a_real_effect(rng, options, read):
    study = covariate(POPULATION, rng, **options)
    findings, truth = analyse(**study | {"x": read(study["x"])})
    assert {"separation", "covariates"} <= claims(findings)
    beyond, real = findings["beyond covariates"], "effect" in options
    assert (beyond.verdict, beyond.role) == (("yes", "conclusion") if real else ("no", "caveat"))
    assert (truth.covariates.strata["low"][:2] > 0.5).tolist() == [real, real]


def test_a_gain_counts_from_chance(rng):
    labels, even = np.arange(60) % 2, np.arange(60) // 2 % 3
    found = analyse(lowered(POPULATION[:60], labels, rng), labels, covariates={"x": even})[1]
    assert found.covariates.together.value < 0.45 and found.covariates.beyond.without.value == 0.5


def test_covariates_are_read_with_their_gaps(column):
    def read(*cells):
        found = read_covariate(column(cells), pd.Index(ids("simulated", 4)[: len(cells)]))
        return np.nan_to_num(found.values, nan=-1).tolist(), found.levels

    assert read("31", "NA", "4.5", "not provided") == ([31, -1, 4.5, -1], ())
    assert read("none", "[Not Available]", "some") == ([0, -1, 1], ("none", "some"))
    assert read("+", "-", "n/a") == ([0, 1, -1], ("+", "-"))


def test_covariates_in_the_pipeline(actions, counts, groups, download):
    columns = {"group": groups, "age": np.r_[np.nan, 21:44], "name": ids("person", 24)}
    metadata = sample_metadata(**columns, sex=["f", "m"] * 12)
    given = table_artifact(counts), metadata.get_column("group")
    plot = actions.classify_samples(*given, covariates=metadata).separation_plot
    findings, table = download(plot, "findings")["verdict"], download(plot, "covariates")
    assert len(findings) == 9 and findings["covariates"] == "yes"
    assert list(table.index.unique()) == ["age", "sex"]
    assert table["in a"].tolist() == ["26 (23.5 to 28.5)", "1 (8%)", "6 (50%)", "6 (50%)"]
    for names, message in ("name", "24 different"), ("bmi", "no column"), ("group", "another role"):
        with pytest.raises(ValueError, match=message):
            actions.classify_samples(*given, covariates=metadata, covariate_columns=[names])
    with pytest.raises(ValueError, match="without covariates"):
        actions.classify_samples(*given, covariate_columns=["age"])


@either_kind
def test_duplicates_stay_in_one_fold_and_are_named(rng, read):
    x, labels = nulls.duplicated(POPULATION, rng)
    findings, truth = analyse(read(x), labels)
    assert not claims(findings) and truth.units == 160
    assert "48 samples were entered more than once" in findings["overlap"].text


@pytest.mark.parametrize("read", [np.asarray, nulls.as_proportions, np.sign, np.log1p])
def test_samples_that_are_equal_by_chance_are_not_duplicates(rng, read):
    x = rng.multinomial(12, [0.6, 0.2, 0.1, 0.05, 0.05], 300)
    values = "continuous" if read is np.log1p else "auto"
    assert len(np.unique(x, axis=0)) < 200
    assert not study_of(read(x), values=values).duplicates
    deep = read(nulls.population(samples=20)[np.r_[:20, 3]])
    assert study_of(deep, values=values).duplicates == [(3, 20)]


@given(st.integers(0, 10**6))
def test_a_fingerprint_ignores_order_unit_and_absent_features(seed):
    rng, table = np.random.default_rng(seed), table_of(POPULATION[:5])
    order, features = rng.permutation(121), table.features.append(pd.Index(["new"]))
    x = np.c_[table.x, np.zeros(5)][:, order] * rng.uniform(1e-6, 100, (5, 1))
    marks = fingerprints(table)
    np.testing.assert_array_equal(fingerprints(Table(x, table.samples, features[order])), marks)
    assert not np.isin(fingerprints(Table(x, table.samples, features)), marks).any()


def test_a_duplicate_joins_two_subjects_and_both_names_are_known(column):
    study = study_of(POPULATION[[0, 1, 2, 0]], subjects=list("abcd"))
    new = study_of(POPULATION[5:7], subjects=["d", "e"]).subjects
    assert study.subjects.codes.tolist() == [0, 1, 2, 0]
    assert study.training_set().held_out(pd.Index(["x", "y"]), new).tolist() == [False, True]


def test_a_model_knows_its_subjects_and_its_samples(actions, column, download, rng):
    people = np.tile(np.arange(20), 3)
    x, labels = nulls.thin(POPULATION[people], 0.5, rng), people % 2
    fitted = actions.fit_classifier(table_artifact(x[:40]), column(labels), column(people))

    def findings(rows, **options):
        new = ids("new", 20)
        found = actions.predict_classification(table_artifact(x[rows], samples=new), *fitted)
        options = {name: column(cells, new) for name, cells in options.items()}
        (plot,) = actions.separation_plot(found[2], metadata=column(labels[rows], new), **options)
        table = download(plot, "findings")
        return *table["verdict"][["separation", "overlap"]], table["text"]["separation"]

    for found in findings(np.s_[:20]), findings(np.s_[40:], subjects=people[40:]):
        assert found[:2] == ("cannot tell", "yes") and "20 training samples" in found[2]
    unknown = findings(np.s_[40:])
    assert unknown[1] == "cannot tell" and "held-out" not in unknown[2]


def test_an_unlabelled_visit_of_a_trained_subject_is_not_held_out(actions, column, download, rng):
    people = np.r_[:12, 0, 12, 13]
    x, labels = nulls.thin(POPULATION[people], 0.5, rng), [*"ab" * 6, *[np.nan] * 3]
    x[14] = x[1]
    found = actions.classify_samples(table_artifact(x), column(labels), subjects=column(people))
    assert download(found.separation_plot, "samples")["held_out"][12:].tolist() == [
        "no",
        "yes",
        "no",
    ]
    assert download(found.separation_plot, "findings")["verdict"]["overlap"] == "no"


def test_subjects_that_the_folds_split_do_not_pass_as_held_out(actions, column, download, rng):
    people = np.arange(12).repeat(4)
    table = table_artifact(nulls.thin(POPULATION[people], 0.5, rng))
    leaky = actions.classify_samples(table, column(people % 2)).affinities
    found = download(*actions.separation_plot(leaky, subjects=column(people)), "findings")
    assert found["verdict"][["separation", "overlap"]].tolist() == ["cannot tell", "yes"]


@either_kind
@pytest.mark.parametrize("per_class", [1, 2, 6])
def test_cages_dealt_to_classes_show_no_separation(rng, per_class, read):
    study = cages(POPULATION, rng, per_class)
    findings, truth = analyse(**study | {"x": read(study["x"])})
    assert not claims(findings) & set(BIOLOGY) and "batch" in claims(findings)
    assert truth.units == (2 * per_class if per_class > 1 else 96)


def test_a_real_effect_shows_through_enough_cages(rng):
    cage = np.arange(160) % 16
    findings = analyse(lowered(POPULATION, cage % 2 == 1, rng), cage % 2, batches=cage)[0]
    assert {"separation", "abundance", "transfer"} <= claims(findings)


def test_shuffles_move_whole_cages_and_stay_within_crossed_batches(rng):
    batch = np.arange(160) % 8
    for labels, nested in (batch % 2, True), (np.arange(160) < 10 + 15 * batch, False):
        shuffled = next(study_of(POPULATION, labels, batches=batch).shuffles(rng))
        before, after = np.bincount(batch, labels), np.bincount(batch, shuffled)
        assert (shuffled != labels).any() and sorted(before) == sorted(after)
        assert (before != after).any() == nested


def test_a_class_with_batches_to_itself_is_a_caveat():
    labels = np.arange(90) % 3
    batch = analyse(POPULATION[:90], labels, batches=2 * (labels == 2) + np.arange(90) % 2)[0][
        "batch"
    ]
    assert batch.role == "caveat" and "'2' has batches to itself" in batch.text


@pytest.mark.parametrize(("effect", "verdict"), [(0, "cannot tell"), (1 / 3, "yes")])
def test_batches_of_one_class_do_not_vouch_for_transfer(rng, effect, verdict):
    labels, batches = np.arange(160) % 3, np.arange(160) % 2
    x = lowered(lowered(POPULATION, labels == 2, rng), labels == 1, rng, effect)
    transfer = analyse(x, labels, batches=batches + 2 * (labels == 2))[0]["transfer"]
    assert (transfer.verdict, transfer.role) == (verdict, "caveat")


def test_transfer_goes_by_how_much_of_the_lead_is_lost(rng):
    labels = np.arange(60) % 2
    truth = analyse(POPULATION[:60], labels, batches=np.arange(60) // 30)[1]
    for auc, *expected in (
        (0.85, "yes", "conclusion"),
        (0.75, "yes", "caveat"),
        (0.65, "no", "caveat"),
    ):
        left_out, change = (Estimate(each, each - 0.02, each + 0.02) for each in (auc, auc - 0.9))
        truth.batches = replace(truth.batches, left_out={"AUC": left_out}, change=change)
        found = rivals.transfer(truth, separated=True)
        assert [found.verdict, found.role] == expected


def test_the_matrix_shows_a_cohort_that_does_not_carry_over(rng):
    labels, cohort = np.arange(160) % 2, np.arange(160) // 54
    x = lowered(POPULATION, (labels == 1) ^ (cohort == 2), rng)
    matrix = analyse(x, labels, batches=cohort)[1].batches.matrix
    same = np.equal.outer(*[np.arange(3) == 2] * 2)
    assert matrix[same].min() > 0.75 and matrix[~same].max() < 0.25


@either_kind
def test_three_against_three_show_nothing_even_if_perfect(rng, read):
    x, labels = nulls.halves(POPULATION, rng, 6)
    x[labels == 1, :60] = x[labels == 0, 60:] = 0
    findings, truth = analyse(read(x), labels)
    assert truth.scores["AUC"].value == 1 and truth.scores["AUC"].low < 0.5
    assert {findings[name].verdict for name in BIOLOGY} == {"cannot tell"}


def test_prevalences_and_cutoffs_decide(actions, classifier, counts, rng):
    table = table_artifact(counts + counts[::-1] * rng.integers(3, size=(24, 1)))

    def predict(**options):
        found = actions.predict_classification(table, classifier, **options)
        return found.predictions.view(pd.Series), found.probabilities.view(pd.DataFrame)["b"]

    usual, equal = predict()
    called, rare = predict(prevalences=["b=0.1"])
    np.testing.assert_allclose(rare, equal / (equal + 9 * (1 - equal)))
    assert (called == "b").tolist() == (rare > 0.5).tolist() != (usual == "b").tolist()
    called = predict(cutoff=0.2, positive_class="b")[0]
    assert (called == "b").tolist() == (equal >= 0.2).tolist() != (usual == "b").tolist()
    for options, message in (
        ({"cutoff": 0.2}, "together"),
        ({"cutoff": 0.2, "positive_class": "c"}, "no class 'c'"),
        ({"prevalences": ["b=10"]}, "cannot be used"),
        ({"prevalences": ["a=0.5", "b=0.1"]}, "add up to 0.6"),
    ):
        with pytest.raises(ValueError, match=message):
            predict(**options)


def test_a_new_batch_is_centred_unless_it_is_small_or_one_sided(actions, column, page_text, rng):
    labels, new = np.arange(160) % 2, ids("new", 80)
    x = lowered(lowered(POPULATION, labels == 1, rng), np.arange(160) >= 80, rng, 0.1)
    fitted = actions.fit_classifier(
        table_artifact(x[:80]), column(labels[:80]), batch=column(np.arange(80) // 40)
    )
    batch = np.r_[
        ["mixed"] * 30, np.where(labels[30:80], "cases", [f"few-{n % 3}" for n in range(50)])
    ]
    table = table_artifact(x[80:], samples=new)
    alone, centred = (
        actions.predict_classification(table, *fitted, batch=each)
        for each in (None, column(batch, new))
    )
    before, after = (each.probabilities.view(pd.DataFrame) for each in (alone, centred))
    assert np.isclose(before, after).all(axis=1).tolist() == (batch != "mixed").tolist()
    page = page_text(*actions.separation_plot(centred.affinities))
    assert "centred on themselves: 'mixed'" in page and "one-sided to centre: 'cases'" in page
    assert "usable samples): 'few-0'" in page and "differences within batches" in page


def test_borderline_evidence_is_not_claimed_where_the_classifier_shows_nothing(rng):
    record, truth = classified(*nulls.halves(POPULATION, rng, 60))
    for low, verdict in (0.51, "cannot tell"), (0.6, "yes"):
        truth.evidence["abundance"] = Estimate(low + 0.1, low, low + 0.2)
        assert conclude(record, truth)[1].verdict == verdict


@pytest.mark.parametrize(("unlike", "cautioned"), [(3, []), (20, ["unlike samples"])])
def test_unlike_samples_are_counted_and_only_many_are_a_caveat(rng, unlike, cautioned):
    record, truth = classified(*nulls.halves(POPULATION, rng, 40))
    record.status[:] = np.where(np.arange(40) < unlike, UNLIKE, USUAL)
    assert f"{unlike} samples are unlike every class" in conclude(record, truth)[0].text
    assert [each.name for each in cautions(record, truth)] == cautioned


def test_lopsided_batches_are_no_separation_unless_there_is_an_effect():
    def verdicts(seed, effect):
        study = designs.lopsided(nulls.population(seed), np.random.default_rng(seed), effect)
        findings = designs.analyse(**study)[0]
        return {findings[name].verdict for name in ("separation", "abundance", "transfer")}

    assert not any("yes" in verdicts(seed, 0) for seed in range(4))
    assert verdicts(0, 1 / 3) == {"yes"}


@pytest.mark.parametrize("other, warned", [("not provided", True), ("none", False)])
def test_a_class_whose_name_means_a_gap_is_pointed_out(other, warned):
    found = cautions(*classified(POPULATION[:30], ["case", "control", other] * 10))
    assert ("blank classes" in {each.name for each in found}) == warned
