"""Scores and their intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from q2_corrclass._core.statistics.scores import Estimate, Scorer
from q2_corrclass._reports.separation.estimates import interval, shown
from q2_corrclass._reports.separation.explanation import sentence


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_scores_and_bounds_are_those_of_scikit_learn_on_each_resample(seed, classes):
    rng = np.random.default_rng(seed)
    labels, subjects = np.arange(120) % classes, np.arange(120) // 3
    scores = rng.integers(5, size=(120, classes)) + np.eye(classes)[labels]  # with ties
    predicted, scorer = scores.argmax(axis=1), Scorer(labels, subjects, resamples=8)
    for found, metric, arguments in (
        (scorer.accuracy(predicted), metrics.accuracy_score, (labels, predicted)),
        (scorer.balanced_accuracy(predicted), metrics.balanced_accuracy_score, (labels, predicted)),
        (scorer.auc(scores), metrics.roc_auc_score, (np.eye(classes)[labels], scores)),
    ):
        each = [metric(*arguments, sample_weight=draws[subjects]) for draws in scorer.draws.T]
        low, high = np.quantile(each, [0.025, 0.975])
        assert found == pytest.approx((each[0], min(low, each[0]), max(high, each[0])))


def test_repeats_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    labels, predicted = rng.integers(2, size=(2, 30))
    once = Scorer(labels, None).accuracy(predicted)
    repeated = Scorer(labels.repeat(10), np.arange(30).repeat(10)).accuracy(predicted.repeat(10))
    assert repeated == pytest.approx(once)


def test_a_perfect_small_study_is_not_certain():
    labels = np.arange(10) % 2
    assert Scorer(labels, None).accuracy(labels) == pytest.approx((1, 0.025**0.1, 1))
    assert Scorer(labels, None).auc(np.eye(2)[labels]).low < 0.8


def test_rounding_never_flatters():
    assert shown(0.9998) == "0.999"
    assert interval(Estimate(0.6, 0.4996, 0.7001)) == "0.499 to 0.701"


@pytest.mark.parametrize(
    ("aucs", "words"),
    [
        ((0.9, 0.9, 0.5, 0.5), "differ in abundance (AUC 0.900), with no clear sign in corr"),
        ((0.9, 0.5, 0.9, 0.5), "differ in correlation structure"),
        ((0.9, 0.9, 0.7, 0.5), "mainly in abundance"),
        ((0.9, 0.7, 0.9, 0.5), "mainly in correlation"),
        ((0.9, 0.8, 0.8, 0.5), "both in abundance"),
        ((0.9, 0.5, 0.5, 0.5), "can be told apart, but not"),
        ((0.5, 0.5, 0.5, 0.5), "no clear difference"),
        ((0.9, 0.9, 0.5, 0.6), "some of any difference may be technical"),
        ((0.9, 0.9, 0.5, 0.9), "all of any difference may be technical"),
    ],
)
def test_the_plain_sentence(aucs, words):
    assert words in sentence(*(Estimate(auc, auc - 0.05, auc + 0.05) for auc in aucs))


def test_cross_validated_intervals_are_wider():
    labels, predicted = np.random.default_rng(0).integers(2, size=(2, 200))
    new, folded = (Scorer(labels, None, cross_validated=c).accuracy(predicted) for c in (0, 1))
    assert folded.high - folded.low == pytest.approx(2**0.5 * (new.high - new.low))
