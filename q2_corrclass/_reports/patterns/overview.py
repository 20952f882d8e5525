"""The tables of subgroups, biclusters and samples."""

import html
from typing import Any

import numpy as np
import pandas as pd

from ..._core.model import EMPTY, UNLIKE
from ..._core.subgroups.conclusions import verdicts
from ..._core.subgroups.records import Assignment
from ..._text import count, listed
from ..labels import plain_names
from ..page import Page
from ..taxonomy import short_names
from .composition import by_taxon

HEADERS = {
    "subgroup": "Subgroup",
    "coarse-subgroup": "Coarse subgroup",
    "biclusters": "In biclusters",
    "kind": "Kind",
    "samples": "Samples",
    "of them unknown": "Of them unknown",
    "distinct": "Distinct",
    "stability": "Stability",
    "raised features": "Most clearly raised",
    "bicluster": "Bicluster",
    "inside": "Lies inside",
    "members": "Samples, as found",
    "assigned": "Samples, as the model assigns them",
    "features": "Features",
    "clearest markers": "Clearest markers",
    "sample-id": "Sample",
    "status": "Status",
    "probability": "Probability",
    "novelty": "Novelty",
    "held-out": "Held out",
}
TWO_COUNTS = (
    "A bicluster is found first, and a classifier then learns it. Subgroups follow the classifier, "
    "which can put a sample near the boundary on the other side, so the two counts can differ."
)
LONGEST_NAME = 44  # characters; the heatmap has whole IDs
DOMINANT = 3  # taxa that are named in a description
SURE = 0.9  # a probability below this gives another type at least one chance in ten


def add_subgroups(
    page: Page, record: Assignment, checks: dict[str, Any], taxonomy: pd.DataFrame | None
) -> None:
    summary, total = record.summary, len(record.catalogue)
    numbers, names = np.arange(total), np.array(summary.biclusters, object)
    kinds = [numbers < record.majors, numbers < len(summary.patterns)]
    raised = _markers([each.raised for each in summary.portraits], taxonomy)
    frame = pd.DataFrame(
        {
            "subgroup": record.names,
            "pattern": record.digits,
            "biclusters": [" + ".join(names[row]) or "none" for row in record.catalogue],
            "kind": np.select(kinds, ["major", "minor"], "new"),
            "samples": record.sizes,
            "of them unknown": np.bincount(
                record.subgroup[record.status == UNLIKE], minlength=total
            ),
            **checks,
            "distinct": verdicts(record),
            "raised features": raised + [""] * (total - len(raised)),
        }
    )
    ids = [", ".join(each.raised) for each in summary.portraits]
    frame["raised feature IDs"] = ids + [""] * (total - len(ids))
    if record.nested:
        frame["coarse-subgroup"] = record.coarse_names
    hidden = {"biclusters"} if summary.soft else set()
    hidden |= {"kind"} if total == record.majors else set()
    page.section("Subgroups")
    shown = frame[[name for name in HEADERS if name in frame and name not in hidden]]
    page.table(shown, headers=HEADERS, shown=max(min(record.majors, 40), 10))
    page.download("subgroups", frame)
    minor = f"A minor one has under {summary.settings.min_subgroup_size} training samples"
    if summary.soft:
        page.text(f"Each sample is counted in its most probable type. {minor}.", "note")
        return
    page.text(
        f"A subgroup is the samples that are in the same biclusters. {minor}, and a new one had "
        "none. Raised features are against all the other training samples.",
        "note",
    )
    _add_remainder(page, record, raised, taxonomy)


