"""`survival-plot`: Kaplan-Meier curves and log-rank tests, as in Figure 5 of Chen et al. 2014."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.arrays import Floats
from .._core.statistics.survival import Survival
from .._core.subgroups.records import Assignment
from .._text import count
from .page import COLOURS, Page, plain, style

FEW_EVENTS = 5  # expected in a subgroup; with fewer the chi-squared approximation is poor
RISK_TIMES = 4


def draw(
    output_dir: str, found: Survival, record: Assignment, unit: str, independent: bool, facts: dict
) -> None:
    page = Page(output_dir, "Survival by subgroup")
    _add_finding(page, found, independent)
    _add_curves(page, found, record, unit)
    if len(found.pairs):
        page.section("Pairwise log-rank tests")
        page.table(found.pairs, "pairs")
        page.text("Report the adjusted p-value, which allows for the number of pairs.", "note")
    page.section("Samples")
    page.facts(facts)
    page.write()


def _add_finding(page: Page, found: Survival, independent: bool) -> None:
    data, (statistic, freedom, p) = found.data, found.test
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


def _add_curves(page: Page, found: Survival, record: Assignment, unit: str) -> None:
    traces, rows, steps = [], [], []
    marks = _round_times(found.data.time.max())
    for group, part in found.data.groupby("group"):
        name = record.names[group]
        times, surviving = found.curves[group]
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
        "yaxis": {"title": {"text": "fraction without the event"}, "range": [0, 1.03]},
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
