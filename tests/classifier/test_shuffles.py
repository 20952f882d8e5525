"""The permutation test, which learns once what needs no labels."""

from itertools import islice

import numpy as np
import pytest

from q2_corrclass._core.classifier.model import ClassifierSettings
from q2_corrclass._core.model import Method
from q2_corrclass._core.splitters import Folds, Shuffles
from tests import designs, nulls
from tests.simulations import rewired
from tests.studies import study_of

POPULATION = nulls.population(samples=120, features=60)
SETTINGS = ClassifierSettings()


@pytest.mark.parametrize("prepare", [np.asarray, np.log1p])
@pytest.mark.parametrize(
    "grouped", [{}, {"subjects": np.arange(80) // 2}, {"batches": [0, 1] * 40}]
)
def test_the_short_cut_scores_as_whole_fits_do(prepare, grouped):
    x, labels = rewired(0, 40, 40)
    study = SETTINGS.matched(study_of(prepare(x), labels, **grouped))
    out = Folds().assign(study) == 0
    labellings = np.array([labels, *islice(study.shuffles(np.random.default_rng(0)), 3)])
    job = study.rows(~out), study.x[out], labellings[:, ~out]
    np.testing.assert_allclose(SETTINGS.relabelled(*job), Method.relabelled(SETTINGS, *job), 1e-6)


def test_labels_are_shuffled_within_their_fold_and_batch():
    batches = np.arange(120) // 60
    study = study_of(POPULATION, np.arange(120) % 3, batches=batches)
    folds = Folds().assign(study)
    shuffled, cells = (
        next(study.shuffles(np.random.default_rng(0), folds)),
        3 * (2 * folds + batches),
    )
    assert (shuffled != study.labels.codes).mean() > 0.4
    assert sorted(cells + shuffled) == sorted(cells + study.labels.codes)


@pytest.mark.parametrize("samples", [10, 40])
def test_there_is_a_score_for_every_shuffle_however_small_the_study(samples):
    study = study_of(POPULATION[:samples], np.arange(samples) % 2)
    found = np.concatenate(
        [trial().scores for trial in Shuffles(Folds(), 13).trials(study, SETTINGS)]
    )
    assert len(found) == 13 and len(set(found)) > 5 and 0.25 < found.mean() < 0.65


def test_p_values_are_even_where_only_depth_differs():
    studies = (nulls.depth_only(POPULATION, np.random.default_rng(s), size=40) for s in range(24))
    found = np.array([designs.classified(*each, permutations=9)[1].p_value for each in studies])
    assert 0.4 < found.mean() < 0.7 and (found <= 0.1).mean() <= 0.25
