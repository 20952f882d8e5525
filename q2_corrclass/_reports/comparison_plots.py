"""The figures of `compare-structure`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist

from .._core.arrays import Floats, Ints
from .._core.comparison.compare import LEVEL, Changes
from .colours import DIVERGING, style
from .comparison_tables import Results
from .labels import plain, plain_names
from .page import SHOWN_ROWS, Page

IN_HEATMAP = 24  # features: more could not be named under three panels
IN_NETWORK, MAX_LINES = 50, 200  # features and pairs: more would be a tangle
COMPONENTS = 20
LOWER, HIGHER = "#762A83", "#1B7837"  # a correlation in the second group, against the first


def heatmaps(page: Page, results: Results, names: pd.DataFrame) -> None:
    views = []
    for groups, found in results.items():
        drawn = _leading(found, IN_HEATMAP, len(found.pairs.q_values))
        drawn = drawn[_clustered(found.difference[np.ix_(drawn, drawn)])]
        left, right = (drawn[side] for side in np.triu_indices(len(drawn), 1))
        views.append(_view(groups, found, names, drawn, left, right))
    caption = (
        "Correlations in each group, once abundance and prevalence are matched, and their "
        f"difference. A dot marks a pair that changed (q ≤ {LEVEL}). These are the features of the "
        "pairs that differ most, so some difference shows even where the tests find none."
    )
    _figure(page, "correlations", results, names, views, caption)


def pairs_drawn(results: Results) -> int:
    """How many of the first comparison's strongest pairs are all in its heatmap."""
    found = next(iter(results.values()))
    drawn = _leading(found, IN_HEATMAP, len(found.pairs.q_values))
    inside = np.isin(found.strongest[1:], drawn).all(axis=0)[:SHOWN_ROWS]
    return int(np.cumprod(inside).sum())


def network(page: Page, results: Results, names: pd.DataFrame) -> None:
    results = {groups: found for groups, found in results.items() if found.changed.any()}
    if not results:
        page.text("No feature pair clearly changed, so there is no network.")
        return
    views = []
    for groups, found in results.items():
        changed, degrees = found.changed, found.changed.sum(axis=1)
        drawn = _leading(found, IN_NETWORK, degrees.sum() // 2)
        drawn = drawn[_clustered(found.difference[drawn][:, drawn])]
        _, left, right = found.strongest
        lines = np.flatnonzero(changed[left, right] & np.isin([left, right], drawn).all(axis=0))
        lines = lines[:MAX_LINES]
        view = _view(groups, found, names, drawn, left[lines], right[lines])
        views.append(view | {"degrees": degrees[drawn], "changed": degrees.sum() // 2})
    caption = (
        f"Each line is a feature pair whose correlation changed (q ≤ {LEVEL}); a thicker line is a "
        "larger change. A larger dot is a feature with more changed pairs, drawn or not. "
        "Correlations include indirect ones, and are no proof that features interact."
    )
    _figure(page, "network", results, names, views, caption)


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
    layout = {"xaxis": {"title": {"text": "Component"}, "dtick": 1}, "height": 340}
    layout |= {"yaxis": fraction | {"rangemode": "tozero"}}
    menus = [{"label": "Groups", "selected": 0, "options": options}] * (len(options) > 1)
    caption = (
        "The leading eigenvalues of each group's correlation matrix. A steep start means that many "
        "features move together; a smaller group's is steeper by chance alone."
    )
    page.section("Spectra")
    page.figure("spectra", options[0]["traces"], layout, menus, caption=caption)
    page.download("spectra", pd.concat(tables))


def _leading(found: Changes, most: int, pairs: int) -> Ints:
    """The features of the strongest `pairs`, pair by pair while they number at most `most`."""
    ends = np.transpose(found.strongest[1:])[:pairs]
    features, first = np.unique(ends, return_index=True)
    beyond = np.sort(first)[most] // 2 if len(first) > most else len(ends)
    return features[first // 2 < beyond]


def _clustered(profiles: Floats) -> Ints:
    return leaves_list(linkage(pdist(profiles), "ward", optimal_ordering=True))


def _view(
    groups: tuple[str, str],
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
    page: Page,
    name: str,
    results: Results,
    names: pd.DataFrame,
    views: list[dict[str, Any]],
    caption: str,
) -> None:
    hovers = [
        plain(label) if feature in label else f"{plain(label)}<br>{plain(feature)}"
        for label, feature in zip(names["label"], names["feature"])
    ]
    data = {"views": views, "labels": plain_names(names["label"], 38), "hovers": hovers}
    data |= {"colours": {"r": DIVERGING, "lower": LOWER, "higher": HIGHER}}
    options = [" and ".join(groups) for groups in results]
    chooser = {"name": "groups", "label": "Groups", "options": options, "value": 0}
    controls = [chooser] * (len(options) > 1)
    page.figure(name, [], {}, caption=caption, view=name, data=data, controls=controls)
