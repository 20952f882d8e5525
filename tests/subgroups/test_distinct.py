"""The test of distinct or gradient, and the mark of being unlike the training samples."""

import numpy as np
import pytest
from scipy import optimize, special

from q2_corrclass import CorrelationClassifier, SubgroupDiscovery
from q2_corrclass._core.subgroups.biclusters import SearchSettings
from q2_corrclass._core.subgroups.distinct import _deepest, _shortfall, distinctness, valleys
from q2_corrclass._core.subgroups.gaps import find_gaps
from q2_corrclass._core.subgroups.profiles import make_profiles
from tests import nulls, simulations
from tests.studies import study_of

KINDS = {"counts": lambda x: x, "proportions": nulls.as_proportions, "presence": np.sign}


def gaps(x, *sets, subjects=None):
    members, profiles = np.column_stack(sets), make_profiles(study_of(x)).most_variable()
    return distinctness(profiles, members, np.ones_like(members), subjects)


def verdicts(*arguments, **settings):
    return [test.verdict for test in gaps(*arguments, **settings)]


def along(positions, seed=0):
    rng = np.random.default_rng(seed)
    return np.outer(positions, rng.normal(size=40)) + rng.normal(size=(len(positions), 40))


@pytest.mark.parametrize(
    "counts, place", [([40, 5, 30], 0.5), ([200, 0, 6], 0.7), ([9, 20, 9], 0.4)]
)
def test_the_statistic_is_the_root_of_a_deviance(counts, place):
    def deviance(logs):
        means = np.exp([logs[0], (1 - place) * logs[0] + place * logs[1] + logs[2] ** 2, logs[1]])
        return 2 * special.kl_div(counts, means).sum()

    least = optimize.minimize(deviance, [2, 2, 0.1]).fun
    found = _shortfall(np.array(counts, float)[:, None], np.array([place]))
    assert found == pytest.approx(np.sqrt(least), abs=0.02)


@pytest.mark.parametrize("shape", ["normal", "uniform", "exponential", "lognormal"])
def test_no_end_of_a_gradient_is_distinct(shape):
    positions = 3 * getattr(np.random.default_rng(0), shape)(size=3000)
    x = along(positions)
    for cut in np.quantile(positions, [0.5, 0.8, 0.95]):
        assert verdicts(x, positions > cut) != ["yes"]


def test_two_heaps_are_distinct_unless_they_are_too_few_to_tell():
    for size, verdict in ((30, "yes"), (4, "cannot tell"), (1, "cannot tell")):
        side = np.arange(2 * size) % 2 == 1
        assert verdicts(along(2 * side), side) == [verdict]
    assert verdicts(along(np.arange(200) % 2 * 2), np.arange(200) < 100) == ["no"]


def test_half_of_a_distinct_cloud_is_not_distinct():
    rng, habitat = np.random.default_rng(0), np.repeat(range(3), [160, 280, 60])
    position = rng.normal(size=500) * (habitat == 1)
    effects = np.c_[habitat[:, None] == range(3), position / 3].repeat(8, axis=1)
    x = simulations.sequence(
        rng, np.exp(3 * effects + rng.normal(0, 0.5, (500, 32))), np.full(500, 20_000)
    )
    for cut in (0, 0.3, 0.6):
        halves = [(habitat == 1) & (side * (position - cut) > 0) for side in (1, -1)]
        assert verdicts(x, *halves, habitat == 1) == ["no", "no", "yes"]


@pytest.mark.parametrize("samples", [50, 200])
def test_clouds_have_no_subgroups(samples):
    real = nulls.population()
    tables = (nulls.cloud(real, np.random.default_rng(seed), samples) for seed in range(10))
    assert not any(SearchSettings().find(study_of(x)).samples.size for x in tables)


@pytest.mark.parametrize("kind", KINDS)
def test_depth_alone_is_no_subgroup(kind):
    for seed in range(4):
        counts = simulations.two_runs(seed)
        x = KINDS[kind](counts)
        assert verdicts(x, counts.sum(axis=1) > 10_000) == ["no"]
        assert not SearchSettings().find(study_of(x)).samples.size


