"""Cut-offs: ROC and precision-recall curves, predictive values, and calibration."""

from typing import Any

import numpy as np
import pandas as pd

from ..._core.arrays import Floats, Ints
from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..._core.statistics.curves import CUTOFFS, calibration, called, curve_cutoffs, operating_points
from ..._core.statistics.scores import shown
from ..colours import COLOURS, GREY
from ..labels import plain_names
from ..page import Page

MAX_CURVE_POINTS = 4000  # of all classes together
DIAGONAL = {"x": [0, 1], "y": [0, 1], "mode": "lines", "line": {"color": GREY, "width": 1}}


def add(page: Page, record: Classification, truth: Evaluation) -> None:
    labels, scores = truth.labels[truth.scored], record.prediction.scores[truth.scored]
    basis = f"{len(labels):,} {truth.basis} samples"
    page.section("Cut-offs")
    _chooser(page, record, labels, scores, basis)
    _curves(page, record, truth, labels, scores, basis)
    if record.summary.settings.rule != "published":
        _calibration(page, labels, scores, basis)


def _chooser(page: Page, record: Classification, labels: Ints, scores: Floats, basis: str) -> None:
    present, sizes = np.unique(labels, return_counts=True)
    names, short, decision = record.classes, plain_names(record.classes), record.decision
    first = decision.positive if len(names) == 2 else int(sizes.argmin())
    given = decision.prevalences
    usual = sizes[first] / len(labels) if given is None else given[present[first]]
    classes = [
        {"name": names[c], "label": short[c]}
        | {"members": called(scores[labels == c, c]), "others": called(scores[labels != c, c])}
        for c in present
    ]
    cutoff = round(decision.cutoff or 1 / len(names), 3)
    controls: list[dict[str, Any]] = [
        {"name": "positive", "label": "Class", "options": [names[c] for c in present]},
        {"name": "cutoff", "label": "Cut-off", "min": 0, "max": 1, "step": 0.001},
        {"name": "prevalence", "label": "Its prevalence, %", "min": 0, "max": 100, "step": "any"},
    ]
    for control, value in zip(controls, (first, cutoff, float(f"{100 * usual:.3g}"))):
        control["value"] = value
    layout = {"yaxis": {"range": [-0.02, 1.02], "tickformat": ".0%"}, "height": 400}
    page.figure(
        "thresholds",
        [],
        layout,
        caption=f"What calling one class at each cut-off gives, on {basis}. The cut-off is on the "
        "probability for equally common classes"
        + ", as predict-classification takes it" * (len(names) == 2)
        + ".",
        view="thresholds",
        data={"classes": classes, "colours": [COLOURS[6], GREY] * 2},
        controls=controls,
    )
    tables = {names[c]: operating_points(scores[:, c], labels == c, CUTOFFS[::10]) for c in present}
    page.download("thresholds", _stacked(tables), "Every cut-off, at this study's prevalence")
    page.text(
        "A cut-off chosen because it looks best here will do a little worse on new samples.", "note"
    )


def _curves(
    page: Page, record: Classification, truth: Evaluation, labels: Ints, scores: Floats, basis: str
) -> None:
    chance, tables = DIAGONAL | {"name": "Chance", "hoverinfo": "skip"}, {}
    roc: list[dict[str, Any]] = []
    recall: list[dict[str, Any]] = []
    drawn = sorted(truth.class_aucs, key=truth.class_aucs.__getitem__)[: len(COLOURS)]
    which = (
        f"the {len(drawn)} hardest classes" if len(drawn) < len(truth.class_aucs) else "each class"
    )
    most = MAX_CURVE_POINTS // len(truth.class_aucs)
    names = plain_names(record.classes)
    for label, area in truth.class_aucs.items():
        name, inside = names[label], labels == label
        points = operating_points(
            scores[:, label], inside, curve_cutoffs(scores[:, label], inside, most)
        )
        points.insert(0, "auc", area)
        tables[record.classes[label]] = points
        if label not in drawn:
            continue
        line = {"color": COLOURS[label if len(record.classes) <= len(COLOURS) else len(recall)]}
        look = {
            "mode": "lines",
            "line": line,
            "customdata": points["threshold"].to_numpy().clip(0, 1),
        }
        look["hovertemplate"] = "%{x:.3f}, %{y:.3f} at cut-off %{customdata:.3f}"
        curve = {"x": points["false_positive_rate"], "y": points["sensitivity"]}
        roc.append(look | curve | {"name": f"{name} (AUC {shown(area)})"})
        curve = {"x": points["sensitivity"], "y": points["positive_predictive_value"]}
        recall.append(look | curve | {"name": f"{name} ({inside.mean():.0%} of samples)"})
    layout = _square("False positive rate (1 − specificity)", "Sensitivity")
    caption = f"ROC curves of {which} against the rest, on {basis}."
    menus = []
    if len(record.classes) == 2:  # one curve is the other's mirror image
        options = [{"label": n, "traces": [chance, c]} for n, c in zip(record.classes, roc)]
        menus = [{"label": "Class", "selected": record.decision.positive, "options": options}]
        roc, caption = [roc[record.decision.positive]], f"The ROC curve of one class, on {basis}."
    page.figure("roc-curves", [chance, *roc], layout, menus, caption=caption)
    page.download("roc-curves", _stacked(tables), "ROC and precision-recall curves")
    layout = _square("Recall (sensitivity)", "Precision (positive predictive value)")
    caption = f"Precision and recall of {which} against the rest, on {basis}. By chance, "
    caption += "precision is the class's fraction of the samples."
    page.figure("precision-recall", recall, layout, caption=caption)


def _calibration(page: Page, labels: Ints, scores: Floats, basis: str) -> None:
    bins = calibration(scores, labels)
    found = {
        "x": bins["mean_probability"],
        "y": bins["fraction_right"],
        "customdata": bins["samples"],
        "hovertemplate": "%{customdata} samples: %{y:.0%} right at %{x:.2f}<extra></extra>",
        "mode": "lines+markers",
        "marker": {"color": COLOURS[6], "size": 9},
        "name": "Found",
    }
    caption = (
        f"Calibration on {basis}, in bins of about {len(labels) // len(bins):,}, with classes "
        "weighing the same. Points below the line are overconfident."
    )
    layout = _square("Probability of the likeliest class", "Fraction that were right")
    perfect = DIAGONAL | {"name": "Perfect calibration", "hoverinfo": "skip"}
    page.figure("calibration", [perfect, found], layout, caption=caption)
    page.download("calibration", bins)


def _square(across: str, up: str) -> dict[str, Any]:
    axis = {"range": [-0.02, 1.02], "constrain": "domain"}
    return {
        "xaxis": axis | {"title": {"text": across}},
        "yaxis": axis | {"title": {"text": up}, "scaleanchor": "x"},
        "width": 760,
    }


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat(tables.values(), ignore_index=True)
    frame.insert(0, "class", [name for name, table in tables.items() for _ in range(len(table))])
    return frame
