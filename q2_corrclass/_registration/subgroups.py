"""The types and actions of subgroup discovery."""

from q2_types.sample_data import SampleData
from qiime2.plugin import Choices, Int, List, Range, Str, Visualization

from .._actions.subgroup_reports import bicluster_heatmap, pattern_table
from .._actions.subgroups import (
    cross_validate_subgroups,
    discover_subgroups,
    find_biclusters,
    fit_subgroups,
    predict_subgroups,
)
from .._core.splitters import Resamples
from .._core.subgroups.biclusters import SearchSettings
from .._core.subgroups.model import CompositeSettings
from .._examples import subgroups as examples
from .._types.biclusters import Biclusters
from .._types.records import SubgroupModel, Subgroups
from .._types.upstream import AnyTable
from .classifier import TABLE, TAXONOMY
from .plugin import Column, Described, described, plugin, register, shared

PAPER = ("chen2014",)
BICLUSTERS: Described = {
    "biclusters": (Biclusters, "Sets of samples, each with the features that are raised in it.")
}
MODEL: Described = {"model": (SubgroupModel, "The model that assigns samples to subgroups.")}
SUBGROUPS: Described = {
    "subgroups": (
        SampleData[Subgroups],
        "Each sample's subgroup, at a fine and a coarse level, and its status (major, minor, "
        "unknown or empty). It can be used as metadata.",
    )
}
KNOWN: Described = {
    "metadata": (
        Column,
        "A column of known groups to compare the subgroups with. It plays no part in finding them.",
    )
}
LEVEL: Described = {
    "level": (
        Str % Choices("fine", "coarse"),
        "Where subgroups lie inside one another: 'fine' uses the innermost (S1, S2, ...), and "
        "'coarse' the outermost (C1, C2, ...). Where none do, the two are the same.",
    )
}
SEARCH = described(
    SearchSettings,
    method="'svd' chooses the number of biclusters itself, lets them overlap, looks for more "
    "inside each, and keeps only those that a gap parts from the other samples. 'spectral' "
    "co-clustering always cuts the table into n_biclusters blocks, whether or not they are real.",
    min_bicluster_size="The fewest samples that a bicluster may have.",
    max_features="Search only this many of the most variable features. 0 searches them all.",
    n_biclusters="Spectral method only: how many biclusters to make.",
)
FIT = described(
    CompositeSettings,
    classifier="What learns each bicluster: a support vector machine, a random forest, or diagonal "
    "linear discriminant analysis. They usually agree closely.",
    min_subgroup_size="A pattern with fewer training samples than this is a minor subgroup.",
    gate="Count a sample into a bicluster only if it has the bicluster's features about as "
    "strongly as the members do, and let a sample on a boundary join the nearest subgroup. "
    "Turn it off for the plain model of Chen et al. 2014.",
)
RESAMPLES = described(
    Resamples,
    resamples="How many times to repeat the whole discovery without a quarter of the subjects, to "
    "measure each subgroup's stability and to score held-out samples. 0 skips it.",
)
RUNNING = shared("values", "missing_samples", "random_state", "n_jobs")

register(
    plugin.pipelines,
    discover_subgroups,
    name="Discover subgroups of samples, with reports",
    description=(
        "Find which subgroups the samples form, without any labels: which features mark each, how "
        "they relate, how stable they are, and whether they follow sequencing depth. The model "
        "can then assign new samples."
    ),
    inputs=TABLE | TAXONOMY,
    parameters=KNOWN | shared("subjects") | SEARCH | FIT | RESAMPLES | RUNNING | shared("shares"),
    outputs={
        **BICLUSTERS,
        **MODEL,
        **SUBGROUPS,
        "pattern_table": (Visualization, "The subgroups, their checks and their scores."),
        "heatmap": (Visualization, "The table with its biclusters marked, and their features."),
    },
    cite=PAPER,
    examples={"simulated_study": examples.discover},
)

register(
    plugin.methods,
    find_biclusters,
    name="Find biclusters",
    description=(
        "Find sets of samples in which a set of features is raised. Biclusters from another tool "
        "can be imported instead, from a TSV file with the columns bicluster, axis and id."
    ),
    inputs=TABLE,
    parameters=SEARCH | shared("values", "random_state", "n_jobs"),
    outputs=BICLUSTERS,
    cite=PAPER,
    examples={"simulated_study": examples.find},
)

register(
    plugin.methods,
    fit_subgroups,
    name="Fit a subgroup model",
    description=(
        "Train one classifier per bicluster, on that bicluster's features. Each pattern of their "
        "yes and no answers is a subgroup."
    ),
    inputs=TABLE | BICLUSTERS,
    parameters=shared("subjects") | FIT | RUNNING,
    outputs=MODEL,
    cite=PAPER,
    examples={"simulated_study": examples.fit},
)

register(
    plugin.methods,
    predict_subgroups,
    name="Assign samples to subgroups",
    description=(
        "Assign each sample to a subgroup with a fitted model, or mark it as unknown if it is "
        "unlike the subgroup's training samples. Features are matched by ID."
    ),
    inputs={"table": (AnyTable, "New samples, processed as the training samples were."), **MODEL},
    parameters={
        **shared("n_jobs"),
        "subjects": (
            Column,
            "Each sample's subject. A new sample of a subject who was trained on is then not "
            "marked as held out.",
        ),
        **shared("missing_samples"),
    },
    outputs=SUBGROUPS,
    cite=PAPER,
    examples={"new_samples": examples.predict},
)

register(
    plugin.methods,
    cross_validate_subgroups,
    name="Assign samples to subgroups by leave-one-out",
    description=(
        "Assign each sample with classifiers that were trained without it and its subject, as Chen "
        "et al. 2014 do. The biclusters stay as given, so this tests the classifiers only; "
        "discover-subgroups tests the search too."
    ),
    inputs=TABLE | BICLUSTERS,
    parameters={
        **shared("subjects"),
        "max_folds": (
            Int % Range(2, None),
            "The most models to fit. With more subjects than this, several are left out at a time.",
        ),
        **FIT,
        **RUNNING,
    },
    outputs=SUBGROUPS,
    cite=PAPER,
    examples={"leave_one_out": examples.cross_validate},
)

register(
    plugin.visualizers,
    pattern_table,
    name="Tabulate subgroups",
    description=(
        "Show the subgroups in an ordination, with their sizes, markers, composition and tree, and "
        "whether each is distinct and stable. With known groups, also show how well the subgroups "
        "match them, in training and in held-out samples."
    ),
    inputs=SUBGROUPS | TAXONOMY,
    parameters={
        **KNOWN,
        **shared("subjects"),
        "decoys": (
            List[Str],
            "Known groups that the model was never trained on. Their samples are scored as right "
            "when they are called unknown, and all other samples as wrong when they are.",
        ),
        **shared("missing_samples"),
        **LEVEL,
    },
    cite=PAPER,
    examples={"against_known_groups": examples.patterns},
)

register(
    plugin.visualizers,
    bicluster_heatmap,
    name="Draw a heatmap of biclusters",
    description="Show the reordered table with its biclusters marked, and list their features.",
    inputs={
        "table": (AnyTable, "The table in which the biclusters were found."),
        **BICLUSTERS,
        "subgroups": (SampleData[Subgroups], "Shows each sample's subgroup above the heatmap."),
        **TAXONOMY,
    },
    parameters=KNOWN | shared("values", "missing_samples") | LEVEL,
    cite=PAPER,
    examples={"simulated_study": examples.heatmap},
)