def test_a_block_of_further_features_is_more_than_richness():
    rng, members = np.random.default_rng(0), np.arange(120) < 50
    chance = np.tile(rng.uniform(0.1, 0.9, 80), (120, 1))
    chance[:, :20] = np.where(members, 0.95, 0.03)[:, None]
    assert verdicts(1.0 * (rng.random(chance.shape) < chance), members) == ["yes"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", [SubgroupDiscovery, CorrelationClassifier])
def test_another_habitat_is_marked_in_spite_of_strays_and_shallow_samples_are_not(model, kind):
    rng = np.random.default_rng(0)
    homes = rng.normal(0, 2.5, (3, 300))
    habitat = np.r_[np.arange(300) % 2, [2] * 6, np.arange(200) % 2, [2] * 100]
    levels = np.exp(homes[habitat] + rng.normal(0, 1, (len(habitat), 300)))
    counts = simulations.sequence(rng, levels, np.full(len(habitat), 2000))
    train, usual, other = np.split(counts, [306, 506])
    fitted = model().fit(KINDS[kind](train), np.arange(306) % 2)

    def marked(x):
        x = KINDS[kind](x)
        return (
            fitted.predict(x) < 0 if model is SubgroupDiscovery else fitted.unlike_every_class(x)
        ).mean()

    assert marked(usual) <= 0.05 and marked(nulls.thin(usual, 0.1, rng)) <= 0.05
    # Discovery rightly makes a subgroup of the strays, if it finds them.
    assert marked(other) >= 0.9 or len(fitted.patterns_) == 3


def test_a_shoulder_is_no_valley():
    scores = np.r_[np.random.default_rng(0).normal(0, 1, 5000), np.linspace(0, 20, 2000)][:, None]
    assert valleys(scores, scores > 6) == 0


def test_a_few_samples_are_distinct_if_they_lie_far_off():
    side = np.arange(16) % 2 == 1
    (test,) = gaps(along(2 * side), side)
    assert test.verdict == "yes" and test.statistic < 3.7


def test_the_deepest_valley_is_an_empty_window():
    members, others = np.array([[2, 5, 40, 7], [2, 30, 40, 900]])
    expected = _shortfall(np.array([others, 0 * others, members]) / 2, np.full(4, 0.5))
    np.testing.assert_allclose(_deepest(members, others), expected, rtol=1e-3)


def test_a_few_subjects_repeats_are_not_distinct():
    rng, subjects = np.random.default_rng(0), np.arange(6).repeat(30)
    x = 3 * rng.normal(size=(6, 40))[subjects] + rng.normal(size=(180, 40))
    assert verdicts(x, subjects < 3) == ["yes"]
    assert verdicts(x, subjects < 3, subjects=subjects) == ["cannot tell"]


@pytest.mark.parametrize("subjects", [np.arange(180) // 6, np.arange(180) % 60])
def test_a_gap_among_many_subjects_stands_whether_or_not_they_cross_it(subjects):
    side = np.arange(180) % 2 == 1
    assert verdicts(along(2 * side), side, subjects=subjects) == ["yes"]


def test_too_few_subjects_leave_a_nested_gap_open_and_do_not_deny_it():
    """Two niches lie side by side in one habitat. Among all samples, each looks like its tail."""
    rng, group = np.random.default_rng(0), np.repeat(range(3), [60, 60, 120])
    x = along(np.where(group == 2, -20, 0) + rng.normal(size=240))
    x += 0.5 * np.outer(np.array([-1, 1, 0])[group], rng.choice([-1, 1], x.shape[1]))
    profiles, patterns = make_profiles(study_of(x)).most_variable(), np.eye(3, dtype=bool)
    distances = np.array([[0, 1, 9], [1, 0, 9], [9, 9, 0.0]])
    for subjects, verdict in ((np.arange(240), "yes"), (np.arange(240) // 30, "cannot tell")):
        found = find_gaps(profiles, subjects, group, distances, patterns)
        assert [test.verdict for test, _ in found] == [verdict] * 3


def test_a_set_fails_with_its_complement():
    """The upper end of a gradient, against its lower end together with a far-off heap."""
    positions = np.r_[np.full(400, -8), np.sort(np.random.default_rng(0).normal(size=300))]
    x, group = along(positions), np.repeat(range(3), [400, 60, 240])
    assert verdicts(x, group != 2) == ["yes"]
    assert verdicts(x, group != 2, group == 2, group == 1)[:2] == ["no", "no"]
