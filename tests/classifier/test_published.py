"""The published rule against the equations as printed."""

import numpy as np
import pytest

from q2_corrclass import CorrelationClassifier
from q2_corrclass._core.distortion import correlations, distortion, phi_between
from tests import literal
from tests.simulations import rewired


def published(**parameters):
    return CorrelationClassifier("published", min_prevalence=0, **parameters)


@pytest.mark.parametrize(("samples", "features"), [(60, 12), (12, 80), (20, 20), (25, 32)])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_counts_tall_and_wide(samples, features, n_jobs):
    x, labels = rewired(features, samples + 3, features)
    x = np.floor(x / 40)  # many zeros
    new = np.arange(len(x)) % (samples + 3) >= samples
    found = published(n_jobs=n_jobs).fit(x[~new], labels[~new]).affinities(x[new])
    groups = [literal.pretreat(x[~new & (labels == label)]) for label in (0, 1)]
    np.testing.assert_allclose(found, literal.affinities(groups, literal.pretreat(x[new])), 1e-8)


@pytest.mark.parametrize("features", [6, 40])
def test_three_classes_and_another_grid(features):
    rng = np.random.default_rng(1)
    groups = [
        rng.normal(size=(size, features)) @ rng.normal(size=(features,) * 2) for size in (9, 14, 20)
    ]
    new = np.vstack([rng.normal(size=(4, features)), groups[0].mean(axis=0) + 0.1 * groups[0][0]])
    model = published(alpha=0.2, max_dimension=50, dimension_step=3)
    model.fit(np.vstack(groups), np.repeat([0, 1, 2], [9, 14, 20]))
    expected = literal.affinities(groups, new, (2, 5, 8), alpha=0.2)
    np.testing.assert_allclose(model.affinities(new), expected, 1e-8)
    np.testing.assert_array_equal(model.predict(new), expected.argmax(axis=1))
    np.testing.assert_allclose(model.predict_proba(new), expected / expected.sum(1, keepdims=True))


def test_at_its_own_size_a_group_is_distorted_as_by_adding_the_sample():
    rng = np.random.default_rng(2)
    group, x = rng.normal(size=(15, 6)), rng.normal(size=(1, 6))
    before, after = (literal.decompose(np.corrcoef(g.T)) for g in (group, np.vstack([group, x])))
    expected = abs(literal.phi(before, after, 0.05))
    assert distortion(correlations(group), x, 15, 0.05)[0] == pytest.approx(expected, 1e-9)
    both = correlations(group), correlations(np.vstack([group, x]))
    assert phi_between(*both, 0.05) == pytest.approx(expected, 1e-9)


def test_constant_features_and_no_distortion_give_finite_results():
    x = np.random.default_rng(3).normal(size=(18, 5))
    x[:6, 0], x[12:] = 7, x[12]
    affinities = published().fit(x, np.repeat([0, 1, 2], 6)).affinities([*x, x[6:12].mean(axis=0)])
    assert np.isfinite(affinities).all() and (affinities > 0).all()
    assert (affinities[:12].argmax(axis=1) != 2).all()  # the class that never varies


def test_a_wide_table_never_forms_features_by_features():
    x = np.random.default_rng(4).normal(size=(8, 200_000))  # that matrix would take 320 GB
    assert published().fit(x, [0, 1] * 4).predict(x[:1]).shape == (1,)


def test_a_huge_class_is_refused():
    x = np.random.default_rng(5).normal(size=(606, 600))
    with pytest.raises(ValueError, match="class of 600 samples .* limit is 501 .* calibrated"):
        published().fit(x, np.repeat([0, 1], [600, 6]))


def test_with_two_features_rounding_does_not_decide():
    rng = np.random.default_rng(6)
    x = rng.normal(size=(40, 1)) + 0.3 * rng.normal(size=(40, 2)) + np.repeat([[0], [9]], 20, 0)
    labels = np.repeat([0, 1], 20)
    assert published().fit(x, labels).score(x, labels) == 1
