"""Describing any model of subgroups on the study that it was fitted to."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from ..arrays import Bools, Floats, Ints, row_blocks
from ..study import Study
from .bands import describe_biclusters
from .biclusters import BiclusterList, SearchSettings
from .description import CoarseLevel, Description, Portrait, Source, SubgroupSummary, TypeFit
from .gaps import find_gaps
from .hierarchy import CONTAINED, coarsen, parents
from .markers import marker_rises, precision
from .ordination import ordinate
from .patterns import find_rows
from .profiles import Profiles, make_profiles
from .protocol import SubgroupModel, patterns_of
from .records import FittedSubgroups

NAMED_MARKERS = 3  # of each bicluster or subgroup, in the pattern table; the heatmap lists them all
MAX_MEANS = 200_000  # subgroups × features in a summary, which every assignment carries
TRACE = 0.001  # percent: a feature below this in every subgroup adds nothing to a bar
MAX_TESTED = 100  # the largest subgroups; only biclusters that shatter a study make more


def summarise(
    study: Study,
    model: SubgroupModel,
    biclusters: BiclusterList,
    method: Source,
    search: SearchSettings | None = None,
    type_fit: TypeFit | None = None,
    profiles: Profiles | None = None,
) -> FittedSubgroups:
    profiles = (profiles or make_profiles(study)).most_variable()
    scores = model.predict_matched(study.x, every=True).scores
    subgroup = find_rows(model.patterns, patterns_of(scores, model.soft))
    bands = describe_biclusters(study, biclusters, profiles)[0]
    members = biclusters.on(study.table).samples
    parent, levels = parents(members), [(model.patterns, subgroup)]
    if (parent >= 0).any():
        levels.append(coarsen(model.patterns, subgroup, parent))
    least = model.settings.min_subgroup_size
    sets = [c[:, None] == np.flatnonzero(np.bincount(c) >= least) for _, c in levels]

    ordination, explained = ordinate(profiles)
    features = _abundant(study, np.hstack(sets))
    fine, *coarser = (
        _portray(study, profiles, each, patterns, features)
        for each, (patterns, _) in zip(sets, levels)
    )
    description = Description(
        parent,
        members.sum(axis=0),
        tuple(study.table.features[features]),
        fine[1],
        ordination.place(study.x),
        explained,
        _coarse_level(*coarser[0], fine[1], *sets) if coarser else None,
        by_subject=True,
    )
    summary = SubgroupSummary(
        model.settings,
        profiles.profiler.depth,
        tuple(band.name for band in bands),
        tuple(tuple(band.features["feature"][:NAMED_MARKERS]) for band in bands),
        model.patterns,
        fine[0],
        subgroup,
        study.training_set(),
        method,
        search,
        type_fit,
        description,
    )
    return FittedSubgroups(summary, model, ordination)


def _coarse_level(
    distances: Floats,
    portraits: tuple[Portrait, ...],
    finer: tuple[Portrait, ...],
    fine: Bools,
    coarse: Bools,
) -> CoarseLevel:
    """A subgroup that is not divided keeps its verdict from one level to the other."""
    kept = list(portraits)
    for group, same in np.argwhere(
        coarse.T.astype(float) @ fine >= CONTAINED * coarse.sum(0)[:, None]
    ):
        if (test := finer[same].distinctness) and kept[group].distinctness:
            together = () if test.verdict == "yes" else kept[group].together
            kept[group] = replace(kept[group], distinctness=test, together=together)
    return CoarseLevel(distances, tuple(kept))


def _abundant(study: Study, sets: Bools) -> Ints:
    """The features that make up the subgroups, where a sample is made up of its features."""
    if not study.scale.relative or not sets.shape[1]:
        return np.empty(0, np.int64)
    most = np.zeros(study.x.shape[1])
    for members in sets.T:
        most = np.maximum(most, study.scale.means(study.x[members])[1])
    ranked = np.argsort(-most, kind="stable")[: MAX_MEANS // sets.shape[1]]
    return ranked[most[ranked] >= TRACE]


def _portray(
    study: Study, profiles: Profiles, sets: Bools, patterns: Bools, features: Ints
) -> tuple[Floats, tuple[Portrait, ...]]:
    """The distances between the subgroups (samples × sets), and a portrait of each."""
    if not sets.shape[1]:
        return np.zeros((0, 0)), ()
    means, centre, variance = _moments(profiles, sets)
    distances = squareform(pdist(means))
    portraits = [
        Portrait(raised, study.scale.means(study.x[members])[1][features])
        for members, raised in zip(sets.T, _raised(study, profiles, sets, means - centre, variance))
    ]
    if (tested := min(len(means), MAX_TESTED)) > 1:
        subgroup = _filled(profiles, sets[:, :tested], means[:tested])
        gaps = find_gaps(
            profiles, study.subjects.codes, subgroup, distances[:tested, :tested], patterns[:tested]
        )
        nearest = (distances + np.diag(np.full(len(means), np.inf))).argmin(axis=1).tolist()
        for group, (test, together) in enumerate(gaps):
            portraits[group] = replace(
                portraits[group], neighbour=nearest[group], distinctness=test, together=together
            )
    return distances, tuple(portraits)


def _filled(profiles: Profiles, sets: Bools, means: Floats) -> Ints:
    """Each sample's set, or else the nearest: strays may be just what fills a gap."""
    subgroup, strays = sets.argmax(axis=1), np.flatnonzero(~sets.any(axis=1))
    for block in row_blocks(len(strays), means.shape[1]):
        subgroup[strays[block]] = cdist(profiles(strays[block]), means).argmin(axis=1)
    return subgroup


def _moments(profiles: Profiles, sets: Bools) -> tuple[Floats, Floats, Floats]:
    """Each set's mean profile, then the mean and the variance of all the samples."""
    rows, width = profiles.rows, len(profiles.profiler.features)
    weights = np.c_[sets / sets.sum(axis=0), np.full(len(rows), 1 / len(rows))]
    means, squares = np.zeros((weights.shape[1], width)), np.zeros(width)
    for block in row_blocks(len(rows), width):
        x = profiles(rows[block])
        means += weights[rows[block]].T @ x
        squares += np.square(x).sum(axis=0)
    return means[:-1], means[-1], (squares / len(rows) - means[-1] ** 2).clip(min=0)


def _raised(
    study: Study, profiles: Profiles, sets: Bools, excess: Floats, variance: Floats
) -> list[tuple[str, ...]]:
    """Each set's clearest markers against all the other samples, if it has any."""
    if sets.all() or len(sets) <= 2:
        return [()] * sets.shape[1]
    rise = marker_rises(excess.T / (1 - sets.mean(axis=0)), sets, variance)
    names = study.table.features[profiles.profiler.features]
    clarity = rise.T**2 * np.sqrt(precision(variance))
    order = np.argsort(-clarity, axis=1, kind="stable")[:, :NAMED_MARKERS]
    return [tuple(names[best[row[best] > 0]]) for row, best in zip(clarity, order)]
