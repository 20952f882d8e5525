"""Tables as TSV files. `DataFrame.to_csv` takes several times as long to round its numbers."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def write_tsv(frame: pd.DataFrame, path: Path, text: Callable[[str], str] = str) -> None:
    """Without the index, to six digits, and with gaps blank. All text passes through `text`."""
    with open(path, "w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerow(text(str(name)) for name in frame.columns)
        writer.writerows(zip(*(_cells(column, text) for _, column in frame.items())))


def _cells(column: pd.Series, text: Callable[[str], str]) -> list[Any]:
    cells = column.tolist()
    for row in np.flatnonzero(pd.isna(column.array)):
        cells[row] = None
    if column.dtype.kind == "f":
        return [None if cell is None else f"{cell:.6g}" for cell in cells]
    return [text(cell) if isinstance(cell, str) else cell for cell in cells]
