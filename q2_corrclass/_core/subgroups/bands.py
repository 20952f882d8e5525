"""Each bicluster's features, in the order and the units in which a reader wants them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..order import at_most
from ..study import Study
from .biclusters import BiclusterList
from .hierarchy import parents
from .markers import precision
from .profiles import Profiles, make_profiles

RANKING_SAMPLES = 1000  # of the members, and of the others: plenty to rank the markers


@dataclass(frozen=True)
class Band:
    """A bicluster, with its features as columns of the profile, the clearest first.

    Those of a nested one are ranked against the rest of its parent.
    """

    name: str
    members: Bools
    columns: Ints
    features: pd.DataFrame
    parent: int  # the band that it lies inside, or -1


def describe_biclusters(
    study: Study, biclusters: BiclusterList, profiles: Profiles | None = None
) -> tuple[list[Band], Profiles]:
    blocks, bands = biclusters.on(study.table), []
    profiles = (profiles or make_profiles(study)).over(np.flatnonzero(blocks.features.any(axis=1)))
    profiler = profiles.profiler
    sides = blocks.samples.T, blocks.features.T, parents(blocks.samples).tolist()
    for item, members, marked, parent in zip(biclusters.items, *sides):
        others = ~members & (blocks.samples[:, parent] | (parent < 0))
        columns = _ranked(profiles, members, others, np.flatnonzero(marked[profiler.features]))
        chosen = profiler.features[columns]
        frame = {"bicluster": item.name, "feature": study.table.features[chosen]}
        compared = {"members": members, "others": ~members}
        if parent >= 0:
            compared["rest of the larger bicluster"] = others
        for where, side in compared.items():
            unit, means = study.scale.means(study.x[side])
            frame[f"{unit}, {where}"] = means[chosen]
        bands.append(Band(item.name, members, columns, pd.DataFrame(frame), parent))
    return bands, profiles


def _ranked(profiles: Profiles, members: Bools, others: Bools, columns: Ints) -> Ints:
    """By their rise, less where it is inconsistent."""
    sides = (profiles.rows[side[profiles.rows]] for side in (members, others))
    inside, outside = (profiles(at_most(rows, RANKING_SAMPLES), columns) for rows in sides)
    rise, variance = inside.mean(axis=0) - outside.mean(axis=0), np.r_[inside, outside].var(axis=0)
    return columns[np.argsort(-rise * np.abs(rise) * np.sqrt(precision(variance)), kind="stable")]


def standardised(profiles: Profiles, rows: Ints, columns: Ints) -> Floats:
    """Samples × features, in standard deviations from each feature's mean."""
    cells = profiles(rows, columns)
    deviation = cells.std(axis=0)
    return (cells - cells.mean(axis=0)) / np.where(deviation > 0, deviation, 1)
