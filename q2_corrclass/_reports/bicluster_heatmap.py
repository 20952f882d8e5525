"""`bicluster-heatmap`: the reordered table with its biclusters marked, and their features."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.arrays import Ints
from .._core.study import Study
from .._core.subgroups.bands import Band
from .._core.subgroups.profiles import Profiles
from .._core.table import Table
from .._text import count
from .page import COLOURS, DIVERGING, GREY, Page, listed, named_axis, plain
from .taxonomy import short_names, taxon_names

MAX_COLUMNS = 900  # about one pixel each
MAX_ROWS = 200  # shared among the biclusters
MAX_BAND = 15  # rows of one bicluster
LISTED = 10  # features of each bicluster on the page; the download has them all
MAX_TABLES = 20
COLOUR_RANGE = 2.5  # standard deviations
ROW_PIXELS, STRIP_PIXELS, MIN_PIXELS, MARGIN_PIXELS, LEGEND_PIXELS = 14, 22, 180, 70, 130


def draw(
    output_dir: str,
    study: Study,
    bands: list[Band],
    profiles: Profiles,
    strips: dict[str, tuple[list[str], Ints]],
    taxonomy: pd.DataFrame | None,
) -> None:
    page = Page(output_dir, "Biclusters")
    if bands:
        inside = np.any([band.members for band in bands], axis=0).sum()
        page.text(
            f"{count(len(bands), 'bicluster')}: sets of samples, each with the features that mark "
            f"it. {inside:,} of {count(len(study), 'sample')} are in at least one.",
            "finding",
        )
        _add_heatmap(page, bands, study.table, profiles, strips, taxonomy)
        _add_features(page, bands, taxonomy)
    else:
        page.text(
            "No bicluster was found: no set of samples stands apart from the rest by a set of "
            "raised features, so there is nothing to draw.",
            "finding",
        )
    page.section("Samples and settings")
    page.facts({"Table read as": study.scale.kind, "Empty, so left out": listed(study.empty)})
    page.write()


def _add_heatmap(
    page: Page,
    bands: list[Band],
    table: Table,
    training: Profiles,
    strips: dict[str, tuple[list[str], Ints]],
    taxonomy: pd.DataFrame | None,
) -> None:
    rows = training.rows
    keys = [~band.members for band in bands] + [codes for _, codes in strips.values()]
    rows = rows[np.lexsort([key[rows] for key in reversed(keys)])]
    shown = rows[np.unique(np.linspace(0, len(rows) - 1, MAX_COLUMNS).round().astype(int))]
    height = max(1, min(MAX_BAND, MAX_ROWS // len(bands)))
    columns = np.concatenate([band.columns[:height] for band in bands])
    cells = training(shown, columns).T
    deviation = cells.std(axis=1, keepdims=True)
    cells = (cells - cells.mean(axis=1, keepdims=True)) / np.where(deviation > 0, deviation, 1)
    features = table.features[training.profiler.features[columns]]
    samples = [plain(sample) for sample in table.samples[shown]]
    pixels = max(MIN_PIXELS, ROW_PIXELS * len(columns))
    top = pixels / (pixels + STRIP_PIXELS * len(strips))
    heatmap = {
        "type": "heatmap",
        "z": cells.round(1),
        "x": samples,
        "zmin": -COLOUR_RANGE,
        "zmax": COLOUR_RANGE,
        "colorscale": DIVERGING,
        "colorbar": {"title": {"text": "SD"}, "len": 150, "lenmode": "pixels", "thickness": 12}
        | {"y": top, "yanchor": "top", "x": 1.05},
        "hovertemplate": "%{x}<br>%{y}<br>%{z} SD from the mean<extra></extra>",
    }
    down = named_axis(short_names(features, taxonomy), longest=40)
    layout = {
        "height": pixels / top + MARGIN_PIXELS + LEGEND_PIXELS * bool(strips),
        "xaxis": {"type": "category", "showticklabels": False, "ticks": "", "showgrid": False}
        | {"range": [-0.5, len(shown) - 0.5]},
        "yaxis": down
        | {"range": [len(columns) - 0.5, -0.5], "domain": [0, top], "ticks": ""}
        | {"tickfont": {"size": 11}},
        "yaxis2": named_axis(list(strips)) | {"domain": [top, 1], "ticks": "", "anchor": "x"},
        "legend": {"orientation": "h", "y": 0, "yanchor": "top", "traceorder": "grouped"},
        "barmode": "overlay",
        "bargap": 0,
        **_outlines(bands, shown, height),
    }
    page.figure("heatmap", [heatmap, *_strips(strips, shown, samples)], layout)
    drawn = "" if len(shown) == len(rows) else f" An even {len(shown):,} of them are drawn."
    page.text(
        "Columns are samples, ordered by the biclusters that they are in, and within those by any "
        f"groups shown on top.{drawn} Each band of rows has up to {height} of one bicluster's "
        "clearest features, and boxes mark its samples. Colour is the distance from the feature's "
        "mean, in standard deviations (SD).",
        "note",
    )


def _outlines(bands: list[Band], shown: Ints, height: int) -> dict[str, Any]:
    """A box around each run of a bicluster's samples, and its name beside the band."""
    shapes, annotations, start = [], [], -0.5
    for band in bands:
        end = start + min(height, len(band.columns))
        edges = np.flatnonzero(np.diff(np.r_[False, band.members[shown], False])) - 0.5
        path = "".join(f"M{a},{start}H{b}V{end}H{a}Z" for a, b in edges.reshape(-1, 2))
        shapes.append({"type": "path", "path": path, "line": {"color": "#000", "width": 1.5}})
        beside = {"xref": "paper", "x": 1, "xanchor": "left", "showarrow": False}
        annotations.append(beside | {"y": (start + end) / 2, "text": plain(band.name, 6)})
        start = end
    return {"shapes": shapes, "annotations": annotations}


