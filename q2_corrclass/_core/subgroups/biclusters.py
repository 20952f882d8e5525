"""Biclusters of a table, by our own search or by spectral co-clustering."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from ..._text import count, some
from ..arrays import Bools, row_blocks
from ..schema import stored
from ..settings import Between, Seed, Settings
from ..study import Study
from ..table import Table, transposed
from .profiles import MAX_FEATURES, Profiles, make_profiles
from .search import Search
from .spectral import Coclustering

SearchMethod = Literal["svd", "spectral"]


@dataclass(frozen=True)
class Biclusters:
    """Samples × biclusters and features × biclusters. Both kinds of member may be shared."""

    samples: Bools
    features: Bools
    profiles: Profiles | None = None  # in which they were found


@dataclass(frozen=True)
class Bicluster:
    name: str
    samples: tuple[str, ...]
    features: tuple[str, ...]


@dataclass(frozen=True)
class BiclusterList:
    """Biclusters by ID."""

    items: tuple[Bicluster, ...]

    @classmethod
    def of(cls, found: Biclusters, table: Table) -> "BiclusterList":
        sides = enumerate(zip(found.samples.T, found.features.T), 1)
        return cls(
            tuple(
                Bicluster(f"B{number}", tuple(table.samples[rows]), tuple(table.features[columns]))
                for number, (rows, columns) in sides
            )
        )

    def on(self, table: Table) -> Biclusters:
        samples = [table.samples.isin(item.samples) for item in self.items]
        features = [table.features.isin(item.features) for item in self.items]
        shapes = ((len(self.items), len(ids)) for ids in (table.samples, table.features))
        return Biclusters(*(np.reshape(m, s).T == 1 for m, s in zip((samples, features), shapes)))

    def check(self, table: Table, study: Study) -> None:
        """Every ID must be in the table, and each bicluster must divide the study's samples."""
        for item in self.items:
            if table.features.isin(item.samples).any() > table.samples.isin(item.samples).any():
                raise transposed("the biclusters' sample IDs match its feature IDs")
            _require(item.samples, table.samples, item.name, "sample")
            _require(item.features, table.features, item.name, "feature")
            inside = study.table.samples.isin(item.samples)
            if inside.all() or not inside.any():
                raise ValueError(
                    f"Bicluster '{item.name}' holds {'all' if inside.all() else 'none'} of the "
                    "samples that can be used, so it sets none apart. Remove it from the file."
                )


def _require(members: tuple[str, ...], ids: pd.Index, name: str, noun: str) -> None:
    if absent := [member for member in members if member not in ids]:
        raise ValueError(
            f"The table lacks {count(len(absent), noun)} of bicluster '{name}': {some(absent)}. "
            "Give the table in which the biclusters were found, or find them again in this one."
        )


@stored("search-settings")
@dataclass(frozen=True)
class SearchSettings(Settings):
    method: SearchMethod = "svd"
    min_bicluster_size: Annotated[int, Between(2)] = 5
    max_features: Annotated[int, Between(0)] = MAX_FEATURES  # 0 is all
    n_biclusters: Annotated[int, Between(2, 100)] = 4
    random_state: Seed = 0

    def find(self, study: Study, training: Profiles | None = None) -> Biclusters:
        """Blocks of samples in which some features are raised."""
        training = (training or make_profiles(study)).most_variable(self.max_features)
        profiles = training(training.examined)
        found: Search | Coclustering
        if self.method == "svd":
            found = Search(profiles, training.profiler, self.min_bicluster_size)
        else:
            size, number = self.min_bicluster_size, self.n_biclusters
            found = Coclustering(profiles, size, number, self.random_state)
        features = np.zeros((study.x.shape[1], found.features.shape[1]), bool)
        features[training.profiler.features] = found.features
        return Biclusters(_extend(training, found), features, training)


def _extend(training: Profiles, found: Search | Coclustering) -> Bools:
    """Memberships for the whole table, with the samples that the search did not examine."""
    samples = np.zeros((len(training.rows), found.members.shape[1]), bool)
    samples[training.examined] = found.members
    if samples.shape[1]:
        rest = np.setdiff1d(training.rows, training.examined)
        for block in row_blocks(len(rest), len(training.profiler.features)):
            samples[rest[block]] = found.assign(training(rest[block]))
    return samples
