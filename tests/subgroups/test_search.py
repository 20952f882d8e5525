"""What the search finds, and what it must not."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from q2_corrclass import SubgroupDiscovery
from q2_corrclass._core.preparation.rarefying import common_depth, expected_root
from q2_corrclass._core.resources import MEMORY_VARIABLE
from q2_corrclass._core.statistics.agreement import majority_labels
from q2_corrclass._core.subgroups import classifiers, profiles
from q2_corrclass._core.subgroups.division import noise_edge
from q2_corrclass._core.subgroups.patterns import pattern_numbers
from tests import simulations

COMMUNITY = np.repeat([0, 1, 2], [30, 24, 18])


def agreement(model, x, labels):
    return adjusted_rand_score(labels, pattern_numbers(model.predict_patterns(x)))


def by_majority(model, train, labels, test):
    numbers = pattern_numbers(model.predict_patterns(np.vstack([train, test])))
    return majority_labels(numbers[: len(train)], labels, numbers[len(train) :], 5)


@pytest.mark.parametrize("kept", [0.001, 0.05, 0.5, 0.99, 1 - 1e-12])
def test_expected_root_is_the_mean_over_all_rarefactions(kept):
    counts = np.array([1, 2, 7, 19, 21, 45, 300, 5000])
    exact = [stats.binom.pmf(np.arange(n + 1), n, kept) @ np.sqrt(np.arange(n + 1)) for n in counts]
    np.testing.assert_allclose(expected_root(counts * 1.0, np.full(8, kept)), exact, rtol=3e-4)


def test_fractional_and_shallow_counts():
    roots = expected_root(np.array([0.25, 1, 2]), np.array([0.999, 0.999, 8]))
    np.testing.assert_allclose(roots, [0.25 * 0.999, 0.999, 4])


def test_a_few_failed_libraries_do_not_set_the_depth():
    assert common_depth(np.r_[1, 3, np.arange(2000, 2100)]) == 2000
    assert common_depth(np.r_[np.full(50, 80), np.full(50, 9000)]) == 80


def test_the_noise_edge_matches_marchenko_pastur():
    assert noise_edge(np.full(400, 2.0), 100) == pytest.approx(2 * (10 + 20) ** 2, rel=1e-6)


@pytest.mark.parametrize("classifier", ["svm", "rf", "dlda"])
def test_the_papers_simulation(classifier):
    (train, labels), (test, truth) = simulations.chen(2000)
    model = SubgroupDiscovery(classifier=classifier).fit(train)
    right = by_majority(model, train, labels, test) == truth
    assert sorted(np.flatnonzero(row).tolist() for row in model.columns_) == [
        list(range(50)),
        list(range(50, 100)),
    ]
    assert right.mean() >= 0.99 and right[truth == 4].mean() >= 0.95


def test_decoys_are_unknown():
    (train, labels), (test, truth) = simulations.fingerprints(2000, 300)
    model = SubgroupDiscovery().fit(train)
    unknown = model.predict_status(test) == "unknown"
    assert unknown[truth < 0].mean() >= 0.9 and unknown[truth >= 0].mean() <= 0.05
    assert (by_majority(model, train, labels, test) == truth)[truth >= 0].mean() >= 0.97


def test_overlapping_blocks_are_all_found():
    x, blocks = simulations.planted(2000)
    model = SubgroupDiscovery().fit(x)
    found = [np.outer(*sides) for sides in zip(model.rows_, model.columns_)]
    assert len(found) == 6
    for block in blocks:
        true = np.zeros(x.shape, bool)
        true[np.ix_(*block)] = True
        assert max((true & cells).sum() / (true | cells).sum() for cells in found) >= 0.9


@pytest.mark.parametrize("groups", [2, 5, 12])
def test_each_disjoint_group_gets_its_own_bicluster(groups):
    labels = np.arange(groups).repeat(15)
    x = np.random.default_rng(0).normal(size=(len(labels), 200))
    x += 2.5 * (np.arange(200) // 15 == labels[:, None])
    model = SubgroupDiscovery().fit(x)
    assert model.rows_.sum(axis=1).tolist() == [15] * groups
    assert agreement(model, x, labels) == 1


def test_subgroups_of_one_dominant_taxon():
    rng, labels = np.random.default_rng(0), np.repeat(range(4), [60, 50, 15, 12])
    levels = rng.lognormal(0, 1, (len(labels), 50))
    levels[np.arange(len(labels)), labels] *= 40
    levels[np.arange(len(labels)), labels] += 100
    x = rng.multinomial(3000, levels / levels.sum(axis=1, keepdims=True))
    assert agreement(SubgroupDiscovery().fit(x), x, labels) > 0.9


def test_a_rare_clear_subgroup_and_the_least_size():
    x = np.random.default_rng(0).normal(size=(400, 100))
    x[:6, :30] += 3
    assert np.flatnonzero(SubgroupDiscovery().fit(x).rows_).tolist() == list(range(6))
    assert not len(SubgroupDiscovery(min_bicluster_size=20).fit(x).rows_)


def gradient(rng, positions):
    return np.outer(positions, rng.normal(size=60)) + rng.normal(size=(len(positions), 60))


STRUCTURELESS = {
    "two depths": lambda rng: simulations.two_runs(int(rng.integers(10**6))),
    "two depths, as proportions": lambda rng: normalize(STRUCTURELESS["two depths"](rng), "l1"),
    "noise": lambda rng: rng.normal(size=(100, 300)),
    "wide noise": lambda rng: rng.normal(size=(20, 2000)),
    "heavy tails": lambda rng: rng.standard_t(2, size=(100, 200)),
    "presence": lambda rng: rng.random((100, 80)) < rng.random(80),
    "bell gradient": lambda rng: gradient(rng, rng.normal(size=200)),
    "even gradient": lambda rng: gradient(rng, rng.uniform(0, 4, 400)),
}


@pytest.mark.parametrize("kind", STRUCTURELESS)
def test_nothing_is_found_where_there_is_nothing(kind):
    tables = (STRUCTURELESS[kind](np.random.default_rng(seed)) for seed in range(2000, 2012))
    assert sum(len(SubgroupDiscovery().fit(x).rows_) > 0 for x in tables) <= 1


def test_every_kind_of_table(counts):
    shares = counts / counts.sum(axis=1, keepdims=True)
    kinds = {
        "counts": counts,
        "proportions": shares,
        "presence": shares > 0.035,
        "continuous": np.log(shares),
    }
    for kind, x in kinds.items():
        model = SubgroupDiscovery().fit(x)
        assert model.values_ == kind
        assert agreement(model, x, COMMUNITY) > 0.95


def test_spectral_co_clustering_makes_the_number_asked_for(counts):
    counts[0] = np.random.default_rng(0).binomial(counts[0].astype(int), 0.02)  # assigned later
    model = SubgroupDiscovery("spectral", n_biclusters=3).fit(counts)
    np.testing.assert_array_equal(model.rows_, np.arange(3)[:, None] == COMMUNITY)
    with pytest.raises(ValueError, match="Lower n_biclusters"):
        SubgroupDiscovery("spectral", n_biclusters=50).fit(counts)


def test_only_the_most_variable_features_are_searched():
    x = np.random.default_rng(0).normal(size=(60, 40)) * np.r_[[1] * 20, [10] * 20]
    x[:20, :10] += 4
    assert SubgroupDiscovery().fit(x).columns_.sum() == 10
    assert not len(SubgroupDiscovery(max_features=20).fit(x).rows_)


def test_searching_some_samples_gives_nearly_the_whole_answer(monkeypatch):
    x, labels = simulations.survey(0, 1800, 600, effect=2)
    train, test = x[:1200], (x[1200:], labels[1200:])
    whole = agreement(SubgroupDiscovery().fit(train), *test)
    monkeypatch.setattr(profiles, "MAX_SAMPLES", 600)
    monkeypatch.setattr(classifiers, "MAX_KERNEL", 600)
    assert whole > 0.9
    assert agreement(SubgroupDiscovery().fit(train), *test) == pytest.approx(whole, abs=0.02)


def test_work_that_cannot_fit_is_refused(counts, monkeypatch):
    monkeypatch.setenv(MEMORY_VARIABLE, "0.00001")
    with pytest.raises(ValueError, match="72 samples on 40 features needs about .* max_features"):
        SubgroupDiscovery().fit(counts)
