"""Learning within batches, and centring a new one."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from q2_corrclass import CorrelationClassifier
from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.classifier.weights import crossed_batches, sample_weights
from q2_corrclass._core.model import CENTRED, ONE_SIDED, TOO_SMALL
from q2_corrclass._core.splitters import Folds, LeftOutBatches
from tests import nulls
from tests.studies import groups_of, study_of, table_of

POPULATION = nulls.population(1, samples=600, features=100)
COMMON = np.argsort(-np.count_nonzero(POPULATION, axis=0), kind="stable")


def lowered(x, samples, features, kept):
    chosen = np.outer(samples, np.isin(np.arange(x.shape[1]), features))
    return nulls.thin(x, np.where(chosen, kept, 1), np.random.default_rng(0))


@pytest.fixture(scope="module")
def cohort():
    """A model, and a new cohort whose protocol lowers the very features that the disease does."""
    labels = np.arange(600) % 2
    x = lowered(POPULATION, labels, COMMON[:20], 0.15)
    x = lowered(x, np.arange(600) >= 300, COMMON[:60:2], 0.15)
    return CorrelationClassifier().fit(x[:300], labels[:300]), x[300:], labels[300:]


def test_a_difference_between_batches_is_not_learned():
    batches = np.arange(300) // 150
    labels = (np.arange(300) % 10 == 0) ^ batches  # nine in ten of a batch are of one class
    x = lowered(POPULATION, np.r_[batches, np.arange(300) % 2], COMMON[:30], 0.1)
    leanings = [
        np.ptp(model.predict_proba(x[300:])[:, 1].reshape(-1, 2).mean(axis=0))
        for model in (
            CorrelationClassifier().fit(x[:300], labels, batches=b) for b in (batches, None)
        )
    ]
    assert leanings[0] < 0.05 and leanings[1] > 0.5


def test_weights_are_those_of_mantel_and_haenszel():
    labels, batches = np.array([0, 1, 1, 1, 0, 0, 1, 1, 0]), np.repeat([0, 1, 2], [4, 4, 1])
    cells = np.bincount(2 * batches + labels, sample_weights(labels, np.arange(9), batches))
    np.testing.assert_allclose(cells, [1.5, 1.5, 2, 2, 0], atol=0.01)  # 2 n₀ n₁ / n


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 0, 0, 1, 1], [0, 1, 0, 1, 2, 3, 2, 3]])
def test_classes_that_batches_keep_apart_are_not_compared_within_them(labels):
    study = study_of(POPULATION[:32], np.repeat(labels, 4), batches=np.arange(32) // 8)
    assert crossed_batches(study) is None


def test_centring_restores_the_threshold(cohort):
    model, x, labels = cohort
    alone, centred = (model.predict_proba(x, batches)[:, 1] for batches in (None, np.zeros(300)))
    assert np.mean((centred > 0.5) == labels) > np.mean((alone > 0.5) == labels) + 0.04
    assert roc_auc_score(labels, centred) > roc_auc_score(labels, alone) - 0.01


def test_an_uneven_batch_is_centred_by_its_own_mix(cohort):
    model, x, labels = cohort
    rows = (labels == 0) | (np.arange(300) < 90)
    assert model.predict(x[rows], np.zeros(rows.sum())).mean() == pytest.approx(45 / 195, abs=0.08)


def test_small_and_one_sided_batches_are_judged_alone(cohort):
    model, x, labels = cohort
    batches = np.select([np.arange(300) < 10, np.arange(300) < 150], [0, 1], 2 + labels)
    x, batches = x[batches < 3], batches[batches < 3]
    x[batches == 2] = POPULATION[300:][labels == 0][75:]  # healthy, and by the old protocol
    found = model.model_.predict(table_of(x), groups_of(batches, "batch"))
    np.testing.assert_array_equal(
        found.centring, np.array([TOO_SMALL, CENTRED, ONE_SIDED])[batches]
    )
    with pytest.warns(UserWarning) as caught:
        given = model.predict_proba(x, batches)
    assert [str(each.message)[-4:] for each in caught] == ["'0'.", "'2'."]
    np.testing.assert_allclose(given[batches != 1], model.predict_proba(x[batches != 1]))
    np.testing.assert_allclose(
        given[batches == 1][::-1], model.predict_proba(x[batches == 1][::-1], np.ones(140))
    )


def test_a_batch_that_lacks_classes_is_not_made_to_have_them():
    labels = np.arange(600) % 4
    x = POPULATION
    for label in range(4):
        x = lowered(x, labels == label, COMMON[label:48:4], 0.02)
    model, new = CorrelationClassifier().fit(x[:300], labels[:300]), np.arange(600) >= 300
    rows = new & (labels < 2)
    assert np.mean(model.predict(x[rows], np.zeros(150)) == labels[rows]) > 0.95


def test_only_batches_that_were_not_trained_on_are_centred():
    study = study_of(POPULATION[:90], np.arange(90) % 2, batches=np.arange(90) // 30)
    left_out, fold = (
        s.trials(study, ClassifierSettings())[0]() for s in (LeftOutBatches(), Folds())
    )
    assert (left_out.prediction.centring == CENTRED).all() and fold.prediction.centring is None


def test_the_published_rule_cannot_centre():
    model = CorrelationClassifier("published").fit(POPULATION[:20], np.arange(20) % 2)
    with pytest.raises(ValueError, match="cannot centre a batch"):
        model.predict(POPULATION[20:40], np.zeros(20))


def test_importances_find_the_markers(cohort):
    importances = cohort[0].feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert np.isin(np.argsort(-importances)[:10], COMMON[:20]).all()
