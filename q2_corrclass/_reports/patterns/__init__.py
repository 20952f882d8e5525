"""`pattern-table`: the subgroups, whether to believe them, and how they match known groups."""

import pandas as pd

from ..._core.subgroups.checks import Checks
from ..._core.subgroups.known_groups import KnownGroups
from ..._core.subgroups.records import Assignment
from ..page import Page
from ..taxonomy import add_missed
from . import checks as doubts
from . import matching, overview
from .tree import add_tree


def draw(
    output_dir: str,
    record: Assignment,
    checks: Checks,
    known: KnownGroups | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    page = Page(output_dir, "Subgroups")
    add_missed(page, record.missed)
    overview.add_finding(page, record)
    doubts.add_warnings(page, record, checks)
    overview.add_subgroups(page, record, doubts.columns(record, checks), taxonomy)
    if known:
        matching.add(page, known)
    add_tree(page, record)
    doubts.add_plots(page, record, checks)
    overview.add_details(page, record)
    page.write()
