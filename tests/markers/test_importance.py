"""Effects against a literal reading of DeLong, and rankings in studies with known answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import expit, logit

from q2_corrclass._core.classifier.importance import find_differences
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.statistics.effects import Ranking
from q2_corrclass._examples.artifacts import ids, table_artifact
from tests import nulls
from tests.planted import four_markers
from tests.simulations import rewired
from tests.studies import study_of

ABUNDANCE = 1.0, 0.5


def differences(*study, skills=ABUNDANCE, **settings):
    return find_differences(study_of(*study), ClassifierSettings(**settings), skills=skills)


def delong(inside, outside):
    wins = (np.sign(inside[:, None] - outside) + 1) / 2
    auc, units = wins.mean(), min(wins.shape)
    variance = wins.mean(axis=1).var() / len(inside) + wins.mean(axis=0).var() / len(outside)
    reach = stats.t.isf(0.025, units - 1) * np.sqrt(variance * units / (units - 1))
    return auc, *expit(logit(auc) + np.array([-reach, reach]) / (auc * (1 - auc)))


@given(st.integers(0, 999), st.booleans())
def test_effects_are_delongs(seed, continuous):
    rng = np.random.default_rng(seed)
    x, labels = rng.poisson([0.4, 1, 3, 9], (60, 4)) - 2.0 * continuous, np.arange(60) % 3
    toward = rng.integers(3, size=4)
    ranking = Ranking(x if continuous else sparse.csr_matrix(x))
    expected = [delong(v[labels == c], v[labels != c]) for v, c in zip(x.T, toward)]
    np.testing.assert_allclose(ranking.effects(labels, np.arange(60), toward), expected)


def test_repeats_of_a_subject_do_not_narrow_an_interval():
    x, labels = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2
    once, thrice = (
        Ranking(x[rows]).effects(labels[rows], rows, np.ones(3, int))
        for rows in (np.arange(20), np.arange(20).repeat(3))
    )
    np.testing.assert_allclose(once, thrice)


def test_a_perfect_marker_of_a_few_samples_is_not_certain():
    x, labels = np.arange(8.0)[:, None], np.arange(8) // 4
    auc, low, high = Ranking(x).effects(labels, np.arange(8), np.array([1]))[0]
    assert auc == high == 1 and low < 0.75


def test_depth_makes_no_feature_important():
    x, labels = nulls.depth_only(nulls.population(), np.random.default_rng(0), 0.02)
    matched, raw = (differences(x, labels, match_depth=on).profiles for on in (True, False))
    assert raw.effects[:10, 0].min() > 0.68 > matched.effects[:10, 0].max()


def test_the_kind_that_predicts_better_leads():
    x, labels = rewired(0)
    x[labels == 1, -1] *= 3
    for skills, kind in (((0.9, 0.7), 0), ((0.7, 0.9), 1), ((0.5, 0.5), 0)):
        parts = differences(x, labels, skills=skills).importances(*skills)
        assert parts[parts.sum(axis=1).argmax()].argmax() == kind
        assert parts.sum() == pytest.approx(1)
    assert not parts[:, 1].any()


def test_abundance_gives_no_importance_from_correlations():
    x, labels = nulls.five_lowered(nulls.population(), np.random.default_rng(0))
    assert not differences(x, labels, skills=(1, 1)).rewiring.any()


def test_a_batch_does_not_pass_for_a_class():
    rng = np.random.default_rng(0)
    x, labels, markers = four_markers(nulls.population(), rng, fold=5, size=200)
    batches = (rng.random(200) < np.where(labels, 0.85, 0.15)).astype(int)
    kit = np.setdiff1d(np.argsort(-(x > 0).sum(axis=0))[:12], markers)[0]
    x[batches == 0, kit] = 0
    assert differences(x, labels).profiles.columns[0] == kit
    found = differences(x, labels, None, batches).profiles
    assert kit not in found.columns[:4] and found.by_batch.shape == (2, 20, 3)


def test_the_report_describes_every_leading_feature(actions, column, exported):
    x, labels, markers = four_markers(nulls.population(features=60), np.random.default_rng(1))
    results = actions.classify_samples(
        table_artifact(x), column(labels.astype(str)), batch=column(list("aabb") * 40), cv=3
    )
    folder = exported(results.separation_plot)
    found = pd.read_csv(folder / "features.tsv", sep="\t", index_col=0)
    planted = found.loc[np.array(ids("taxon", 60))[markers]]
    assert set(found.index[:4]) == set(planted.index) and found["highest in"].notna().all()
    assert planted["highest in"].tolist() == [1, 1, 0, 0]
    assert (planted["AUC low"] > 0.5).all() and (planted["best rank"] <= 4).all()
    assert found["worst rank"].iloc[0] <= 2 and found["worst rank"].iloc[4:].max() > 20
    assert (planted["folds in the first 20"] == 3).all()
    means = 100 * nulls.as_proportions(x)[labels == 1][:, markers].mean(axis=0)
    np.testing.assert_allclose(planted["mean % of sample in 1"], means, rtol=0.05)
    present = (x[labels == 1][:, markers] > 0).mean(axis=0)
    np.testing.assert_allclose(planted["prevalence in 1"], present, atol=0.05)
    by_batch = pd.read_csv(folder / "features-by-batch.tsv", sep="\t", index_col=0)
    assert (by_batch.loc[planted.index, "AUC"] > 0.5).sum() == 8
