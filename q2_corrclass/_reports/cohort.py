"""What the pages on survival and on associations have in common."""

from collections.abc import Iterable

import pandas as pd

from .._core.subgroups.cohort import Cohort
from .._text import count, listed
from .colours import COLOURS
from .page import Page


def colour(groups: Iterable[int]) -> dict[int, str]:
    """Each subgroup's colour on the other pages. One beyond the palette takes a spare colour."""
    groups = list(groups)
    spare = [each for number, each in enumerate(COLOURS) if number not in groups]
    late = [group for group in groups if group >= len(COLOURS)]
    return {group: COLOURS[group % len(COLOURS)] for group in groups} | dict(zip(late, spare))


def cohort_methods(cohort: Cohort) -> list[str]:
    lost = "; ".join(f"{len(ids):,} {why}" for why, ids in cohort.left_out.items())
    level = [f"Subgroups were taken at the {cohort.level} level."] if cohort.level else []
    return level + ([f"These samples were left out: {lost}."] if lost else [])


def add_samples(page: Page, cohort: Cohort, facts: dict[str, str]) -> None:
    page.section("Samples")
    used = count(len(cohort.samples), "sample")
    if cohort.subjects.duplicated().any():
        used += f" of {count(cohort.subjects.nunique(), 'subject')}"
    left_out = {f"Left out: {why}": listed(ids) for why, ids in cohort.left_out.items()}
    page.facts({"Used": used} | left_out | facts)
    for finding in cohort.findings():
        if finding.role == "detail":
            page.text(finding.text, "note")
    if cohort.left_out:
        rows = [(sample, why) for why, ids in cohort.left_out.items() for sample in ids]
        frame = pd.DataFrame(rows, columns=["sample-id", "reason"])
        page.download("left-out", frame, "Samples left out")
