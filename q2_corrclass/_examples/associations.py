"""Usage examples that set subgroups against what else is known of the samples."""

from typing import Any

import numpy as np
import qiime2

from . import subgroups
from .artifacts import run_example, sample_metadata


def metadata() -> qiime2.Metadata:
    rng, size = np.random.default_rng(1), len(subgroups.COMMUNITY)
    more = sample_metadata(age=rng.integers(40, 80, size), sex=rng.choice(["female", "male"], size))
    return subgroups.metadata().merge(more)


def _run(use: Any, action: str, **inputs: Any) -> None:
    inputs |= subgroups._inputs(use, "subgroups")
    (page,) = run_example(use, action, ("visualization",), **inputs)
    page.assert_output_type("Visualization")


def _follow_up(use: Any, source: Any) -> dict[str, Any]:
    columns = {"time": "months", "event": "relapsed"}
    return {key: use.get_metadata_column(name, name, source) for key, name in columns.items()}


def associations(use: Any) -> None:
    _run(use, "subgroup_associations", metadata=use.init_metadata("sample_metadata", metadata))


def survival(use: Any) -> None:
    _run(use, "survival_plot", **_follow_up(use, use.init_metadata("sample_metadata", metadata)))


def adjusted(use: Any) -> None:
    source = use.init_metadata("sample_metadata", metadata)
    covariates = {"covariates": source, "covariate_columns": ["age", "sex"]}
    _run(use, "survival_plot", **_follow_up(use, source), **covariates)
