"""Shares, threads and Parsl workers."""

import numpy as np
import pandas as pd
import pytest
import qiime2

from q2_corrclass._core.assessment import Assessment
from q2_corrclass._core.resources import MEMORY_VARIABLE
from q2_corrclass._core.subgroups.records import Assignment


def assert_same(found, expected):
    found, expected = found.view(Assignment), expected.view(Assignment)
    pd.testing.assert_frame_equal(found.frame(), expected.frame())
    for first, second in zip(found.resamples, expected.resamples, strict=True):
        np.testing.assert_equal(vars(first), vars(second))


def test_workers_give_the_serial_result(
    actions, table, metadata, found, workers, page_text, monkeypatch
):
    monkeypatch.setattr(Assessment, "run", None)  # the workers, in other processes, must do it
    with workers:
        future = actions.discover_subgroups.parallel(
            table, metadata=metadata.get_column("community")
        )
        results = future._result()
    assert_same(results.subgroups, found.subgroups)
    assert page_text(results.pattern_table) == page_text(found.pattern_table)


def test_shares_and_threads_change_nothing(actions, table, found):
    assert_same(actions.discover_subgroups(table, shares=2, n_jobs=2).subgroups, found.subgroups)


def test_what_cannot_fit_is_refused_before_any_share_starts(actions, table, monkeypatch):
    monkeypatch.setattr(Assessment, "run", None)
    monkeypatch.setenv(MEMORY_VARIABLE, "0.00001")
    with pytest.raises(ValueError, match="Comparing 72 samples .* needs about .* max_features"):
        actions.discover_subgroups(table, shares=2)


def test_an_interrupted_run_resumes(actions, table, found, tmp_path, interrupt):
    started = interrupt([0, 1])
    cache = qiime2.Cache(tmp_path / "cache")
    with cache, cache.create_pool("run", reuse=True):
        with pytest.raises(KeyboardInterrupt):
            actions.discover_subgroups(table, shares=2)
        assert_same(actions.discover_subgroups(table, shares=2).subgroups, found.subgroups)
    assert started == [0, 1, 1]
