"""The figures of `compare-structure`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist

from .._core.arrays import Bools, Ints
from .._core.comparison.compare import LEVEL, Changes, Comparisons, Pair
from .colours import DIVERGING, style
from .comparison_tables import Results
from .labels import plain, plain_names
from .page import SHOWN_ROWS, Page

IN_HEATMAP = 24  # features: more could not be named under three panels
IN_NETWORK, MAX_LINES = 50, 200  # features and pairs: more would be a tangle
LENIENT = 0.2  # a second false-discovery rate, to explore groups that are known to differ
COMPONENTS = 20
LOWER, HIGHER = "#762A83", "#1B7837"  # a correlation in the second group, against the first


def heatmaps(page: Page, results: Results, names: pd.DataFrame) -> None:
    views = {}
    for groups, found in results.items():
        drawn = _leading(found, np.array(found.strongest[1:]), IN_HEATMAP)
        left, right = (drawn[side] for side in np.triu_indices(len(drawn), 1))
        views[" and ".join(groups)] = _view(groups, found, names, drawn, left, right)
    caption = (
        "Correlations in each group, once abundance and prevalence are matched, and their "
        f"difference. A dot marks a pair that changed (q ≤ {LEVEL}). These are the features of the "
        "pairs that differ most, so some difference shows even where the tests find none."
    )
    _figure(page, "correlations", names, views, caption)


def pairs_drawn(results: Results) -> int:
    """How many of the first comparison's strongest pairs are all in its heatmap."""
    found = next(iter(results.values()))
    ends = np.array(found.strongest[1:])
    inside = np.isin(ends[:, :SHOWN_ROWS], _leading(found, ends, IN_HEATMAP)).min(axis=0)
    return int(np.cumprod(inside).sum())


def network(page: Page, every: Comparisons, names: pd.DataFrame) -> None:
    views = {}
    for level in (LEVEL, LENIENT):
        for groups, found in every.changes.items():
            changed = found.q_values <= level
            wider = every.verdict(groups) == "yes" and changed.sum() > found.changed.sum()
            if changed.any() if level == LEVEL else wider:
                label = f"{' and '.join(groups)}, q ≤ {level}"
                views[label] = _network(groups, found, names, changed) | {"level": level}
    if not any(view["level"] == LEVEL for view in views.values()):
        lenient = (
            f"The network has candidates, of which up to {LENIENT:.0%} are expected by chance."
        )
        page.text(
            f"No feature pair clearly changed. {lenient if views else 'There is no network.'}"
        )
    caption = (
        "Each line is a feature pair whose correlation changed; a thicker line is a larger change. "
        "A larger dot is a feature with more such pairs, drawn or not. Correlations include "
        "indirect ones, and are no proof that features interact."
    )
    if views:
        _figure(page, "network", names, views, caption)


def _network(groups: Pair, found: Changes, names: pd.DataFrame, changed: Bools) -> dict[str, Any]:
    _, left, right = found.strongest
    ends = np.array([left, right])[:, changed[left, right]]
    drawn = _leading(found, ends, IN_NETWORK)
    ends = ends[:, np.isin(ends, drawn).all(axis=0)][:, :MAX_LINES]
    view = _view(groups, found, names, drawn, *ends)
    return view | {"degrees": changed.sum(axis=1)[drawn], "changed": changed.sum() // 2}


def spectra(page: Page, results: Results) -> None:
    options: list[dict[str, Any]] = []
    tables = []
    for groups, found in results.items():
        traces = []
        for side, name in enumerate(plain_names(groups, 40)):
            fractions = found.spectra[side][:COMPONENTS]
            numbers = np.arange(1, len(fractions) + 1)
            look = {"mode": "lines+markers", "marker": style(side), "name": name}
            traces.append(look | {"x": numbers, "y": fractions})
            cells = {"group": groups[side], "compared_with": groups[1 - side]}
            tables.append(pd.DataFrame(cells | {"component": numbers, "share": fractions}))
        options.append({"label": " and ".join(groups), "traces": traces})
    fraction = {"title": {"text": "Fraction of variance"}, "tickformat": ".1~%"}
    layout = {
        "xaxis": {"title": {"text": "Component"}, "dtick": 1, "range": [0.5, COMPONENTS + 0.5]},
        "height": 340,
    }
    layout |= {"yaxis": fraction | {"rangemode": "tozero"}}
    menus = [{"label": "Groups", "selected": 0, "options": options}] * (len(options) > 1)
    caption = (
        "The leading eigenvalues of each group's correlation matrix. A steep start means that many "
        "features move together; a smaller group's is steeper by chance alone."
    )
    page.section("Spectra")
    page.figure("spectra", options[0]["traces"], layout, menus, caption=caption)
    page.download("spectra", pd.concat(tables))


def _leading(found: Changes, ends: Ints, most: int) -> Ints:
    """The features at the `ends` of pairs, pair by pair while they number at most `most`. Those
    that change alike stand together."""
    features, first = np.unique(ends.T, return_index=True)
    features = features[first // 2 < np.sort(first)[most] // 2] if len(first) > most else features
    distances = pdist(found.difference[np.ix_(features, features)])
    return features[leaves_list(linkage(distances, "ward", optimal_ordering=True))]


def _view(
    groups: Pair,
    found: Changes,
    names: pd.DataFrame,
    drawn: Ints,
    left: Ints,
    right: Ints,
) -> dict[str, Any]:
    """Some features, and pairs of them by their places among those."""
    place = np.zeros(len(found.features), int)
    place[drawn] = np.arange(len(drawn))
    q_values = found.q_values[left, right]
    return {
        "groups": plain_names(groups, 26),
        "features": names.index.get_indexer(found.features[drawn]),
        "ends": [place[left], place[right]],
        "r": found.correlations[:, left, right].round(2),
        "q": [float(f"{q:.2g}") for q in q_values],
        "marked": 1 * (q_values <= LEVEL),
    }


def _figure(
    page: Page, name: str, names: pd.DataFrame, views: dict[str, Any], caption: str
) -> None:
    hovers = [
        plain(label) if feature in label else f"{plain(label)}<br>{plain(feature)}"
        for label, feature in zip(names["label"], names["feature"])
    ]
    data = {
        "views": list(views.values()),
        "labels": plain_names(names["label"], 38),
        "hovers": hovers,
        "colours": {"r": DIVERGING, "lower": LOWER, "higher": HIGHER},
    }
    chooser = {"name": "groups", "label": "Groups", "options": list(views), "value": 0}
    controls = [chooser] * (len(views) > 1)
    page.figure(name, [], {}, caption=caption, view=name, data=data, controls=controls)
