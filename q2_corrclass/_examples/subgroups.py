"""Usage examples of the subgroup actions, on a small simulated study."""

from typing import Any

import numpy as np
import qiime2

from .._core.arrays import Floats
from .artifacts import ids, run_example, sample_metadata, table_artifact

SIZES, FEATURES, MARKERS = (30, 24, 18), 40, 6
COMMUNITY = np.repeat(np.arange(len(SIZES)), SIZES)


def communities(seed: int) -> Floats:
    """Counts of three communities, each with its own few abundant taxa."""
    rng = np.random.default_rng(seed)
    raised = np.arange(FEATURES) // MARKERS == COMMUNITY[:, None]
    levels = rng.lognormal(2 * raised, 0.6)
    depths = rng.integers(2000, 20_000, len(levels))
    return rng.multinomial(depths, levels / levels.sum(axis=1, keepdims=True)).astype(float)


def counts() -> qiime2.Artifact:
    return table_artifact(communities(0))


def metadata() -> qiime2.Metadata:
    months = np.random.default_rng(0).exponential(np.array([80, 40, 15])[COMMUNITY])
    return sample_metadata(
        community=np.array(["lake", "river", "spring"])[COMMUNITY],
        months=months.clip(max=60).round(1),
        relapsed=(months < 60).astype(int),
    )


def _actions() -> Any:
    from qiime2.plugins import corrclass

    return corrclass.actions


def _biclusters() -> qiime2.Artifact:
    return _actions().find_biclusters(counts()).biclusters


def _model() -> qiime2.Artifact:
    return _actions().fit_subgroups(counts(), _biclusters()).model


def _subgroups() -> qiime2.Artifact:
    return _actions().predict_subgroups(counts(), _model()).subgroups


def _new_counts() -> qiime2.Artifact:
    return table_artifact(communities(1), samples=ids("new", len(COMMUNITY)))


def _inputs(use: Any, *names: str) -> dict[str, Any]:
    makers = {"table": counts, "biclusters": _biclusters, "model": _model, "subgroups": _subgroups}
    return {name: use.init_artifact(name, makers[name]) for name in names}


def _columns(use: Any, **columns: str) -> dict[str, Any]:
    source = use.init_metadata("sample_metadata", metadata)
    return {key: use.get_metadata_column(name, name, source) for key, name in columns.items()}


def discover(use: Any) -> None:
    outputs = ("biclusters", "model", "subgroups", "pattern_table", "heatmap")
    inputs = _inputs(use, "table") | _columns(use, metadata="community")
    results = run_example(use, "discover_subgroups", outputs, **inputs)
    results.subgroups.assert_output_type("SampleData[Subgroups]")


def find(use: Any) -> None:
    (biclusters,) = run_example(use, "find_biclusters", ("biclusters",), **_inputs(use, "table"))
    biclusters.assert_output_type("Biclusters")


def fit(use: Any) -> None:
    (model,) = run_example(use, "fit_subgroups", ("model",), **_inputs(use, "table", "biclusters"))
    model.assert_output_type("SubgroupModel")


def predict(use: Any) -> None:
    inputs = {"table": use.init_artifact("new_table", _new_counts), **_inputs(use, "model")}
    (subgroups,) = run_example(use, "predict_subgroups", ("subgroups",), **inputs)
    subgroups.assert_output_type("SampleData[Subgroups]")


def cross_validate(use: Any) -> None:
    inputs = _inputs(use, "table", "biclusters")
    (subgroups,) = run_example(use, "cross_validate_subgroups", ("subgroups",), **inputs)
    subgroups.assert_output_type("SampleData[Subgroups]")


def patterns(use: Any) -> None:
    inputs = _inputs(use, "subgroups") | _columns(use, metadata="community")
    (page,) = run_example(use, "pattern_table", ("visualization",), **inputs)
    page.assert_output_type("Visualization")


def heatmap(use: Any) -> None:
    inputs = _inputs(use, "table", "biclusters")
    (page,) = run_example(use, "bicluster_heatmap", ("visualization",), **inputs)
    page.assert_output_type("Visualization")
