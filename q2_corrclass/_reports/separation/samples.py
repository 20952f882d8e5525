"""The samples one by one: the evidence that decided, probabilities, and Racedo's Figure 4."""

from typing import Any

import numpy as np
import pandas as pd

from ..._core.arrays import Floats, Ints
from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import STATUSES, Classification
from ..._core.model import UNLIKE
from ..._core.order import at_most
from ..._core.statistics.curves import log_odds
from ..._core.statistics.scores import shown
from ..._text import count
from ..colours import DOUBTFUL, style
from ..labels import plain, plain_names
from ..page import Page

FEW_CLASSES = 5  # can all have their own colour in one cloud
MAX_POINTS = 4000  # more make a page slow, and hide each other
MAX_PLOTTED_NUMBERS = 150_000  # points × classes
MAX_SAVED_NUMBERS = 400_000  # samples × classes: beyond this the download would swell the report
MENUS = {"rows": ("Class",), "contrast": ("Class", "Against"), "affinities": ("Across", "Up")}


class Plots:
    """The figures of one set of drawn samples, which the title figure holds for all of them."""

    def __init__(self, page: Page, record: Classification, truth: Evaluation) -> None:
        self.page, self.record, self.truth = page, record, truth
        classified, predicted = np.flatnonzero(record.classified), record.predicted
        self.groups = np.full(len(predicted), -1) if truth.scores else predicted
        self.groups[truth.scored] = truth.labels[truth.scored]
        doubtful = (record.status == UNLIKE) | ((self.groups >= 0) & (self.groups != predicted))
        always = classified[doubtful[classified]]
        rest = at_most(np.setdiff1d(classified, always), max(MAX_POINTS - len(always), 1000))
        self.rows = np.union1d(always, rest)
        self.grouping, self.note = "Known class" if truth.scores else "Predicted class", ""
        if len(self.rows) < len(classified):
            self.note = (
                f" Of {count(len(classified), 'sample')}, all that are misclassified or unlike "
                f"every class are drawn, with a random {len(rest):,} others."
            )
        self.stride = -(-len(self.rows) // MAX_POINTS) if len(record.classes) > FEW_CLASSES else 1
        if self.stride > 1:
            self.note += f" Of the grey points, one in {self.stride} is drawn."
        ranked = _most_confused(record, self.groups)
        self.offered = np.sort(ranked[: max(2, MAX_PLOTTED_NUMBERS // len(self.rows))])
        self.pair = self.offered.searchsorted(np.sort(ranked[:2])).tolist()
        if len(self.offered) < len(ranked):
            self.note += f" The {len(self.offered)} most confused classes can be chosen."

    def samples(self) -> dict[str, Any]:
        record, rows = self.record, self.rows
        return {
            "ids": [plain(record.samples[row]) for row in rows],
            "names": plain_names(record.classes),
            "styles": [style(label) for label in range(len(record.classes))],
            "few": len(record.classes) <= FEW_CLASSES,
            "stride": self.stride,
            "doubtful": DOUBTFUL,
            "grouping": self.grouping,
            "offered": self.offered,
            "groups": self.groups[rows],
            "known": self.truth.labels[rows],
            "predicted": record.predicted[rows],
            "unlike": (record.status[rows] == UNLIKE).astype(int),
        }

    def figure(
        self, name: str, form: str, values: Floats, title: str, caption: str, **view: Any
    ) -> None:
        """`title` is of an axis, with CLASS in the place of its class."""
        names = [self.record.classes[label] for label in self.offered]
        controls: list[dict[str, Any]] = [
            {"name": key, "label": label, "options": names, "value": value}
            for (key, label), value in zip(zip(("across", "up"), MENUS[form]), self.pair)
            if len(self.record.classes) > 2
        ]
        view |= {"form": form, "title": title, "values": values[self.rows][:, self.offered].T}
        if name == "separation":
            ids = [self.record.samples[row] for row in self.rows]
            controls.append({"name": "sample", "label": "Find sample", "search": ids, "value": -1})
            view["samples"] = self.samples()
        layout: dict[str, Any] = {} if form == "rows" else {"height": 560, "width": 900}
        legend: dict[str, Any] = {"title": {"text": self.grouping}}
        if form == "rows":  # whose axis names the classes
            legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"}
        layout |= {"showlegend": True, "legend": legend}
        self.page.figure(
            name,
            [],
            layout,
            caption=caption + self.note,
            view="separation",
            data=view,
            controls=controls,
        )

    def affinities(self, name: str, decides: str) -> None:
        caption = (
            "Each sample's affinity ψ̄ to two classes, as in Figure 4 of Racedo et al. 2021. It is "
            f"high when adding the sample barely distorts the class's correlations. {decides}"
        )
        self.figure(name, "affinities", self.record.affinities, "Affinity to CLASS", caption)


def title_figure(page: Page, record: Classification, truth: Evaluation) -> None:
    plots, odds = Plots(page, record, truth), log_odds(record.prediction.scores)
    if record.summary.settings.rule == "published":
        plots.affinities("separation", "The higher affinity decides.")
        return
    who = f"Each point is a {truth.basis} sample" if truth.scores else "Each point is a sample"
    caption = f"{who}, placed by all the evidence that decided its {record.summary.column}."
    auc = shown(truth.scores["AUC"].value) if "AUC" in truth.scores else ""
    if len(record.classes) == 2:
        caption += " The dashed line is the boundary between the classes."
        caption += f" The order of the points gives the AUC of {auc}." * bool(auc)
        boundary = record.decision.boundary()
        plots.figure("separation", "rows", odds, "Log-odds of CLASS", caption, boundary=boundary)
    else:
        caption += " On the dashed line the two classes are equally likely."
        caption += f" Over all classes, each against the rest, the AUC is {auc}." * bool(auc)
        pairs = truth.pair_aucs[np.ix_(plots.offered, plots.offered)]
        aucs = [["" if np.isnan(area) else shown(area) for area in row] for row in pairs]
        scores = record.probabilities.clip(1e-300)
        remainder = np.log(
            np.delete(scores[plots.rows], plots.offered, axis=1).sum(axis=1) + 1e-300
        )
        plots.figure(
            "separation", "contrast", np.log(scores), "", caption, aucs=aucs, remainder=remainder
        )


def add(page: Page, record: Classification, truth: Evaluation) -> None:
    plots, rule = Plots(page, record, truth), record.summary.settings.rule
    page.section("The samples")
    if rule == "published":
        caption = (
            "The affinities, scaled to sum to 1. They are uncalibrated, and only rank samples."
        )
    elif record.decision.prevalences is None:
        caption = "Each sample's probability of one class, if all classes were equally common."
    else:
        caption = "Each sample's probability of one class, at the prevalences that were given."
    axis = {"range": [-0.02, 1.02], "boundary": None}
    title = "Probability of CLASS"
    plots.figure("probabilities", "rows", record.probabilities, title, caption, **axis)
    if rule == "calibrated":
        plots.affinities(
            "affinities", "It is only part of the evidence, so the line is no boundary."
        )
    table = _table(record, truth)
    page.text("Samples that are unlike every class come first, and then the least certain.")
    order = np.lexsort((record.probabilities.max(axis=1), record.status < UNLIKE))
    headers = {"sample-id": "Sample", "known": "Known class", "prediction": "Predicted class"}
    headers |= {"probability": "Its probability", "status": "Status", "held_out": "Held out"}
    listed = table.iloc[order][[name for name in headers if truth.scores or name != "known"]]
    page.table(listed, headers=headers, shown=10, most=len(table))
    page.download("samples", table, "Every sample")


def _most_confused(record: Classification, groups: Ints) -> Ints:
    """The classes, from the two that take most of each other's probability down."""
    rows, classes = groups >= 0, len(record.classes)
    taken = np.zeros((classes, classes))
    np.add.at(taken, groups[rows], record.prediction.scores[rows])
    taken /= np.maximum(np.bincount(groups[rows], minlength=classes), 1)[:, None]
    first, second = np.triu_indices(classes, 1)
    pairs = np.argsort(-(taken + taken.T)[first, second], kind="stable")
    return pd.unique(np.c_[first, second][pairs].ravel())


def _table(record: Classification, truth: Evaluation) -> pd.DataFrame:
    names, probabilities = np.array([*record.classes, ""], object), record.probabilities
    columns: dict[str, Any] = {
        "sample-id": record.samples,
        "known": names[truth.labels],
        "prediction": names[record.predicted],
        "probability": probabilities[np.arange(len(probabilities)), record.predicted],
        "status": STATUSES[record.status],
        "held_out": np.where(truth.held_out, "yes", "no"),
    }
    if record.validation:
        design = record.validation.design
        columns["fold"] = pd.Series(design.folds + 1, design.rows, "Int64")
    if 2 * record.affinities.size <= MAX_SAVED_NUMBERS:
        for label, name in enumerate(record.classes):
            columns[f"probability of {name}"] = probabilities[:, label]
            columns[f"affinity to {name}"] = record.affinities[:, label]
    return pd.DataFrame(columns, range(len(record.samples)))
