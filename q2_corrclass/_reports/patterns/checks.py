"""Reasons to doubt a subgroup."""

from typing import Any

import numpy as np
import pandas as pd

from ..._core.arrays import Floats
from ..._core.subgroups.checks import DEPTH_AUC, STABLE, Checks
from ..._core.subgroups.conclusions import verdicts
from ..._core.subgroups.records import Assignment
from ..._text import count
from ..colours import GREY, style
from ..labels import named_axis
from ..page import Page
from .methods import BY_SUBJECT, GAP_TEST

MAX_PLOTTED = 30  # subgroups
HEADERS = {
    "subgroup": "Subgroup",
    "distinct": "Distinct",
    "gap": "Gap (SE)",
    "gap needed": "Needed",
    "separation": "Ashman's D",
    "together": "Distinct together with",
    "neighbour": "Nearest",
    "stability": "Stability",
    "subjects": "Subjects",
    "depth AUC": "Depth AUC",
}


def columns(record: Assignment, checks: Checks) -> dict[str, Any]:
    """For each subgroup of the catalogue."""
    columns: dict[str, Any] = {"subjects": checks.subjects} if checks.subjects else {}
    groups = range(len(record.names))
    if checks.stability.size and len(checks.majors):
        means = checks.stability.mean(axis=0).round(3)
        columns["stability"] = np.r_[means, np.full(len(groups) - len(means), np.nan)]
    if checks.depths:
        medians = [np.median(depths) if len(depths) else np.nan for depths in checks.depths]
        columns[f"median {record.depth_measure}"] = medians
        columns["depth AUC"] = [checks.depth_aucs.get(group, np.nan) for group in groups]
    if len(portraits := record.summary.portraits) > 1:
        rest = len(groups) - len(portraits)
        names = [*record.names, ""]
        columns["neighbour"] = [names[each.neighbour] for each in portraits] + [""] * rest
        if any(each.together for each in portraits):
            others = [", ".join(record.names[g] for g in each.together) for each in portraits]
            columns["together"] = others + [""] * rest
        tests = [each.distinctness for each in portraits] + [None] * rest
        columns["separation"] = [round(t.separation, 1) if t else np.nan for t in tests]
        columns["gap"] = [round(t.statistic, 1) if t else np.nan for t in tests]
        columns["gap needed"] = [round(t.needed, 1) if t else np.nan for t in tests]
    return columns


def add(page: Page, record: Assignment, checks: Checks, told: dict[str, str]) -> None:
    if not record.majors:
        return
    page.section("Are the subgroups real?")
    frame = pd.DataFrame(
        {"subgroup": record.names, "distinct": verdicts(record), **columns(record, checks)}
    )
    depth = f"median {record.depth_measure}"
    headers = HEADERS | {depth: depth.capitalize()}
    page.table(frame[[name for name in headers if name in frame]][: record.majors], headers=headers)
    if "gap" in frame:
        page.text(
            f"{GAP_TEST} A valley that richness alone explains does not count. The test is of the "
            "training samples as the model assigns them, so a bicluster that narrowly passed in "
            "the search can fail here. The gap is in standard errors (SE). Ashman's D is the "
            "distance between the two sides in standard deviations; even the halves of one "
            "bell-shaped cloud reach 2.6.",
            "note",
        )
        if record.summary.by_subject:
            page.text(
                f"{BY_SUBJECT} A few subjects cannot show a gap, however often sampled.", "note"
            )
        elif record.summary.repeats:
            page.text(
                "The test counts a subject's repeats as separate samples, so a few subjects can "
                "make a subgroup distinct. Read it beside the number of subjects.",
                "note",
            )
    page.text(" ".join(told[name] for name in ("unstable", "depth", "one subject")))
    if not len(checks.majors):
        return
    shown = checks.majors[:MAX_PLOTTED].tolist()
    which = "major subgroup" if len(shown) == len(checks.majors) else f"of the {len(shown)} largest"

    def boxes(name: str, values: list[Floats], layout: dict, points: Any, caption: str) -> None:
        names = [record.names[group] for group in shown]
        box = {"type": "box", "boxpoints": points, "pointpos": 0, "jitter": 0.6}
        traces = [
            box | {"x0": place, "y": cells, "name": names[place], "marker": style(group)}
            for place, (group, cells) in enumerate(zip(shown, values))
        ]
        size = {"height": 300, "width": 200 + 70 * len(shown)}
        layout |= size | {"xaxis": named_axis(names), "showlegend": False}
        page.figure(name, traces, layout, caption=caption)

    if checks.stability.size:
        found = [each.biclusters for each in record.resamples]
        span = f"{min(found)} to {max(found)}" if min(found) < max(found) else found[0]
        unit = "subjects" if record.summary.training.subjects.column else "samples"
        made = "with the same number of types" if record.summary.soft else f"biclusters: {span}"
        line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": STABLE, "y1": STABLE}
        boxes(
            "stability",
            [checks.stability[:, group] for group in shown],
            {
                "yaxis": {"title": {"text": "stability"}, "range": [-0.03, 1.03]},
                "shapes": [line | {"line": {"color": GREY, "dash": "dot", "width": 1}}],
            },
            "all",
            f"The stability of each {which} in {count(len(found), 'repeat')} of the whole "
            f"analysis, each without about a quarter of the {unit} "
            f"({made}). It is the "
            "correlation between being in the subgroup and being in its best match at any level: "
            f"1 is the same samples, and a mean under {STABLE} (dotted) is unstable.",
        )
    if checks.depths:
        boxes(
            "depth",
            [checks.depths[group] for group in shown],
            {"yaxis": {"title": {"text": record.depth_measure}, "type": "log"}},
            False,
            f"The depth of each {which}, as {record.depth_measure}: median, quartiles and range. "
            "Depth AUC is the chance that a member is deeper than another sample, and 0.5 is no "
            f"link. From {DEPTH_AUC} up and from {1 - DEPTH_AUC:.1f} down a subgroup follows "
            "depth, unless it is so small that chance would explain that.",
        )
