"""The sparse mixture against the dense, literal one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, sparse, stats
from scipy.special import gammaln
from sklearn.metrics import adjusted_rand_score

from q2_corrclass import CommunityTypes
from q2_corrclass._core.mixture import search
from q2_corrclass._core.mixture.likelihood import Tally, _mean_rising, rarefied_log_likelihood
from tests import nulls
from tests.mixture import holmes


@pytest.fixture(scope="module")
def overlapping():
    """Two types close enough for many memberships to be in doubt."""
    alpha = np.array([[6, 3, 1, 0.5, 0.1], [3, 5, 2, 0.1, 0.6]])
    x = holmes.draw(np.random.default_rng(0), alpha, (70, 50), 300)[0]
    return x, CommunityTypes(2, max_types=2).fit(x)


@given(
    arrays(float, (4, 5), elements=st.integers(0, 3) | st.integers(0, 10**6)),
    arrays(float, (2, 5), elements=st.floats(1e-4, 1e3)),
)
def test_likelihood_of_any_table(x, alpha):
    reads = sparse.csr_matrix(x)
    tally, expected = Tally(reads), holmes.log_densities(x, alpha)
    found = tally.log_likelihood(alpha.T)
    assert found.sum(axis=0) + tally.log_coefficient == pytest.approx(expected.sum(0), abs=1e-6)
    assert rarefied_log_likelihood(reads, alpha.T, 1e7) == pytest.approx(found, abs=1e-6)


def test_the_literal_density_is_scipys():
    x, alpha = np.array([[3, 0, 9]]), np.array([[0.5, 2, 1]])
    expected = stats.dirichlet_multinomial.logpmf(x[0], alpha[0], 12)
    assert holmes.log_densities(x, alpha).item() == pytest.approx(expected)


def test_scores_and_memberships_are_the_literal_ones(overlapping):
    x, model = overlapping
    fit = x, model.alpha_, model.weights_
    assert model.log_likelihood_[1] == pytest.approx(holmes.log_likelihood(*fit), abs=1e-6)
    assert model.laplace_[1] == pytest.approx(holmes.laplace(*fit), abs=0.01)
    expected = holmes.memberships(*fit)
    assert (expected.max(axis=1) < 0.9).sum() > 10
    np.testing.assert_allclose(model.predict_proba(x), expected, atol=1e-8)


def test_a_general_optimiser_finds_nothing_better(overlapping):
    x, model = overlapping

    def cost(values):
        alpha, weights = np.exp(values[1:]).reshape(2, -1), np.array([values[0], 1 - values[0]])
        return -holmes.log_likelihood(x, alpha, weights) - holmes.log_prior(alpha)

    start = np.r_[model.weights_[0], np.log(model.alpha_).ravel()]
    best = optimize.minimize(cost, start, bounds=[(0.01, 0.99)] + [(-9, 9)] * 10)
    assert cost(start) - best.fun < 1e-3


@pytest.mark.parametrize("kept", [1e-4, 0.01, 0.1, 0.5, 0.99, 1])
def test_rarefying_on_average_matches_the_binomial_sum(kept):
    counts, alpha = np.array([1, 2, 3, 7, 40, 900, 50_000]), np.array([0.001, 0.3, 5, 400])
    outcomes = np.arange(counts.max() + 1)
    rising = gammaln(outcomes[:, None] + alpha) - gammaln(alpha)
    expected = stats.binom.pmf(outcomes, counts[:, None], kept) @ rising
    found = _mean_rising(counts.astype(float), np.full(len(counts), kept), alpha)
    np.testing.assert_allclose(found, expected, atol=0.05)


@pytest.mark.parametrize("sizes", [(80,), (60, 30), (60, 40, 25, 10)])
def test_the_number_of_types_and_their_parameters_are_recovered(sizes):
    rng = np.random.default_rng(len(sizes))
    alpha = 30 * rng.dirichlet(np.ones(25), len(sizes))
    x, types = holmes.draw(rng, alpha, sizes, rng.integers(300, 30_000, sum(sizes)))
    model = CommunityTypes(max_types=5).fit(x)
    np.testing.assert_array_equal(model.labels_, types)
    assert np.abs(model.alpha_[0] - alpha[0]).sum() < 0.2 * 30
    assert model.laplace_.argmin() + 1 == model.n_types_ == len(sizes)


def test_a_search_on_some_samples_is_finished_on_all(overlapping, monkeypatch):
    x, whole = overlapping
    monkeypatch.setattr(search, "MAX_SAMPLES", 60)
    model = CommunityTypes(2, max_types=2).fit(x)
    np.testing.assert_allclose(model.log_likelihood_, whole.log_likelihood_, atol=0.05)


def test_restarts_find_a_better_fit():
    x = nulls.population(0, 120, 60)
    none, default = (CommunityTypes(restarts=n).fit(x).log_likelihood_ for n in (0, 24))
    assert default.sum() > none.sum() + 5


def test_rare_features_do_not_hide_types():
    rng = np.random.default_rng(0)
    x, types = holmes.draw(rng, 15 * rng.dirichlet(np.ones(20), 2), (30, 20))
    x = np.c_[x, rng.random((50, 5000)) < 0.005]
    assert CommunityTypes(max_types=2, max_features=0).fit(x).n_types_ == 1
    model = CommunityTypes(max_types=3).fit(x)
    assert adjusted_rand_score(model.labels_, types) == 1
    modelled = model.alpha_[0] > 0
    pooled = np.c_[x[:, modelled], x[:, ~modelled].sum(axis=1)]
    alpha = np.c_[model.alpha_[:, modelled], model.pooled_alpha_]
    expected = holmes.log_likelihood(pooled, alpha, model.weights_)
    assert modelled.sum() == 300 and model.log_likelihood_[1] == pytest.approx(expected)


def test_the_rough_likelihood_tells_types_apart_as_the_exact_one_does():
    rng = np.random.default_rng(0)
    tally = Tally(sparse.csr_matrix(nulls.population(0, 30, 50, 100_000)))
    alpha = rng.lognormal(-1, 2, (50, 4))
    rough, exact = tally.rough_log_likelihood(alpha), tally.log_likelihood(alpha)
    np.testing.assert_allclose(np.diff(rough), np.diff(exact), atol=0.02)
