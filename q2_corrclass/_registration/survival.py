"""`survival-plot`."""

from qiime2.plugin import Int, MetadataColumn, Numeric, Range, Str

from .._actions.survival import survival_plot
from .._examples import subgroups as examples
from .plugin import Column, plugin, register, shared
from .subgroups import PAPER, SUBGROUPS

register(
    plugin.visualizers,
    survival_plot,
    name="Compare survival between subgroups",
    description="Draw Kaplan-Meier curves by subgroup, with overall and pairwise log-rank tests.",
    inputs=SUBGROUPS,
    parameters={
        "time": (
            MetadataColumn[Numeric],
            "The column with the time to the event, or to the end of follow-up if there was none.",
        ),
        "event": (Column, "The column that says whether the event happened."),
        "event_value": (
            Str,
            "The value in the event column that means it happened. It is needed unless the column "
            "holds 1 for an event and 0 for none.",
        ),
        "subjects": (
            Column,
            "The column that names each sample's subject. The tests need one sample per subject, "
            "and this checks that.",
        ),
        "min_subgroup_size": (
            Int % Range(1, None),
            "Leave out subgroups with fewer samples than this that have follow-up.",
        ),
        **shared("missing_samples"),
    },
    cite=PAPER,
    examples={"simulated_follow_up": examples.survival},
)
