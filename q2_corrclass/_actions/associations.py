"""`subgroup-associations`."""

from dataclasses import replace

import pandas as pd
import qiime2

from .._core.subgroups.description import Level
from .._core.subgroups.records import Assignment
from .._text import count, some
from .cells import (
    MAX_NUMERIC_GROUPS,
    as_days,
    as_numbers,
    as_series,
    as_text,
    not_numbers,
    refuse_other_dates,
    strays,
)
from .cohort import read_clock, read_cohort
from .inputs import read_covariate

FEW_STRAYS = 0.1  # the fraction of a measurement's cells that can be dropped as typing errors


def subgroup_associations(
    output_dir: str,
    subgroups: Assignment,
    metadata: qiime2.Metadata,
    subjects: qiime2.MetadataColumn = None,
    time: qiime2.MetadataColumn = None,
    level: Level = "fine",
    min_subgroup_size: int = 5,
    missing_samples: str = "error",
    random_state: int = 0,
) -> None:
    from .._core.subgroups.associations import Variable, associate, large_subgroups
    from .._core.subgroups.transitions import transitions
    from .._reports import associations

    if not metadata.columns:
        raise ValueError("The metadata has only sample IDs. Give a file with columns to test.")
    columns = [metadata.get_column(name) for name in metadata.columns]
    everyone = read_cohort(subgroups.at_level(level), [columns[0], time], subjects, missing_samples)
    changes = None
    if time is not None:
        if everyone.column is None:
            raise ValueError(
                "Following subjects through time needs subjects too. Give the column that names "
                "them (--m-subjects-column), or leave time out."
            )
        changes = transitions(everyone, *read_clock(time, everyone.samples))
    cohort = large_subgroups(everyone, min_subgroup_size)
    variables, unread = [], {}
    for column in columns:
        try:
            variables.append(Variable(*_read(column, cohort.samples)))
        except ValueError as error:  # one bad column among hundreds must not stop the others
            unread[column.name] = str(error)
    found = replace(associate(cohort, variables, random_state), unread=unread)
    associations.draw(output_dir, found, changes)


def _read(column: qiime2.MetadataColumn, samples: pd.Index) -> tuple[pd.Series, str, bool]:
    """The values, a note on what was done to read them, and whether they are dates."""
    cells, note = as_series(read_covariate(column, samples), samples), ""
    if len(bad := strays(cells)):
        if len(bad) > FEW_STRAYS * cells.count():
            raise ValueError(f"{not_numbers(bad)} Write numbers plainly, as in 1234.5.")
        cells = as_numbers(cells)
    typed = column.to_series().reindex(samples)
    if len(gaps := typed[cells.isna()].dropna()):
        note = f"Read as blank in {count(len(gaps), 'sample')}: {some(gaps.unique())}."
    days = as_days(cells)
    few = cells.nunique() <= min(MAX_NUMERIC_GROUPS, max(2, cells.count() / 2))
    if days is not None and not few:
        return days, note, True
    if cells.nunique() > cells.count() / 2:  # fewer dates can be tested as categories
        refuse_other_dates(cells)
    if cells.dtype == float and few:
        # Kit 2 of 1, 2 and 3 has the middle rank, so a test of ranks would miss it.
        cells = as_text(cells)
    return cells, note, False
