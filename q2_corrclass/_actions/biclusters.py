"""Finding biclusters, and matching stored ones to a table."""

import biom
import numpy as np
import pandas as pd

from .._core.arrays import Bools
from .._core.settings import settings_from
from .._core.subgroups import biclusters as core
from .._core.subgroups.biclusters import Biclusters, SearchSettings
from .._text import count, some
from .._types.biclusters import Bicluster, BiclusterList
from .running import running
from .tables import Table, read_kind, read_table, transposed


def find_biclusters(
    table: biom.Table,
    method: str = SearchSettings.method,
    min_bicluster_size: int = SearchSettings.min_bicluster_size,
    max_features: int = SearchSettings.max_features,
    n_biclusters: int = SearchSettings.n_biclusters,
    values: str = "auto",
    random_state: int = SearchSettings.random_state,
    n_jobs: int = 1,
) -> BiclusterList:
    settings = settings_from(SearchSettings, locals())
    read = read_table(table)
    with running(n_jobs):
        found = core.find_biclusters(read.x, read_kind(read, values), settings)
    sides = zip(found.samples.T, found.features.T)
    return BiclusterList(
        tuple(
            Bicluster(f"B{number}", tuple(read.samples[rows]), tuple(read.features[columns]))
            for number, (rows, columns) in enumerate(sides, 1)
        )
    )


def match_biclusters(biclusters: BiclusterList, table: Table, usable: Bools) -> Biclusters:
    """The biclusters on the table's axes. Each must divide the `usable` samples."""
    samples = np.zeros((len(table.samples), len(biclusters.items)), bool)
    features = np.zeros((len(table.features), len(biclusters.items)), bool)
    for index, item in enumerate(biclusters.items):
        if not table.samples.isin(item.samples).any() and table.features.isin(item.samples).any():
            raise transposed("the biclusters' sample IDs match its feature IDs")
        samples[:, index] = _marked(table.samples, item.samples, item.name, "sample")
        features[:, index] = _marked(table.features, item.features, item.name, "feature")
        inside = samples[usable, index]
        if inside.all() or not inside.any():
            raise ValueError(
                f"Bicluster '{item.name}' holds {'all' if inside.all() else 'none'} of the samples "
                "that can be used, so it sets none apart. Remove it from the bicluster file."
            )
    return Biclusters(samples, features)


def _marked(ids: pd.Index, members: tuple[str, ...], name: str, noun: str) -> Bools:
    position = ids.get_indexer(pd.Index(members, dtype=object))
    absent = np.array(members, object)[position < 0]
    if len(absent):
        raise ValueError(
            f"The table lacks {count(len(absent), noun)} of bicluster '{name}': {some(absent)}. "
            "Give the table in which the biclusters were found, or find them again in this one."
        )
    return np.bincount(position, minlength=len(ids)) > 0
