"""What `survival-plot` and `subgroup-associations` read from the metadata."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from qiime2 import MetadataColumn

from .._core.subgroups.records import Assignment
from .._text import is_missing
from .cells import as_days, as_numbers, not_numbers
from .inputs import read_groups, require_rows

if TYPE_CHECKING:
    from .._core.subgroups.cohort import Cohort


def read_cohort(
    record: Assignment,
    columns: list[MetadataColumn | None],
    subjects: MetadataColumn | None,
    missing_samples: str,
) -> "Cohort":
    from .._core.subgroups.cohort import Cohort

    given = [*columns, subjects]
    require_rows(record.ids, given, missing_samples)
    listed = np.all([record.ids.isin(each.ids) for each in filter(None, given)], axis=0)
    return Cohort.of(record, listed, subjects and read_groups(subjects, record.ids))


def read_clock(column: MetadataColumn, samples: pd.Index) -> tuple[pd.Series, bool]:
    """When each sample was taken, and whether that was given as a date."""
    cells = column.to_series().reindex(samples)
    if column.type != "numeric":
        cells = cells.mask(cells.map(is_missing, na_action="ignore").eq(True)).astype(object)
    if (days := as_days(cells)) is not None:
        return days, True
    numbers = as_numbers(cells)
    if len(bad := cells[cells.notna() & numbers.isna()]):
        raise ValueError(
            f"{not_numbers(bad)} Times must all be numbers, or all be dates such as 2021-03-14."
        )
    return numbers, False
