"""`pattern-table` and `bicluster-heatmap`."""

from dataclasses import replace

import biom
import pandas as pd
import qiime2

from .._core.subgroups.biclusters import BiclusterList
from .._core.subgroups.description import Level
from .._core.subgroups.records import Assignment
from .._text import some
from .inputs import listed_in, read_groups, read_labels, read_study, read_table, require_rows


def pattern_table(
    output_dir: str,
    subgroups: Assignment,
    taxonomy: pd.DataFrame = None,
    metadata: qiime2.MetadataColumn = None,
    subjects: qiime2.MetadataColumn = None,
    decoys: list = None,  # type: ignore[assignment]  # QIIME 2 needs the bare type
    missing_samples: str = "error",
    level: Level = "fine",
) -> None:
    from .._core.subgroups.checks import Checks
    from .._core.subgroups.conclusions import conclude
    from .._core.subgroups.known_groups import KnownGroups
    from .._reports import patterns
    from .._reports.taxonomy import require_taxa

    require_rows(subgroups.ids, [metadata, subjects], missing_samples)
    if decoys and metadata is None:
        raise ValueError("Decoys are known groups, so give their column as metadata too.")
    require_taxa([marker for markers in subgroups.summary.markers for marker in markers], taxonomy)
    if subjects is not None:
        subgroups = replace(subgroups, subjects=read_groups(subjects, subgroups.everyone))
    record, known = subgroups.at_level(level), []
    if metadata is not None:
        labels = read_labels(metadata, record.everyone)
        levels = [record, record.at_level("coarse")][: 1 + record.nested]
        known = [KnownGroups(each, labels, decoys or []) for each in levels]
    checks = Checks(record)
    findings = conclude(record, checks, known[0] if known else None)
    patterns.draw(output_dir, record, findings, checks, known, taxonomy)


def bicluster_heatmap(
    output_dir: str,
    table: biom.Table,
    biclusters: BiclusterList,
    subgroups: Assignment = None,  # type: ignore[assignment]  # QIIME 2 needs the bare type
    taxonomy: pd.DataFrame = None,
    metadata: qiime2.MetadataColumn = None,
    values: str = "auto",
    missing_samples: str = "error",
    level: Level = "fine",
) -> None:
    from .._core.subgroups.bands import describe_biclusters
    from .._core.subgroups.conclusions import conclude_biclusters
    from .._reports import bicluster_heatmap as heatmap
    from .._reports.taxonomy import require_taxa

    study = read_study(read := read_table(table), values)
    biclusters.check(read, study)
    require_taxa(read.features, taxonomy)
    samples = study.table.samples
    if subgroups is not None:
        names = tuple(item.name for item in biclusters.items)
        if not samples.isin(subgroups.ids).any() or subgroups.summary.biclusters != names:
            raise ValueError(
                f"These subgroups are of another study: they have the samples "
                f"{some(subgroups.ids, 2)} and the biclusters "
                f"{some(subgroups.summary.biclusters) or 'none'}. Give the subgroups of this table "
                "and these biclusters, or none."
            )
    if metadata is not None:
        listed_in(read, [metadata], missing_samples)
    known = metadata and read_labels(metadata, samples)
    bands, profiles = describe_biclusters(study, biclusters)
    findings = conclude_biclusters(bands, subgroups and subgroups.at_level(level))
    heatmap.draw(output_dir, study, findings, bands, profiles, subgroups, level, known, taxonomy)
