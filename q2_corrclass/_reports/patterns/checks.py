"""Reasons to doubt a subgroup: it is unstable, follows depth, or is one subject's repeats."""

from typing import Any

import numpy as np
import qiime2
from scipy import stats

from ..._actions.metadata import read_groups
from ..._core.arrays import Bools, Floats, Ints
from ..._core.subgroups.scores import best_matches
from ..._text import count, some
from ..._types.subgroups import SubgroupRecord
from ..page import Page, named_axis, style

STABLE = 0.75  # about what a small subgroup scores when a quarter of its members change
DEPTH_AUC = 0.8  # depth alone then tells four of five pairs of a member and another sample apart
DEPTH_ERROR_RATE = 0.01  # over all subgroups: a small one reaches that AUC by chance
ONE_SUBJECT = 0.9  # of a subgroup's samples, allowing for a stray or two
MAX_PLOTTED = 30  # subgroups


class Checks:
    def __init__(self, record: SubgroupRecord, subjects: qiime2.MetadataColumn | None) -> None:
        self.record, origin = record, record.origin
        self.names = np.array(record.names, object)
        self.sizes = np.bincount(record.subgroup + 1, minlength=len(self.names) + 1)[1:]
        divided = len(origin.patterns) > 1
        self.majors = np.flatnonzero(self.sizes[: len(origin.distances) * divided])
        self.stability = np.array(
            [best_matches(origin.subgroup, each.pattern) for each in record.resamples]
        )
        self.measure = "reads" if origin.values == "counts" else "features present"
        varied = np.count_nonzero(self.sizes) > 1
        self.has_depth = origin.values != "continuous" and varied and len(self.majors) > 0
        self.subjects = _subjects(record, subjects)

    def columns(self) -> dict[str, Any]:
        """For the table of subgroups."""
        columns: dict[str, Any] = {}
        groups = range(len(self.names))
        if self.subjects is not None:
            columns["subjects"] = [len(self._per_subject(group)) for group in groups]
        if self.stability.size and len(self.majors):
            means = self.stability.mean(axis=0).round(2)
            columns["stability"] = np.r_[means, np.full(len(groups) - len(means), np.nan)]
        if self.has_depth:
            depths = (self.record.depth[self._members(group)] for group in groups)
            columns[f"median {self.measure}"] = [np.median(d) if len(d) else np.nan for d in depths]
            aucs = {group: round(self._depth_test(group)[0], 2) for group in self.majors.tolist()}
            columns["depth AUC"] = [aucs.get(group, np.nan) for group in groups]
        return columns

    def add_warnings(self, page: Page) -> None:
        if self.stability.size:
            shaky = self.majors[self.stability.mean(axis=0)[self.majors].round(2) < STABLE]
            self._warn(page, shaky, "Unstable under resampling", "Treat as tentative.")
        if self.has_depth:
            remedy = (
                "Counts were compared at a common depth, but depth often goes with run, site or "
                "biomass. Check those before reading this as biology."
                if self.record.origin.values == "counts"
                else "This table has no read counts, so depth could at best be guessed. That may "
                "be real richness, or only deeper sequencing: use the counts if you have them."
            )
            deep = [group for group in self.majors.tolist() if self._follows_depth(group)]
            self._warn(page, deep, f"Follows sequencing depth ({self.measure})", remedy)
        if self.subjects is not None:
            counts = {group: self._per_subject(group) for group in self.majors.tolist()}
            alone = [
                g for g, n in counts.items() if n.max(initial=0) >= ONE_SUBJECT * self.sizes[g]
            ]
            remedy = "That describes a subject, not a subgroup of the population."
            self._warn(page, alone, "Only one subject's repeats", remedy)

    def add_plots(self, page: Page) -> None:
        record, shown = self.record, self.majors[:MAX_PLOTTED]
        if self.stability.size:
            page.section("Stability")
            found = [each.biclusters for each in record.resamples]
            span = f"{min(found)} to {max(found)}" if min(found) < max(found) else found[0]
            unit = "subjects" if record.origin.subject_column else "samples"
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
                self._boxes(page, "stability", [self.stability[:, g] for g in shown], axis, "all")
        elif len(shown):
            page.text("Stability was not measured; discover-subgroups measures it.", "note")
        if self.has_depth:
            page.section("Sequencing depth")
            page.text(
                f"Depth AUC is the chance that a member has more {self.measure} than another "
                f"sample: 0.5 is no link. A subgroup is flagged from {DEPTH_AUC} up and from "
                f"{1 - DEPTH_AUC:.1f} down, unless it is so small that chance would explain that.",
                "note",
            )
            axis = {"title": {"text": self.measure}, "type": "log"}
            self._boxes(page, "depth", [record.depth[self._members(g)] for g in shown], axis, False)

    def _boxes(
        self, page: Page, name: str, values: list[Floats], axis: dict[str, Any], points: Any
    ) -> None:
        names = self.names[self.majors[: len(values)]]
        box = {"type": "box", "boxpoints": points, "pointpos": 0, "jitter": 0.6}
        traces = [
            box | {"x0": place, "y": cells, "name": names[place], "marker": style(group)}
            for place, (group, cells) in enumerate(zip(self.majors.tolist(), values))
        ]
        layout = {"xaxis": named_axis(names), "yaxis": axis, "showlegend": False, "height": 320}
        page.figure(name, traces, layout)

    def _warn(self, page: Page, groups: Any, doubt: str, remedy: str) -> None:
        if len(groups):
            page.text(f"{doubt}: {some(self.names[groups], MAX_PLOTTED)}. {remedy}", "warning")

    def _members(self, group: int) -> Bools:
        return self.record.subgroup == group

    def _per_subject(self, group: int) -> Ints:
        assert self.subjects is not None
        subjects = self.subjects[self._members(group)]
        return np.unique(subjects[subjects >= 0], return_counts=True)[1]

    def _depth_test(self, group: int) -> tuple[float, float]:
        members, depth = self._members(group), self.record.depth
        inside, outside = depth[members], depth[~members & (self.record.subgroup >= 0)]
        test = stats.mannwhitneyu(inside, outside)
        return test.statistic / len(inside) / len(outside), test.pvalue

    def _follows_depth(self, group: int) -> bool:
        auc, p = self._depth_test(group)
        return round(max(auc, 1 - auc), 2) >= DEPTH_AUC and p < DEPTH_ERROR_RATE / len(self.majors)


def _subjects(record: SubgroupRecord, column: qiime2.MetadataColumn | None) -> Ints | None:
    """Each sample's subject, or -1: from the column, or as the model knows its training samples."""
    if column is not None:
        return read_groups(column, record.ids).codes
    origin = record.origin
    if origin.subject_column and record.ids.isin(origin.samples).any():
        known = dict(zip(origin.samples, origin.subjects))
        return np.array([known.get(sample, -1) for sample in record.samples])
    return None
