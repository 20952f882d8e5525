"""Describing any model of subgroups on the study that it was fitted to."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..order import at_most
from ..study import Study
from .bands import describe_biclusters
from .biclusters import BiclusterList, SearchSettings
from .model import CompositeModel, find_rows
from .profiles import make_profiles
from .protocol import SubgroupModel, patterns_of
from .records import FittedSubgroups, Source, SubgroupSummary, TypeFit

NAMED_MARKERS = 3  # of each bicluster, in the pattern table; the heatmap lists them all


def summarise(
    study: Study,
    model: SubgroupModel | CompositeModel,
    biclusters: BiclusterList,
    method: Source,
    search: SearchSettings | None = None,
    type_fit: TypeFit | None = None,
) -> FittedSubgroups:
    scores = model.predict_matched(study.x, every=True).scores
    subgroup = find_rows(model.patterns, patterns_of(scores, method == "mixture"))
    bands, _ = describe_biclusters(study, biclusters)
    profiles = make_profiles(study, 2000)
    rows = profiles.rows
    means = [
        profiles(at_most(rows[subgroup[rows] == g], 1000)).mean(axis=0) for g in range(model.majors)
    ]
    summary = SubgroupSummary(
        model.settings,
        profiles.profiler.depth,
        tuple(band.name for band in bands),
        tuple(tuple(band.features["feature"][:NAMED_MARKERS]) for band in bands),
        model.patterns,
        squareform(pdist(means)) if means else np.zeros((0, 0)),
        subgroup,
        study.training_set(),
        method,
        search,
        type_fit,
    )
    return FittedSubgroups(summary, model)
