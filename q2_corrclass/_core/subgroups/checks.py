"""Reasons to doubt a subgroup: it is unstable, follows depth, gathers failed libraries, or is
one subject's repeats."""

import numpy as np
from scipy import stats

from ..arrays import Bools, Floats, Ints
from ..statistics.agreement import best_matches
from .records import Assignment

STABLE = 0.75  # about what a small subgroup scores when a quarter of its members change
DEPTH_AUC = 0.8  # depth alone then tells four of five pairs of a member and another sample apart
DEPTH_ERROR_RATE = 0.01  # over all subgroups: a small one reaches that AUC by chance
FAILED = 100  # reads, below which the markers of any subgroup can be missed by chance
ONE_SUBJECT = 0.9  # of a subgroup's samples, allowing for a stray or two


class Checks:
    def __init__(self, record: Assignment) -> None:
        summary, groups = record.summary, range(len(record.names))
        members = [record.subgroup == group for group in groups]
        sizes = record.sizes
        self.majors = np.flatnonzero(sizes[: record.majors * (len(summary.patterns) > 1)])
        majors = self.majors.tolist()

        # Resamples × the model's patterns. One that a resample splits further is still found.
        self.stability = np.array(
            [
                np.max([best_matches(summary.subgroup, found) for found in each.partitions], axis=0)
                for each in record.resamples
            ]
        )
        self.unstable = [
            g
            for g in majors
            if self.stability.size and self.stability[:, g].mean().round(3) < STABLE
        ]

        self.depths: list[Floats] = []
        tests = {}
        if record.depth_measure and record.depth is not None and majors and (sizes > 0).sum() > 1:
            self.depths = [record.depth[inside] for inside in members]
            others = (record.depth[~members[g] & (record.subgroup >= 0)] for g in majors)
            tests = {g: _depth_test(self.depths[g], rest) for g, rest in zip(majors, others)}
        self.depth_aucs = {group: auc for group, (auc, _) in tests.items()}
        self.follow_depth = [
            group
            for group, (auc, p) in tests.items()
            if round(max(auc, 1 - auc), 3) >= DEPTH_AUC and p < DEPTH_ERROR_RATE / len(majors)
        ]

        self.least_reads = min(FAILED, record.summary.depth)
        self.failed = _failed(record, self.least_reads)
        self.gather_failed = [
            g for g in majors if _excess(self.failed, members[g]) < DEPTH_ERROR_RATE / len(majors)
        ]

        who = _subjects(record)
        repeats = [] if who is None else [np.bincount(who[m & (who >= 0)]) for m in members]
        self.subjects = [np.count_nonzero(each) for each in repeats]
        self.one_subject = [
            g for g in majors if repeats and repeats[g].max(initial=0) >= ONE_SUBJECT * sizes[g]
        ]


def _depth_test(inside: Floats, outside: Floats) -> tuple[float, float]:
    test = stats.mannwhitneyu(inside, outside)
    return round(test.statistic / len(inside) / len(outside), 3), test.pvalue


def _failed(record: Assignment, least: float) -> Bools:
    """Samples with a handful of reads. They lack most markers, and so resemble one another."""
    if record.depth is None or record.depth_measure != "reads":
        return np.zeros(len(record.samples), bool)
    return (record.depth < least) & (record.subgroup >= 0)


def _excess(marked: Bools, inside: Bools) -> float:
    """The chance that so many of the marked samples, or more, would be inside."""
    met = np.count_nonzero(marked & inside)
    return stats.hypergeom.sf(met - 1, len(marked), marked.sum(), inside.sum()) if met else 1.0


def _subjects(record: Assignment) -> Ints | None:
    """Each sample's subject, or -1: as given, or as the model knows its training samples."""
    if record.subjects:
        return record.subjects.codes[: len(record.samples)]
    training = record.summary.training
    if training.subjects.column and record.ids.isin(training.samples).any():
        known = dict(zip(training.samples, training.subjects.codes))
        return np.array([known.get(sample, -1) for sample in record.samples])
    return None
