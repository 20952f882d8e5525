"""Features by class: their effects, prevalence, abundance and values, and each batch's effects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._core.arrays import Floats, Ints
from .._core.classifier.importance import FeatureProfiles
from .._core.classifier.model import ClassifierSettings
from .._core.order import at_most
from .._core.table import Groups
from .._text import number
from .colours import DIVERGING, GREY, style
from .labels import named_axis, plain, plain_names
from .page import Page

MOST_ROWS = 500  # on the page; the download is whole
MOST_POINTS = 1500  # for each feature; its boxes are of all samples
FEW_CLASSES = 4  # with more, a cell of the table gives only the highest and the lowest
EFFECT = "AUC, highest class against the rest"


@dataclass(frozen=True)
class Drawing:
    profiles: FeatureProfiles
    classes: tuple[str, ...]
    ids: list[str]
    names: list[str]

    @property
    def leading(self) -> int:
        return self.profiles.values.shape[1]

    @property
    def unit(self) -> str:
        return "% of sample" if self.profiles.relative else "value"

    def frame(self) -> pd.DataFrame:
        """For a download."""
        found, classes = self.profiles, np.array(self.classes, object)
        columns = {"highest in": classes[found.highest], "lowest in": classes[found.lowest]}
        columns |= zip(("AUC", "AUC low", "AUC high"), found.effects.T)
        if found.prevalence is not None:
            columns |= zip("prevalence in " + classes, found.prevalence.T)
        columns |= zip(f"mean {self.unit} in " + classes, found.means.T)
        return pd.DataFrame(columns, self.ids)

    def table(self) -> pd.DataFrame:
        """For the page."""
        found, classes = self.profiles, np.array(self.classes, object)
        columns = {"Feature": self.names, "Highest in": classes[found.highest]}
        columns["AUC (95% interval)"] = [_interval(*effect) for effect in found.effects]
        each = {name: np.full(len(self.ids), code) for code, name in enumerate(self.classes)}
        if len(classes) > FEW_CLASSES:
            columns["Lowest in"] = classes[found.lowest]
            each = {"Where highest": found.highest, "Where lowest": found.lowest}
        rows, sign = np.arange(len(self.ids)), "%" * found.relative
        for name, codes in each.items():
            cells = [f"{number(mean, 2)}{sign}" for mean in found.means[rows, codes]]
            if found.prevalence is None:
                columns[f"{name}: mean"] = cells
                continue
            present = [_percent(part) for part in found.prevalence[rows, codes]]
            both = [f"{part} ({mean})" for part, mean in zip(present, cells)]
            columns[f"{name}: present" + " (mean)" * found.relative] = both if sign else present
        return pd.DataFrame(columns, self.ids)

    def notes(self, page: Page, settings: ClassifierSettings) -> None:
        matched = self.profiles.relative and settings.match_depth
        page.text(
            "A feature's AUC is the chance that a sample of its highest class has more of it than "
            "a sample of another class; 0.5 is no difference. It is measured on the samples that "
            "picked the feature out, so the leading ones are flattered."
            + " All figures here are at matched sequencing depth."
            * matched,
            "note",
        )

    def effects(self, page: Page, name: str, bars: list[dict], layout: dict, caption: str) -> None:
        """Each leading feature's AUC, beside a bar chart of the same features."""
        found, traces = self.profiles, []
        for code, label in enumerate(plain_names(self.classes)):
            rows = np.flatnonzero(found.highest[: self.leading] == code)
            auc, low, high = found.effects[rows].T
            error = {"array": high - auc, "arrayminus": auc - low, "width": 0}
            trace = {"x": auc, "y": rows, "xaxis": "x2", "mode": "markers"}
            trace |= {"name": f"Highest in {label}", "marker": style(code) | {"size": 9}}
            trace |= {"error_x": error | {"color": style(code)["color"]}}
            trace |= {"customdata": [plain(self.ids[row]) for row in rows]}
            trace |= {"hovertemplate": "%{customdata}: AUC %{x:.2f}<extra></extra>"}
            traces += [trace] if len(rows) else []
        chance = {"type": "line", "xref": "x2", "x0": 0.5, "x1": 0.5, "yref": "paper"}
        layout = layout | {
            "xaxis": layout["xaxis"] | {"domain": [0, 0.36]},
            "xaxis2": {"title": {"text": EFFECT}, "domain": [0.44, 1], "nticks": 6},
            "shapes": [chance | {"y0": 0, "y1": 1, "line": {"color": GREY, "dash": "dash"}}],
            "showlegend": True,
            "legend": {"traceorder": "normal", "orientation": "h", "y": 1, "yanchor": "bottom"},
        }
        caption += " Right: how well each one alone sets its highest class apart (95% interval)."
        page.figure(name, bars + traces, layout, caption=caption)

    def values(self, page: Page, labels: Ints, samples: list[str]) -> None:
        """One leading feature at a time, in every class."""
        members = [np.flatnonzero(labels == code) for code in range(len(self.classes))]
        drawn = [at_most(rows, MOST_POINTS // len(members)) for rows in members]
        features = [self._values(column, members, drawn) for column in range(self.leading)]
        data = {"features": features, "samples": [[plain(samples[r]) for r in d] for d in drawn]}
        data |= {"styles": [style(code) for code in range(len(members))]}
        layout = {
            "yaxis": named_axis(self.classes) | {"range": [len(members) - 0.5, -0.5]},
            "height": 140 + min(70 * len(members), 200 + 24 * len(members)),
            "showlegend": False,
        }
        thinned = sum(map(len, drawn)) < len(labels)
        page.figure(
            "feature-values",
            [],
            layout,
            caption="One feature in each class. Boxes span the quartiles of all samples, around "
            f"the median. Points are {'a random draw of the ' * thinned}samples.",
            view="feature-values",
            data=data,
            controls=[
                {"name": "feature", "label": "Feature", "options": self.names[: self.leading]}
                | {"value": 0}
            ],
        )

    def _values(self, column: int, members: list[Ints], drawn: list[Ints]) -> dict[str, Any]:
        values = self.profiles.values[:, column]
        axis: dict[str, Any] = {"title": {"text": f"{plain(self.names[column], 60)}, {self.unit}"}}
        places = values
        if self.profiles.relative and values.any():  # a log scale, with the zeros below it
            low = int(np.floor(np.log10(values[values > 0].min())))
            high = int(np.ceil(np.log10(values.max())))
            powers = np.arange(high, low - 1, -1 - (high - low) // 7)[::-1]
            zero = low - max(0.7, (high - low) / 7)
            places = np.log10(values, out=np.full(len(values), zero), where=values > 0)
            axis |= {"tickvals": [zero, *powers.tolist()], "range": [zero - 0.3, high + 0.1]}
            axis |= {"ticktext": ["absent", *(f"{10.0**power:g}" for power in powers)]}
        return {
            "axis": axis | {"zeroline": False},
            "places": [places[rows] for rows in drawn],
            "quartiles": [
                np.quantile(places[rows], [0.25, 0.5, 0.75], method="nearest") for rows in members
            ],
        }

    def batches(self, page: Page, batches: Groups | None) -> None:
        found = self.profiles.by_batch
        if batches is None or np.isnan(found).all():
            return
        usable = np.flatnonzero(~np.isnan(found[..., 0]).all(axis=1))
        names, found = [batches.names[code] for code in usable], found[usable]
        highest = [self.classes[code] for code in self.profiles.highest[: self.leading]]
        shown = np.flatnonzero(~np.isnan(found[..., 0]).all(axis=0))
        auc, low, high = found[:, shown].T
        clear = np.where((low > 0.5) | (high < 0.5), "*", "")
        cells = {"type": "heatmap", "z": _with_gaps(auc), "zmin": 0, "zmax": 1}
        cells |= {"colorscale": DIVERGING, "colorbar": {"title": {"text": "AUC"}}}
        cells |= {"text": [[_interval(*each) for each in found[:, row]] for row in shown]}
        cells |= {"hovertemplate": "AUC %{text}<extra></extra>", "hoverongaps": False}
        rows, columns = np.nonzero(~np.isnan(auc))
        figures = [f"{value:.2f}" * (len(names) <= 10) for value in auc[rows, columns]]
        marks = {"x": columns, "y": rows, "mode": "text", "hoverinfo": "skip"}
        marks |= {"text": [a + b for a, b in zip(figures, clear[rows, columns])]}
        labels = [f"{self.names[row]} ↑ {highest[row]}" for row in shown]
        layout = {
            "xaxis": named_axis(names, str(batches.column)) | {"range": [-0.5, len(names) - 0.5]},
            "yaxis": named_axis(labels, longest=56) | {"range": [len(shown) - 0.5, -0.5]},
            "height": 190 + 20 * len(shown),
        }
        page.figure(
            "features-by-batch",
            [cells, marks],
            layout,
            caption="Each feature's AUC within each batch, for the class that has most of it (↑). "
            "Below 0.5 the direction is reversed; * marks a 95% interval that excludes 0.5. A "
            "batch that lacks that class, or has no other, gives no AUC, and features and batches "
            "without any are left out.",
        )
        frame = pd.DataFrame(found.reshape(-1, 3), columns=["AUC", "AUC low", "AUC high"])
        frame.insert(0, "batch", np.repeat(np.array(names, object), self.leading))
        frame.insert(0, "highest in", highest * len(names))
        frame.insert(0, "feature", self.ids[: self.leading] * len(names))
        page.download("features-by-batch", frame, "Effects in each batch")


def _percent(part: float) -> str:
    """Rounding must not turn a few samples into none, or most into all."""
    return "<1%" if 0 < part < 0.01 else ">99%" if 0.99 < part < 1 - 1e-9 else f"{part:.0%}"


def _interval(auc: float, low: float, high: float) -> str:
    bounds = "" if np.isnan(low) else f"\xa0({low:.2f}\u2060–\u2060{high:.2f})"
    return "" if np.isnan(auc) else f"{auc:.2f}{bounds}"


def _with_gaps(cells: Floats) -> list[list[float | None]]:
    return [[None if np.isnan(cell) else round(cell, 3) for cell in row] for row in cells.tolist()]
