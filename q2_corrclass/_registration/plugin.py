"""The plugin object, and the parameters that several families of actions share."""

import math
from typing import Any, Literal, get_args, get_origin

from qiime2.plugin import (
    Bool,
    Categorical,
    Choices,
    CitationRecord,
    Float,
    Int,
    MetadataColumn,
    Numeric,
    Plugin,
    Range,
    Str,
    Threads,
)

from .. import __version__
from .._actions.running import _assess
from .._citations import ARTICLES
from .._core.preparation.kinds import KINDS
from .._core.settings import hints, is_real, number_limits
from .._core.splitters import Folds
from .._types.biclusters import register_biclusters
from .._types.estimators import register_estimators
from .._types.records import AssessmentPart, register_records
from .._types.upstream import CAN_PREDICT, AnyTable, register_unconstrained

Described = dict[str, tuple[Any, str]]  # a name's type and its help

MISSING = (
    "The actions that predict classes, such as classify-samples and predict-classification, are "
    "not offered here: they need the plugin q2-sample-classifier, which is not installed."
)

plugin = Plugin(
    name="corrclass",
    version=__version__,
    website="https://library.qiime2.org",
    package="q2_corrclass",
    short_description="Sort samples into groups by correlation structure and biclusters.",
    description=(
        "Classify samples into known groups and learn whether the groups differ in abundance or "
        "in how their features correlate, or discover subgroups without labels from biclusters."
        + ("" if CAN_PREDICT else f" {MISSING}")
    ),
)
register_records(plugin)
register_biclusters(plugin)
register_estimators(plugin)
register_unconstrained(plugin)

Column = MetadataColumn[Categorical | Numeric]
MAX_SHARES = 1000


def described(settings: type, **texts: str) -> Described:
    """Parameters with the types and limits that the core's settings declare for them."""
    return {name: (_parameter_type(hints(settings)[name]), text) for name, text in texts.items()}


def _parameter_type(hint: Any) -> Any:
    kind, limits = number_limits(hint)
    if limits is None:
        return Bool if kind is bool else Str % Choices(*get_args(kind))
    high, closed = None if math.isinf(limits.high) else limits.high, not limits.strict
    ends = {"inclusive_start": closed, "inclusive_end": closed and high is not None}
    return (Float if is_real(kind) else Int) % Range(limits.low, high, **ends)


SHARED: Described = {
    "values": (
        Str % Choices("auto", *KINDS),
        "What the table's numbers are. 'auto' goes by most of the samples: only 0 and 1 is "
        "presence, whole numbers are counts, and fractions are proportions in any unit. Negative "
        "values, or fractions with no zeros and no common total, are continuous.",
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
    **described(
        Folds, random_state="The seed of every random choice. The same seed gives the same result."
    ),
    "n_jobs": (Threads, "How many processor threads to use; 'auto' uses them all."),
    "shares": (
        Int % Range(1, MAX_SHARES, inclusive_end=True),
        "Into how many shares the work is split. In a parallel run each share can go to its own "
        "worker, and a pipeline makes 6 unless told otherwise. The results do not depend on it.",
    ),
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
    for name in parameters:
        if get_origin(function.__annotations__[name]) is Literal:
            function.__annotations__[name] = str  # QIIME 2 2026 takes only classes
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
        citations=[CitationRecord("article", ARTICLES[key]) for key in cite],
        **details,
    )


register(
    plugin.methods,
    _assess,
    name="Do one share of a pipeline's folds or resamples",
    description="A step of the pipelines, which call it for you when they split their work.",
    inputs={"table": (AnyTable, "The pipeline's table.")},
    parameters={
        "job": (Str, "What to fit and how to hold samples out, as the pipeline wrote it."),
        "metadata": (Column, "The pipeline's classes."),
        "batch": (Column, "The pipeline's batches."),
        "part": (Int % Range(0, MAX_SHARES), "Which share to do, counting from 0."),
        "parts": SHARED["shares"],
        **shared("subjects", "values", "missing_samples", "n_jobs"),
    },
    outputs={"result": (AssessmentPart, "This share's results.")},
)
