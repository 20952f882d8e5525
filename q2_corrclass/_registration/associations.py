"""`subgroup-associations`."""

from qiime2.plugin import Int, Metadata, Range

from .._actions.associations import subgroup_associations
from .._examples import associations as examples
from .plugin import Column, plugin, register, shared
from .subgroups import LEVEL, SUBGROUPS

register(
    plugin.visualizers,
    subgroup_associations,
    name="Test subgroups against every metadata column",
    description=(
        "Learn what the subgroups go with, be it a diagnosis or a DNA extraction kit. Each column "
        "gets an effect size, a test that respects subjects, a q-value and a plot. With subjects "
        "and a time, it also shows how often subjects change subgroup."
    ),
    inputs=SUBGROUPS,
    parameters={
        "metadata": (Metadata, "The columns to test, numeric or not."),
        "subjects": (
            Column,
            "The column that says which samples come from the same person, animal, family or "
            "cage. By default, the subjects that the subgroups were found with.",
        ),
        "time": (
            Column,
            "The column that says when each sample was taken, as a number or a date such as "
            "2021-03-14, to follow subjects from visit to visit.",
        ),
        **LEVEL,
        "min_subgroup_size": (
            Int % Range(1, None),
            "Leave subgroups with fewer samples than this out of the tests.",
        ),
        **shared("missing_samples", "random_state"),
    },
    cite=("benjamini1995",),
    examples={"every_column": examples.associations},
)
