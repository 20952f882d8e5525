"""Scores, the confusion matrix and ROC curves."""

import numpy as np
import pandas as pd

from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..._text import count
from ..page import GREY, SEQUENTIAL, Page, named_axis, plain, style
from .estimates import estimate_table, interval, shown

MAX_CURVE_POINTS = 400
DASHES = ("solid", "dash", "dot", "dashdot")


def scores(page: Page, record: Classification, truth: Evaluation) -> None:
    rows, baselines = truth.scores, truth.baselines
    held_out = truth.held_out[truth.scored].all()
    basis = count(len(truth.scored), "held-out sample" if held_out else "training sample")
    balanced = rows["Balanced accuracy"]
    finding = (
        f"On {basis}, balanced accuracy is {shown(balanced.value)} ({interval(balanced)}), "
        f"against a baseline of {baselines[1]:.3f}"
    )
    if "AUC" in rows:
        finding += f", and the AUC is {shown(rows['AUC'].value)} ({interval(rows['AUC'])})"
    page.text(f"{finding}. The {record.summary.settings.rule} rule decided.", "finding")
    estimate_table(page, "scores", ("score", "value"), rows, baseline=np.round(baselines, 3))
    unit = f"subjects (column '{truth.subject_column}')" if truth.subject_column else "samples"
    page.text(
        "The baseline always guesses the largest class. Balanced accuracy and AUC (each class "
        f"against the rest) count all classes equally. Intervals come from resampling {unit}"
        + (", widened because the folds share training samples." if record.validation else "."),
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
    _confusion(page, record, truth)
    if "AUC" in truth.scores:
        _roc(page, record, truth)


def _confusion(page: Page, record: Classification, truth: Evaluation) -> None:
    classes = record.classes
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (truth.labels[truth.scored], record.predicted[truth.scored]), 1)
    names = [plain(name) for name in classes]
    matrix = {
        "type": "heatmap",
        "z": counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        "text": counts,
        "texttemplate": "%{text}",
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
    page.figure("confusion-matrix", [matrix], layout)
    frame = pd.DataFrame(counts, columns=[f"predicted {name}" for name in classes])
    frame.insert(0, "known class", classes)
    page.download("confusion-matrix", frame)


def _roc(page: Page, record: Classification, truth: Evaluation) -> None:
    from sklearn.metrics import auc, roc_curve

    labels, probabilities = truth.labels[truth.scored], record.probabilities[truth.scored]
    chance = {"x": [0, 1], "y": [0, 1], "line": {"color": GREY, "width": 1}, "name": "Chance"}
    traces, tables = [chance | {"mode": "lines", "hoverinfo": "skip"}], []
    for label in np.unique(labels):
        false, true, _ = roc_curve(labels == label, probabilities[:, label])
        area, name = auc(false, true), record.classes[label]
        points = np.unique(np.linspace(0, len(true) - 1, MAX_CURVE_POINTS).astype(int))
        false, true = false[points], true[points]
        line = {"color": style(label)["color"], "dash": DASHES[label % len(DASHES)]}
        traces.append(
            {"x": false, "y": true, "mode": "lines", "line": line}
            | {"name": f"{plain(name, 30)} (AUC {shown(area)})"}
        )
        curve = {"class": name, "auc": area, "false_positive_rate": false, "sensitivity": true}
        tables.append(pd.DataFrame(curve))
    square = {"range": [-0.02, 1.02], "constrain": "domain"}
    layout = {
        "xaxis": square | {"title": {"text": "False positive rate (1 − specificity)"}},
        "yaxis": square | {"title": {"text": "Sensitivity"}, "scaleanchor": "x"},
        "legend": {"title": {"text": "ROC: class against the rest"}},
        "width": 760,
    }
    page.figure("roc-curves", traces, layout)
    page.download("roc-curves", pd.concat(tables))
