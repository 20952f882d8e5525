"""`survival-plot`."""

from qiime2.plugin import Int, List, Metadata, Range, Str

from .._actions.survival import survival_plot
from .._examples import associations as examples
from .plugin import Column, plugin, register, shared
from .subgroups import LEVEL, PAPER, SUBGROUPS

register(
    plugin.visualizers,
    survival_plot,
    name="Compare survival between subgroups",
    description=(
        "Draw Kaplan-Meier curves by subgroup, with log-rank tests and hazard ratios from a Cox "
        "model, which can allow for covariates. Each subject counts once."
    ),
    inputs=SUBGROUPS,
    parameters={
        "time": (
            Column,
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
            "The column that names each sample's subject, who then counts once. By default, the "
            "subjects that the subgroups were found with.",
        ),
        "min_subgroup_size": (
            Int % Range(1, None),
            "Leave out subgroups with fewer subjects than this that have follow-up.",
        ),
        **shared("missing_samples"),
        "event_values": (List[Str], "Like event_value, where several values mean an event."),
        "censored_values": (
            List[Str],
            "The values in the event column that mean follow-up ended without the event. They are "
            "needed if there is more than one other value.",
        ),
        "missing_values": (
            List[Str],
            "Values that mean 'not known', in the time, the event or a covariate.",
        ),
        "sample_time": (
            Column,
            "The column that says when each sample was taken, as a number or a date such as "
            "2021-03-14. Each subject is then judged by its earliest sample with follow-up.",
        ),
        "covariates": (
            Metadata,
            "What to allow for in a second set of hazard ratios, such as age or treatment. "
            "Subjects with a gap are left out of that model.",
        ),
        "covariate_columns": (
            List[Str],
            "Which columns of the covariates to use. By default, all that have no other role.",
        ),
        "reference": (
            Str,
            "The subgroup that hazard ratios compare with, such as S2. By default, the largest "
            "that has events.",
        ),
        **LEVEL,
    },
    cite=(*PAPER, "kaplan1958", "cox1972"),
    examples={"simulated_follow_up": examples.survival, "with_covariates": examples.adjusted},
)
