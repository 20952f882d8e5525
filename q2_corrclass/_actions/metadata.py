"""Matching metadata columns to a table's samples."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import qiime2

from .._core.arrays import Ints
from .._text import count, some
from .tables import Table, transposed

MAX_NUMERIC_GROUPS = 10  # a column with more distinct numbers than this is a measurement


@dataclass(frozen=True)
class Groups:
    """A column as codes into its sorted names. A blank cell has the code -1."""

    column: str
    names: tuple[str, ...]
    codes: Ints


def with_metadata(
    table: Table, columns: list[qiime2.MetadataColumn | None], missing_samples: str
) -> tuple[Table, tuple[str, ...]]:
    """The samples that every given column has a row for, and the IDs of the others."""
    listed = np.ones(len(table.samples), bool)
    for column in columns:
        if column is None:
            continue
        found = table.samples.isin(column.ids)
        if table.features.isin(column.ids).sum() > found.sum() and not found.all():
            raise transposed("the metadata's sample IDs match its feature IDs")
        require_rows(table.samples, column, missing_samples)
        listed &= found
    return (table if listed.all() else table.rows(listed)), tuple(table.samples[~listed])


def require_rows(samples: pd.Index, column: qiime2.MetadataColumn, missing_samples: str) -> None:
    absent = samples[~samples.isin(column.ids)]
    if len(absent) == len(samples):
        raise ValueError(
            f"No sample is in the metadata of column '{column.name}'. The samples are "
            f"{some(samples, 3)}, and the metadata has {some(column.ids, 3)}. Check that the "
            "files belong together, and that a spreadsheet has not changed the IDs."
        )
    if len(absent) and missing_samples != "ignore":
        raise ValueError(
            f"The metadata of column '{column.name}' lacks {count(len(absent), 'sample')}: "
            f"{some(absent)}. Add them to the metadata, or set missing_samples to 'ignore' "
            "(--p-missing-samples ignore) to go on without them."
        )


def read_labels(column: qiime2.MetadataColumn, samples: pd.Index) -> Groups:
    """Known groups. Samples that are blank, or that the column has no row for, get the code -1."""
    labels = read_groups(column, samples)
    distinct, labelled = len(labels.names), (labels.codes >= 0).sum()
    if column.type == "numeric" and distinct > min(MAX_NUMERIC_GROUPS, max(2, labelled / 2)):
        raise ValueError(
            f"Column '{column.name}' has {distinct:,} different numbers, so it looks like a "
            "continuous measurement and not like groups. Bin it into groups or, if the numbers "
            "are names, declare the column categorical in a #q2:types row."
        )
    return labels


def read_subjects(column: qiime2.MetadataColumn | None, samples: pd.Index) -> Ints | None:
    """Each sample's subject, numbered from 0."""
    return None if column is None else read_complete(column, samples).codes


def read_complete(column: qiime2.MetadataColumn, samples: pd.Index) -> Groups:
    """A column in which no sample may be blank, such as subjects or batches."""
    groups = read_groups(column, samples)
    blank = samples[groups.codes < 0]
    if len(blank):
        raise ValueError(
            f"Column '{column.name}' is blank for {count(len(blank), 'sample')}: {some(blank)}. "
            "Fill these cells in; a sample that belongs with no other needs a value of its own."
        )
    return groups


def read_groups(column: qiime2.MetadataColumn, samples: pd.Index) -> Groups:
    cells = column.to_series().reindex(samples)
    codes, found = pd.factorize(cells, sort=True)
    numeric = column.type == "numeric"
    names = tuple(np.format_float_positional(v, trim="-") if numeric else v for v in found)
    spellings: dict[str, str] = {}
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        if spellings.setdefault(plain, name) != name:
            raise ValueError(
                f"Column '{column.name}' has both '{spellings[plain]}' and '{name}', which differ "
                "only in letter case, spacing or encoding. Spell them alike if they are the same, "
                "or give them clearly different names."
            )
    return Groups(column.name, names, codes.astype(np.int64))
