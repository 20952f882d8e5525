"""The samples one by one: affinities (Racedo 2021, Figure 4) and probabilities."""

from typing import Any

import numpy as np
import pandas as pd

from ..._core.arrays import Floats, Ints
from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import STATUSES, Classification
from ..._core.model import UNLIKE
from ..._core.order import at_most
from ..._text import count
from ..page import GREY, Page, named_axis, plain, style

MAX_POINTS = 2000  # more make a page slow, and hide each other
MAX_PLOTTED_NUMBERS = 80_000  # points × classes
MAX_SAVED_NUMBERS = 400_000  # samples × classes: beyond this the download would swell the report


def add(page: Page, record: Classification, truth: Evaluation) -> None:
    rows = np.flatnonzero(record.classified)
    most = min(MAX_POINTS, MAX_PLOTTED_NUMBERS // len(record.classes))
    drawn = at_most(rows, most)
    groups = _groups(record, truth, drawn)
    page.section("Separation")
    page.text(
        "Each point is a sample. Its affinity ψ̄ to a class is high when adding it to that class "
        "barely distorts the class's correlation structure. "
        + (
            "The published rule picks the class with the highest affinity."
            if record.summary.settings.rule == "published"
            else "The calibrated rule weighs other evidence too, so the colours show its "
            "predictions, and need not follow the diagonal."
        )
    )
    if len(drawn) < len(rows):
        page.text(f"A random {len(drawn):,} of {count(len(rows), 'sample')} are drawn.", "note")
    _affinities(page, record, groups)
    page.section("Probabilities")
    page.text(
        "These are the affinities scaled to sum to 1. They are uncalibrated: use them to rank "
        "samples, and do not read them as chances."
        if record.summary.settings.rule == "published"
        else "These are for equally common classes. Where a class is rare among the samples you "
        "test, its real chance is lower."
    )
    _probabilities(page, record, truth, groups)
    page.download("samples", _table(record, truth), "Every sample")


def _groups(
    record: Classification, truth: Evaluation, drawn: Ints
) -> list[tuple[Ints, dict[str, Any]]]:
    """The drawn samples by predicted class, each with its markers. Wrong ones are hollow."""
    predicted, labels = record.predicted, truth.labels
    names = [plain(name) for name in record.classes]
    wrong = (labels >= 0) & (labels != predicted)
    groups = []
    for label, name in enumerate(record.classes):
        for missed in (False, True):
            rows = drawn[(predicted[drawn] == label) & (wrong[drawn] == missed)]
            marker = style(label) | {"size": 8 if len(drawn) < 500 else 5, "opacity": 0.8}
            marker["symbol"] = f"{marker['symbol']}{'-open' * missed}"
            text = [
                f"{plain(record.samples[row])}<br>predicted: {names[label]}"
                + (f"<br>known: {names[labels[row]]}" if labels[row] >= 0 else "")
                + (f"<br>{STATUSES[UNLIKE]}" if record.status[row] == UNLIKE else "")
                for row in rows
            ]
            trace = {"mode": "markers", "marker": marker, "text": text}
            if len(rows):
                groups.append((rows, trace | {"name": plain(name, 30) + " (wrongly)" * missed}))
    return groups


def _affinities(page: Page, record: Classification, groups: list[tuple[Ints, dict]]) -> None:
    drawn = record.affinities[np.concatenate([rows for rows, _ in groups])]
    ends = np.array([drawn.min() / 1.2, drawn.max() * 1.2])

    def along(label: int) -> list[Floats]:
        return [record.affinities[rows, label] for rows, _ in groups] + [ends]

    def title(label: int) -> str:
        return f"Affinity to {plain(record.classes[label], 50)}"

    hover = {"hovertemplate": "%{text}<br>affinities: %{x:.3g}, %{y:.3g}<extra></extra>"}
    line = {"mode": "lines", "line": {"color": GREY, "width": 1}, "hoverinfo": "skip"}
    looks = [trace | hover for _, trace in groups] + [line | {"showlegend": False}]
    traces = [look | {"x": x, "y": y} for look, x, y in zip(looks, along(0), along(1))]
    axis = {"type": "log", "range": np.log10(ends), "constrain": "domain", "exponentformat": "e"}
    axis |= {"minorloglabels": "complete"}
    layout = {
        "xaxis": axis | {"title": {"text": title(0)}},
        "yaxis": axis | {"title": {"text": title(1)}, "scaleanchor": "x"},
        "legend": {"title": {"text": "Predicted as"}},
        "showlegend": True,
        "height": 560,
        "width": 840,
    }
    menus = [
        {
            "label": label,
            "selected": selected,
            "options": [
                {"label": name, "data": {x: along(c)}, "layout": {f"{x}axis.title.text": title(c)}}
                for c, name in enumerate(record.classes)
            ],
        }
        for selected, (x, label) in enumerate((("x", "Across"), ("y", "Up")))
        if len(record.classes) > 2
    ]
    page.figure("separation", traces, layout, menus)


def _probabilities(
    page: Page, record: Classification, truth: Evaluation, groups: list[tuple[Ints, dict]]
) -> None:
    classes = record.classes
    # Samples stand in a row for their known class, with one more row for those that have none.
    lane = np.where(truth.labels >= 0, truth.labels, len(classes))
    lanes, lane = np.unique(lane, return_inverse=True)
    height = lane + np.random.default_rng(0).uniform(-0.3, 0.3, len(lane))
    options = [
        {
            "label": name,
            "data": {"x": [record.probabilities[rows, label].round(4) for rows, _ in groups]},
            "layout": {"xaxis.title.text": f"Probability of {plain(name, 50)}"},
        }
        for label, name in enumerate(classes)
    ]
    hover = {"hovertemplate": "%{text}<br>probability: %{x:.3f}<extra></extra>"}
    first: Any = options[0]
    traces = [
        trace | hover | {"x": x, "y": height[rows]}
        for (rows, trace), x in zip(groups, first["data"]["x"])
    ]
    names = [(*classes, "(not known)")[index] for index in lanes]
    layout = {
        "xaxis": {"title": {"text": first["layout"]["xaxis.title.text"]}, "range": [-0.02, 1.02]},
        "yaxis": named_axis(names, "Known class") | {"range": [len(names) - 0.5, -0.5]},
        "legend": {"title": {"text": "Predicted as"}},
        "showlegend": True,
        "height": min(900, 240 + 40 * len(names)),
    }
    menu = {"label": "Probability of", "selected": 0, "options": options}
    page.figure("probabilities", traces, layout, [menu])


def _table(record: Classification, truth: Evaluation) -> pd.DataFrame:
    names = np.array([*record.classes, ""], object)
    columns: dict[str, Any] = {
        "sample-id": record.samples,
        "known": names[truth.labels],
        "prediction": names[record.predicted],
        "probability": record.probabilities.max(axis=1),
        "status": STATUSES[record.status],
        "held_out": np.where(record.held_out, "yes", "no"),
    }
    if record.validation:
        design = record.validation.design
        columns["fold"] = pd.Series(design.folds + 1, design.rows, "Int64")
    if 2 * record.affinities.size <= MAX_SAVED_NUMBERS:
        for label, name in enumerate(record.classes):
            columns[f"probability of {name}"] = record.probabilities[:, label]
            columns[f"affinity to {name}"] = record.affinities[:, label]
    return pd.DataFrame(columns, range(len(record.samples)))
