"""`survival-plot`: Kaplan-Meier curves, as in Figure 5 of Chen et al. 2014, and hazard ratios."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._core.arrays import Floats
from .._core.subgroups.prognosis import ADJUSTED, UNADJUSTED, Prognosis
from .._text import count, number, some
from .cohort import add_samples, cohort_methods, colour
from .colours import GREY
from .labels import named_axis, plain
from .page import Page

RISK_TIMES = 5
ROW = 20  # pixels for each subgroup's numbers at risk


@dataclass(frozen=True)
class Columns:
    """The metadata columns that were read."""

    time: str
    event: str
    meanings: dict[str, list[str]]  # the values that were read as event, censored and missing
    sample_time: str | None


def draw(output_dir: str, found: Prognosis, columns: Columns) -> None:
    page = Page(output_dir, "Survival by subgroup")
    page.findings(found.findings)
    _add_curves(page, found, columns)
    if len(found.hazards):
        _add_hazards(page, found)
    if len(found.pairs):
        page.section("Pairwise log-rank tests")
        page.table(
            found.pairs.sort_values("p"),
            "pairs",
            headers={"subgroup": "Subgroup", "against": "Against"},
        )
        page.text("Report the adjusted p-value, which allows for the number of pairs.", "note")
    tests = pd.DataFrame(found.tests, ["χ²", "degrees of freedom", "p"]).T.rename_axis("test")
    page.download("overall-tests", tests.reset_index(), "Overall tests")
    read = {
        f"Read as {meaning}": f"{some(values, 20)} in column '{columns.event}'"
        for meaning, values in columns.meanings.items()
        if values
    }
    add_samples(page, found.follow_up.cohort, read)
    cox = ("cox1972",) if len(found.hazards) else ()
    page.methods(_methods(found, columns), ("kaplan1958", *cox))
    page.write()


def _add_curves(page: Page, found: Prognosis, columns: Columns) -> None:
    data, names = found.follow_up.data, found.follow_up.cohort.names
    traces, at_risk, marks = [], [], _round_times(data.time.max())
    colours = colour(list(found.curves))
    for row, (group, part) in enumerate(data.groupby("group")):
        curve, censored = found.curves[group], np.unique(part.time[~part.event])
        common = {"name": f"{names[group]} (n = {len(part):,})", "legendgroup": names[group]}
        line = {"mode": "lines", "line": {"shape": "hv", "color": colours[group]}}
        traces.append(common | line | {"x": curve.time, "y": curve.surviving})
        ticks = {"symbol": "line-ns-open", "color": colours[group], "size": 8}
        at = curve.surviving[curve.time.searchsorted(censored, side="right") - 1]
        common["showlegend"] = False
        traces.append(common | {"mode": "markers", "marker": ticks, "x": censored, "y": at})
        at_risk.append([int((part.time >= mark).sum()) for mark in marks])
        numbers = {"mode": "text", "text": [f"{n:,}" for n in at_risk[-1]], "hoverinfo": "skip"}
        traces.append(common | numbers | {"x": marks, "y": [row] * len(marks), "yaxis": "y2"})
    below, last = ROW * len(at_risk), data.time.max() or 1
    inner = 340 + 90 + below
    layout = {
        "height": inner + 50,
        "margin": {"t": 30, "r": 20, "b": 20, "l": 70},
        "xaxis": {
            "title": {"text": plain(columns.time)},
            "range": [-0.05 * last, 1.05 * last],
            "tick0": 0,
            "dtick": marks[1] if len(marks) > 1 else 1,
            "zeroline": False,
        },
        "yaxis": {
            "title": {"text": "Fraction without the event"},
            "range": [0, 1.03],
            "domain": [1 - 340 / inner, 1],
        },
        "yaxis2": named_axis([names[group] for group in found.curves])
        | {"domain": [0, below / inner], "range": [len(at_risk) - 0.5, -0.5], "fixedrange": True},
        "annotations": [
            {"text": "Number at risk", "showarrow": False, "xref": "paper", "yref": "paper"}
            | {"x": 0, "xanchor": "left", "y": below / inner, "yanchor": "bottom"}
        ],
        "showlegend": True,
    }
    caption = (
        f"Kaplan-Meier curves of {count(len(data), 'subject')}. The event is "
        f"{some(columns.meanings['event']) or 'absent'} in '{columns.event}'. Ticks mark subjects "
        f"whose follow-up ended without it ({some(columns.meanings['censored']) or 'none'})."
    )
    page.figure("survival", traces, layout, caption=caption)
    curves = pd.concat({names[group]: c for group, c in found.curves.items()}, names=["subgroup"])
    page.download("curves", curves.reset_index("subgroup"), "Curves with 95% intervals")
    page.section("Events and median times")
    table = found.summary.copy()
    table.insert(1, "pattern", [found.follow_up.cohort.patterns[group] for group in found.curves])
    risk = pd.DataFrame(at_risk, columns=[f"at risk at {mark:g}" for mark in marks])
    whole = table.fillna({"median time": np.inf}).replace({"median time": {np.inf: "not reached"}})
    shown = table[["subgroup", "subjects", "events"]].assign(
        median=table["median time"].map(_reached),
        interval=[
            f"{_reached(low)} to {_reached(high)}" if low >= 0 else ""
            for low, high in zip(table.lower, table.upper)
        ],
    )
    headers = {"median": "Median time", "interval": "95% CI"}
    page.table(shown, headers={name: name.capitalize() for name in shown} | headers)
    page.download("subgroups", whole.join(risk))


def _reached(time: float) -> str:
    return "not reached" if np.isnan(time) else number(time)


def _round_times(last: float) -> Floats:
    """A few round numbers from 0 up to `last`."""
    step = float(f"{last / RISK_TIMES:.1g}") or 1
    return np.arange(0, last + step / 1000, step)


def _add_hazards(page: Page, found: Prognosis) -> None:
    page.section("Hazard ratios")
    table = found.hazards
    _add_forest(page, table[table.covariate == ""])
    headers = {"lower": "95% CI, from", "upper": "to", "p": "p"}
    headers = {name: name.capitalize().replace("_", " ") for name in table} | headers
    hidden = [] if (table.model == ADJUSTED).any() else ["model", "covariate"]
    page.table(table.drop(columns=hidden), headers=headers)
    page.download("hazard-ratios", table)
    page.text("These p-values are not adjusted for the number of ratios.", "note")
    if table.hazard_ratio.isin([0, np.inf]).any():
        page.text(
            "A ratio of 0 or ∞ has no finite estimate, as when a group has no events. Report the "
            "finite end of its interval, which is from the profile likelihood.",
            "note",
        )
    if table.hazard_ratio.isna().any():
        page.text(
            "A blank ratio cannot be estimated: the term is constant or follows from the others, "
            "or its subjects were never at risk beside comparable ones who had an event.",
            "note",
        )
    for finding in found.findings:
        if finding.role == "detail" and finding not in found.follow_up.cohort.findings():
            page.text(finding.text)


def _add_forest(page: Page, table: pd.DataFrame) -> None:
    names, reference = list(table.term.unique()), table.against.iloc[0]
    ends = table[["hazard_ratio", "lower", "upper"]].to_numpy().ravel()
    finite = np.r_[1, ends[(ends > 0) & (ends < np.inf)]]
    low, high = finite.min() / 2, finite.max() * 2
    traces: list[dict[str, Any]] = []
    both = table.model.nunique() > 1
    for model, shade, offset in ((UNADJUSTED, GREY if both else "#222", -1), (ADJUSTED, "#222", 1)):
        rows = table[(table.model == model) & table.hazard_ratio.notna()]
        ratio, lower, upper = (rows[n].clip(low, high) for n in ("hazard_ratio", "lower", "upper"))
        arrows = {0: "triangle-left-open", np.inf: "triangle-right-open"}
        symbols = [arrows.get(each, "square") for each in rows.hazard_ratio]
        bars = {"array": upper - ratio, "arrayminus": ratio - lower, "width": 0, "color": shade}
        text = [
            f"{row.term}: {number(row.hazard_ratio)} ({number(row.lower)} to {number(row.upper)})"
            for row in rows.itertuples()
        ]
        traces.append(
            {"name": model, "mode": "markers", "x": ratio, "error_x": bars, "text": text}
            | {"y": [names.index(term) + 0.15 * offset * both for term in rows.term]}
            | {"marker": {"color": shade, "size": 9, "symbol": symbols}, "hoverinfo": "text+name"}
        )
    one = {"type": "line", "x0": 1, "x1": 1, "yref": "paper", "y0": 0, "y1": 1}
    layout = {
        "height": 130 + 40 * len(names),
        "xaxis": {
            "title": {"text": f"Hazard ratio against {reference}"},
            "type": "log",
            "range": np.log10([low / 1.1, high * 1.1]),
        },
        "yaxis": named_axis(names) | {"range": [len(names) - 0.5, -0.5]},
        "shapes": [one | {"line": {"color": GREY, "dash": "dot", "width": 1}}],
        "showlegend": both,
    }
    caption = (
        f"Cox hazard ratios with 95% intervals. Right of 1, the event comes sooner than in "
        f"{reference}."
    )
    if table.hazard_ratio.isin([0, np.inf]).any():
        caption += " A triangle at the edge stands for a ratio of 0 or ∞."
    page.figure("hazard-ratios", traces, layout, caption=caption)


def _methods(found: Prognosis, columns: Columns) -> str:
    follow_up, hazards = found.follow_up, found.hazards
    data, cohort = follow_up.data, follow_up.cohort
    parts = [
        f"Time to the event ('{columns.time}', '{columns.event}') was estimated by the "
        f"Kaplan-Meier method in {count(len(found.curves), 'subgroup')}, with "
        f"{count(len(data), 'subject')} and {count(int(data.event.sum()), 'event')}.",
        "Each sample was taken to be from a different subject."
        if cohort.column is None
        else f"Each subject ('{cohort.column}') counted once.",
    ]
    if columns.sample_time:
        parts.append(f"Subgroups were those of the earliest sample ('{columns.sample_time}').")
    if len(follow_up.mixed):
        parts.append(
            f"For the {count(len(follow_up.mixed), 'subject')} with samples in several subgroups "
            "the commonest was used, and ties were left out."
        )
    if len(hazards):
        parts.append(
            "Subgroups were compared by the log-rank test, with Holm's adjustment for pairs. "
            f"Hazard ratios against {hazards.against.iloc[0]} are from a Cox model with Efron's "
            "rule for ties (statsmodels), with Wald intervals. Proportional hazards were checked "
            "by the trend of the Schoenfeld residuals."
        )
        if hazards.hazard_ratio.isin([0, np.inf]).any():
            parts.append("Ratios without a finite estimate have profile-likelihood intervals.")
        if (hazards.model == ADJUSTED).any():
            parts.append(
                f"A second model allowed for {some(follow_up.covariates, 50)} in the "
                f"{count(len(follow_up.covariates.dropna()), 'subject')} without gaps, and tested "
                "the subgroups by the likelihood ratio."
            )
    return " ".join(parts + cohort_methods(cohort))
