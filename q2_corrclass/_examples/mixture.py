"""The usage example of community types."""

from typing import Any

from .artifacts import run_example
from .subgroups import counts


def type_communities(use: Any) -> None:
    outputs, table = (
        ("model", "subgroups", "biclusters", "report"),
        use.init_artifact("table", counts),
    )
    results = run_example(use, "type_communities", outputs, table=table)
    results.subgroups.assert_output_type("SampleData[Subgroups]")
