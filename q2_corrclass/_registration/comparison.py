"""`compare-structure`."""

from .._actions.comparison import compare_structure
from .._core.comparison.compare import ComparisonSettings
from .._examples import classifier as examples
from .classifier import PAPERS, TABLE, TAXONOMY
from .plugin import Column, described, plugin, register, shared

register(
    plugin.visualizers,
    compare_structure,
    name="Compare the groups' correlation structures",
    description=(
        "Test whether features correlate differently in each pair of groups, apart from any "
        "difference in abundance, prevalence or sequencing depth. Show the feature pairs that "
        "change as heatmaps and as a network, and rank the features that are rewired most."
    ),
    inputs=TABLE | TAXONOMY,
    parameters={
        "metadata": (
            Column,
            "The column with each sample's group. Blanks are left out. If a subject gave several "
            "samples, give subjects too.",
        ),
        "batch": (
            Column,
            "A column of sequencing runs, sites or cages. Groups are compared within the batches "
            "that hold both. If each group has batches of its own, whole batches are shuffled.",
        ),
        **described(
            ComparisonSettings,
            permutations="How often to shuffle the groups. The least p-value is 1 / (this + 1).",
            min_prevalence="Use the features that occur in at least this fraction of both groups' "
            "samples.",
            max_features="Use at most this many features: the commonest, or of a continuous table "
            "the most variable. 0 uses them all. Single pairs are tested among the first 200.",
        ),
        **shared("subjects", "values", "missing_samples", "random_state", "n_jobs"),
    },
    cite=(*PAPERS, "benjamini1995"),
    examples={"simulated_study": examples.compare},
)
