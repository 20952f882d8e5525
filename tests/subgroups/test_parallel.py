"""Shares, threads and Parsl workers."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._actions import subgroup_discovery
from q2_corrclass._registration.simulated import ids, table_artifact
from q2_corrclass._types.subgroups import SubgroupRecord


def assert_same(found, expected):
    found, expected = found.view(SubgroupRecord), expected.view(SubgroupRecord)
    pd.testing.assert_frame_equal(found.frame(), expected.frame())
    for first, second in zip(found.resamples, expected.resamples, strict=True):
        np.testing.assert_equal(vars(first), vars(second))


def test_workers_give_the_serial_result(actions, table, metadata, found, workers, page_text):
    with workers:
        future = actions.discover_subgroups.parallel(
            table, metadata=metadata.get_column("community")
        )
        results = future._result()
    assert_same(results.subgroups, found.subgroups)
    assert page_text(results.pattern_table) == page_text(found.pattern_table)
    steps = (results.subgroups._archiver.provenance_dir / "artifacts").glob("*/action/action.yaml")
    assert sum("action: discover_share" in step.read_text() for step in steps) == 6


def test_shares_and_threads_change_nothing(actions, table, found):
    assert_same(actions.discover_subgroups(table, shares=2, n_jobs=2).subgroups, found.subgroups)


def test_a_prediction_in_partitions(actions, counts, found):
    new = table_artifact(counts[[0, 70]], samples=ids("new", 2))
    parts = [actions.discover_share(new, found.model, 0, share=n, shares=3)[0] for n in (2, 0, 1)]
    assert_same(actions.collate_subgroups(parts)[0], actions.predict_subgroups(new, found.model)[0])
    with pytest.raises(ValueError, match="exactly once"):
        actions.collate_subgroups(parts[1:])
    with pytest.raises(ValueError, match="lacks 72 training samples"):
        actions.discover_share(new, found.model)


def test_an_interrupted_run_resumes(actions, table, found, tmp_path, monkeypatch):
    started = []

    def stop_once_at_the_last(share, shares):
        started.append(share)
        if started == [0, 1]:
            raise KeyboardInterrupt

    monkeypatch.setattr(subgroup_discovery, "check_share", stop_once_at_the_last)
    cache = qiime2.Cache(tmp_path / "cache")
    with cache, cache.create_pool("run", reuse=True):
        with pytest.raises(KeyboardInterrupt):
            actions.discover_subgroups(table, shares=2)
        assert_same(actions.discover_subgroups(table, shares=2).subgroups, found.subgroups)
    assert started == [0, 1, 1]
