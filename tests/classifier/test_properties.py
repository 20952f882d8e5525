"""What must hold for any table."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from q2_corrclass import CorrelationClassifier
from q2_corrclass._core.classifier.model import Classifier
from q2_corrclass._storage.model_file import load_model, save_model
from tests.studies import table_of

AS_KIND = {
    "counts": lambda x: x,
    "proportions": lambda x: x / x.sum(axis=1, keepdims=True),
    "presence": lambda x: (x > 0).astype(float),
    "continuous": lambda x: np.log1p(x) - 1,
}


@st.composite
def studies(draw, least=1, awkward=False):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    sizes = draw(st.lists(st.integers(2 if awkward else 6, 15), min_size=2, max_size=4))
    labels = np.repeat(range(len(sizes)), sizes)
    x = rng.poisson(rng.lognormal(0, 2, (len(labels), draw(st.integers(least, 40))))).astype(float)
    x[:, 0] += 1
    if awkward:
        x = np.c_[x, labels == 0, np.arange(len(x)) == 0, np.zeros(len(x)), np.full(len(x), 3)]
        x[1], x[2, 1:], x[3] = x[0], 0, x[3] * 1e9
    values = draw(st.sampled_from(list(AS_KIND)))
    rule = draw(st.sampled_from(["calibrated", "published"]))
    return CorrelationClassifier(rule, values=values), AS_KIND[values](x), labels, rng


@given(studies(awkward=True), st.sampled_from([0, 0.02]), st.integers(1, 30))
def test_outputs_are_finite(study, min_prevalence, subjects):
    model, x, labels, rng = study
    groups = rng.integers(subjects, size=len(x))
    model.set_params(min_prevalence=min_prevalence).fit(x, labels, groups)
    np.testing.assert_allclose(model.predict_proba(x).sum(axis=1), 1)
    assert np.isfinite(np.log(model.affinities(x))).all()


@given(studies(least=20))
def test_order_and_sparseness_change_nothing(study):
    model, x, labels, rng = study
    new, x, labels = x[::6], np.delete(x, np.s_[::6], 0), np.delete(labels, np.s_[::6])
    rows, columns = rng.permutation(len(x)), rng.permutation(x.shape[1])
    expected = model.fit(x, labels).predict_proba(new)
    model.fit(sparse.csr_matrix(x[rows][:, columns]), labels[rows])
    np.testing.assert_allclose(model.predict_proba(new[:, columns]), expected, atol=1e-5)


@given(studies(least=5))
def test_a_sample_alone_gets_the_same_answer(study):
    model, x, labels, _ = study
    model.fit(x[1:], labels[1:])
    for method in (model.predict_proba, model.affinities, model.unlike_every_class):
        np.testing.assert_allclose(method(x[:1])[0], method(x)[0], rtol=1e-7, atol=1e-12)


@given(studies(awkward=True))
def test_a_stored_model_is_the_same_model(study):
    model, x, labels, _ = study
    fitted = model.fit(x, labels).model_
    with tempfile.TemporaryDirectory() as folder:
        save_model(fitted, Path(folder))
        loaded = load_model(Classifier, Path(folder))
    found, expected = (vars(each.predict(table_of(x))) for each in (loaded, fitted))
    for name, cells in expected.items():
        assert cells is None or found[name] == pytest.approx(cells, rel=1e-10, nan_ok=True)
