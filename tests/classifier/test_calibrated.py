"""What the default rule must achieve, and its parts against plain formulas."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from q2_corrclass import CorrelationClassifier
from q2_corrclass._core.classifier import abundance, similarity, structure
from q2_corrclass._core.classifier.linear_algebra import components
from q2_corrclass._core.classifier.ranks import fit_ranks
from q2_corrclass._core.classifier.weights import SUBJECT_CORRELATION, sample_weights
from q2_corrclass._core.model import UNLIKE
from q2_corrclass._core.preparation.scale import Continuous, Presence
from tests import designs
from tests.simulations import marked, rewired, same_structure, survey


def held_out_auc(x, labels):
    new = np.arange(len(labels)) % 2 == 0
    model = CorrelationClassifier().fit(x[~new], labels[~new])
    return roc_auc_score(labels[new], model.predict_proba(x[new])[:, 1])


@pytest.mark.parametrize("seed", range(10, 14))
def test_classes_that_differ_only_in_correlation(seed):
    assert held_out_auc(*rewired(seed, 200)) >= 0.97


@pytest.mark.parametrize("shift", [0, 0.15])
def test_no_drift_between_classes_of_20_and_200(shift):
    recalls = []
    for seed in range(12):
        x, labels = same_structure(seed, (120, 300), shift)
        new = np.r_[20:120, 320:420]
        model = CorrelationClassifier().fit(np.delete(x, new, 0), np.delete(labels, new))
        recalls.append(recall_score(labels[new], model.predict(x[new]), average=None))
    small, large = np.mean(recalls, axis=0)
    assert abs(small - large) < 0.1


def test_probabilities_are_calibrated():
    claimed, right = [], []
    for seed in range(8):
        x, labels = same_structure(seed, (200, 200), 0.2)
        new = np.arange(400) % 4 > 0
        probabilities = CorrelationClassifier().fit(x[~new], labels[~new]).predict_proba(x[new])
        claimed.append(probabilities.max(axis=1))
        right.append(probabilities.argmax(axis=1) == labels[new])
    assert np.mean(claimed) == pytest.approx(np.mean(right), abs=0.04)


@pytest.mark.parametrize("rule", ["calibrated", "published"])
@pytest.mark.parametrize("transform", [lambda x: x, lambda x: np.log(x + 0.5) - 3])
def test_a_sample_unlike_every_class_is_marked(rule, transform):
    x, labels = marked(0, 100)
    strangers = marked(1, 20)[0]  # another community altogether
    model = CorrelationClassifier(rule).fit(transform(x[::2]), labels[::2])
    assert model.unlike_every_class(transform(x[1::2])).mean() <= 0.05
    assert model.unlike_every_class(transform(strangers)).mean() >= 0.9


def test_landmarks_stand_in_for_all_samples(monkeypatch):
    studies = [survey(seed, 2400, 600, classes=2, effect=0.3) for seed in range(6)]
    approximate = np.mean([held_out_auc(*study) for study in studies])
    monkeypatch.setattr(similarity, "MAX_LANDMARKS", 10_000)
    exact = np.mean([held_out_auc(*study) for study in studies])
    assert 0.7 < approximate == pytest.approx(exact, abs=0.005)


def test_presence_and_proportions():
    x, labels = survey(1, 200, 300, classes=2)
    x = x.toarray()
    for table, kind in ((x > 0, "presence"), (x / x.sum(1, keepdims=True), "proportions")):
        model = CorrelationClassifier().fit(table[::2], labels[::2])
        assert model.values_ == kind
        assert balanced_accuracy_score(labels[1::2], model.predict(table[1::2])) > 0.75


def test_ranks_are_mid_ranks():
    x = np.random.default_rng(0).gamma(2, size=(300, 4))
    np.testing.assert_allclose(
        fit_ranks(x, Continuous(False, True))[1],
        (stats.rankdata(x, axis=0) - 0.5) / 300 - 0.5,
        atol=0.03,
    )
    present = (x > 2).astype(float)
    expected = (stats.rankdata(present, axis=0) - 0.5) / 300 - 0.5
    expected /= (expected.std(axis=0) * np.sqrt(12)) ** 0.5  # halfway to the spread without ties
    np.testing.assert_allclose(fit_ranks(sparse.csr_matrix(present), Presence())[1], expected)


def test_ridge_is_a_gaussian_process_with_a_subject_effect():
    points = np.random.default_rng(0).normal(size=(24, 3))
    kernel = np.exp(-(((points[:, None] - points) ** 2).sum(axis=2)))
    subjects, labels = np.arange(24) // 3, np.arange(24) // 12
    same = subjects[:, None] == subjects
    noise = similarity.RIDGE * (np.eye(24) + same * SUBJECT_CORRELATION / (1 - SUBJECT_CORRELATION))
    expected = kernel @ np.linalg.solve(kernel + noise, np.eye(2)[labels] - 0.5)
    out, weights = subjects % 4 == 0, sample_weights(labels, subjects)
    without, whole = similarity.fit_ridges(
        kernel, similarity.RIDGE * kernel, labels, subjects, weights, out[None]
    )
    np.testing.assert_allclose(kernel @ whole, expected, atol=2e-3)
    rest = (kernel + noise)[~out][:, ~out]
    expected = kernel[:, ~out] @ np.linalg.solve(rest, np.eye(2)[labels[~out]] - 0.5)
    np.testing.assert_allclose(kernel @ without, expected, atol=2e-3)


def test_structure_is_a_gaussian_likelihood():
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6)), np.arange(40) % 2
    for label in (0, 1):
        x[labels == label] = stats.zscore(x[labels == label])
    new = rng.normal(size=(5, 6))
    found = structure.fit_structure(x, labels, np.ones(40)).fit(new)
    covariances = []
    for label in (0, 1):
        values, axes = np.linalg.eigh(np.corrcoef(x[labels == label].T))
        covariances.append(
            axes
            * (structure.strengths(values, 6 * structure.NOISE_FRACTION, 20) + structure.FLOOR)
            @ axes.T
        )
    one, other = (stats.multivariate_normal(cov=cov).logpdf(new) for cov in covariances)
    np.testing.assert_allclose(found[:, 0] - found[:, 1], one - other)


def test_strengths_are_what_new_samples_show():
    rng = np.random.default_rng(0)
    spreads = np.sqrt(np.r_[11, np.ones(599)])
    x = rng.normal(size=(300, 600)) * spreads
    values, axes = np.linalg.eigh(x.T @ x / 300)
    found = structure.strengths(values, 600, 301)
    assert found[-1] == pytest.approx(((axes[:, -1] * spreads) ** 2).sum() - 1, rel=0.2)
    assert found[:-1].max() < 0.5 < values[-2] - 1


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_tiny_class_neither_wins_nor_loses_by_its_size(size):
    called_small = []
    for seed in range(20):
        x, labels = same_structure(seed, (size, 130))
        model = CorrelationClassifier().fit(x[:-100], labels[:-100])
        called_small.append(model.predict_proba(x[-100:])[:, 0].mean())
    assert 0.35 < np.mean(called_small) < 0.65 and np.ptp(called_small) < 0.6


def test_abundance_is_a_ridge_discriminant():
    """With no more features than axes, it allows for all the noise within classes."""
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    x = rng.normal(size=(60, 6)) @ rng.normal(size=(6, 6)) + np.outer(labels, [2, 1, 0, 0, 0, 0])
    x -= x.mean(axis=0)
    (found,) = abundance.fit_abundances(x, components(x, 6), labels, np.ones((1, 60)))
    means = np.array([x[labels == label].mean(axis=0) for label in (0, 1)])
    between, total = means.var(axis=0), x.var(axis=0)
    room = 1 + (60 * between / (between + total) / abundance.CHANCE) ** 2
    covariance = np.cov((x - means[labels]).T, bias=True) + np.diag(
        total * (1 + room.sum() / 60 / room)
    )
    expected = np.linalg.solve(covariance, means[1] - means[0])
    slopes = found.slopes[:, 1] - found.slopes[:, 0]
    np.testing.assert_allclose(slopes / slopes[0], expected / expected[0], atol=1e-4)
    assert np.ptp(found(means.mean(axis=0)[None])) < 1e-9


def test_correlations_get_weight_only_where_they_may_differ():
    def weighed(x, labels):
        return CorrelationClassifier().fit(x, labels).model_.weights()[2:].any()

    assert all(weighed(*rewired(seed, 40)) for seed in range(5))
    assert sum(weighed(*same_structure(seed)) for seed in range(20)) <= 2


def test_cross_validation_marks_strays_among_the_labelled():
    x, labels = marked(0, 60)
    x[[3, 70]] = marked(1, 2)[0][0], marked(2, 2)[0][0]
    unlike = designs.classified(x, labels)[0].status == UNLIKE
    assert unlike[[3, 70]].all() and unlike.mean() < 0.08


def test_a_feature_that_never_varied_has_no_rank():
    x = np.c_[np.eye(50)[0], np.ones(50), np.zeros(50)]
    ranks, _ = fit_ranks(sparse.csr_matrix(x), Presence())
    found = ranks(sparse.csr_matrix([[1.0, 0, 1]]), Presence())
    assert found[0, 0] > 0.5 and not found[0, 1:].any()
