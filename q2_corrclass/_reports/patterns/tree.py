"""How the major subgroups relate: their nesting, and Figure 6 of Chen et al. 2014."""

from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from ..._core.arrays import Floats, Ints
from ..._core.subgroups.hierarchy import depths
from ..._core.subgroups.records import Assignment
from ..colours import style
from ..labels import named_axis, plain_names
from ..page import Page

MAX_LEAVES = 60
MIN_LEAVES = 3  # two always make the same tree
LEAF_SPACING = 10  # SciPy puts leaves at 5, 15, 25, …
BRANCH = {"mode": "lines", "line": {"color": "#555", "width": 1.5}, "hoverinfo": "skip"}


def add_tree(page: Page, record: Assignment) -> None:
    summary, leaves = record.summary, min(record.majors, MAX_LEAVES)
    if leaves < MIN_LEAVES:
        return
    sizes = np.bincount(summary.subgroup)
    names = [f"{name} (n = {size:,})" for name, size in zip(record.names, sizes[:leaves])]
    between = squareform(summary.distances[:leaves, :leaves], checks=False)
    options = [_linkage(between, names, "mean profiles")]
    if not summary.soft:
        options.append(_linkage(pdist(summary.patterns[:leaves].astype(float)), names, "patterns"))
    which = "the major" if leaves == record.majors else f"the {leaves} largest"
    caption = f"A tree of {which} subgroups, with their numbers of training samples."
    if record.nested and summary.description:
        options.insert(0, _nesting(record, depths(summary.description.parents), names))
        caption += (
            " By nesting, each branch names the biclusters that its samples are in, and the first "
            "branches are the coarse subgroups."
        )
    caption += " By distance (Euclidean, average linkage), those that join sooner are more alike."
    page.section("How the subgroups relate")
    page.figure(
        "tree",
        options[0]["traces"],
        options[0]["layout"] | {"height": 110 + 28 * leaves, "width": 800, "showlegend": False},
        [{"label": "Tree of", "selected": 0, "options": options}] * (len(options) > 1),
        caption=caption,
    )


def _linkage(distances: Floats, names: list[str], label: str) -> dict[str, Any]:
    tree = hierarchy.dendrogram(hierarchy.linkage(distances, "average"), no_plot=True)
    heights, places = np.array(tree["dcoord"]), np.array(tree["icoord"]) / LEAF_SPACING - 0.5
    gaps = np.full((len(heights), 1), np.nan)
    line = {"x": np.hstack([heights, gaps]).ravel(), "y": np.hstack([places, gaps]).ravel()}
    across = {"title": {"text": f"distance between {label}"}, "autorange": "reversed"}
    return _figure(label, [BRANCH | line], across, tree["leaves"], names, 0)


def _nesting(record: Assignment, depth: Ints, names: list[str]) -> dict[str, Any]:
    """Subgroups share a branch for as long as they are in the same biclusters."""
    patterns, last = record.summary.patterns, int(depth.max()) + 1
    biclusters = np.array(plain_names(record.summary.biclusters, 14), object)
    order: list[int] = []
    lines, labels = [], []

    def grow(groups: list[int], level: int) -> float:
        if level == last or (level and not patterns[groups][:, depth >= level].any()):
            order.extend(groups)
            lines.extend([(level, len(order) - 1), (last, len(order) - 1), (np.nan, np.nan)])
            return len(order) - 1
        branches: dict[str, list[int]] = {}
        for group in groups:
            label = " + ".join(biclusters[patterns[group] & (depth == level)])
            branches.setdefault(label, []).append(group)
        places = [grow(members, level + 1) for members in branches.values()]
        middle = (places[0] + places[-1]) / 2
        for (label, members), y in zip(branches.items(), places):
            lines.extend([(level, middle), (level, y), (level + 1, y), (np.nan, np.nan)])
            coarse = f"{record.coarse_names[members[0]]}: " * (not level)
            labels.append((level + 0.03, y, coarse + (label or ("the rest" if level else "none"))))
        return middle

    grow(list(range(len(names))), 0)
    text = {"mode": "text", "textposition": "top right", "textfont": {"size": 11}}
    traces = [
        BRANCH | dict(zip("xy", np.array(lines, float).T)),
        text | {"hoverinfo": "skip"} | dict(zip(("x", "y", "text"), zip(*labels))),
    ]
    across = {"title": {"text": "from coarse to fine"}, "showticklabels": False, "showgrid": False}
    return _figure("nesting", traces, across | {"range": [-0.05, last * 1.02]}, order, names, last)


def _figure(
    label: str, traces: list[Any], across: Any, order: list[int], names: list[str], end: float
) -> dict[str, Any]:
    marker = {key: [style(leaf)[key] for leaf in order] for key in ("color", "symbol")}
    tips = {"x": [end] * len(order), "mode": "markers", "marker": marker | {"size": 10}}
    tips |= {"y": list(range(len(order))), "hoverinfo": "skip"}
    down = named_axis([names[leaf] for leaf in order])
    down |= {"side": "right", "range": [len(order) - 0.5, -0.9]}
    layout = {"xaxis": across | {"zeroline": False}, "yaxis": down}
    return {"label": label, "traces": [*traces, tips], "layout": layout}
