"""`replace-zeros` and `clr`."""

from typing import Any

from q2_types.feature_table import Composition, FeatureTable, Frequency, RelativeFrequency
from qiime2.plugin import Choices, Str

from .._actions.composition import clr, replace_zeros
from .._core.composition import PRIORS
from .._examples.artifacts import run_example
from .._examples.classifier import counts
from .._types.upstream import Unconstrained
from .plugin import Described, plugin, register

PRIOR: Described = {
    "prior": (
        Str % Choices(*PRIORS),
        "What a zero count becomes: about one read (bayes-laplace), half a read (jeffreys), or "
        "usually less (square-root, perks). Zeros among proportions are instead set below the "
        "sample's smallest value.",
    )
}
PARAMETERS = PRIOR | {
    "values": (
        Str % Choices("auto", "counts", "proportions"),
        "What the table's numbers are. 'auto' reads whole numbers as counts, and fractions as "
        "proportions in any unit. So it does copies per million, even when they are rounded.",
    )
}
TABLE: Described = {
    "table": (
        FeatureTable[Frequency | RelativeFrequency | Composition],
        "Counts or proportions, with no empty sample.",
    )
}


def _example(action: str, output: str, kind: str) -> dict[str, Any]:
    def example(use: Any) -> None:
        (result,) = run_example(use, action, (output,), table=use.init_artifact("table", counts))
        result.assert_output_type(f"FeatureTable[{kind}]")

    return {"simulated_counts": example}


register(
    plugin.methods,
    replace_zeros,
    name="Replace zeros (Bayesian-multiplicative)",
    description=(
        "Replace each zero by a small proportion that depends on the sample's depth, and shrink "
        "the others to make room, so that their ratios stay as they were."
    ),
    inputs=TABLE,
    parameters=PARAMETERS,
    outputs={"composition": (FeatureTable[Composition], "Positive proportions that sum to 1.")},
    cite=("martinfernandez2015",),
    examples=_example("replace_zeros", "composition", "Composition"),
)

register(
    plugin.methods,
    clr,
    name="Centred log-ratio",
    description=(
        "Replace zeros, then give each value as the logarithm of its ratio to the sample's "
        "geometric mean. The classifiers do this themselves: give them the original table."
    ),
    inputs=TABLE,
    parameters=PARAMETERS,
    outputs={"clr_table": (FeatureTable[Unconstrained], "Log-ratios that sum to 0 per sample.")},
    cite=("martinfernandez2015", "racedo2021"),
    examples=_example("clr", "clr_table", "Unconstrained"),
)
