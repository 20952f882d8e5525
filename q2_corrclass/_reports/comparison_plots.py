"""The figures of `compare-structure`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from .._core.arrays import Ints
from .._core.comparison.compare import Comparison
from .page import DIVERGING, Page, named_axis, plain, style

MAX_DRAWN = 60  # features in a heatmap: more could not be named
MAX_CELLS = 300_000  # over all heatmaps, which keeps the page small
COMPONENTS = 20

Results = dict[tuple[str, str], Comparison]


def heatmaps(page: Page, results: Results, name: Callable[[Ints], list[str]]) -> None:
    most = min(MAX_DRAWN, int(np.sqrt(MAX_CELLS / 2 / len(results))))
    views = []
    for groups, found in results.items():
        drawn = _most_changed(found, most)
        names = name(found.paired[drawn])
        ticks = named_axis(names, longest=28)
        data = {
            "z": list(found.correlations[:, drawn][:, :, drawn].round(2)),
            # Hovering shows these; the numbers keep equal names apart.
            "x": [[f"{plain(n, 60)} [{i + 1}]" for i, n in enumerate(names)]] * 2,
        }
        layout = {f"yaxis.{key}": ticks[key] for key in ("tickvals", "ticktext")}
        layout |= {f"xaxis{n}.title.text": plain(g, 40) for n, g in zip(("", "2"), groups)}
        views.append((data | {"y": data["x"]}, layout))
    data, first = views[0]
    look = {
        "type": "heatmap",
        "coloraxis": "coloraxis",
        "hovertemplate": "%{x}<br>%{y}<br>correlation: %{z}<extra></extra>",
    }
    traces = [
        look | {key: cells[side] for key, cells in data.items()} | {"xaxis": axis}
        for side, axis in enumerate(("x", "x2"))
    ]
    across = {"type": "category", "showticklabels": False, "ticks": "", "side": "top"}
    layout = {
        "xaxis": across | {"domain": [0, 0.49], "title": {"text": first["xaxis.title.text"]}},
        "xaxis2": across | {"domain": [0.51, 1], "title": {"text": first["xaxis2.title.text"]}},
        "yaxis": {key: first[f"yaxis.{key}"] for key in ("tickvals", "ticktext")}
        | {"type": "category", "autorange": "reversed", "tickfont": {"size": 8}, "ticks": ""},
        "coloraxis": {"colorscale": DIVERGING, "cmin": -1, "cmax": 1}
        | {"colorbar": {"title": {"text": "r"}, "thickness": 14}},
        "height": 600,
    }
    page.section("Correlations")
    page.text(
        f"Up to {most} features whose correlations change most, in one order for both groups. "
        "They were picked for differing, so some difference shows even where the test finds none."
    )
    page.figure("correlations", traces, layout, _menu(results, views))


def spectra(page: Page, results: Results) -> None:
    views: list[tuple[dict, dict]] = []
    tables = []
    for groups, found in results.items():
        fractions = [values[:COMPONENTS] / values.sum() for values in found.spectra]
        numbers = [np.arange(1, len(each) + 1) for each in fractions]
        views.append(({"x": numbers, "y": fractions, "name": [plain(g, 40) for g in groups]}, {}))
        for side in (0, 1):
            cells = {"group": groups[side], "compared_with": groups[1 - side]}
            tables.append(
                pd.DataFrame(cells | {"component": numbers[side], "share": fractions[side]})
            )
    traces = [
        {key: cells[side] for key, cells in views[0][0].items()}
        | {"mode": "lines+markers", "marker": style(side), "line": {"color": style(side)["color"]}}
        for side in (0, 1)
    ]
    layout = {
        "xaxis": {"title": {"text": "Component"}, "dtick": 1},
        "yaxis": {
            "title": {"text": "Fraction of variance"},
            "tickformat": ".0%",
            "rangemode": "tozero",
        },
        "height": 340,
    }
    page.section("Spectra")
    page.text(
        "The leading eigenvalues of each correlation matrix. A steep start means that many "
        "features move together; a smaller group's is steeper by chance alone."
    )
    page.figure("spectra", traces, layout, _menu(results, views))
    page.download("spectra", pd.concat(tables))


def _most_changed(found: Comparison, count: int) -> Ints:
    """Ordered so that features which correlate alike in the first group stand together."""
    one, other = found.correlations
    chosen = np.argsort(-((one - other) ** 2).sum(axis=1), kind="stable")[:count]
    profiles = np.hstack([one[chosen], other[chosen] / 2])
    return chosen[leaves_list(linkage(profiles, "ward"))]


def _menu(results: Results, views: list[tuple[Any, Any]]) -> list[dict[str, Any]]:
    options = [
        {"label": f"{a} and {b}", "data": data, "layout": layout}
        for (a, b), (data, layout) in zip(results, views)
    ]
    return [{"label": "Groups", "selected": 0, "options": options}] if len(options) > 1 else []
