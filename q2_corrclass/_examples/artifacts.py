"""Simulated studies as QIIME 2 objects, for the usage examples, the demo and the tests."""

from collections.abc import Sequence
from typing import Any

import biom
import pandas as pd
import qiime2

from .._core.arrays import Matrix


def ids(prefix: str, count: int) -> list[str]:
    return [f"{prefix}-{number:0{len(str(count))}}" for number in range(1, count + 1)]


def table_artifact(
    x: Matrix,
    kind: str = "Frequency",
    samples: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
) -> qiime2.Artifact:
    """A feature table from a samples × features matrix."""
    samples = ids("simulated", x.shape[0]) if samples is None else list(samples)
    features = ids("taxon", x.shape[1]) if features is None else list(features)
    return qiime2.Artifact.import_data(f"FeatureTable[{kind}]", biom.Table(x.T, features, samples))


def sample_metadata(samples: Sequence[str] | None = None, **columns: Any) -> qiime2.Metadata:
    frame = pd.DataFrame({name: list(cells) for name, cells in columns.items()})
    samples = ids("simulated", len(frame)) if samples is None else list(samples)
    return qiime2.Metadata(frame.set_axis(pd.Index(samples, name="sample-id")))


def run_example(use: Any, action: str, outputs: tuple[str, ...], **inputs: Any) -> Any:
    names = use.UsageOutputNames(**{name: name for name in outputs})
    return use.action(use.UsageAction("corrclass", action), use.UsageInputs(**inputs), names)
