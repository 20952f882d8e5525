"""How the major subgroups relate: Figure 6 of Chen et al. 2014."""

from typing import Any

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from ..._core.arrays import Floats
from ..._core.subgroups.records import Assignment
from ..page import COLOURS, Page, named_axis

MAX_LEAVES = 60
MIN_LEAVES = 3  # two always make the same tree
LEAF_SPACING = 10  # SciPy puts leaves at 5, 15, 25, …


def add_tree(page: Page, record: Assignment) -> None:
    summary = record.summary
    leaves = min(len(summary.distances), MAX_LEAVES)
    if leaves < MIN_LEAVES:
        return
    names = [f"{name} ({digits})" for name, digits in zip(record.names, record.digits)]
    distances = {
        "mean profiles": squareform(summary.distances[:leaves, :leaves], checks=False),
        "patterns": pdist(summary.patterns[:leaves].astype(float)),
    }
    trees = {label: _tree(found, names, label) for label, found in distances.items()}
    options = [
        {"label": label, "data": {key: [line[key]] for key in line}, "layout": axes}
        for label, (line, axes) in trees.items()
    ]
    line, axes = trees["mean profiles"]
    page.section("How the subgroups relate")
    page.text(
        f"The average-linkage tree of the {leaves} largest subgroups, by Euclidean distance. Those "
        "that join further left are more alike.",
        "note",
    )
    page.figure(
        "tree",
        [line | {"mode": "lines", "line": {"color": COLOURS[0]}, "hoverinfo": "x"}],
        axes | {"height": 110 + 26 * leaves},
        [{"label": "Distance between", "selected": 0, "options": options}],
    )


def _tree(distances: Floats, names: list[str], label: str) -> tuple[dict[str, Any], dict[str, Any]]:
    tree = hierarchy.dendrogram(hierarchy.linkage(distances, "average"), no_plot=True)
    heights, places = np.array(tree["dcoord"]), np.array(tree["icoord"]) / LEAF_SPACING - 0.5
    gaps = np.full((len(heights), 1), np.nan)
    line = {"x": np.hstack([heights, gaps]).ravel(), "y": np.hstack([places, gaps]).ravel()}
    across = {"title": {"text": f"distance between {label}"}, "zeroline": False, "automargin": True}
    down = named_axis([names[leaf] for leaf in tree["leaves"]]) | {"automargin": True}
    return line, {"xaxis": across, "yaxis": down}
