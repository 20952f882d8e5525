"""Scores with their intervals, on the page and as a download."""

from typing import Any

import pandas as pd

from ..._core.statistics.scores import Estimate, interval, shown
from ..colours import COLOURS, GREY
from ..labels import named_axis
from ..page import Page


def estimate_table(
    page: Page, download: str, header: tuple[str, str], rows: dict[str, Estimate], **more: Any
) -> None:
    cells = [(name, shown(found.value), interval(found)) for name, found in rows.items()]
    frame = pd.DataFrame(cells, columns=[*header, "95% interval"]).assign(**more)
    page.table(frame, headers={name: name[0].upper() + name[1:] for name in frame})
    numbers = [(name, *found) for name, found in rows.items()]
    page.download(download, pd.DataFrame(numbers, columns=[*header, "low", "high"]).assign(**more))


def auc_plot(page: Page, name: str, rows: dict[str, Estimate], caption: str) -> None:
    found = list(rows.values())
    points = {
        "x": [auc.value for auc in found],
        "y": list(range(len(found))),
        "error_x": {
            "array": [auc.high - auc.value for auc in found],
            "arrayminus": [auc.value - auc.low for auc in found],
        },
        "mode": "markers",
        "marker": {"size": 11, "color": COLOURS[6]},
        "hovertemplate": "AUC %{x:.3f}<extra></extra>",
    }
    chance = {"type": "line", "x0": 0.5, "x1": 0.5, "y0": 0, "y1": 1, "yref": "paper"}
    lowest = min(0.45, *(auc.low - 0.02 for auc in found))
    layout = {
        "xaxis": {"title": {"text": "Held-out AUC"}, "range": [lowest, 1.01], "zeroline": False},
        "yaxis": named_axis(rows, longest=45) | {"range": [len(rows) - 0.5, -0.5]},
        "shapes": [chance | {"line": {"color": GREY, "dash": "dash"}}],
        "height": 110 + 28 * len(rows),
    }
    caption += " Bars are 95% intervals, and the dashed line is chance."
    page.figure(name, [points], layout, caption=caption)
