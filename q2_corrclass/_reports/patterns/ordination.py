"""The samples on their principal components, by subgroup. assets/ordination.js draws them."""

from typing import Any

import numpy as np

from ..._core.arrays import Ints
from ..._core.model import EMPTY, UNLIKE
from ..._core.order import at_most
from ..._core.subgroups.known_groups import KnownGroups
from ..._core.subgroups.records import Assignment
from ..._text import count
from ..colours import DOUBTFUL, GREY, PALE, SHAPES, style
from ..labels import plain, plain_names
from ..page import Page
from .methods import SCALES

MAX_POINTS = 4000  # a browser draws this many vector marks in a second
LEAST_POINTS = 30  # of each subgroup are drawn, however small it is beside the others
MAX_BACKDROP = 1500
MAX_KEYS = 60  # subgroups with a mark of their own
PLANES = ((0, 1), (0, 2), (1, 2), (2, 3))


def add_ordination(page: Page, record: Assignment, known: KnownGroups | None) -> None:
    summary, description = record.summary, record.summary.description
    rows = np.flatnonzero(record.status != EMPTY)
    if not description or record.coordinates is None or not len(rows):
        return
    groupings = [_by_subgroup(record, "subgroup")]
    if record.nested:
        groupings.append(_by_subgroup(record.at_level("coarse"), "coarse subgroup"))
    if known and known.scored.any():
        groupings.append(_by_known(known))
    unknown, drawn = record.status == UNLIKE, np.zeros(len(record.status), bool)
    drawn[at_most(rows, MAX_POINTS)] = drawn[unknown] = True
    for grouping in groupings:
        for code in np.unique(grouping["codes"][rows]):
            drawn[at_most(rows[grouping["codes"][rows] == code], LEAST_POINTS)] = True
    absent = np.flatnonzero(~record.everyone[len(record.ids) :].isin(record.ids))
    planes = [plane for plane in PLANES if description.explained[plane[1]] > 0] or [PLANES[0]]
    data = {
        "points": record.coordinates[rows].T,
        "samples": [plain(sample) for sample in record.ids[rows]],
        "drawn": drawn[rows].astype(int),
        "unknown": unknown[rows].astype(int),
        "groupings": [each | {"codes": each["codes"][rows]} for each in groupings],
        "backdrop": description.coordinates[at_most(absent, MAX_BACKDROP)].T,
        "titles": [f"PC{n} ({part:.0%})" for n, part in enumerate(description.explained, 1)],
        "planes": planes,
        "doubtful": DOUBTFUL,
    }
    controls: list[dict[str, Any]] = [
        {"name": "by", "label": "Colour by", "options": [each["title"] for each in groupings]},
        {"name": "plane", "label": "Axes", "options": [f"PC{a + 1}, PC{b + 1}" for a, b in planes]},
        {"name": "sample", "label": "Find a sample", "search": list(record.ids[rows]), "value": -1},
    ]
    caption = (
        f"{count(len(rows), 'sample')} on the principal components of the training samples' "
        f"{SCALES[summary.training.kind]}, with the percentage of the variance on each."
    )
    if summary.biclusters:
        caption += " Subgroups that overlap here may part along other axes."
    if drawn.sum() < len(rows):
        caption += f" {drawn.sum():,} are drawn, with every unknown one; any can be found."
    page.figure(
        "ordination",
        [],
        {"height": 520, "showlegend": True, "legend": {"itemsizing": "constant"}},
        caption=caption,
        view="ordination",
        data=data,
        controls=[{"value": 0} | control for control in controls],
    )


def _by_subgroup(record: Assignment, title: str) -> dict[str, Any]:
    if not record.summary.biclusters:
        return _grouping(title, 0 * record.subgroup, ["all samples"], [{"color": GREY}])
    own = min(record.majors, MAX_KEYS)
    rest = "minor or new patterns" if own == record.majors else "smaller subgroups"
    markers = [*map(style, range(own)), {"color": GREY, "symbol": "circle-open"}]
    return _grouping(title, record.subgroup.clip(max=own), [*record.names[:own], rest], markers)


def _by_known(known: KnownGroups) -> dict[str, Any]:
    edge = {"line": {"color": "#333", "width": 0.6}, "opacity": 1}
    markers = [
        edge | {"color": PALE[group % len(PALE)], "symbol": SHAPES[group % len(SHAPES)]}
        for group in range(len(known.names))
    ]
    markers.append({"color": GREY, "symbol": "circle-open"})
    names = [*known.names, "(no known group)"]
    return _grouping(f"'{known.column}'", known.labels % len(names), names, markers)


def _grouping(title: str, codes: Ints, names: list[str], markers: list[Any]) -> dict[str, Any]:
    return {"title": title, "codes": codes, "names": plain_names(names), "markers": markers}
