"""Scores and their intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from q2_corrclass._core.statistics.curves import (
    calibration,
    curve_cutoffs,
    operating_points,
    pair_aucs,
)
from q2_corrclass._core.statistics.scores import Estimate, Scorer, interval, shown


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_scores_are_those_of_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    labels = np.arange(120) % classes
    scores = rng.integers(5, size=(120, classes)) + np.eye(classes)[labels]  # with ties
    predicted, scorer = scores.argmax(axis=1), Scorer(labels, np.arange(120) // 3)
    found = scorer.accuracy(predicted), scorer.balanced_accuracy(predicted), scorer.auc(scores)
    assert [each.value for each in found] == pytest.approx(
        [
            metrics.accuracy_score(labels, predicted),
            metrics.balanced_accuracy_score(labels, predicted),
            metrics.roc_auc_score(np.eye(classes)[labels], scores),
        ]
    )


def test_intervals_are_those_of_a_bootstrap_of_the_units():
    """The subjects differ much in size, which the number of units alone cannot show."""
    rng = np.random.default_rng(0)
    subjects = np.arange(200).repeat(np.resize([1, 1, 1, 1, 12], 200))
    labels, groups = subjects % 2, subjects % 3
    new, old = (rng.normal(size=(2, 200, 1)) + np.arange(200)[:, None] % 2)[:, subjects] * [-1, 1]

    def scores(rows):
        scorer = Scorer(labels[rows], subjects[rows])
        return (
            scorer.auc(new[rows]),
            scorer.auc(new[rows], groups[rows]),
            scorer.gain(new[rows], old[rows]),
            scorer.balanced_accuracy(new[rows].argmax(axis=1)),
        )

    rows = np.arange(len(labels))
    draws = rng.multinomial(200, [1 / 200] * 200, 300)
    deviations = np.std([scores(rows.repeat(each[subjects])) for each in draws], axis=0)[:, 0]
    widths = [each.high - each.low for each in scores(rows)]
    assert widths == pytest.approx(2 * 1.96 * deviations, rel=0.12)


def test_groups_that_share_no_two_classes_show_nothing():
    labels = np.arange(40) % 2
    scorer, scores = Scorer(labels, None), np.eye(2)[labels]
    assert scorer.auc(scores, labels).value == 0.5
    assert scorer.gain(scores, -scores, labels) == (0, -1, 1)


def test_repeats_do_not_narrow_an_interval():
    rng = np.random.default_rng(0)
    labels, predicted = rng.integers(2, size=(2, 30))
    once = Scorer(labels, None).accuracy(predicted)
    repeated = Scorer(labels.repeat(10), np.arange(30).repeat(10)).accuracy(predicted.repeat(10))
    assert repeated == pytest.approx(once, abs=0.015)


def test_a_perfect_small_study_is_not_certain():
    labels = np.arange(10) % 2
    assert Scorer(labels, None).accuracy(labels) == pytest.approx((1, 0.025**0.1, 1), abs=0.05)
    assert Scorer(labels, None).auc(np.eye(2)[labels]).low < 0.8


def test_rounding_never_flatters():
    assert shown(0.9998) == "0.999"
    assert interval(Estimate(0.6, 0.4996, 0.7001)) == "0.499 to 0.701"


@pytest.mark.parametrize(("units", "too_small"), [(2, True), (3, True), (4, True), (5, False)])
def test_a_perfect_score_of_few_units_is_not_clear_however_many_their_repeats(units, too_small):
    subjects = np.arange(2 * units).repeat(20)
    scorer = Scorer(subjects % 2, subjects, cross_validated=True)
    assert scorer.too_small == too_small != scorer.auc(np.eye(2)[subjects % 2]).is_clear


@pytest.mark.parametrize("per_class", [3, 8, 30])
def test_an_interval_covers_the_true_auc(per_class):
    rng, labels = np.random.default_rng(0), np.arange(2 * per_class) % 2
    scorer, true = Scorer(labels, None), 0.8556  # Φ(1.5 / √2)
    scores = rng.normal(1.5 * labels, size=(100, len(labels)))
    found = [scorer.auc(np.c_[-each, each]) for each in scores]
    assert np.mean([each.low <= true <= each.high for each in found]) >= 0.93


def test_an_auc_within_groups_and_a_paired_gain_count_their_pairs():
    rng = np.random.default_rng(0)
    labels, groups = rng.integers(2, size=(2, 60))
    new, old = rng.integers(4, size=(2, 60)) + [labels, 0 * labels]
    pairs = np.outer(labels, 1 - labels) * (groups[:, None] == groups)
    aucs = [np.average(np.sign(s[:, None] - s) / 2 + 0.5, weights=pairs) for s in (new, old)]
    scorer, new, old = Scorer(labels, None), np.c_[-new, new], np.c_[-old, old]
    assert scorer.auc(new, groups).value == pytest.approx(aucs[0])
    assert scorer.gain(new, old, groups).value == pytest.approx(aucs[0] - aucs[1])
    assert scorer.gain(new, new) == (0, 0, 0)


@given(st.integers(0, 10**6))
def test_each_operating_point_is_what_its_threshold_gives(seed):
    rng = np.random.default_rng(seed)
    inside, scores = np.arange(40) < 15, rng.integers(12, size=40) / 11
    for point in operating_points(scores, inside, curve_cutoffs(scores, inside, 10))[
        1:-1
    ].itertuples():
        table = metrics.confusion_matrix(inside, scores >= point.threshold)
        rates, values = table.diagonal() / table.sum(axis=1), table.diagonal() / table.sum(axis=0)
        assert (point.specificity, point.sensitivity) == pytest.approx(rates)
        assert point[-1:-3:-1] == pytest.approx(values)


def test_the_auc_of_a_pair_is_among_its_own_samples():
    labels, scores = np.arange(60) % 3, np.random.default_rng(0).dirichlet(np.ones(4), 60)
    found, pair = pair_aucs(scores, labels), labels != 1
    expected = metrics.roc_auc_score(labels[pair] == 2, scores[pair, 2] / scores[pair, 0])
    assert found[0, 2] == pytest.approx(expected) and np.isnan(found[3]).all()


def test_true_probabilities_are_calibrated_whatever_the_sizes_of_the_classes():
    rng = np.random.default_rng(0)
    labels = (rng.random(40_000) < 0.15).astype(int)
    odds = np.exp(rng.normal(labels - 0.5))
    bins = calibration(np.c_[1 / (1 + odds), odds / (1 + odds)], labels)
    np.testing.assert_allclose(bins["fraction_right"], bins["mean_probability"], atol=0.03)


def test_cross_validated_intervals_are_wider():
    labels, predicted = np.random.default_rng(0).integers(2, size=(2, 200))
    new, folded = (Scorer(labels, None, cross_validated=c).accuracy(predicted) for c in (0, 1))
    assert folded.high - folded.low == pytest.approx(2**0.5 * (new.high - new.low), rel=0.05)
