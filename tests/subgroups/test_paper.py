"""The numerics against a literal reading of Chen et al. 2014, and against its printed tables."""

from collections import Counter

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from q2_corrclass._core.model import MINOR, UNLIKE, USUAL
from q2_corrclass._core.splitters import Folds
from q2_corrclass._core.statistics.agreement import best_matches, majority_labels, score
from q2_corrclass._core.subgroups.biclusters import BiclusterList, Biclusters
from q2_corrclass._core.subgroups.classifiers import Forest
from q2_corrclass._core.subgroups.discovery import GivenBiclusters, leave_one_out
from q2_corrclass._core.subgroups.model import CompositeSettings, fit_composite
from tests.simulations import chen
from tests.studies import study_of, table_of


def svm(x, y, new):
    return SVC().fit(x, y).predict(new)


def dlda(x, y, new):
    means = [x[y == side].mean(axis=0) for side in (False, True)]
    pooled = sum(((x[y == side] - means[side]) ** 2).sum(axis=0) for side in (0, 1)) / (len(x) - 2)
    outside, inside = (((new - mean) ** 2 / pooled).sum(axis=1) for mean in means)
    return inside < outside


def composite(rule, x, biclusters, new):
    """M = {m_1, …, m_k}, where m_i(s | G_i) = I{s ∈ S_i}, on standardised features."""
    x, new = ((table - x.mean(axis=0)) / x.std(axis=0) for table in (x, new))
    sides = zip(biclusters.samples.T, biclusters.features.T)
    return np.column_stack([rule(x[:, g], s, new[:, g]) for s, g in sides])


@pytest.fixture(scope="module")
def study():
    (x, labels), (new, _) = chen(0, signal=7)
    samples = np.column_stack([np.isin(labels, [1, 2]), np.isin(labels, [2, 3])])
    return x, Biclusters(samples, np.arange(300)[:, None] // 50 == [0, 1]), new


@pytest.mark.parametrize("rule", [svm, dlda])
def test_the_plain_composite_is_the_papers(study, rule):
    x, biclusters, new = study
    model = fit_composite(study_of(x), biclusters, CompositeSettings(rule.__name__, gate=False))
    expected = composite(rule, x, biclusters, new)
    assert len(np.unique(expected, axis=0)) == 4
    np.testing.assert_array_equal(model.predict_matched(new).scores.astype(bool), expected)


def test_leave_one_out_is_the_papers(study):
    x, biclusters = study[0][::3], Biclusters(study[1].samples[::3], study[1].features)
    settings = CompositeSettings("dlda", gate=False)
    method = GivenBiclusters(BiclusterList.of(biclusters, table_of(x)), settings)
    found = leave_one_out(table_of(x), study_of(x), method, Folds(200))
    assert sorted(found.folds) == list(range(len(x)))
    for row in range(len(x)):
        rest = np.arange(len(x)) != row
        others = Biclusters(biclusters.samples[rest], biclusters.features)
        assert (found.patterns[row] == composite(dlda, x[rest], others, x[[row]])).all()


def test_a_stored_forest_answers_as_scikit_learns(study):
    x, biclusters, new = study
    members = biclusters.samples[:, 0]
    expected = RandomForestClassifier(100, random_state=3).fit(x, members).predict(new)
    np.testing.assert_array_equal(Forest.fit(x, members, 3).predict(new), expected)


def test_patterns_under_the_threshold_are_minor(study):
    x, biclusters, _ = study
    settings = CompositeSettings(min_subgroup_size=20, gate=False)
    found = fit_composite(study_of(x), biclusters, settings).predict_matched(x)
    sizes = Counter(map(tuple, found.scores))
    expected = np.array([USUAL if sizes[tuple(row)] >= 20 else MINOR for row in found.scores])
    known = found.status != UNLIKE
    assert known.mean() > 0.9 and set(expected) == {USUAL, MINOR}
    np.testing.assert_array_equal(found.status[known], expected[known])


def test_the_gate_separates_samples_with_half_the_signal(study):
    (x, _), (new, truth) = chen(0)
    outside = {}
    for gate in (True, False):
        model = fit_composite(study_of(x), study[1], CompositeSettings("dlda", gate=gate))
        outside[gate] = (
            ~model.predict_matched(new).scores.astype(bool)[truth == 4].any(axis=1)
        ).mean()
    assert outside[True] > 0.95 and outside[False] < 0.7


def test_table_1():
    """Its training panel, in which the paper credits no minor pattern."""
    counts = np.array([[40, 0, 0, 4], [0, 0, 40, 2], [0, 10, 0, 1], *[[0, 0, 0, 1]] * 3])
    patterns, labels = (index.ravel().repeat(counts.ravel()) for index in np.indices(counts.shape))
    found = score(labels, majority_labels(patterns, labels, patterns, 5), patterns, 4)
    assert found.accuracy == 0.9 and found.baseline == 0.4
    np.testing.assert_array_equal(found.sensitivity, [1, 1, 1, 0])
    np.testing.assert_array_equal(found.specificity.round(2), [0.93, 0.99, 0.97, 1])


def test_stability_is_a_correlation_and_gives_no_credit_for_size():
    groups, others = np.repeat([0, 1], [90, 10]), np.repeat([1, 0], [85, 15])
    expected = abs(np.corrcoef(groups, others)[0, 1])
    np.testing.assert_allclose(best_matches(groups, others), expected)
    np.testing.assert_array_equal(best_matches(groups, 0 * others), 0)
