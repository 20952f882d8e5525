"""Biclusters as a plain TSV file, which any other tool can write."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from qiime2 import Metadata
from qiime2.plugin import Plugin, SemanticType, ValidationError, model

from .._core.subgroups.biclusters import Bicluster, BiclusterList
from .._text import some

Biclusters = SemanticType("Biclusters")

HEADER = ["bicluster", "axis", "id"]
AXES = ("sample", "feature")
MAX_BICLUSTERS = 200  # each is a digit of every pattern; far fewer already shatter any study


class BiclustersFormat(model.TextFileFormat):
    """One line for each sample and each feature of each bicluster: bicluster, axis, id."""

    def _validate_(self, level: str) -> None:
        read_biclusters(self)


BiclustersDirFmt = model.SingleFileDirectoryFormat(
    "BiclustersDirFmt", "biclusters.tsv", BiclustersFormat
)


def write_biclusters(biclusters: BiclusterList) -> BiclustersFormat:
    file = BiclustersFormat()
    with file.path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, "excel-tab")
        writer.writerow(HEADER)
        for item in biclusters.items:
            for axis, members in zip(AXES, (item.samples, item.features)):
                writer.writerows((item.name, axis, member) for member in members)
    return file


def read_biclusters(file: BiclustersFormat) -> BiclusterList:
    """Biclusters keep the order in which they first appear."""
    try:
        found = _members(file.path)
    except (ValueError, csv.Error) as error:
        raise ValidationError(
            f"This is not a valid bicluster file: {error}. It must be tab-separated UTF-8 text "
            "with the columns bicluster, axis and id, and one line for each sample and each "
            "feature of each bicluster."
        ) from error
    return BiclusterList(tuple(Bicluster(n, *map(tuple, s.values())) for n, s in found.items()))


def memberships(file: BiclustersFormat) -> pd.DataFrame:
    """A yes/no column for each bicluster, over the samples that are in any."""
    items = read_biclusters(file).items
    if not items:
        raise ValueError("There is no bicluster, so no sample has a membership to show.")
    samples = sorted({sample for item in items for sample in item.samples})
    index = pd.Index(samples, name="sample-id", dtype=object)
    columns = {f"in {item.name}": np.where(index.isin(item.samples), "yes", "no") for item in items}
    return pd.DataFrame(columns, index, dtype=object)


def _as_metadata(file: BiclustersFormat) -> Metadata:
    return Metadata(memberships(file))


def register_biclusters(plugin: Plugin) -> None:
    plugin.register_semantic_types(Biclusters)
    plugin.register_formats(BiclustersFormat, BiclustersDirFmt)
    description = "Sets of samples, each with the features that mark it."
    plugin.register_artifact_class(Biclusters, BiclustersDirFmt, description=description)
    for transformer in (read_biclusters, write_biclusters, memberships, _as_metadata):
        plugin.register_transformer(transformer)


def _members(path: Path) -> dict[str, dict[str, dict[str, None]]]:
    found: dict[str, dict[str, dict[str, None]]] = {}
    with path.open(encoding="utf-8-sig", newline="") as stream:
        reader = csv.reader(stream, "excel-tab", strict=True)
        lines = filter(any, ([cell.strip() for cell in cells] for cells in reader))
        header = next(lines, [])
        names = [name.casefold() for name in header]
        if any(names.count(name) != 1 for name in HEADER):
            raise ValueError(f"its first line is not the header, but has {_quoted(header)}")
        for cells in lines:
            name, axis, member = ((cells + [""] * len(names))[names.index(n)] for n in HEADER)
            if not (name and axis and member):
                raise ValueError(f"line {reader.line_num} has a blank cell: {_quoted(cells)}")
            if axis.casefold() not in AXES:
                raise ValueError(
                    f"the axis on line {reader.line_num} is {_quoted([axis])}, and not 'sample' "
                    "or 'feature'"
                )
            found.setdefault(name, {side: {} for side in AXES})[axis.casefold()][member] = None
            if len(found) > MAX_BICLUSTERS:
                raise ValueError(f"it has over {MAX_BICLUSTERS} biclusters; keep the largest")
    for name, sides in found.items():
        for axis, members in sides.items():
            if not members:
                raise ValueError(f"bicluster '{name}' has no {axis}")
    return found


def _quoted(cells: list[str]) -> str:
    return some(cell[:60] for cell in cells) or "nothing"
