"""`survival-plot`."""

import numpy as np
import pandas as pd
import qiime2

from .._core.arrays import Floats
from .._core.model import EMPTY, UNLIKE
from .._core.statistics.survival import compare_survival
from .._core.study import require_filled
from .._core.subgroups.records import Assignment
from .._reports import survival
from .._reports.page import listed
from .._text import count, some
from .inputs import read_groups, require_rows

MAX_CURVES = 14  # each colour once solid and once dashed


def survival_plot(
    output_dir: str,
    subgroups: Assignment,
    time: qiime2.NumericMetadataColumn,
    event: qiime2.MetadataColumn,
    event_value: str | None = None,
    subjects: qiime2.MetadataColumn = None,
    min_subgroup_size: int = 5,
    missing_samples: str = "error",
) -> None:
    record = subgroups
    require_rows(record.ids, [time, event, subjects], missing_samples)
    times, events = _times(time, record.ids), _events(event, event_value, record.ids)
    reasons = {
        "Left out as empty": record.status == EMPTY,
        "Left out for lack of a time or an event": np.isnan(times + events),
        "Left out as unknown": record.status == UNLIKE,
    }
    usable = ~np.any(list(reasons.values()), axis=0)
    sizes = np.bincount(record.subgroup[usable])
    drawn = np.flatnonzero(sizes >= min_subgroup_size)[:MAX_CURVES]
    if not len(drawn):
        raise ValueError(
            f"No subgroup has {count(min_subgroup_size, 'sample')} with both a time and an event; "
            f"the most is {sizes.max(initial=0)}. Check the columns, or lower min_subgroup_size."
        )
    rows = usable & np.isin(record.subgroup, drawn)
    reasons[f"Left out in subgroups that are too small, or beyond the first {MAX_CURVES}"] = ~rows
    if subjects is not None:
        _require_one_each(subjects, record.ids[rows])
    data = pd.DataFrame({"time": times, "event": events, "group": record.subgroup})[rows]
    facts = {"Used": count(len(data), "sample")}
    counted = np.zeros(len(rows), bool)
    for reason, left_out in reasons.items():
        facts[reason] = listed(record.ids[left_out & ~counted])
        counted |= left_out
    facts["An event is"] = f"'{event_value or 1}' in column '{event.name}'"
    found = compare_survival(data, record.names)
    survival.draw(output_dir, found, record, time.name, subjects is None, facts)


def _times(column: qiime2.MetadataColumn, samples: pd.Index) -> Floats:
    times = column.to_series().reindex(samples).to_numpy()
    if (times < 0).any():
        raise ValueError(
            f"Column '{column.name}' has a negative time for {listed(samples[times < 0])}. "
            "Give the time since the start of follow-up, or leave the cell blank."
        )
    return times


def _events(column: qiime2.MetadataColumn, value: str | None, samples: pd.Index) -> Floats:
    """1 for an event, 0 for none, and NaN for a blank."""
    found = read_groups(column, samples)
    if value not in found.names if value else not set(found.names) <= {"0", "1"}:
        raise ValueError(
            f"Column '{column.name}' holds {some(found.names) or 'nothing'}. Set event_value "
            "(--p-event-value) to the one that means the event happened."
        )
    return np.array([*(name == (value or "1") for name in found.names), np.nan])[found.codes]


def _require_one_each(column: qiime2.MetadataColumn, samples: pd.Index) -> None:
    subjects = read_groups(column, samples)
    require_filled(subjects, samples)
    repeated = np.array(subjects.names, object)[np.bincount(subjects.codes) > 1]
    if len(repeated):
        raise ValueError(
            f"There are several samples of {listed(repeated, 'subject')}. Counting one subject's "
            "survival twice would make the tests too sure. Keep the time of one sample per "
            "subject, such as the first, and leave the others blank."
        )
