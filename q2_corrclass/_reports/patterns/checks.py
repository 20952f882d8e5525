"""Reasons to doubt a subgroup."""

from typing import Any

import numpy as np

from ..._core.arrays import Floats
from ..._core.subgroups.checks import DEPTH_AUC, STABLE, Checks
from ..._core.subgroups.records import Assignment
from ..._text import count, some
from ..page import Page, named_axis, style

MAX_PLOTTED = 30  # subgroups


def columns(record: Assignment, checks: Checks) -> dict[str, Any]:
    """For the table of subgroups."""
    columns: dict[str, Any] = {"subjects": checks.subjects} if checks.subjects else {}
    groups = range(len(record.names))
    if checks.stability.size and len(checks.majors):
        means = checks.stability.mean(axis=0).round(2)
        columns["stability"] = np.r_[means, np.full(len(groups) - len(means), np.nan)]
    if checks.depths:
        medians = [np.median(depths) if len(depths) else np.nan for depths in checks.depths]
        columns[f"median {record.depth_measure}"] = medians
        columns["depth AUC"] = [checks.depth_aucs.get(group, np.nan) for group in groups]
    return columns


def add_warnings(page: Page, record: Assignment, checks: Checks) -> None:
    by_depth = (
        "Counts were compared at a common depth, but depth often goes with run, site or "
        "biomass. Check those before reading this as biology."
        if record.depth_measure == "reads"
        else "This table has no read counts, so depth could at best be guessed. That may "
        "be real richness, or only deeper sequencing: use the counts if you have them."
    )
    by_subject = "That describes a subject, not a subgroup of the population."
    for groups, doubt, remedy in (
        (checks.unstable, "Unstable under resampling", "Treat as tentative."),
        (checks.follow_depth, f"Follows sequencing depth ({record.depth_measure})", by_depth),
        (checks.one_subject, "Only one subject's repeats", by_subject),
    ):
        if groups:
            names = some((record.names[group] for group in groups), MAX_PLOTTED)
            page.text(f"{doubt}: {names}. {remedy}", "warning")


def add_plots(page: Page, record: Assignment, checks: Checks) -> None:
    shown = checks.majors[:MAX_PLOTTED].tolist()

    def boxes(name: str, values: list[Floats], axis: dict[str, Any], points: Any) -> None:
        names = [record.names[group] for group in shown]
        box = {"type": "box", "boxpoints": points, "pointpos": 0, "jitter": 0.6}
        traces = [
            box | {"x0": place, "y": cells, "name": names[place], "marker": style(group)}
            for place, (group, cells) in enumerate(zip(shown, values))
        ]
        layout = {"xaxis": named_axis(names), "yaxis": axis, "showlegend": False, "height": 320}
        page.figure(name, traces, layout)

    if checks.stability.size:
        page.section("Stability")
        found = [each.biclusters for each in record.resamples]
        span = f"{min(found)} to {max(found)}" if min(found) < max(found) else found[0]
        unit = "subjects" if record.summary.training.subjects.column else "samples"
        page.text(
            f"The whole discovery was repeated {count(len(found), 'time')}, each without about "
            f"a quarter of the {unit}. Biclusters found: {span}."
        )
        if len(shown):
            page.text(
                "Stability is the correlation between being in a subgroup and being in its "
                f"best match in a repeat: 1 is the same samples, and under {STABLE} is "
                "unstable.",
                "note",
            )
            axis = {"title": {"text": "stability"}, "range": [-0.03, 1.03]}
            boxes("stability", [checks.stability[:, g] for g in shown], axis, "all")
    elif len(shown):
        page.text("Stability was not measured; discover-subgroups measures it.", "note")
    if checks.depths:
        page.section("Sequencing depth")
        page.text(
            f"Depth AUC is the chance that a member has more {record.depth_measure} than another "
            f"sample: 0.5 is no link. A subgroup is flagged from {DEPTH_AUC} up and from "
            f"{1 - DEPTH_AUC:.1f} down, unless it is so small that chance would explain that.",
            "note",
        )
        axis = {"title": {"text": record.depth_measure}, "type": "log"}
        boxes("depth", [checks.depths[g] for g in shown], axis, False)
