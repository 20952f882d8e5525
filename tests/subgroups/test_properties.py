"""What holds for any table, and scikit-learn's contract."""

import doctest
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from q2_corrclass import SubgroupDiscovery
from q2_corrclass._core.model import EMPTY
from q2_corrclass._core.subgroups.biclusters import Bicluster, BiclusterList
from q2_corrclass._core.subgroups.model import CompositeModel
from q2_corrclass._estimators import subgroups
from q2_corrclass._examples.subgroups import communities
from q2_corrclass._storage.model_file import load_model, save_model
from q2_corrclass._types.biclusters import read_biclusters, write_biclusters
from tests.studies import table_of

KINDS = {
    "counts": lambda x: x,
    "proportions": lambda x: x / x.sum(axis=1, keepdims=True),
    "presence": lambda x: 1.0 * (x > 0.03 * x.sum(axis=1, keepdims=True)),
    "continuous": lambda x: np.log((x + 1) / 100),
}
seeds, kinds = st.integers(0, 10**6), st.sampled_from(list(KINDS))
classifiers = st.sampled_from(["svm", "dlda", "rf"])


def blurred(seed, kind):
    """Communities with enough noise that borderline samples exist."""
    noise = np.random.default_rng(seed).lognormal(0, 0.7, (72, 40))
    return KINDS[kind](np.rint(communities(seed) * noise))


@parametrize_with_checks([SubgroupDiscovery()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_docstring_example():
    failed, tried = doctest.testmod(subgroups)
    assert tried > 0 and failed == 0


@pytest.mark.parametrize("bad", [{"method": "x"}, {"classifier": "x"}, {"min_bicluster_size": 1}])
def test_bad_parameters_are_named(counts, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SubgroupDiscovery(**bad).fit(counts)


@given(seeds, kinds, classifiers, st.sampled_from(["svd", "spectral"]))
def test_order_and_sparsity_change_nothing(seed, kind, classifier, method):
    x, rng = blurred(seed, kind), np.random.default_rng(seed)
    rows, columns = rng.permutation(72), rng.permutation(40)
    plain, shuffled = (
        SubgroupDiscovery(method, n_biclusters=2, classifier=classifier).fit(table)
        for table in (x, sparse.csr_matrix(x[rows][:, columns]))
    )
    np.testing.assert_array_equal(shuffled.rows_, plain.rows_[:, rows])
    np.testing.assert_array_equal(shuffled.columns_, plain.columns_[:, columns])
    np.testing.assert_array_equal(shuffled.labels_, plain.labels_[rows])


@given(seeds, kinds, classifiers)
def test_alone_in_a_batch_or_after_storing_the_answer_is_the_same(seed, kind, classifier):
    model = SubgroupDiscovery(classifier=classifier).fit(blurred(seed, kind)).model_
    new = blurred(seed + 1, kind)
    together = model.predict(table_of(new))
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, Path(folder))
        loaded = load_model(CompositeModel, Path(folder))
    for row in range(0, 72, 12):
        alone = loaded.predict(table_of(new[[row]]))
        assert (alone.scores == together.scores[row]).all()
        assert alone.status == together.status[row]
        assert alone.novelty == pytest.approx(together.novelty[row])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    arrays(float, st.tuples(st.integers(1, 25), st.integers(1, 6)), elements=st.integers(0, 4)),
    st.sampled_from([1, 0.37, -2.5, 1e9]),
    st.sampled_from([2, 5]),
)
def test_any_small_table_gives_finite_answers(cells, unit, least):
    cells[0, 0] += 1
    model = SubgroupDiscovery(min_bicluster_size=least).fit(cells * unit).model_
    found = model.predict(table_of(cells * unit))
    np.testing.assert_array_equal(np.isfinite(found.novelty), found.status != EMPTY)
    assert model.sizes.sum() == (found.status != EMPTY).sum()


ids = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1)
ids = ids.filter(lambda text: text == text.strip())
members = st.lists(ids, min_size=1, max_size=4, unique=True).map(tuple)


@given(
    st.lists(st.builds(Bicluster, ids, members, members), max_size=3, unique_by=lambda b: b.name)
)
def test_any_ids_survive_the_bicluster_file(items):
    assert read_biclusters(write_biclusters(BiclusterList(tuple(items)))).items == tuple(items)
