"""What was found, and from what."""

from typing import Any

import numpy as np
import pandas as pd

from ..._core.model import EMPTY, MINOR, UNLIKE, USUAL
from ..._core.subgroups.model import CompositeSettings
from ..._core.subgroups.records import Assignment
from ..._text import count
from ..page import Page, listed
from ..taxonomy import short_names

CLASSIFIERS = {
    "svm": "support vector machine",
    "rf": "random forest",
    "dlda": "diagonal linear discriminant analysis",
}
MANY_UNKNOWN = 0.2  # about twice what ordinary held-out samples reach in real studies


def add_finding(page: Page, record: Assignment) -> None:
    summary, status = record.summary, record.status
    major, minor, unknown = (int((status == kind).sum()) for kind in (USUAL, MINOR, UNLIKE))
    if summary.biclusters:
        found = len(np.unique(record.subgroup[status == USUAL]))
        page.text(
            f"{major:,} of {count(len(status), 'sample')} fall into "
            f"{count(found, 'major subgroup')}, defined by "
            f"{count(len(summary.biclusters), 'bicluster')}. Minor subgroups hold {minor:,}, and "
            f"{unknown:,} {'is' if unknown == 1 else 'are'} unknown: unlike any known subgroup.",
            "finding",
        )
    else:
        page.text(
            "No subgroups were found: there is no bicluster, so every sample has the one pattern "
            "'none'. The samples may still vary along gradients, or form groups too small or too "
            f"faint to tell from {count(len(summary.subgroup), 'sample')}.",
            "finding",
        )
    if unknown > MANY_UNKNOWN * len(status):
        page.text(
            f"{unknown / len(status):.0%} of the samples are unknown. They may come from another "
            "population or have been processed differently, or there are too many biclusters for "
            "so few training samples.",
            "warning",
        )


def add_subgroups(
    page: Page, record: Assignment, checks: dict[str, Any], taxonomy: pd.DataFrame | None
) -> None:
    summary, total = record.summary, len(record.catalogue)
    numbers = np.arange(total)
    kinds = [numbers < len(summary.distances), numbers < len(summary.patterns)]
    names = np.array(summary.biclusters, object)
    frame = pd.DataFrame(
        {
            "subgroup": record.names,
            "pattern": record.digits,
            "biclusters": [" + ".join(names[row]) or "none" for row in record.catalogue],
            "kind": np.select(kinds, ["major", "minor"], "new"),
            "samples": np.bincount(record.subgroup[record.status != EMPTY], minlength=total),
            "of them unknown": np.bincount(
                record.subgroup[record.status == UNLIKE], minlength=total
            ),
            **checks,
        }
    )
    page.section("Subgroups")
    page.table(frame, "subgroups")
    if not summary.biclusters:
        return
    page.text(
        "A pattern has one digit per bicluster: 1 if the sample belongs to it. Samples in no "
        "bicluster may be a subgroup without markers of its own, or a mixture of strays. A minor "
        f"subgroup has under {summary.settings.min_subgroup_size} training samples.",
        "note",
    )
    markers = [", ".join(short_names(features, taxonomy)) for features in summary.markers]
    digit = np.arange(len(names)) + 1
    page.table(pd.DataFrame({"digit": digit, "bicluster": names, "clearest markers": markers}))


def add_details(page: Page, record: Assignment) -> None:
    summary, settings = record.summary, record.summary.settings
    training = summary.training
    facts = {
        "Table read as": training.kind,
        "Trained on": count(len(training.samples), "sample"),
        "Subjects": f"column '{training.subjects.column}'"
        if training.subjects.column
        else "not given in training, so samples were assumed to be independent",
        "Empty, so not classifiable": listed(record.ids[record.status == EMPTY]),
        "Left out of training as empty": listed(training.empty),
        "Left out of training for lack of metadata": listed(training.unlisted),
    }
    if isinstance(settings, CompositeSettings):
        gate = ", with the gate" if settings.gate else ", without the gate"
        facts["Classifier"] = CLASSIFIERS[settings.classifier] + gate
    if record.depth_measure == "reads" and record.depth is not None:
        shallow = record.ids[(record.depth < summary.depth) & (record.status != EMPTY)]
        facts["Common depth"] = f"{summary.depth:,.0f} reads"
        facts["Shallower, so assigned less surely"] = listed(shallow)
    elif record.depth_measure:
        facts["Sequencing depth"] = f"Unknown, so this stands in for it: {record.depth_measure}"
    page.section("Samples and settings")
    page.facts(facts)
    page.download("samples", record.frame().reset_index(), "Every sample")
