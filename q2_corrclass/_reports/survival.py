"""`survival-plot`: Kaplan-Meier curves and log-rank tests, as in Figure 5 of Chen et al. 2014."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import qiime2

from .._actions.metadata import read_complete, read_groups, require_rows
from .._core.arrays import Floats, Ints
from .._core.subgroups.model import EMPTY, UNKNOWN
from .._text import count, some
from .._types.subgroups import SubgroupRecord
from .page import COLOURS, Page, listed, plain, style

MAX_CURVES = 14  # each colour once solid and once dashed
FEW_EVENTS = 5  # expected in a subgroup; with fewer the chi-squared approximation is poor
RISK_TIMES = 4


def survival_plot(
    output_dir: str,
    subgroups: SubgroupRecord,
    time: qiime2.NumericMetadataColumn,
    event: qiime2.MetadataColumn,
    event_value: str | None = None,
    subjects: qiime2.MetadataColumn = None,
    min_subgroup_size: int = 5,
    missing_samples: str = "error",
) -> None:
    record = subgroups
    for column in filter(None, (time, event, subjects)):
        require_rows(record.ids, column, missing_samples)
    times, events = _times(time, record.ids), _events(event, event_value, record.ids)
    reasons = {
        "Left out as empty": record.status == EMPTY,
        "Left out for lack of a time or an event": np.isnan(times + events),
        "Left out as unknown": record.status == UNKNOWN,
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
    page = Page(output_dir, "Survival by subgroup")
    _add_finding(page, data, independent=subjects is None)
    _add_curves(page, data, record, time.name)
    _add_pairs(page, data, record.names)
    page.section("Samples")
    facts = {"Used": count(len(data), "sample")}
    counted = np.zeros(len(rows), bool)
    for reason, left_out in reasons.items():
        facts[reason] = listed(record.ids[left_out & ~counted])
        counted |= left_out
    page.facts({**facts, "An event is": f"'{event_value or 1}' in column '{event.name}'"})
    page.write()


def log_rank(data: pd.DataFrame) -> tuple[float, int, float]:
    """Chi-squared, its degrees of freedom and p; NaN if the data allow no comparison."""
    from scipy.stats import chi2
    from statsmodels.duration.survfunc import survdiff

    # A subgroup that is all gone before the first event says nothing, and has no variance.
    first = data.time[data.event > 0].min()
    data = data[data.groupby("group").time.transform("max") >= first]
    freedom = data.group.nunique() - 1
    survivors = (data.time > first) | ((data.time == first) & (data.event == 0))
    if freedom < 1 or not survivors.any():
        return np.nan, 0, np.nan
    statistic = float(survdiff(*(data[name].to_numpy() for name in ("time", "event", "group")))[0])
    return statistic, freedom, float(chi2.sf(statistic, freedom))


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
    subjects = read_complete(column, samples)
    repeated = np.array(subjects.names, object)[np.bincount(subjects.codes) > 1]
    if len(repeated):
        raise ValueError(
            f"There are several samples of {listed(repeated, 'subject')}. Counting one subject's "
            "survival twice would make the tests too sure. Keep the time of one sample per "
            "subject, such as the first, and leave the others blank."
        )


def _add_finding(page: Page, data: pd.DataFrame, independent: bool) -> None:
    statistic, freedom, p = log_rank(data)
    groups = data.group.nunique()
    what = f"{count(len(data), 'sample')} with {count(int(data.event.sum()), 'event')}"
    if np.isnan(p):
        reason = "There is only one subgroup" if groups == 1 else "There are too few events"
        page.text(f"{reason}, so there is nothing to test ({what}).", "finding")
        return
    page.text(
        f"Log-rank test of any difference in survival among {groups} subgroups: p = {p:.2g} "
        f"(χ² = {statistic:.2f}, {count(freedom, 'degree')} of freedom; {what}).",
        "finding",
    )
    if data.event.mean() * data.groupby("group").size().min() < FEW_EVENTS:
        page.text(
            f"The smallest subgroup would expect under {FEW_EVENTS} events, so the p-values are "
            "rough and may be too small.",
            "warning",
        )
    if independent:
        page.text("The tests assume that each sample is from a different subject.", "note")


def _add_curves(page: Page, data: pd.DataFrame, record: SubgroupRecord, unit: str) -> None:
    traces, rows, steps = [], [], []
    marks = _round_times(data.time.max())
    for group, part in data.groupby("group"):
        name = record.names[group]
        times, surviving = _kaplan_meier(part)
        censored = np.unique(part.time[part.event == 0])
        colour = style(group)["color"]
        common = {"name": f"{name} (n = {len(part):,})", "legendgroup": name}
        line = {"shape": "hv", "color": colour, "dash": "solid" if group < len(COLOURS) else "dash"}
        traces.append(common | {"x": times, "y": surviving, "mode": "lines", "line": line})
        ticks = {"symbol": "line-ns-open", "color": colour, "size": 8}
        at = surviving[np.searchsorted(times, censored, side="right") - 1]
        marked = {"mode": "markers", "marker": ticks, "showlegend": False}
        traces.append(common | marked | {"x": censored, "y": at})
        halved = times[surviving <= 0.5 + np.finfo(np.float32).eps]
        row: dict[str, Any] = {"subgroup": name, "pattern": record.digits[group]}
        row["events"] = int(part.event.sum())
        row["median time"] = halved[0] if len(halved) else "not reached"
        rows.append(row | {f"at risk at {mark:g}": (part.time >= mark).sum() for mark in marks})
        steps.append(pd.DataFrame({"subgroup": name, "time": times, "surviving": surviving}))
    layout = {
        "xaxis": {"title": {"text": plain(unit)}, "rangemode": "tozero"},
        "yaxis": {"title": {"text": "share without the event"}, "range": [0, 1.03]},
        "showlegend": True,
    }
    page.figure("survival", traces, layout)
    page.download("curves", pd.concat(steps), "Curves")
    page.text("Ticks mark samples whose follow-up ended without the event.", "note")
    page.table(pd.DataFrame(rows), "subgroups")


def _round_times(last: float) -> Floats:
    """A few round numbers from 0 up to `last`."""
    step = float(f"{last / RISK_TIMES:.1g}") or 1
    return np.arange(0, last + step / 1000, step)


def _kaplan_meier(part: pd.DataFrame) -> tuple[Floats, Floats]:
    """The curve's corners, from time 0 to the end of follow-up."""
    from statsmodels.duration.survfunc import SurvfuncRight

    with np.errstate(all="ignore"):  # its standard error is undefined once the curve reaches 0
        curve = SurvfuncRight(part.time.to_numpy(), part.event.to_numpy())
    surviving = np.r_[1, curve.surv_prob]
    return np.r_[0, curve.surv_times, part.time.max()], np.r_[surviving, surviving[-1]]


def _add_pairs(page: Page, data: pd.DataFrame, names: list[str]) -> None:
    from statsmodels.stats.multitest import multipletests

    groups: Ints = np.unique(data.group)
    rows = []
    for pair in combinations(groups, 2):
        statistic, _, p = log_rank(data[data.group.isin(pair)])
        rows.append((names[pair[0]], names[pair[1]], statistic, p))
    frame = pd.DataFrame(rows, columns=["subgroup", "against", "χ²", "p"])
    if frame.p.notna().any():
        adjusted = multipletests(frame.p.fillna(1), method="holm")[1]
        frame["p, Holm-adjusted"] = np.where(frame.p.isna(), np.nan, adjusted)
        page.section("Pairwise log-rank tests")
        page.table(frame, "pairs")
        page.text("Report the adjusted p-value, which allows for the number of pairs.", "note")
