"""The plugin object, and the parameters that several families of actions share."""

from typing import Any, get_args, get_origin

from qiime2.plugin import (
    Categorical,
    Choices,
    Citations,
    Int,
    MetadataColumn,
    Numeric,
    Plugin,
    Range,
    Str,
    Threads,
)

from .. import __version__
from .._core.values import VALUES
from .._types.stored import CorrclassArraysFormat, CorrclassManifestFormat
from .._types.tables import register_unconstrained

Described = dict[str, tuple[Any, str]]  # a name's type and its help

citations = Citations.load("citations.bib", package="q2_corrclass")

plugin = Plugin(
    name="corrclass",
    version=__version__,
    website="https://library.qiime2.org",
    package="q2_corrclass",
    short_description="Sort samples into groups by correlation structure and biclusters.",
    description=(
        "Classify samples into known groups and learn whether the groups differ in abundance or "
        "in how their features correlate, or discover subgroups without labels from biclusters."
    ),
)
plugin.register_formats(CorrclassManifestFormat, CorrclassArraysFormat)
register_unconstrained(plugin)

Column = MetadataColumn[Categorical | Numeric]
MAX_SHARES = 1000

SHARED: Described = {
    "values": (
        Str % Choices("auto", *VALUES),
        "What the table's numbers are. 'auto' reads 0/1 as presence, other whole numbers as "
        "counts, rows with one total or within 0 to 1 as proportions, other values with zeros "
        "and no negatives as counts, and the rest as continuous.",
    ),
    "subjects": (
        Column,
        "The column that says which samples come from the same person, animal, family or site. "
        "Give it whenever there are repeated measures: without it, scores can be far too good.",
    ),
    "missing_samples": (
        Str % Choices("error", "ignore"),
        "What to do with samples that have no row in the metadata: stop, or leave them out.",
    ),
    "random_state": (
        Int % Range(0, 2**32),
        "The seed of every random choice. The same seed gives the same result.",
    ),
    "n_jobs": (Threads, "How many processor threads to use; 'auto' uses them all."),
    "shares": (
        Int % Range(1, MAX_SHARES, inclusive_end=True),
        "Into how many shares the work is split. In a parallel run each share can go to its own "
        "worker, and a pipeline makes 6 unless told otherwise. The results do not depend on it.",
    ),
    "share": (Int % Range(0, MAX_SHARES), "Which share of the work to do, counting from 0."),
}


def shared(*names: str) -> Described:
    return {name: SHARED[name] for name in names}


def register(
    actions: Any,
    function: Any,
    *,
    inputs: Described,
    parameters: Described,
    outputs: Described | None = None,
    cite: tuple[str, ...] = (),
    **details: Any,
) -> None:
    """Register with `plugin.methods`, `.pipelines` or `.visualizers`."""
    if actions is plugin.pipelines:
        function.__annotations__ = {}  # QIIME 2 2024 refuses a pipeline that has any
    elif get_origin(returned := function.__annotations__["return"]) is tuple:
        function.__annotations__["return"] = get_args(returned)  # QIIME 2 wants a plain tuple
    if outputs is not None:
        details["outputs"] = [(name, kind) for name, (kind, _) in outputs.items()]
        details["output_descriptions"] = {name: text for name, (_, text) in outputs.items()}
    actions.register_function(
        function=function,
        inputs={name: kind for name, (kind, _) in inputs.items()},
        input_descriptions={name: text for name, (_, text) in inputs.items()},
        parameters={name: kind for name, (kind, _) in parameters.items()},
        parameter_descriptions={name: text for name, (_, text) in parameters.items()},
        citations=[citations[key] for key in cite],
        **details,
    )
