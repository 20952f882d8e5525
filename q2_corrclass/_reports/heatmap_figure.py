"""The heatmap of biclusters. It holds every sample, and assets/heatmap.js draws some of them."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.arrays import Floats, Ints
from .._core.study import Study
from .._core.subgroups.bands import Band, standardised
from .._core.subgroups.profiles import Profiles
from .._core.subgroups.records import Assignment
from .._core.table import Groups
from .._text import count
from .colours import COLOURS, GREY, PALE
from .labels import named_axis, plain, plain_names
from .page import Page
from .taxonomy import short_names

MAX_COLUMNS = 700  # about one pixel each
LEAST_COLUMNS = 2  # of each bicluster and group, however small it is beside the others
NAMED_COLUMNS = 60  # samples whose IDs fit side by side
MAX_ROWS = 80  # shared among the biclusters, which then fit on a printed page
MAX_BAND = 15  # rows of one bicluster
COLOUR_RANGE = 2.5  # standard deviations
STEP = 0.1  # standard deviations: a cell is one character, which keeps 20,000 samples small
FIRST_CHARACTER = 40  # from which the next 51 need no escape
SCALE = [[0, "#6b7785"], [0.5, "#ffffff"], [1, "#8f0a14"]]  # no group has these colours
HATCHES = ("", "/", ".", "x", "-")  # for each further round of a palette
ROW_PIXELS, STRIP_PIXELS, MIN_PIXELS, TOP_PIXELS = 14, 24, 180, 110


def add_heatmap(
    page: Page,
    study: Study,
    bands: list[Band],
    profiles: Profiles,
    record: Assignment | None,
    known: Groups | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    samples, bands = study.table.samples, _nested_order(bands)
    strips = [_subgroup_strip(record, samples)] if record else []
    if known:
        strips.append(_strip(f"'{known.column}'", known.codes, list(known.names), PALE))
    keys: list[Any] = [~band.members for band in bands] + [strip["codes"] for strip in strips]
    rows = profiles.rows[np.lexsort([key[profiles.rows] for key in reversed(keys)])]
    drawn = _drawn([key[rows] for key in keys])
    most = max(1, min(MAX_BAND, MAX_ROWS // len(bands)))
    columns = np.concatenate([band.columns[:most] for band in bands])
    heights = [min(most, len(band.columns)) for band in bands]
    features = study.table.features[profiles.profiler.features[columns]]
    names = plain_names([band.name for band in bands], 20)
    labels = plain_names(short_names(features, taxonomy), 40)
    for row in np.flatnonzero(features.duplicated()):
        labels[row] += f", in {np.repeat(names, heights)[row]}"
    data = {
        "cells": _characters(standardised(profiles, rows, columns)),
        "code": {"zero": FIRST_CHARACTER + round(COLOUR_RANGE / STEP), "step": STEP},
        "samples": [plain(sample) for sample in samples[rows]],
        "labels": plain_names(samples[rows], 24) if len(rows) <= NAMED_COLUMNS else None,
        "drawn": drawn,
        "bands": [
            {"name": name, "title": band.name, "height": height}
            | {"members": "".join(np.where(band.members[rows], "1", "0"))}
            for name, band, height in zip(names, bands, heights)
        ],
        "strips": [strip | {"codes": strip["codes"][rows]} for strip in strips],
        "heatmap": {
            "zmin": -COLOUR_RANGE,
            "zmax": COLOUR_RANGE,
            "colorscale": SCALE,
            "colorbar": {"orientation": "h", "len": 260, "lenmode": "pixels", "thickness": 10}
            | {"title": {"text": "SD from the mean", "side": "top"}, "y": 1, "yanchor": "bottom"},
        },
    }
    pixels = max(MIN_PIXELS, ROW_PIXELS * len(columns))
    whole = pixels + STRIP_PIXELS * len(strips)
    below = 150 if data["labels"] else 30
    legend = 20 * (sum(len(set(strip["codes"])) for strip in strips) // 4 + 2)
    down = named_axis(labels) | {"ticktext": labels, "tickfont": {"size": 11}, "ticks": ""}
    layout = {
        "height": TOP_PIXELS + whole + below + legend,
        "margin": {"t": TOP_PIXELS, "r": 20 + 8 * max(map(len, names)), "b": below + legend},
        "yaxis": down | {"range": [len(columns) - 0.5, -0.5], "domain": [0, pixels / whole]},
        "legend": {"orientation": "h", "y": -below / whole, "yanchor": "top"}
        | {"traceorder": "normal"},
        "showlegend": bool(strips),
        "barmode": "overlay",
        "uniformtext": {"mode": "hide", "minsize": 10},
    }
    if strips:
        titles = named_axis([strip["title"] for strip in strips])
        layout["yaxis2"] = titles | {"domain": [pixels / whole, 1], "ticks": "", "anchor": "x"}
    some = f" {len(drawn):,} are drawn, spaced evenly; any can be found." * (len(drawn) < len(rows))
    page.figure(
        "heatmap",
        [],
        layout,
        caption=f"Columns are {count(len(rows), 'sample')}, ordered by the biclusters that they "
        f"are in, and then by any groups shown on top.{some} Each band of rows has up to {most} of "
        "one bicluster's clearest features, and boxes mark its samples. Colour is the distance "
        f"from the feature's mean, in standard deviations (SD), up to {COLOUR_RANGE}.",
        view="heatmap",
        data=data,
        controls=[
            {"name": "sample", "label": "Find a sample", "search": list(samples[rows]), "value": -1}
        ],
    )


def _nested_order(bands: list[Band], parent: int = -1) -> list[Band]:
    """Each bicluster, followed by those inside it."""
    inside = (index for index, band in enumerate(bands) if band.parent == parent)
    return [band for index in inside for band in (bands[index], *_nested_order(bands, index))]


def _drawn(keys: list[Ints]) -> Ints:
    places = [np.linspace(0, len(keys[0]) - 1, MAX_COLUMNS).round().astype(int)]
    for key in keys:
        missed = np.setdiff1d(key, key[places[0]])
        places += [np.flatnonzero(key == value)[:LEAST_COLUMNS] for value in missed]
    return np.unique(np.concatenate(places))


def _characters(cells: Floats) -> list[str]:
    steps = np.rint((cells.clip(-COLOUR_RANGE, COLOUR_RANGE) + COLOUR_RANGE) / STEP)
    return [row.tobytes().decode() for row in (steps + FIRST_CHARACTER).astype(np.uint8)]


def _subgroup_strip(record: Assignment, samples: pd.Index) -> dict[str, Any]:
    codes = pd.Series(record.subgroup, record.ids).reindex(samples, fill_value=-1).to_numpy()
    return _strip("subgroup", codes, record.names[: record.majors], COLOURS, "minor or new")


def _strip(
    title: str, codes: Ints, names: list[str], palette: tuple[str, ...], rest: str = "others"
) -> dict[str, Any]:
    """A row of coloured cells above the heatmap. Codes beyond the names are drawn as the `rest`."""
    names = names[: len(palette) * len(HATCHES)]
    markers: list[dict[str, Any]] = [
        {"color": palette[code % len(palette)], "pattern": {"shape": HATCHES[code // len(palette)]}}
        for code in range(len(names))
    ]
    return {
        "title": title,
        "codes": codes.clip(max=len(names)),
        "texts": [*names, rest],
        "names": plain_names([*names, rest]),
        "markers": [*markers, {"color": GREY}],
    }
