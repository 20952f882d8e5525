"""`pattern-table`: the subgroups, whether to believe them, and how they match known groups."""

import pandas as pd
import qiime2

from ..._actions.metadata import read_labels, require_rows
from ..._types.subgroups import SubgroupRecord
from ..page import Page
from ..taxonomy import require_taxa
from . import overview
from .checks import Checks
from .matching import Matching
from .tree import add_tree


def pattern_table(
    output_dir: str,
    subgroups: SubgroupRecord,
    taxonomy: pd.DataFrame = None,
    metadata: qiime2.MetadataColumn = None,
    subjects: qiime2.MetadataColumn = None,
    decoys: list = None,  # type: ignore[assignment]  # QIIME 2 needs the bare type
    missing_samples: str = "error",
) -> None:
    record = subgroups
    for column in filter(None, (metadata, subjects)):
        require_rows(record.ids, column, missing_samples)
    if decoys and metadata is None:
        raise ValueError("Decoys are known groups, so give their column as metadata too.")
    require_taxa([marker for markers in record.origin.markers for marker in markers], taxonomy)
    checks = Checks(record, subjects)
    page = Page(output_dir, "Subgroups")
    overview.add_finding(page, record)
    checks.add_warnings(page)
    overview.add_subgroups(page, record, checks.columns(), taxonomy)
    if metadata is not None:
        everyone = record.ids.union(pd.Index(record.origin.samples, dtype=object))
        Matching(record, everyone, read_labels(metadata, everyone), subjects, decoys or []).add(
            page
        )
    add_tree(page, record)
    checks.add_plots(page)
    overview.add_details(page, record, subjects)
    page.write()
