"""Zero replacement and the centred log-ratio."""

import biom
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from q2_corrclass import CLRTransformer
from q2_corrclass._core.composition import PRIORS, clr, replace_zeros
from q2_corrclass._examples.artifacts import table_artifact
from tests import literal

COUNTS = np.array([[10.0, 0, 5, 85], [4, 6, 0, 0]])
tables = arrays(float, (4, 6), elements=st.integers(0, 50)).filter(lambda x: x.any(axis=1).all())


def test_check_values_of_zcompositions(actions):
    (composition,) = actions.replace_zeros(table_artifact(COUNTS))
    expected = [
        [0.0990384615, 0.0096153846, 0.0495192308, 0.8418269231],
        [0.3428571429, 0.5142857143, 0.0714285714, 0.0714285714],
    ]
    np.testing.assert_allclose(composition.view(pd.DataFrame), expected, atol=1e-10)


@pytest.mark.parametrize(("prior", "s"), [*zip(PRIORS, (4, 2, 1, 10))])
def test_each_prior(prior, s):
    zero = s / 4 / (100 + s)
    expected = [0.1 * (1 - zero), zero, 0.05 * (1 - zero), 0.85 * (1 - zero)]
    np.testing.assert_allclose(replace_zeros(COUNTS, prior)[0], expected)


@given(tables)
def test_clr_is_the_papers_dense_or_sparse(x):
    for table in (x, sparse.csr_matrix(x)):
        found = clr(table, "bayes-laplace")
        np.testing.assert_allclose(found, literal.pretreat(x), atol=1e-12)


@given(tables, st.floats(1e-3, 1e3))
def test_zeros_among_proportions_stay_below_what_was_seen(x, scale):
    replaced = replace_zeros(sparse.csr_matrix(x * scale), 0.65)
    np.testing.assert_allclose(replaced, replace_zeros(x, 0.65))
    for before, after in zip(x, replaced):
        assert after[before == 0].max(initial=0) < after[before > 0].min()
        assert np.ptp(after[before > 0] / before[before > 0]) < 1e-12


def test_clr_after_replace_zeros_is_clr(actions):
    table = table_artifact(COUNTS, samples=["z", "007"], features=list("dcba"))
    (direct,) = actions.clr(table)
    (stepwise,) = actions.clr(actions.replace_zeros(table).composition)
    pd.testing.assert_frame_equal(direct.view(pd.DataFrame), stepwise.view(pd.DataFrame))
    assert list(direct.view(biom.Table).ids()) == ["z", "007"]
    np.testing.assert_allclose(CLRTransformer().fit_transform(COUNTS), direct.view(pd.DataFrame))


@pytest.mark.parametrize("total", [1, 100])
def test_proportions_imported_as_frequencies_are_not_reads(actions, total):
    shares = np.array([[0.001, 0, 0.999], [0.3335, 0.6665, 0]])
    (composition,) = actions.replace_zeros(table_artifact(shares * total))
    assert 0 < composition.view(pd.DataFrame).iloc[0, 1] < 0.001


@pytest.mark.parametrize("action", ["clr", "replace_zeros"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([0, 0, 0, 0], "1 empty sample: 'simulated-3'"),
        ([1, np.nan, np.inf, 2], "2 cells with a missing .* 'taxon-2' in sample 'simulated-3'"),
        ([1, 2, -3, 2], "1 cell with a negative .* 'taxon-3' in sample 'simulated-3'"),
    ],
)
def test_bad_samples_are_named(actions, action, row, message):
    with pytest.raises(ValueError, match=message):
        getattr(actions, action)(table_artifact(np.vstack([COUNTS, row])))


def test_presence_has_no_log_ratios(actions):
    with pytest.raises(ValueError, match="only 0 and 1"):
        actions.clr(table_artifact(COUNTS > 0))


def test_a_dense_table_beyond_memory_is_refused(actions, monkeypatch):
    monkeypatch.setenv("CORRCLASS_MEMORY_GIB", "0.5")
    table = table_artifact(2 * sparse.identity(5000, format="csr"))
    with pytest.raises(ValueError, match=r"5,000 samples × 5,000 .* 0.5 GiB. Remove rare"):
        actions.clr(table)
