"""Fitting the composite model to a study, and assessing it."""

from dataclasses import dataclass, replace

import numpy as np

from ..assessment import Assessment, Result, Task, pooled
from ..model import Method, Prediction
from ..schema import stored
from ..splitters import Folds
from ..statistics.agreement import pattern_numbers
from ..study import Study
from ..table import Table
from .biclusters import BiclusterList, SearchSettings
from .markers import rank_markers
from .model import CompositeModel, CompositeSettings, find_rows, fit_composite
from .records import Assignment, FittedSubgroups, Resample, SubgroupSummary

NAMED_MARKERS = 3  # of each bicluster, in the pattern table; the heatmap lists them all


@stored("discovery")
@dataclass(frozen=True)
class Discovery(Method):
    """Search for biclusters, then train on them."""

    search: SearchSettings
    composite: CompositeSettings

    def fit(self, study: Study) -> CompositeModel:
        return fit_composite(study, self.search.find(study), self.composite)


@dataclass(frozen=True)
class GivenBiclusters(Method):
    biclusters: BiclusterList
    composite: CompositeSettings

    def fit(self, study: Study) -> CompositeModel:
        return fit_composite(study, self.biclusters.on(study.table), self.composite)


def fit_subgroups(study: Study, method: GivenBiclusters) -> FittedSubgroups:
    model, items = method.fit(study), method.biclusters.items
    profiler, markers = model.profiler, []
    for members, component in zip(method.biclusters.on(study.table).samples.T, model.components):
        columns = rank_markers(study.x, profiler, members, component.columns)[:NAMED_MARKERS]
        markers.append(tuple(study.table.features[profiler.features[columns]]))
    summary = SubgroupSummary(
        method.composite,
        profiler.depth,
        tuple(item.name for item in items),
        tuple(markers),
        model.patterns,
        model.distances(),
        find_rows(model.patterns, model.predict_matched(study.x).scores == 1),
        study.training_set(),
    )
    return FittedSubgroups(summary, model)


def leave_one_out(table: Table, study: Study, method: GivenBiclusters, folds: Folds) -> Assignment:
    """The paper's assessment: the biclusters stay, and each subject is assigned by classifiers
    trained without it. With more subjects than folds, several are left out at a time."""
    assessment = Assessment((Task("folds", method, folds),))
    found = pooled(assessment.collate([assessment.run(study)])["folds"], len(study))
    rows, dealt = table.samples.get_indexer(study.table.samples), np.full(len(table.samples), -1)
    dealt[rows] = folds.assign(study)
    whole = fit_subgroups(study, method).assign(table)
    return replace(whole, prediction=Prediction.join([(rows, found)], len(dealt)), folds=dealt)


def as_resample(result: Result) -> Resample:
    assert result.prediction
    patterns, status = result.prediction.scores == 1, result.prediction.status
    held_out = np.isin(np.arange(len(status)), result.held_out)
    return Resample(patterns.shape[1], held_out, pattern_numbers(patterns), status)
