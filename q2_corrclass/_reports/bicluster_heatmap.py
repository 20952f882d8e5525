"""`bicluster-heatmap`: the reordered table with its biclusters marked, and their features."""

from dataclasses import dataclass
from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2

from .._actions.biclusters import match_biclusters
from .._actions.metadata import read_labels, with_metadata
from .._actions.tables import Table, read_kind, read_table
from .._core.arrays import Bools, Floats, Ints, dense, row_sums
from .._core.order import at_most
from .._core.subgroups.markers import prominence
from .._core.subgroups.profiles import Training, prepare
from .._core.values import Reading
from .._text import count
from .._types.biclusters import BiclusterList
from .._types.subgroups import SubgroupRecord
from .page import COLOURS, DIVERGING, GREY, Page, listed, named_axis, plain
from .taxonomy import require_taxa, short_names, taxon_names

MAX_COLUMNS = 900  # about one pixel each
MAX_ROWS = 200  # shared among the biclusters
MAX_BAND = 15  # rows of one bicluster
LISTED = 10  # features of each bicluster on the page; the download has them all
MAX_TABLES = 20
SIDE_SAMPLES = 2000  # of the members, and of the others: plenty to rank and describe the markers
COLOUR_RANGE = 2.5  # standard deviations
ROW_PIXELS, STRIP_PIXELS, MIN_PIXELS, MARGIN_PIXELS, LEGEND_PIXELS = 14, 22, 180, 70, 130


@dataclass(frozen=True)
class _Band:
    """A bicluster, with its features as columns of the profile, the clearest first."""

    name: str
    members: Bools
    columns: Ints
    features: pd.DataFrame


def bicluster_heatmap(
    output_dir: str,
    table: biom.Table,
    biclusters: BiclusterList,
    subgroups: SubgroupRecord = None,  # type: ignore[assignment]  # QIIME 2 needs the bare type
    taxonomy: pd.DataFrame = None,
    metadata: qiime2.MetadataColumn = None,
    values: str = "auto",
    missing_samples: str = "error",
) -> None:
    read = read_table(table)
    reading = read_kind(read, values)
    empty = reading.empty(read.x)
    blocks = match_biclusters(biclusters, read, ~empty)
    require_taxa(read.features, taxonomy)
    strips = {}
    if subgroups is not None:
        found = pd.Series(subgroups.subgroup, subgroups.ids).reindex(read.samples, fill_value=-1)
        strips["subgroup"] = subgroups.names, found.to_numpy()
    if metadata is not None:
        with_metadata(read, [metadata], missing_samples)
        known = read_labels(metadata, read.samples)
        strips[f"'{known.column}'"] = list(known.names), known.codes
    page = Page(output_dir, "Biclusters")
    if biclusters.items:
        training = prepare(read.x, reading, 1, np.flatnonzero(blocks.features.any(axis=1)))
        bands = [
            _band(item.name, members, features, read, training, taxonomy)
            for item, members, features in zip(
                biclusters.items, blocks.samples.T, blocks.features.T
            )
        ]
        inside = blocks.samples[~empty].any(axis=1).sum()
        page.text(
            f"{count(len(bands), 'bicluster')}: sets of samples, each with the features that mark "
            f"it. {inside:,} of {count((~empty).sum(), 'sample')} are in at least one.",
            "finding",
        )
        _add_heatmap(page, bands, read, training, strips, taxonomy)
        _add_features(page, bands)
    else:
        page.text(
            "No bicluster was found: no set of samples stands apart from the rest by a set of "
            "raised features, so there is nothing to draw.",
            "finding",
        )
    page.section("Samples and settings")
    page.facts({"Table read as": reading.kind, "Empty, so left out": listed(read.samples[empty])})
    page.write()


def _band(
    name: str,
    members: Bools,
    features: Bools,
    table: Table,
    training: Training,
    taxonomy: pd.DataFrame | None,
) -> _Band:
    profiler = training.profiler
    sides = [training.rows[members[training.rows] == side] for side in (True, False)]
    rows = np.concatenate([at_most(side, SIDE_SAMPLES) for side in sides])
    columns = np.flatnonzero(features[profiler.features])
    clarity = prominence(training.profiles(rows, columns), members[rows])
    columns = columns[np.argsort(-clarity, kind="stable")]
    chosen = profiler.features[columns]
    frame = {"bicluster": name, "feature": table.features[chosen]}
    if taxonomy is not None:
        frame["taxon"] = taxon_names(table.features[chosen], taxonomy)
    for where, side in zip(("members", "others"), sides):
        unit, means = _means(table.rows(side), profiler.reading)
        frame[f"{unit}, {where}"] = means[chosen]
    return _Band(name, members, columns, pd.DataFrame(frame))


def _means(table: Table, reading: Reading) -> tuple[str, Floats]:
    """Each feature's mean in the unit that a reader expects, and that unit."""
    if reading.kind in ("counts", "proportions"):
        return "mean % of sample", 100 / row_sums(table.x) @ table.x / len(table.samples)
    means = np.ravel(dense(table.x.mean(axis=0)))
    return ("% present", 100 * means) if reading.kind == "presence" else ("mean", means)


def _add_heatmap(
    page: Page,
    bands: list[_Band],
    table: Table,
    training: Training,
    strips: dict[str, tuple[list[str], Ints]],
    taxonomy: pd.DataFrame | None,
) -> None:
    rows = training.rows
    keys = [~band.members for band in bands] + [codes for _, codes in strips.values()]
    rows = rows[np.lexsort([key[rows] for key in reversed(keys)])]
    shown = rows[np.unique(np.linspace(0, len(rows) - 1, MAX_COLUMNS).round().astype(int))]
    height = max(1, min(MAX_BAND, MAX_ROWS // len(bands)))
    columns = np.concatenate([band.columns[:height] for band in bands])
    cells = training.profiles(shown, columns).T
    spread = cells.std(axis=1, keepdims=True)
    cells = (cells - cells.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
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


def _outlines(bands: list[_Band], shown: Ints, height: int) -> dict[str, Any]:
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


def _add_features(page: Page, bands: list[_Band]) -> None:
    page.section("Features of each bicluster")
    page.text(
        "The features were chosen for differing between these samples, so testing them again on "
        "the same samples would prove nothing.",
        "note",
    )
    page.download("features", pd.concat([band.features for band in bands]), "Every feature")
    for band in bands[:MAX_TABLES]:
        more = f" The clearest {LISTED}:" if len(band.columns) > LISTED else ""
        page.text(
            f"{band.name}: {count(band.members.sum(), 'sample')} and "
            f"{count(len(band.columns), 'feature')}.{more}"
        )
        page.table(band.features.head(LISTED).drop(columns="bicluster"))
