"""The action that finds community types."""

from q2_types.sample_data import SampleData
from qiime2.plugin import Visualization

from .._actions.mixture import type_communities
from .._core.mixture.model import Mixture
from .._core.splitters import Resamples
from .._examples import mixture as examples
from .._types.biclusters import Biclusters
from .._types.records import SubgroupModel, Subgroups
from .._types.upstream import AnyTable
from .classifier import TAXONOMY
from .plugin import described, plugin, register, shared
from .subgroups import KNOWN, RUNNING

MIXTURE = described(
    Mixture,
    types="How many types to fit. By default, the number with the best Laplace score.",
    max_types="Mixtures of 1 to this many types are fitted and compared.",
    restarts="Random starts for each number of types. More find a better fit, and take longer.",
    max_features="Model only this many of the commonest features, and pool the rest as one. By "
    "default as many as there are samples, but 300 to 1,000. 0 models them all.",
    match_depth="If sequencing depth has shaped the types, rarefy to a common depth and fit again. "
    "Turn it off for the plain model of Holmes et al. 2012.",
    min_subgroup_size="A type with fewer training samples than this is a minor subgroup.",
)
RESAMPLES = described(
    Resamples,
    resamples="How many times to fit the same number of types without a quarter of the subjects, "
    "to measure each type's stability and to score held-out samples. 0 skips it.",
)

register(
    plugin.pipelines,
    type_communities,
    name="Find community types with a Dirichlet-multinomial mixture",
    description=(
        "Sort samples into community types, such as enterotypes: how many fit best, each sample's "
        "probability of each, their markers, how stable they are, and whether they are distinct "
        "or only cut a gradient. predict-subgroups can then type new samples."
    ),
    inputs={"table": (AnyTable, "Counts, or proportions in any unit."), **TAXONOMY},
    parameters=KNOWN | shared("subjects") | MIXTURE | RESAMPLES | RUNNING | shared("shares"),
    outputs={
        "model": (SubgroupModel, "The mixture, which assigns new samples to the types."),
        "subgroups": (
            SampleData[Subgroups],
            "Each sample's type, its probability of each type, and its status. It can be used as "
            "metadata.",
        ),
        "biclusters": (Biclusters, "Each type's samples, with the features that are raised in it."),
        "report": (Visualization, "The types, the fit against their number, and their checks."),
    },
    cite=("holmes2012",),
    examples={"simulated_study": examples.type_communities},
)
