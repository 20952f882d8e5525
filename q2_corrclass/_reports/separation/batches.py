"""How far batches explain the classes, and whether a model carries over to another batch."""

import numpy as np
import pandas as pd

from ..._core.arrays import Floats
from ..._core.classifier.batches import BatchScores
from ..._text import some
from ..colours import COLOURS
from ..labels import named_axis
from ..page import Page
from .estimates import estimate_table

LIGHT = [[0, "#ffffff"], [1, COLOURS[5]]]  # on which every number can be read
MAX_COLUMNS = 24  # of the matrix on the page


def add(page: Page, batches: BatchScores) -> None:
    rows = {"AUC of batch alone": batches.alone}
    rows |= {f"{name} on left-out batches": score for name, score in batches.left_out.items()}
    estimate_table(page, "batch-scores", ("score", "value"), rows)
    if batches.skipped:
        page.text(
            f"These batches could not be left out: {some(batches.skipped)}. Without each, and "
            "without its subjects, some class has too few samples to learn from."
        )
    headers = {name: name[0].upper() + name[1:] for name in batches.each}
    page.table(batches.each, "batches", headers=headers)
    if batches.matrix is not None:
        _matrix(page, batches, batches.matrix)


def _matrix(page: Page, batches: BatchScores, matrix: Floats) -> None:
    names = batches.each["batch"].to_numpy()
    frame = pd.DataFrame(matrix, names, names).dropna(how="all").dropna(how="all", axis=1)
    if "AUC when left out" in batches.each:
        others = batches.each.set_index("batch")["AUC when left out"][frame.columns]
        frame = pd.concat([frame, others.to_frame("(all the others)").T])
    largest = batches.each.set_index("batch")["samples"][frame.columns].nlargest(MAX_COLUMNS)
    drawn = frame[largest.sort_index().index]
    cells = {
        "type": "heatmap",
        "z": drawn.to_numpy(),
        "text": [["" if np.isnan(auc) else f"{auc:.2f}" for auc in row] for row in drawn.values],
        "texttemplate": "%{text}",
        "hoverinfo": "skip",
        **{"colorscale": LIGHT, "zmin": 0.5, "zmax": 1, "xgap": 1, "ygap": 1},
        "colorbar": {"title": {"text": "AUC"}},
    }
    layout = {
        "xaxis": named_axis(drawn.columns, "Tested on"),
        "yaxis": named_axis(drawn.index, "Trained on") | {"autorange": "reversed"},
        "height": 220 + 36 * len(drawn),
        "width": 360 + 70 * drawn.shape[1],
    }
    caption = (
        f"The AUC of a classifier trained on one batch of {batches.column} and tested on another. "
        "A batch's own cell is cross-validated. Batches with too few of some class train none."
    )
    if drawn.shape != frame.shape:
        caption += f" The {MAX_COLUMNS} largest are drawn, and the download has all."
    page.figure("batch-matrix", [cells], layout, caption=caption)
    table = frame.add_prefix("tested on ").rename_axis("trained on").reset_index()
    page.download("batch-matrix", table)
