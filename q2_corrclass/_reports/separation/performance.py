"""Scores and the confusion matrix."""

import numpy as np
import pandas as pd

from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..._core.model import UNLIKE
from ..._text import count
from ..colours import SEQUENTIAL
from ..labels import named_axis, plain
from ..page import Page
from .estimates import estimate_table

MAX_NUMBERED = 30  # classes: the cells of more are too small to hold a number


def counts(page: Page, record: Classification) -> None:
    """In the place of scores, where no labels are known."""
    page.section("Predicted classes")
    frame = pd.DataFrame({"predicted class": record.classes})
    for name, rows in (
        ("samples", record.classified),
        ("unlike every class", record.status == UNLIKE),
    ):
        frame[name] = np.bincount(record.predicted[rows & record.classified], minlength=len(frame))
    page.table(frame, "counts", headers={name: name.capitalize() for name in frame})


def scores(page: Page, record: Classification, truth: Evaluation) -> None:
    baselines = np.round(truth.baselines, 3)
    estimate_table(page, "scores", ("score", "value"), truth.scores, baseline=baselines)
    page.text(
        f"The {record.summary.settings.rule} rule decided. The baseline always guesses the largest "
        "class. Balanced accuracy and AUC (each class against the rest) count all classes equally.",
        "note",
    )
    if record.validation and (test := truth.permutation):
        shuffled = record.validation.shuffled_aucs
        page.text(
            f"Permutation test: p = {test['p_value']:.3g}. Of "
            f"{count(len(shuffled), 'cross-validation')} with shuffled labels, {test['reached']} "
            f"reached this AUC; their mean AUC was {shuffled.mean():.3f}."
        )
        page.download("permutation-test", pd.DataFrame([test]))


def errors(page: Page, record: Classification, truth: Evaluation) -> None:
    page.section("Right and wrong predictions")
    classes = record.classes
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (truth.labels[truth.scored], record.predicted[truth.scored]), 1)
    names = [plain(name) for name in classes]
    matrix = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "text": counts,
        "texttemplate": "%{text}" if len(classes) <= MAX_NUMBERED else "",
        "customdata": [[f"{known}, predicted as {guess}" for guess in names] for known in names],
        "hovertemplate": "%{customdata}: %{text} (%{z:.0%})<extra></extra>",
        "colorscale": SEQUENTIAL,
        "zmin": 0,
        "zmax": 1,
        "xgap": 1,
        "ygap": 1,
        "colorbar": {"title": {"text": "Fraction of the<br>known class"}, "tickformat": ".0%"},
    }
    side = min(900, 300 + 30 * len(classes))
    layout = {
        "xaxis": named_axis(classes, "Predicted class"),
        "yaxis": named_axis(classes, "Known class") | {"autorange": "reversed"},
        "height": side,
        "width": min(1000, side + 220),
    }
    caption = f"The known and the predicted {record.summary.column} of "
    caption += f"{count(len(truth.scored), f'{truth.basis} sample')}."
    page.figure("confusion-matrix", [matrix], layout, caption=caption)
    frame = pd.DataFrame(counts, columns=[f"predicted {name}" for name in classes])
    frame.insert(0, "known class", classes)
    page.download("confusion-matrix", frame)
