"""Shares, Parsl workers, and resuming."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.assessment import Assessment
from q2_corrclass._core.classifier.records import Classification
from q2_corrclass._examples.artifacts import sample_metadata, table_artifact
from tests.simulations import marked


@pytest.fixture(scope="module")
def study():
    x, labels = marked(0, 24, 20)
    groups = np.where(np.arange(48) % 8 == 0, None, np.array(["a", "b"])[labels])
    metadata = sample_metadata(group=groups, run=list("xyz") * 16)
    columns = {"metadata": metadata.get_column("group"), "batch": metadata.get_column("run")}
    return {"table": table_artifact(x), **columns, "permutations": 3}


@pytest.fixture(scope="module")
def serial(actions, study):
    return actions.classify_samples(**study)


def assert_same(results, serial):
    for name in ("probabilities", "affinities", "feature_importance"):
        found, expected = (getattr(r, name).view(pd.DataFrame) for r in (results, serial))
        pd.testing.assert_frame_equal(found, expected, rtol=1e-7)
    found, expected = (r.affinities.view(Classification).validation for r in (results, serial))
    np.testing.assert_allclose(found.shuffled_aucs, expected.shuffled_aucs)
    np.testing.assert_allclose(found.batch_held_out, expected.batch_held_out)


def test_workers_give_the_serial_result(actions, study, serial, workers, monkeypatch):
    # The workers are other processes, so this only stops the pipeline from doing their work.
    monkeypatch.setattr(Assessment, "run", None)
    with workers:
        assert_same(actions.classify_samples.parallel(**study)._result(), serial)


def test_shares_and_threads_change_nothing(actions, study, serial):
    assert_same(actions.classify_samples(**study, shares=2, n_jobs=2), serial)


def test_an_interrupted_run_resumes(actions, study, serial, tmp_path, interrupt):
    started, cache = interrupt([0, 1, 2]), qiime2.Cache(tmp_path / "cache")
    with cache, cache.create_pool("run", reuse=True):
        with pytest.raises(KeyboardInterrupt):
            actions.classify_samples(**study, shares=3)
        assert_same(actions.classify_samples(**study, shares=3), serial)
    assert started == [0, 1, 2, 2]
