"""A fitted mixture as subgroups: each type is a bicluster of its samples and its markers."""

from dataclasses import replace

import numpy as np

from ..arrays import Bools
from ..order import at_most
from ..study import Study
from ..subgroups.biclusters import BiclusterList, Biclusters
from ..subgroups.markers import marker_rises, rises
from ..subgroups.profiles import MAX_SAMPLES, Profiles, make_profiles
from ..subgroups.protocol import patterns_of
from ..subgroups.records import FittedSubgroups
from ..subgroups.summary import summarise
from .model import MixtureModel, Refit

MIN_MEMBERS = 50  # of each type that has them join the draw in which markers are found


def describe_types(
    study: Study, model: MixtureModel, profiles: Profiles | None = None
) -> tuple[BiclusterList, FittedSubgroups]:
    profiles = profiles or make_profiles(study).most_variable()
    members = patterns_of(model.memberships(study.x), model.soft)
    found = BiclusterList.of(Biclusters(members, _markers(profiles, members)), study.table)
    return found, summarise(
        study, model, found, "mixture", type_fit=model.type_fit, profiles=profiles
    )


def for_resamples(fitted: FittedSubgroups) -> Refit:
    return replace(Refit(**vars(fitted.model.settings)), types=len(fitted.model.sizes))


def _markers(training: Profiles, members: Bools) -> Bools:
    """Features × types. A bicluster needs one, so a type without any gets its most raised."""
    markers = np.zeros((len(training.columns), members.shape[1]), bool)
    if members.shape[1]:
        order, drawn = training.rows, at_most(training.rows, MAX_SAMPLES)
        least = [order[inside[order]][:MIN_MEMBERS] for inside in members.T]
        rows = order[np.isin(order, np.concatenate([drawn, *least]))]
        profiles = training(rows)
        rise = rises(profiles - profiles.mean(axis=0), members[rows])
        marked = marker_rises(rise, members[rows], profiles.var(axis=0)) > 0
        marked[rise.argmax(axis=0), np.arange(rise.shape[1])] |= ~marked.any(axis=0)
        markers[training.profiler.features] = marked
    return markers