def _strips(
    strips: dict[str, tuple[list[str], Ints]], shown: Ints, samples: list[str]
) -> list[dict[str, Any]]:
    """A row of coloured cells above the heatmap for each grouping."""
    traces = []
    for place, (title, (names, codes)) in enumerate(strips.items()):
        found, sizes = np.unique(codes[shown][codes[shown] >= 0], return_counts=True)
        coloured = np.sort(found[np.argsort(-sizes, kind="stable")][: len(COLOURS)])
        keys: list[Any] = [([code], names[code], colour) for code, colour in zip(coloured, COLOURS)]
        for chosen, name, colour in [*keys, (np.setdiff1d(found, coloured), "others", GREY)]:
            members = np.flatnonzero(np.isin(codes[shown], chosen))
            traces.append(
                {
                    "type": "bar",
                    "yaxis": "y2",
                    "x": [samples[member] for member in members],
                    "hovertext": [plain(names[code]) for code in codes[shown][members]],
                    "y": np.full(len(members), 0.8),
                    "base": place - 0.4,
                    "name": plain(name, 30),
                    "marker": {"color": colour, "line": {"width": 0}},
                    "legendgroup": str(place),
                    "legendgrouptitle": {"text": plain(title)},
                    "hovertemplate": "%{x}<br>%{hovertext}<extra></extra>",
                }
            )
    return [trace for trace in traces if trace["x"]]


def _add_features(page: Page, bands: list[Band], taxonomy: pd.DataFrame | None) -> None:
    page.section("Features of each bicluster")
    page.text(
        "The features were chosen for differing between these samples, so testing them again on "
        "the same samples would prove nothing.",
        "note",
    )
    for band in bands if taxonomy is not None else ():
        band.features.insert(2, "taxon", taxon_names(band.features["feature"], taxonomy))
    page.download("features", pd.concat([band.features for band in bands]), "Every feature")
    for band in bands[:MAX_TABLES]:
        more = f" The clearest {LISTED}:" if len(band.columns) > LISTED else ""
        page.text(
            f"{band.name}: {count(band.members.sum(), 'sample')} and "
            f"{count(len(band.columns), 'feature')}.{more}"
        )
        page.table(band.features.head(LISTED).drop(columns="bicluster"))
