"""Depth cannot be learned, and does not sway the prediction of new samples."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.metrics import recall_score

from q2_corrclass import CorrelationClassifier
from q2_corrclass._core.assessment import pooled
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.preparation.depth import Detection, binomial_quantile, matched_depths
from q2_corrclass._core.splitters import Folds
from q2_corrclass._core.statistics.scores import auc
from tests import nulls
from tests.studies import study_of

POPULATION = nulls.population(samples=400, features=120, depth=2000)


def held_out_auc(x, labels, **settings):
    study = study_of(x, labels)
    trials = Folds(cv=2).trials(study, ClassifierSettings(**settings))
    return auc(study.labels.codes, pooled((trial() for trial in trials), len(study)).scores)


@pytest.mark.parametrize("prepare", [np.asarray, nulls.as_proportions])
@pytest.mark.parametrize(
    "case",
    [
        nulls.depth_only,
        partial(nulls.depth_only, kept=0.01),
        nulls.depth_spread,
        nulls.depth_denoised,
    ],
)
def test_depth_alone_scores_as_chance_unless_it_is_wanted(case, prepare):
    studies = [case(POPULATION, np.random.default_rng(seed), size=400) for seed in range(6)]
    assert 0.45 < np.mean([held_out_auc(prepare(x), labels) for x, labels in studies]) < 0.55
    x, labels = studies[0]
    assert held_out_auc(prepare(x), labels, match_depth=False) > 0.6


@pytest.mark.parametrize("prepare", [np.asarray, nulls.as_proportions])
@pytest.mark.parametrize("trained, new", [(1, 0.1), (0.1, 1)])
def test_samples_of_another_depth_are_not_pushed_toward_a_class(trained, new, prepare):
    rng = np.random.default_rng(0)
    x, labels = nulls.halves(nulls.population(samples=800, features=200), rng, 800)
    rare = x.mean(axis=0) < np.quantile(x.mean(axis=0), 0.8)
    x = nulls.thin(x, np.where(np.outer(labels, rare), 0.35, 1), rng)  # class 1 is the poorer
    known, same, other = (
        prepare(nulls.thin(rows, kept, rng))
        for rows, kept in ((x[:200], trained), (x[200:], trained), (x[200:], new))
    )
    pushes = []
    for match_depth in (True, False):
        model = CorrelationClassifier(match_depth=match_depth).fit(known, labels[:200])
        pushes.append(abs(model.predict(other).mean() - model.predict(same).mean()))
    assert pushes[0] < 0.12 and pushes[1] > 0.2


def test_a_tenth_of_the_depth_costs_little_accuracy():
    rng = np.random.default_rng(0)
    x, _, labels = nulls.by_covariate(nulls.population(samples=500, features=120), rng, 500)
    model = CorrelationClassifier().fit(x[:150], labels[:150])
    full, tenth = (
        recall_score(labels[150:], model.predict(new), average="macro")
        for new in (x[150:], nulls.thin(x[150:], 0.1, rng))
    )
    assert full > 0.85 and tenth > full - 0.03


def test_a_real_difference_survives_matching():
    rng = np.random.default_rng(0)
    x, labels = nulls.abundance_only(POPULATION, rng)
    assert held_out_auc(nulls.thin(x, np.array([1, 0.1])[labels, None], rng), labels) > 0.95


def test_matching_only_removes_reads_and_says_how_many():
    x, labels = nulls.depth_only(POPULATION, np.random.default_rng(0))
    study = study_of(x, labels)
    matched = ClassifierSettings().matched(study)
    kept = matched.reads_kept
    thinned = matched.x.toarray()
    assert (thinned <= x).all() and (thinned == x)[labels == 1].all()
    found, wanted = (np.sort(thinned[labels == label].sum(axis=1)) for label in (0, 1))
    assert (np.abs(found - wanted) < 4 * np.sqrt(wanted)).all()
    assert kept == pytest.approx(thinned.sum() / x.sum()) == pytest.approx(2 / 11, abs=0.02)
    assert ClassifierSettings().fit(study).reads_kept == kept


@pytest.mark.parametrize(
    "settings, prepare",
    [
        (ClassifierSettings("published"), np.asarray),
        (ClassifierSettings(match_depth=False), np.asarray),
        (ClassifierSettings(), lambda x: x > 0),
        (ClassifierSettings(), lambda x: np.log1p(x) - 1),
    ],
)
def test_what_is_not_matched(settings, prepare):
    x, labels = nulls.depth_only(POPULATION, np.random.default_rng(0), size=20)
    study = study_of(prepare(x), labels)
    assert settings.matched(study) is study and settings.fit(study).reads_kept is None


def test_one_feature_has_no_proportion_to_learn_from():
    with pytest.raises(ValueError, match="100% of each"):
        CorrelationClassifier().fit(np.c_[2:12, np.zeros(10)], np.arange(10) % 2)


@given(st.lists(st.lists(st.integers(1, 50), min_size=6, max_size=6), min_size=2, max_size=4))
def test_matched_depths_are_the_least_at_each_rank(classes):
    depths, labels = np.ravel(classes).astype(float), np.repeat(range(len(classes)), 6)
    found = matched_depths(depths, labels, np.arange(len(depths)))
    assert (found <= depths).all()
    assert (np.sort(found.reshape(-1, 6)) == np.sort(classes).min(axis=0)).all()


def test_thinning_is_binomial():
    rng = np.random.default_rng(0)
    (levels, chance), counts = rng.random((2, 20_000)), np.floor(rng.lognormal(2, 2, 20_000))
    errors = binomial_quantile(levels, counts, chance) - stats.binom.ppf(levels, counts, chance)
    assert np.abs(errors).max() <= 1 and np.mean(errors != 0) < 0.003


def test_a_denoisers_floor_is_found_and_none_is_made_up():
    def detection(x):
        study = study_of(x)
        return Detection.fit(study.scale.as_reads(study.x))

    for prepare, unit in ((np.asarray, 1), (nulls.as_proportions, 4)):
        found = detection(prepare(POPULATION * (POPULATION >= 4)))
        assert found.unit == unit and found.chances[1:6].tolist() == [0, 0, 0, 1, 1]
        assert detection(prepare(POPULATION)).chances.min() == 1
    common = np.random.default_rng(0).poisson(8, (200, 50)).astype(float)
    assert Detection.fit(sparse.csr_matrix(common)).chances.min() == 1


@pytest.mark.parametrize("size", [3, 5])
def test_small_studies_claim_no_more_than_they_get_right(size):
    claimed, right = [], []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x, labels = nulls.halves(POPULATION, rng, 2 * size + 40)
        efficiency = np.exp(rng.normal(0, seed % 3, (2, x.shape[1])).clip(max=0))  # a third: none
        x, new = nulls.thin(x, efficiency[labels], rng), slice(2 * size, None)
        found = CorrelationClassifier().fit(x[: 2 * size], labels[: 2 * size]).predict_proba(x[new])
        claimed.append(found.max(axis=1))
        right.append(found.argmax(axis=1) == labels[new])
    claimed, right = np.array(claimed), np.array(right)
    assert claimed.mean() == pytest.approx(right.mean(), abs=0.05)
    assert right[claimed > 0.75].mean() > claimed[claimed > 0.75].mean() - 0.05
    assert np.mean(claimed[::3] > 0.9) < 0.02
