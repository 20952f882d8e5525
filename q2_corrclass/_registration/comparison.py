"""`compare-structure`."""

from qiime2.plugin import Float, Int, Range

from .._reports.comparison import compare_structure
from . import classifier_examples as examples
from .classifier import PAPERS, TABLE, TAXONOMY
from .plugin import Column, plugin, register, shared

register(
    plugin.visualizers,
    compare_structure,
    name="Compare the groups' correlation structures",
    description=(
        "Test whether features correlate differently in each pair of groups, apart from any "
        "difference in their abundances, and show the feature pairs that change most."
    ),
    inputs=TABLE | TAXONOMY,
    parameters={
        "metadata": (Column, "The column with each sample's group. Blanks are left out."),
        "permutations": (
            Int % Range(19, 9999, inclusive_end=True),
            "How many times to shuffle the groups. The least p-value is 1 / (this + 1).",
        ),
        "min_prevalence": (
            Float % Range(0, 1, inclusive_end=True),
            "Use the features that occur in at least this share of both groups' samples.",
        ),
        "max_features": (
            Int % Range(3, 5000, inclusive_end=True),
            "Use at most this many features: the commonest, or of a continuous table the most "
            "variable. Single pairs are tested among the first 200.",
        ),
        **shared("subjects", "values", "missing_samples", "random_state", "n_jobs"),
    },
    cite=PAPERS,
    examples={"simulated_study": examples.compare},
)
