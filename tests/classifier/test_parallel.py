"""Shares, Parsl workers, and resuming."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._actions import cross_validation
from q2_corrclass._registration.simulated import sample_metadata, table_artifact
from q2_corrclass._simulations import marked
from q2_corrclass._types.affinities import Affinities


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
    found, expected = (r.affinities.view(Affinities).validation for r in (results, serial))
    np.testing.assert_allclose(found.shuffled_aucs, expected.shuffled_aucs)
    np.testing.assert_allclose(found.batch_held_out, expected.batch_held_out)


def shares_in_provenance(artifact):
    actions = (artifact._archiver.provenance_dir / "artifacts").glob("*/action/action.yaml")
    return [path.parts[-3] for path in actions if "action: classify_share" in path.read_text()]


def test_workers_give_the_serial_result_and_resume(actions, study, serial, workers, tmp_path):
    cache = qiime2.Cache(tmp_path / "cache")
    with cache, cache.create_pool("run", reuse=True):
        (finished,) = actions.classify_share(**study, share=1, shares=6)  # before an interruption
        with workers:
            results = actions.classify_samples.parallel(**study)._result()
    assert_same(results, serial)
    assert len(shares_in_provenance(results.affinities)) == 6
    assert str(finished.uuid) in shares_in_provenance(results.affinities)
    assert len(shares_in_provenance(serial.affinities)) == 1


def test_shares_threads_and_partitions_change_nothing(actions, study, serial, monkeypatch):
    monkeypatch.setattr(cross_validation, "PARTITION", 2)
    assert_same(actions.classify_samples(**study, shares=2, n_jobs=2), serial)


def test_an_interrupted_run_resumes(actions, study, serial, tmp_path, monkeypatch):
    started = []

    def stop_once_at_the_last(share, shares):
        started.append(share)
        if started == [0, 1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(cross_validation, "check_share", stop_once_at_the_last)
    cache = qiime2.Cache(tmp_path / "cache")
    with cache, cache.create_pool("run", reuse=True):
        with pytest.raises(KeyboardInterrupt):
            actions.classify_samples(**study, shares=3)
        assert_same(actions.classify_samples(**study, shares=3), serial)
    assert started == [0, 1, 2, 2]


def test_only_a_whole_set_of_shares_is_collated(actions, study):
    (first,) = actions.classify_share(**study, share=0, shares=2)
    (other,) = actions.classify_share(**study, share=1, shares=2, random_state=1)
    with pytest.raises(ValueError, match=r"2 shares, but these are \[0\]"):
        actions.collate_classification([first])
    with pytest.raises(ValueError, match="different runs"):
        actions.collate_classification([first, other])
    with pytest.raises(ValueError, match="no share 2 of 2"):
        actions.classify_share(**study, share=2, shares=2)
