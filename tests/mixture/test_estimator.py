"""What changes nothing, what is refused, and the scikit-learn contract."""

import doctest
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from q2_corrclass import CommunityTypes
from q2_corrclass._core.subgroups.records import FittedSubgroups
from q2_corrclass._estimators import mixture
from q2_corrclass._storage.model_file import load_model, save_model
from tests import nulls


def quick(*arguments, **settings):
    return CommunityTypes(*arguments, **{"max_types": 3, "restarts": 4} | settings)


@pytest.fixture(scope="module")
def two_depths():
    return nulls.depth_only(nulls.population(), np.random.default_rng(0), 0.02)


@pytest.fixture(scope="module")
def fitted(two_depths):
    return quick(3, max_features=100).fit(two_depths[0])


def imbalance(labels, shallow):
    """The fraction of one depth's samples that would have to change type to match the other's."""
    return pd.crosstab(labels, shallow, normalize="columns").diff(axis=1)[1].abs().sum() / 2


@pytest.mark.filterwarnings("ignore:.*rows are empty")
@parametrize_with_checks([CommunityTypes()])
def test_estimator_checks(estimator, check, monkeypatch):
    if "sparse" in check.func.__name__:  # these take whatever has predict_proba for a classifier
        monkeypatch.delattr(CommunityTypes, "predict_proba")
    check(estimator.set_params(max_types=2, restarts=1))


def test_docstring_example():
    failed, tried = doctest.testmod(mixture)
    assert tried > 0 and failed == 0


@pytest.mark.parametrize("form", [np.asarray, nulls.as_proportions])
def test_depth_does_not_make_types(two_depths, form):
    x, shallow = two_depths
    assert imbalance(quick(2, match_depth=False).fit_predict(form(x)), shallow) > 0.35
    model = quick(2).fit(form(x))
    assert imbalance(model.labels_, shallow) < 0.15
    assert "were rarefied to" in model.model_.type_fit.treatment


def test_types_that_also_differ_in_depth_are_found():
    x = np.r_[nulls.population(0, 50, 60, 20_000), nulls.population(1, 30, 60, 500)]
    model = quick(2).fit(x)
    np.testing.assert_array_equal(model.labels_, np.arange(80) >= 50)
    assert "not rarefied" in model.model_.type_fit.treatment


def test_order_and_sparsity_change_nothing(two_depths, fitted):
    x, rng = two_depths[0], np.random.default_rng(1)
    rows, columns = map(rng.permutation, x.shape)
    other = quick(3, max_features=100).fit(sparse.csr_matrix(x[rows][:, columns]))
    np.testing.assert_array_equal(other.labels_, fitted.labels_[rows])
    np.testing.assert_allclose(other.alpha_, fitted.alpha_[:, columns])
    found = other.predict_proba(sparse.csr_matrix(x[:, columns]))
    np.testing.assert_allclose(found, fitted.predict_proba(x), atol=1e-12)


def test_the_unit_of_proportions_changes_nothing(two_depths):
    x = nulls.as_proportions(two_depths[0] ** 1.1)
    first, second = (quick(2).fit(x * unit) for unit in (1, 7e3))
    np.testing.assert_allclose(first.predict_proba(x), second.predict_proba(100 * x), atol=1e-9)
    assert "detection limit" in first.model_.type_fit.treatment


def test_a_sample_gets_the_same_answer_alone(two_depths, fitted):
    x = two_depths[0]
    alone = [fitted.predict_proba(x[[row]])[0] for row in range(6)]
    np.testing.assert_allclose(alone, fitted.predict_proba(x)[:6], atol=1e-12)
    np.testing.assert_array_equal(fitted.predict(x), fitted.labels_)


def test_another_habitat_is_unknown():
    own, other = nulls.population(0, 200, 80), nulls.population(1, 40, 80)
    model = quick().fit(own[:120])
    assert (model.predict_status(other) == "unknown").mean() >= 0.9
    assert (model.predict_status(own[120:]) == "unknown").mean() <= 0.05


def test_empty_samples_get_no_type():
    x = nulls.population(0, 40, 30)
    x[3] = 0
    with pytest.warns(UserWarning, match="1 rows are empty"):
        model = quick(2).fit(x)
        np.testing.assert_array_equal(model.predict_proba(x)[3], model.weights_)
    assert model.labels_[3] == model.predict(x)[3] == -1 and model.predict_status(x)[3] == "empty"


@pytest.mark.parametrize("scale", [1e9, 1e-3])
def test_extreme_ranges_give_finite_results(scale):
    x = nulls.population(0, 40, 30) * scale
    x[:, 0] = 1e-40 if scale < 1 else 1
    model = quick().fit(x)
    assert np.isfinite(model.laplace_).all() and np.isfinite(model.predict_proba(x)).all()


def test_types_that_hold_no_sample_are_dropped():
    x = np.random.default_rng(0).multinomial(5000, np.full(12, 1 / 12), 30)
    model = quick(3).fit(x)
    assert model.n_types_ == 1 and "Of the 3 types fitted" in model.model_.type_fit.treatment


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (np.sign, {}, "holds presence/absence.*discover-subgroups"),
        (lambda x: np.log(x + np.linspace(2, 3, 30)), {}, "holds continuous values"),
        (lambda x: x - 1, {}, "Negative values"),
        (lambda x: x[:, :1] + 2, {}, "only 1 feature"),
        (lambda x: x[:3], {"n_types": 4}, "4 types cannot be fitted to 3 samples"),
        (np.asarray, {"n_types": 0}, "types must be a whole number between 1 and 30"),
    ],
)
def test_refusals(change, settings, message):
    with pytest.raises(ValueError, match=message):
        quick(**settings).fit(change(nulls.population(0, 20, 30)))


def test_a_stored_model_is_the_same_estimator(tmp_path):
    x = pd.DataFrame(nulls.population(0, 60, 40)).add_prefix("taxon")
    model = quick(2, max_features=20).fit(x)
    save_model(model._to_record(), tmp_path)
    loaded = CommunityTypes._from_record(load_model(FittedSubgroups, tmp_path))
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))
    np.testing.assert_array_equal(loaded.labels_, model.labels_)
    for damage in ({"alpha": -model.model_.alpha}, {"features": model.model_.features[:5]}):
        with pytest.raises(ValueError, match="parameter"):
            replace(model.model_, **damage)
