"""`compare-structure`."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from q2_corrclass._core.comparison import compare as module
from q2_corrclass._core.comparison.compare import ComparisonSettings, compare
from q2_corrclass._core.preparation.depth import match_depths
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests import literal
from tests.simulations import marked, rewired, same_structure
from tests.studies import study_of


def run(x, labels, subjects=None, kind="counts"):
    return compare(study_of(x, labels, subjects, values=kind), ComparisonSettings(99))


def test_correlations_and_phi_are_the_papers():
    x, labels = rewired(0, 30, 12)
    x = literal.pretreat(x)[:, 1:]
    found = run(x, labels, kind="continuous")
    expected = [np.corrcoef(x[labels == label].T) for label in (0, 1)]
    np.testing.assert_allclose(found.correlations, expected, atol=1e-12)
    assert found.phi == pytest.approx(abs(literal.phi(*map(literal.decompose, expected), 0.05)))


def test_power():
    assert np.mean([run(*rewired(seed, 50)).p_value <= 0.05 for seed in range(20)]) >= 0.95


@pytest.mark.parametrize(
    "options",
    [{"sizes": (30, 70)}, {"shift": 0.5}, {"depth_ratio": 10}, {"sizes": (8, 20), "features": 120}],
)
def test_false_alarms(options):
    found = [run(*same_structure(seed, **options)) for seed in range(50)]
    assert np.mean([one.p_value <= 0.05 for one in found]) <= 0.08
    assert np.mean([one.pair_q_values.min() <= 0.05 for one in found]) <= 0.08


@pytest.mark.parametrize("paired", [False, True])
def test_repeats_raise_no_false_alarms_given_subjects(paired):
    subjects = np.arange(20).repeat(4)
    labels = np.arange(80) % 2 if paired else subjects % 2
    honest, naive = [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(20, 15))[subjects] + 0.5 * rng.normal(size=(80, 15))
        honest.append(run(x, labels, subjects, "continuous").p_value)
        naive.append(run(x, labels, None, "continuous").p_value)
    assert np.mean(np.array(honest) <= 0.05) <= 0.08
    assert paired or np.mean(np.array(naive) <= 0.05) > 0.5


def test_depths_are_matched_by_subsampling():
    x, labels = same_structure(0, depth_ratio=10)
    thinned = match_depths(x, labels, np.random.default_rng(0))
    assert (thinned <= x).all()
    np.testing.assert_array_equal(*(np.sort(thinned[labels == c].sum(axis=1)) for c in (0, 1)))


def test_large_groups_are_sampled_across_subjects(monkeypatch):
    monkeypatch.setattr(module, "MAX_GROUP", 10)
    subjects = np.r_[np.zeros(41, int), 1:10, 10:60]
    rows = module._sample_subjects(np.repeat([0, 1], 50), subjects, np.random.default_rng(0))
    assert len(rows) == len(set(subjects[rows])) == 20


def test_the_report_names_the_rewired_pairs(actions, column, exported):
    x, labels = marked(0, 160, shifted=0)
    names = np.where(labels == 1, "linked", np.where(np.arange(320) % 2, "one", "two"))
    folder = exported(actions.compare_structure(table_artifact(x), column(names)).visualization)
    tests = pd.read_csv(folder / "tests.tsv", sep="\t")
    assert list(tests.columns[:5]) == ["group_a", "group_b", "phi", "p_value", "q_value"]
    assert list(tests["q_value"] < 0.05) == [True, True, False]
    np.testing.assert_allclose(
        tests["q_value"], stats.false_discovery_control(tests["p_value"]), 1e-5
    )
    pairs = pd.read_csv(folder / "feature-pairs.tsv", sep="\t").query("q_value <= 0.05")
    planted = pairs[["feature_1", "feature_2"]].isin(ids("taxon", 60)[:6]).all(axis=1)
    assert planted.sum() >= 20 and planted.mean() >= 0.85


def test_groups_with_nothing_in_common(actions, column, counts, groups):
    counts[:12, :10] = counts[12:, 10:] = 0
    with pytest.raises(ValueError, match="No two groups have 3 features in common"):
        actions.compare_structure(table_artifact(counts), column(groups))
