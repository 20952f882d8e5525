"""The hierarchy, the samples on boundaries, and the rules that choose among candidates."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from q2_corrclass import SubgroupDiscovery
from q2_corrclass._core.subgroups import search, selection
from q2_corrclass._core.subgroups.distinct import Cloud, distinctness
from q2_corrclass._core.subgroups.hierarchy import depths, parents
from q2_corrclass._core.subgroups.model import _real_patterns
from q2_corrclass._core.subgroups.neighbours import nearest
from q2_corrclass._core.subgroups.patterns import commonest_first, find_rows, pattern_numbers
from q2_corrclass._core.subgroups.profiles import make_profiles
from tests import simulations
from tests.studies import study_of


def spans(length, *ranges):
    return np.column_stack([np.isin(range(length), range(*each)) for each in ranges])


def test_a_parent_is_the_smallest_set_that_holds_nine_tenths():
    members = spans(100, (0, 10), (0, 60), (1, 30), (50, 70), (0, 60), (0, 0))
    parent = parents(members)
    assert parent.tolist() == [2, -1, 1, -1, -1, -1]
    assert depths(parent).tolist() == [2, 0, 1, 0, 0, 0]
    with pytest.raises(ValueError, match="inside one another"):
        depths(np.array([1, 0]))


def test_niches_inside_habitats_at_both_levels():
    x, niche = simulations.niches(0, 60)
    train, new = x[::2], x[1::2]
    model = SubgroupDiscovery().fit(train)
    members = model.rows_.T
    within = members[:, model.parents_] | (model.parents_ < 0)
    tests = distinctness(make_profiles(study_of(train)).most_variable(), members, within)
    assert {test.verdict for test in tests} == {"yes"} and depths(model.parents_).max() == 1
    for level, truth in (("fine", niche[1::2]), ("coarse", niche[1::2] // 2)):
        labels = model.set_params(level=level).predict(new)
        known = labels >= 0
        assert known.mean() >= 0.95 and adjusted_rand_score(truth[known], labels[known]) == 1
        assert len(model.patterns_) == truth.max() + 1 == model.labels_.max() + 1
        assert (model.patterns_[labels[known]] == model.predict_patterns(new[known])).all()
    with pytest.raises(ValueError, match="level must be"):
        SubgroupDiscovery(level="medium").fit(train)


def test_the_search_goes_no_deeper_once_there_are_enough_biclusters(monkeypatch):
    monkeypatch.setattr(search, "MAX_BICLUSTERS", 2)
    assert SubgroupDiscovery().fit(simulations.niches(0)[0]).parents_.tolist() == [-1] * 3


@pytest.mark.parametrize("samples", [200, 400, 2000])
def test_mixtures_of_two_communities_make_no_subgroup(samples):
    x, larger = simulations.bridged(1, samples)
    model = SubgroupDiscovery().fit(x)
    assert len(model.patterns_) == 2
    assert adjusted_rand_score(larger, model.predict_patterns(x)[:, 0]) > 0.9


def test_only_the_papers_model_gives_overlapping_groups_a_boundary_pattern():
    rng, side = np.random.default_rng(0), np.arange(1500) % 2
    x = rng.normal(size=(1500, 40)) + 0.75 * (np.arange(40) % 2 == side[:, None])
    counts = [len(SubgroupDiscovery(gate=gate).fit(x).patterns_) for gate in (True, False)]
    assert counts == [2, 4]


@pytest.mark.parametrize("seed, signal", [(2004, 8), (2013, 8), (0, 11), (2002, 11), (2005, 11)])
def test_samples_with_half_the_signal_are_a_subgroup_if_they_are_a_heap(seed, signal):
    (x, labels), _ = simulations.chen(seed, signal)
    patterns = SubgroupDiscovery().fit(x).predict_patterns(x)
    assert adjusted_rand_score(labels, pattern_numbers(patterns)) > 0.95


def selected(x, members):
    """The sets that are kept of these candidates, which rank by their own merit."""
    profiles = make_profiles(study_of(x)).most_variable()
    x, members = profiles(profiles.rows), members[profiles.rows]
    cloud = Cloud(x, profiles.profiler, len(x))
    rise = np.column_stack([x[m].mean(axis=0) - x[~m].mean(axis=0) for m in members.T]).clip(min=0)
    known = np.zeros((len(x), 0), bool)
    return sorted(selection.select(cloud, members, rise, nearest(cloud.points), known, lambda _: 0))


def blocks(members, heights):
    x = np.repeat(members * heights, 10, axis=1)
    return x + np.random.default_rng(0).normal(size=x.shape)


@pytest.mark.parametrize("shared, kept", [(0, [0, 1]), (4, [2])])
def test_a_whole_stands_for_its_parts_only_if_they_share_markers(shared, kept):
    members = spans(200, (0, 40), (40, 80), (0, 80))
    assert selected(blocks(members, [6, 6, shared]), members) == kept


def test_a_set_that_the_others_already_spell_out_is_dropped():
    members = spans(200, (0, 80), (60, 140), (60, 80))
    crossing = np.c_[members[:, :2], members[:, 0] ^ members[:, 1]]
    assert selected(blocks(crossing, [9, 9, 3]), crossing) == [0, 1]


def test_only_clean_sets_may_cross(monkeypatch):
    members = spans(800, (0, 400), (200, 600))
    assert selected(blocks(members, [3, 3]), members) == [0, 1]
    blurred = blocks(members, [3, 1.6])
    assert selected(blurred, members) == [0]
    monkeypatch.setattr(selection, "CLEAN", 0)
    assert selected(blurred, members) == [0, 1]


def test_parts_that_mixed_samples_link_belong_together():
    parts, whole = spans(9, (0, 3), (3, 6)), np.arange(9) < 6
    assert selection._are_linked((np.arange(9)[:, None] + 3) % 6, parts, whole)
    assert not selection._are_linked(np.full((9, 1), 8), parts, whole)


def test_one_feature_that_outweighs_the_rest_can_mark_a_subgroup():
    rng, members = np.random.default_rng(0), np.arange(100) < 40
    levels = rng.lognormal(0, 0.3, (100, 200))
    levels[members, 0] = 20
    x = simulations.sequence(rng, levels, np.full(100, 5000))
    assert SubgroupDiscovery().fit(x).rows_.sum(axis=1).tolist() == [40]


def test_a_pattern_of_which_only_a_remnant_is_found_is_no_subgroup():
    members = spans(46, (0, 20), (20, 40))
    answers = spans(46, (0, 20), (20, 44))
    assert len(_real_patterns(members, members, 1.0 * members).patterns) == 3
    assert _real_patterns(members, answers, 1.0 * members).patterns.any(axis=1).all()


def test_patterns_are_numbered_found_and_ranked():
    patterns = np.array([[0] * 9, [1] * 9, [0] * 8 + [1], [0] * 9], bool)
    assert pattern_numbers(patterns).tolist() == [0, 2, 1, 0]
    assert find_rows(patterns[1:3], patterns).tolist() == [-1, 0, 1, -1]
    assert commonest_first(patterns)[1].tolist() == [0, 1, 2, 0]
    assert find_rows(patterns[:1, :0], patterns[:, :0]).tolist() == [0] * 4


def test_labels_are_those_of_the_last_fit_whatever_becomes_of_the_table(counts):
    x = np.log(counts + 1)
    model = SubgroupDiscovery(values="continuous")
    assert len(model.fit(x[:60]).labels_) == 60
    expected = model.fit(x).predict(x)
    x[:] = 0
    np.testing.assert_array_equal(model.labels_, expected)
