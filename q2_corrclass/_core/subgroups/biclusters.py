"""Biclusters of a table, by our own search or by spectral co-clustering."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Bools, Matrix, row_blocks
from ..values import Reading
from .profiles import Training, prepare
from .search import Search
from .spectral import Coclustering

PRESENCE_FEATURES = 3  # one or two 0/1 features split any table cleanly


@dataclass(frozen=True)
class Biclusters:
    """Samples × biclusters and features × biclusters. Both kinds of member may be shared."""

    samples: Bools
    features: Bools


@dataclass(frozen=True)
class SearchSettings:
    method: Literal["svd", "spectral"] = "svd"
    min_bicluster_size: int = 5
    max_features: int = 2000
    n_biclusters: int = 4
    random_state: int = 0


def find_biclusters(x: Matrix, reading: Reading, settings: SearchSettings) -> Biclusters:
    """Blocks of samples in which some features are raised. Empty samples are in none."""
    training = prepare(x, reading, settings.max_features)
    profiles = training.profiles(training.examined)
    found: Search | Coclustering
    if settings.method == "svd":
        min_features = PRESENCE_FEATURES if reading.kind == "presence" else 1
        found = Search(profiles, settings.min_bicluster_size, min_features)
    else:
        size, count = settings.min_bicluster_size, settings.n_biclusters
        found = Coclustering(profiles, size, count, settings.random_state)
    features = np.zeros((x.shape[1], found.features.shape[1]), bool)
    features[training.profiler.features] = found.features
    return Biclusters(_extend(training, found), features)


def _extend(training: Training, found: Search | Coclustering) -> Bools:
    """Memberships for the whole table, with the samples that the search did not examine."""
    samples = np.zeros((training.rescaled.shape[0], found.members.shape[1]), bool)
    samples[training.examined] = found.members
    if samples.shape[1]:
        rest = np.setdiff1d(training.rows, training.examined)
        for block in row_blocks(len(rest), len(training.profiler.features)):
            samples[rest[block]] = found.assign(training.profiles(rest[block]))
    return samples
