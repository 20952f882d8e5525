"""`pattern-table`: the subgroups, whether to believe them, and how they match known groups."""

import pandas as pd

from ..._core.findings import Finding
from ..._core.subgroups.checks import Checks
from ..._core.subgroups.known_groups import KnownGroups
from ..._core.subgroups.records import Assignment
from ..page import Page
from . import checks as doubts
from . import matching, methods, overview
from .composition import add_composition
from .ordination import add_ordination
from .tree import add_tree
from .types import add_fit


def draw(
    output_dir: str,
    record: Assignment,
    findings: list[Finding],
    checks: Checks,
    known: list[KnownGroups],
    taxonomy: pd.DataFrame | None,
) -> None:
    """`known` is for the record's level and then for any coarser one, or is empty."""
    page = Page(output_dir, "Community types" if record.summary.soft else "Subgroups")
    page.findings(findings)
    add_ordination(page, record, known[0] if known else None)
    told = {finding.name: finding.text for finding in findings}
    if record.summary.biclusters:
        overview.add_subgroups(page, record, doubts.columns(record, checks), taxonomy)
        if "search limit" in told:
            page.text(told["search limit"])
        add_composition(page, record, taxonomy)
        add_tree(page, record)
        doubts.add(page, record, checks, told)
        if known:
            matching.add(page, *known)
        if not record.summary.soft:
            overview.add_biclusters(page, record, taxonomy)
    add_fit(page, record, told)
    overview.add_samples(page, record)
    methods.add(page, record)
    page.write()
