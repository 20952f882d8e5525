"""Fitting the composite model to a study, and assessing it."""

from dataclasses import dataclass, replace

import numpy as np

from ..assessment import Assessment, Result, Task, pooled
from ..model import Method, Prediction
from ..schema import stored
from ..splitters import Folds
from ..study import Study
from ..table import Table
from .biclusters import BiclusterList, SearchSettings
from .model import CompositeModel, CompositeSettings, fit_composite
from .profiles import Profiles, make_profiles
from .protocol import patterns_of
from .records import Assignment, FittedSubgroups, Resample
from .summary import summarise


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


def discover(
    study: Study, method: Discovery, profiles: Profiles
) -> tuple[BiclusterList, FittedSubgroups]:
    search, found = method.search, method.search.find(study, profiles)
    model = fit_composite(study, found, method.composite)
    named = BiclusterList.of(found, study.table)
    return named, summarise(study, model, named, search.method, search, profiles=profiles)


def fit_subgroups(study: Study, method: GivenBiclusters) -> FittedSubgroups:
    found = replace(method.biclusters.on(study.table), profiles=make_profiles(study))
    model = fit_composite(study, found, method.composite)
    return summarise(study, model, method.biclusters, "imported", profiles=found.profiles)


def leave_one_out(table: Table, study: Study, method: GivenBiclusters, folds: Folds) -> Assignment:
    """The paper's assessment: the biclusters stay, and each subject is assigned by classifiers
    trained without it. With more subjects than folds, several are left out at a time."""
    assessment = Assessment((Task("folds", method, folds),))
    found = pooled(assessment.collate([assessment.run(study)])["folds"], len(study))
    rows, dealt = table.samples.get_indexer(study.table.samples), np.full(len(table.samples), -1)
    dealt[rows] = folds.assign(study)
    whole = fit_subgroups(study, method).assign(table)
    return replace(whole, prediction=Prediction.join([(rows, found)], len(dealt)), folds=dealt)


def as_resample(result: Result, soft: bool = False) -> Resample:
    assert result.prediction
    patterns, status = patterns_of(result.prediction.scores, soft), result.prediction.status
    held_out = np.isin(np.arange(len(status)), result.held_out)
    catalogue, numbers = np.unique(patterns, axis=0, return_inverse=True)
    return Resample(patterns.shape[1], held_out, numbers.ravel(), status, catalogue)
