"""The numerics of `compare-structure`, and of a classifier's evidence from structure alone."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from q2_corrclass._core.comparison import compare as module
from q2_corrclass._core.comparison.compare import ComparisonSettings, compare, compare_groups
from q2_corrclass._core.comparison.conclusions import conclusions
from q2_corrclass._core.comparison.evidence import common_scores, held_out_fits, rewiring
from q2_corrclass._core.comparison.permutation import feature_tests
from q2_corrclass._core.comparison.scores import matched_scores
from q2_corrclass._core.folds import assign_folds
from q2_corrclass._core.statistics.scores import auc
from tests import literal, nulls
from tests.simulations import marked, rewired, same_structure
from tests.studies import study_of

QUICK = ComparisonSettings(99, max_features=40)
POPULATION = nulls.population(samples=400, features=80, depth=3000)
KINDS = {
    "counts": lambda x: x,
    "proportions": nulls.as_proportions,
    "presence": lambda x: 1.0 * (x > 0),
    "continuous": literal.pretreat,
}
NULLS = {
    "abundance_only": partial(nulls.abundance_only, size=300),
    "five_lowered": partial(nulls.five_lowered, size=300),
    "uncorrelated": lambda x, rng: nulls.uncorrelated(*nulls.abundance_only(x, rng, 300), rng),
    "tenth": partial(nulls.depth_only, size=300),
    "depth_spread": partial(nulls.depth_spread, size=300),
}


def run(x, labels, subjects=None, batches=None, kind="counts"):
    return compare(study_of(x, labels, subjects, batches, kind), QUICK)


def structure_alone(study, folds):
    scores = common_scores(study, 0)
    return scores and held_out_fits(study, scores, folds)


def rewiring_of(study):
    return rewiring(study, common_scores(study, 0), 0, [np.ones(len(study), bool)])


def held_out_auc(study):
    labels = study.labels.codes
    leads = structure_alone(study, assign_folds(labels, study.units.codes, 5, 0))
    return 0.5 if leads is None else auc(labels, leads)


def verdicts(x, labels, batches=None, kind="counts"):
    study = study_of(x, labels, None, batches, kind)
    return {each.name: each for each in conclusions(compare_groups(study, QUICK), study)}


def test_phi_is_the_papers():
    x, labels = rewired(0, 30, 12)
    matrices = [np.corrcoef(literal.pretreat(x)[labels == label].T) for label in (0, 1)]
    expected = abs(literal.phi(*map(literal.decompose, matrices), 0.05))
    assert run(x, labels).phi == pytest.approx(expected)


def test_correlations_are_those_of_normal_scores():
    x, labels = np.random.default_rng(0).lognormal(size=(50, 8)), np.repeat([0, 1], [20, 30])
    ranks = [stats.rankdata(x[labels == label], axis=0) for label in (0, 1)]
    expected = [np.corrcoef(stats.norm.ppf((each - 0.5) / len(each)).T) for each in ranks]
    found = run(x, labels, kind="continuous").changes
    np.testing.assert_allclose(found.correlations, expected, atol=1e-12)


def test_pair_tests_against_a_loop():
    rng = np.random.default_rng(0)
    z, labellings = rng.normal(size=(20, 4)), [rng.permutation(20) % 2 for _ in range(30)]
    products = [z[:, j] * z[:, k] for j in range(4) for k in range(j + 1, 4)]
    gaps = np.abs([[p[y == 1].mean() - p[y == 0].mean() for y in labellings] for p in products])
    gaps /= np.sqrt((gaps**2).mean(axis=1, keepdims=True))
    expected = [(1 + (gaps[:, 1:] >= gap).sum()) / (1 + 6 * 29) for gap in gaps[:, 0]]
    groupings = np.array([np.equal(labellings, label) / 10 for label in (0, 1)])
    np.testing.assert_allclose(feature_tests(z, groupings)[0].p_values, expected)


@settings(max_examples=8, deadline=None)
@given(st.sampled_from(list(KINDS)), st.integers(0, 1000))
def test_order_and_unit_change_nothing(kind, seed):
    rng = np.random.default_rng(seed)
    x, labels = rewired(seed, 30, 80)
    x = nulls.thin(x, 0.05, rng)
    x, rows, columns = KINDS[kind](x), rng.permutation(60), rng.permutation(80)
    unit, folds = 100 if kind == "proportions" else 1, np.arange(60) // 12
    study = study_of(x, labels, values=kind)
    one = structure_alone(study, folds)
    other = study_of(unit * x[rows][:, columns], labels[rows], values=kind)
    np.testing.assert_allclose(structure_alone(other, folds[rows]), one[rows], atol=1e-9)
    np.testing.assert_allclose(rewiring_of(other).excess[0], rewiring_of(study).excess[0][columns])


@pytest.mark.parametrize("kind", ["counts", "proportions", "continuous"])
def test_rewiring_is_found(kind):
    for seed in range(5):
        x, labels = rewired(seed, 50)
        study = study_of(KINDS[kind](x), labels, values=kind)
        assert compare(study, QUICK).p_value <= 0.05
        assert held_out_auc(study) > 0.9


def test_a_change_in_what_occurs_together_is_found():
    x, labels = rewired(0, 100, 40)
    present = 1.0 * (nulls.as_proportions(x) > np.median(nulls.as_proportions(x), axis=0))
    assert run(present, labels, kind="presence").p_value <= 0.05


def test_abundance_prevalence_and_depth_are_not_structure():
    rng, rows = np.random.default_rng(0), []
    for kind, case, _ in product(KINDS, NULLS, range(5)):
        x, labels = NULLS[case](POPULATION, rng)
        study = study_of(KINDS[kind](x[x.any(axis=1)]), labels[x.any(axis=1)], values=kind)
        found, excess = compare(study, QUICK), rewiring_of(study).excess[0]
        alarms = found.p_value <= 0.05, found.changed_pairs > 0, excess.any()
        rows.append((*alarms, held_out_auc(study)))
    assert (np.mean(rows, axis=0) <= (0.08, 0.1, 0.08, 0.52)).all()
    # No one case of one kind may hide behind the others.
    assert (np.reshape(rows, (-1, 5, 4)).mean(axis=1) <= (0.4, 0.4, 0.4, 0.57)).all()


def test_a_large_shift_in_a_large_study_is_not_structure():
    """Needs features thinned and samples centred: censoring alone leaves noise and closure."""
    found = [run(*same_structure(seed, (500, 500), shift=1.5)) for seed in range(8)]
    assert sum(each.p_value <= 0.05 for each in found) <= 1


@pytest.mark.parametrize(
    "transform",
    [
        nulls.as_proportions,
        lambda x: 7.3 * x,
        np.log1p,
        lambda x: np.log2(x + 1),
        lambda x: np.log10(nulls.as_proportions(x) + 1e-5),
    ],
)
def test_transformed_counts_are_compared_as_the_counts_are(transform):
    x, labels = nulls.depth_spread(POPULATION, np.random.default_rng(0), 60)
    x = x[:, np.count_nonzero(x, axis=0) > 30]
    x[:, 0] = 1  # one read, in every sample
    x = np.column_stack([x, np.zeros((60, 2))])
    scores = [
        matched_scores(
            study_of(cells, labels, values=kind), np.arange(1, 20), 0.1, np.random.default_rng(0)
        )
        for cells, kind in ((x, "counts"), (transform(x), "continuous"))
    ]
    np.testing.assert_allclose(scores[0].z, scores[1].z)


def test_importance_goes_to_the_rewired_features():
    found = rewiring_of(study_of(*marked(0, 160, shifted=0)))
    assert found.excess[0, :6].sum() > 0.9 * found.excess.sum()
    assert (found.tightest[:6] == 1).all() and (found.partner[:6] < 6).all()


def test_classes_with_nothing_in_common_give_no_evidence():
    x, labels = rewired(0, 20, 20)
    x[:20, :10] = x[20:, 10:] = 0
    study = study_of(x, labels)
    assert structure_alone(study, np.arange(40) % 5) is None
    assert not rewiring_of(study).excess[0].any()


@pytest.mark.parametrize("paired", [False, True])
def test_repeats_raise_no_false_alarms_given_subjects(paired):
    subjects = np.arange(20).repeat(4)
    labels = np.arange(80) % 2 if paired else subjects % 2
    honest, naive = [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(20, 15))[subjects] + 0.5 * rng.normal(size=(80, 15))
        honest.append(run(x, labels, subjects, kind="continuous").p_value)
        naive.append(1 if paired else run(x, labels, kind="continuous").p_value)
    assert np.mean(np.array(honest) <= 0.05) <= 0.08
    assert paired or np.mean(np.array(naive) <= 0.05) > 0.5


def test_groups_are_compared_within_batches():
    """The batches differ in both abundance and structure, and hold the groups unevenly."""
    labels = np.r_[np.arange(100) < 50, np.arange(100) < 10].astype(int)
    honest, naive = [], []
    for seed in range(12):
        x, batches = rewired(seed, 100, 40)
        x = nulls.thin(
            x, np.where(np.outer(batches, np.arange(40) % 2), 0.1, 1), np.random.default_rng(0)
        )
        honest.append(run(x, labels, None, batches).p_value <= 0.05)
        naive.append(run(x, labels).p_value <= 0.05)
    assert sum(honest) <= 1 and sum(naive) >= 10
    found = verdicts(*rewired(0, 60, 40), batches=np.r_[np.arange(110) % 3, [3] * 10])
    assert (found["structure"].verdict, found["batch"].verdict) == ("yes", "no")
    assert "10 samples had to be left out" in found["batch"].text


@pytest.mark.parametrize("each, verdict", [(1, "cannot tell"), (2, "cannot tell"), (6, "yes")])
def test_batches_of_one_group_are_the_units(each, verdict):
    x, labels = rewired(0, 60, 40)
    found = verdicts(x, labels, batches=each * labels + np.arange(120) % each)
    assert (found["structure"].verdict, found["batch"].verdict) == (verdict, "yes")
    assert (found["batch"].role == "caveat") == (verdict == "cannot tell")
    assert ("feature pairs" in found) == (verdict == "yes")


def test_presence_of_unlike_prevalence_cannot_tell():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    x = 1.0 * (rng.random((200, 20)) < 0.3 + 0.5 * labels[:, None])
    assert verdicts(x, labels, kind="presence")["structure"].verdict == "cannot tell"


def test_many_groups_have_no_changed_pair_by_luck():
    x = np.random.default_rng(0).normal(size=(200, 6))
    every = compare_groups(study_of(x, np.arange(200) % 10, values="continuous"), QUICK)
    alone = [stats.false_discovery_control(c.pairs.p_values).min() for c in every.changes.values()]
    assert min(alone) <= 0.05
    assert not any(found.changed_pairs for found in every.results.values())


def test_large_groups_are_sampled_across_subjects(monkeypatch):
    monkeypatch.setattr(module, "MAX_GROUP", 10)
    subjects = np.r_[np.zeros(41, int), 1:10, 10:60]
    rows = module._sample_subjects(np.repeat([0, 1], 50), subjects, np.random.default_rng(0))
    assert len(rows) == len(set(subjects[rows])) == 20
