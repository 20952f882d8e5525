"""Biclusters as a plain TSV file, which any other tool can write."""

import csv
from dataclasses import dataclass
from pathlib import Path

from qiime2.plugin import SemanticType, ValidationError, model

Biclusters = SemanticType("Biclusters")

HEADER = ["bicluster", "axis", "id"]
AXES = ("sample", "feature")
MAX_BICLUSTERS = 200  # each is a digit of every pattern; far fewer already shatter any study


@dataclass(frozen=True)
class Bicluster:
    name: str
    samples: tuple[str, ...]
    features: tuple[str, ...]


@dataclass(frozen=True)
class BiclusterList:
    items: tuple[Bicluster, ...]

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as stream:
            writer = csv.writer(stream, "excel-tab")
            writer.writerow(HEADER)
            for item in self.items:
                for axis, members in zip(AXES, (item.samples, item.features)):
                    writer.writerows((item.name, axis, member) for member in members)

    @classmethod
    def read(cls, path: Path) -> "BiclusterList":
        """Biclusters keep the order in which they first appear."""
        try:
            found = _members(path)
        except (ValueError, csv.Error) as error:
            raise ValidationError(
                f"This is not a valid bicluster file: {error}. It must be tab-separated UTF-8 text "
                "with the columns bicluster, axis and id, and one line for each sample and each "
                "feature of each bicluster."
            ) from error
        return cls(
            tuple(Bicluster(name, *map(tuple, sides.values())) for name, sides in found.items())
        )


class BiclustersFormat(model.TextFileFormat):
    """One line for each sample and each feature of each bicluster: bicluster, axis, id."""

    def _validate_(self, level: str) -> None:
        BiclusterList.read(self.path)


BiclustersDirFmt = model.SingleFileDirectoryFormat(
    "BiclustersDirFmt", "biclusters.tsv", BiclustersFormat
)


def _members(path: Path) -> dict[str, dict[str, dict[str, None]]]:
    found: dict[str, dict[str, dict[str, None]]] = {}
    with path.open(encoding="utf-8-sig", newline="") as stream:
        lines = csv.reader(stream, "excel-tab", strict=True)
        if next(lines, None) != HEADER:
            raise ValueError("its first line is not the header")
        for cells in filter(any, lines):
            if len(cells) != len(HEADER) or not all(cells):
                raise ValueError(f"line {lines.line_num} does not have three filled cells")
            name, axis, member = cells
            if axis not in AXES:
                raise ValueError(f"the axis on line {lines.line_num} is not 'sample' or 'feature'")
            found.setdefault(name, {side: {} for side in AXES})[axis][member] = None
            if len(found) > MAX_BICLUSTERS:
                raise ValueError(f"it has over {MAX_BICLUSTERS} biclusters; keep the largest")
    for name, sides in found.items():
        for axis, members in sides.items():
            if not members:
                raise ValueError(f"bicluster '{name}' has no {axis}")
    return found
