"""Subjects' subgroups from one visit to the next."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.subgroups.transitions import Transitions
from .._text import count, listed
from .cohort import colour
from .colours import style
from .labels import named_axis, plain
from .page import Page

TIMELINES = 50  # subjects, those with the most visits


def time_axis(name: str, dates: bool) -> dict[str, Any]:
    return {
        "title": {"text": plain(name, 60)},
        "type": "date" if dates else "linear",
        "zeroline": False,
    }


def add_transitions(page: Page, changes: Transitions, names: list[str]) -> None:
    page.section("Changes of subgroup over time")
    _add_matrix(page, changes.counts, names)
    _add_timelines(page, changes, names)
    steps = changes.steps[["subject", "start", "end", "before", "after"]]
    named = {side: np.array(names, object)[steps[side]] for side in ("before", "after")}
    times = {side: _times(steps[side], changes.dates) for side in ("start", "end")}
    page.download("steps", steps.assign(**named, **times), "Every step")
    left_out = {
        "Without a time": changes.undated,
        "In another subgroup than a sample of the same subject and time": changes.ambiguous,
    }
    page.facts(
        {f"Left out: {why.lower()}": listed(ids) for why, ids in left_out.items() if len(ids)}
    )


def _times(times: pd.Series, dates: bool) -> pd.Series:
    return pd.to_datetime(times, unit="D").dt.round("s").astype(str) if dates else times


def _add_matrix(page: Page, counts: pd.DataFrame, names: list[str]) -> None:
    cells, labels = counts.to_numpy(), [names[group] for group in counts.index]
    rows, columns = np.nonzero(cells)
    fractions = cells[rows, columns] / cells.sum(axis=1)[rows]
    side = min(56, 560 // len(labels))
    marker = {
        "symbol": "square",
        "size": side - 2,
        "color": fractions,
        "cmin": 0,
        "cmax": 1,
        "colorscale": [[0, "#f4f8fb"], [1, "#4a9fd3"]],
        "colorbar": {"title": {"text": "Of the row"}, "tickformat": ".0%", "thickness": 14},
    }
    trace = {"mode": "markers+text", "x": columns, "y": rows, "marker": marker}
    trace |= {"text": cells[rows, columns].astype(str), "textfont": {"size": min(13, side // 2)}}
    hover = [f"{labels[r]} to {labels[c]}: {f:.0%}" for r, c, f in zip(rows, columns, fractions)]
    size, ends = side * len(labels), [-0.5, len(labels) - 0.5]
    layout = {
        "width": size + 220,
        "height": max(size + 110, 240),
        "xaxis": named_axis(labels, "At the next visit") | {"range": ends, "constrain": "domain"},
        "yaxis": named_axis(labels, "At one visit")
        | {"range": ends[::-1], "scaleanchor": "x", "constrain": "domain"},
    }
    caption = (
        f"The {count(cells.sum(), 'step')} from a subject's visit to its next, however far apart "
        "they were. On the diagonal, the subgroup stayed the same."
    )
    trace |= {"hovertext": hover, "hoverinfo": "text"}
    page.figure("transitions", [trace], layout, caption=caption)


def _add_timelines(page: Page, changes: Transitions, names: list[str]) -> None:
    sizes = changes.visits.groupby("subject").size()
    shown = sizes[sizes > 1].nlargest(TIMELINES).index
    visits = changes.visits[changes.visits.subject.isin(shown)]
    order = visits.groupby("subject").group.mean().sort_values(kind="stable").index
    colours = colour(np.unique(visits.group))
    traces = [
        {"mode": "markers", "name": names[group], "hoverinfo": "text+name"}
        | {"x": _times(part.time, changes.dates).tolist(), "y": order.get_indexer(part.subject)}
        | {"marker": style(group) | {"color": colours[group], "size": 8}}
        | {"text": [plain(sample) for sample in part.index]}
        for group, part in visits.groupby("group")
    ]
    layout = {
        "height": 110 + 16 * len(order),
        "xaxis": time_axis(changes.column, changes.dates),
        "yaxis": named_axis(order, "Subject")
        | {"range": [len(order) - 0.5, -0.5], "showgrid": True},
        "showlegend": True,
    }
    total = (sizes > 1).sum()
    which = (
        f"the {len(order)} of {total:,} subjects with the most"
        if total > TIMELINES
        else "each subject with several"
    )
    page.figure(
        "timelines", traces, layout, caption=f"The subgroup at each visit, for {which} visits."
    )
