"""A fitted mixture as subgroups: each type is a bicluster of its samples and its markers."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools
from ..order import at_most
from ..study import Study
from ..subgroups.biclusters import BiclusterList, Biclusters
from ..subgroups.markers import marker_rises, rises
from ..subgroups.profiles import MAX_FEATURES, make_profiles
from ..subgroups.protocol import patterns_of
from ..subgroups.records import FittedSubgroups
from ..subgroups.summary import summarise
from .model import Mixture, MixtureModel

MARKER_SAMPLES = 4000  # are drawn, which is plenty to find the markers...
MIN_MEMBERS = 50  # ...with at least so many of each type that has them


def describe_types(study: Study, model: MixtureModel) -> tuple[BiclusterList, FittedSubgroups]:
    members = patterns_of(model.memberships(study.x), model.soft)
    found = BiclusterList.of(Biclusters(members, _markers(study, members)), study.table)
    return found, summarise(study, model, found, "mixture", type_fit=model.type_fit)


def for_resamples(fitted: FittedSubgroups) -> Mixture:
    """With the number of types held: fewer samples support fewer, which is no instability."""
    assert isinstance(fitted.model, MixtureModel)
    types = len(fitted.model.weights)
    return replace(fitted.model.settings, types=types, max_types=types)


def _markers(study: Study, members: Bools) -> Bools:
    """Features × types. A bicluster needs one, so a type without any gets its most raised."""
    markers = np.zeros((study.x.shape[1], members.shape[1]), bool)
    if members.shape[1]:
        training = make_profiles(study, MAX_FEATURES)
        order, drawn = training.rows, at_most(training.rows, MARKER_SAMPLES)
        least = [order[inside[order]][:MIN_MEMBERS] for inside in members.T]
        rows = order[np.isin(order, np.concatenate([drawn, *least]))]
        profiles = training(rows)
        rise = rises(profiles - profiles.mean(axis=0), members[rows])
        marked = marker_rises(rise, members[rows], profiles.var(axis=0)) > 0
        marked[rise.argmax(axis=0), np.arange(rise.shape[1])] |= ~marked.any(axis=0)
        markers[training.profiler.features] = marked
    return markers