def add_biclusters(page: Page, record: Assignment, taxonomy: pd.DataFrame | None) -> None:
    summary, names = record.summary, record.summary.biclusters
    biclusters = pd.DataFrame({"digit": np.arange(len(names)) + 1, "bicluster": names})
    if description := summary.description:
        if record.nested:
            biclusters["inside"] = np.array([*names, ""], object)[description.parents]
        biclusters["members"] = description.members
    biclusters["assigned"] = summary.patterns[summary.subgroup].sum(axis=0)
    biclusters["clearest markers"] = _markers(summary.markers, taxonomy)
    page.section("Biclusters")
    page.table(biclusters.drop(columns="digit"), headers=HEADERS)
    ids = [", ".join(features) for features in summary.markers]
    page.download("biclusters", biclusters.assign(**{"marker IDs": ids}))
    page.text(f"These are training samples. {TWO_COUNTS} The heatmap lists every marker.", "note")


def _markers(sets: Any, taxonomy: pd.DataFrame | None) -> list[str]:
    labels = iter(_cut(short_names([feature for each in sets for feature in each], taxonomy)))
    return [", ".join(next(labels) for _ in features) for features in sets]


def _cut(names: Any) -> list[str]:
    return [html.unescape(name) for name in plain_names(names, LONGEST_NAME)]


def _add_remainder(
    page: Page, record: Assignment, raised: list[str], taxonomy: pd.DataFrame | None
) -> None:
    """The all-zero pattern has no bicluster to describe it."""
    for group in np.flatnonzero(~record.summary.patterns[: len(raised)].any(axis=1)):
        name, size = record.names[group], (record.summary.subgroup == group).sum()
        text = f"{name} is the {count(size, 'training sample')} in no bicluster. "
        if raised[group]:
            text += f"Most clearly raised in it: {raised[group]}. "
        else:
            text += "No feature is clearly raised in it: it is known by what it lacks. "
        top = by_taxon(record, taxonomy)[name].nlargest(DOMINANT)
        if len(top):
            parts = (f"{taxon} ({part:.0f}%)" for taxon, part in zip(_cut(top.index), top))
            text += f"Most abundant: {', '.join(parts)}. "
        page.text(f"{text}It may be one kind of sample, or all that fit nowhere else.")


def add_samples(page: Page, record: Assignment) -> None:
    training, frame = record.summary.training, record.frame().reset_index()
    page.section("Samples")
    doubts, columns = {"novelty": False}, ["sample-id", "status", "novelty", "held-out"]
    if record.summary.biclusters:
        columns[1:1] = ["subgroup", *["coarse-subgroup"] * record.nested]
        if record.probabilities is not None:
            doubts, columns = {"probability": True}, [*columns, "probability"]
            unsure = count((frame["probability"] < SURE).sum(), "sample")
            page.text(
                f"With a probability under {SURE} for their type: {unsure}. These probabilities "
                "take the mixture to be true, and are near 1 even along a gradient, so they do not "
                "show that the types are distinct."
            )
    shown = frame.assign(usual=record.status != UNLIKE)
    shown = shown.sort_values(["usual", *doubts], ascending=[True, *doubts.values()])[columns]
    if not record.summary.biclusters:
        shown["status"] = shown["status"].replace(["major", "minor"], "usual")
    page.table(shown, headers=HEADERS, shown=10, most=len(shown))
    page.download("samples", frame, "Every sample")
    page.text(
        "The least certain come first. A novelty above 1 is further from the training samples "
        "than they are from one another, and makes a sample unknown.",
        "note",
    )
    renamed = record.trained & ~record.ids.isin(training.samples)
    left = {
        "Empty, so not classifiable": record.ids[record.status == EMPTY],
        "Left out of training as empty": training.empty,
        "Left out of training for lack of metadata": training.unlisted,
        "Duplicates in training, counted as one subject": sum(training.duplicates, ()),
        "Training samples under another ID, so not held out": record.ids[renamed],
    }
    if record.depth_measure == "reads" and record.depth is not None:
        shallow = record.ids[(record.depth < record.summary.depth) & (record.status != EMPTY)]
        left[f"Under {record.summary.depth:,.0f} reads, so assigned less surely"] = shallow
    page.facts({reason: listed(ids) for reason, ids in left.items() if len(ids)})
