"""QIIME 2's tables and metadata columns, as the core takes them."""

import unicodedata
from typing import Any

import biom
import numpy as np
import pandas as pd
from qiime2 import Metadata, MetadataColumn
from scipy import sparse

from .._core.covariates import Covariate
from .._core.study import Study, make_study
from .._core.table import Groups, Table, transposed
from .._text import count, missing_terms, some
from .cells import MAX_NUMERIC_GROUPS, as_numbers


def read_table(table: biom.Table, *, sort: bool = True) -> Table:
    """A table of finite numbers. Sorting both axes by ID makes its own order irrelevant."""
    samples, features = (pd.Index(table.ids(a), dtype=object) for a in ("sample", "observation"))
    if samples.empty or features.empty:
        raise ValueError(
            f"The table has {count(len(samples), 'sample')} and {count(len(features), 'feature')}. "
            "Check the filters that made it."
        )
    rows, columns = (ids.argsort() if sort else np.arange(len(ids)) for ids in (samples, features))
    # Each axis is reordered while it is the rows, which is quick and leaves the cells sorted.
    x = sparse.csr_matrix(table.matrix_data, dtype=float)[columns].T.tocsr()[rows]
    x.sum_duplicates()
    x.eliminate_zeros()
    read = Table(x, samples[rows], features[columns])
    remedy = "Remove the features or samples that have such cells, or fill the cells in."
    read.refuse(lambda cells: ~np.isfinite(cells), "a missing or infinite value", remedy)
    return read


def read_study(
    table: Table,
    values: str,
    missing_samples: str = "error",
    metadata: MetadataColumn | None = None,
    subjects: MetadataColumn | None = None,
    batch: MetadataColumn | None = None,
) -> Study:
    listed = listed_in(table, [metadata, subjects, batch], missing_samples)
    samples = listed.samples
    return make_study(
        listed,
        values,
        metadata and read_labels(metadata, samples),
        subjects and read_groups(subjects, samples),
        batch and read_batches(batch, samples),
        tuple(table.samples.difference(samples)),
    )


def values_for(table: Any, values: str) -> str:
    """A pipeline, unlike a method, sees its table's semantic type."""
    settled = {"Unconstrained": "continuous", "PercentileNormalized": "continuous"}
    return settled.get(table.type.fields[0].name, values) if values == "auto" else values


def listed_in(table: Table, columns: list[MetadataColumn | None], missing_samples: str) -> Table:
    """The samples that every given column has a row for."""
    listed = np.ones(len(table.samples), bool)
    for column in filter(None, columns):
        found = table.samples.isin(column.ids)
        if table.features.isin(column.ids).sum() > found.sum() and not found.all():
            raise transposed("the metadata's sample IDs match its feature IDs")
        require_rows(table.samples, [column], missing_samples)
        listed &= found
    return table if listed.all() else table.rows(listed)


def require_rows(
    samples: pd.Index, columns: list[MetadataColumn | None], missing_samples: str
) -> None:
    for column in filter(None, columns):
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


def read_labels(column: MetadataColumn, samples: pd.Index) -> Groups:
    """Classes or known groups. Terms such as 'unknown' are names here, like any other."""
    labels = _groups(column.to_series().reindex(samples))
    _refuse_measurement(column, labels, "Bin it into groups")
    return labels


def read_batches(column: MetadataColumn, samples: pd.Index) -> Groups:
    batches = read_groups(column, samples)
    _refuse_measurement(column, batches, "Give a measurement such as age among the covariates,")
    return batches


def _refuse_measurement(column: MetadataColumn, groups: Groups, remedy: str) -> None:
    distinct, filled = len(groups.names), (groups.codes >= 0).sum()
    if column.type == "numeric" and distinct > min(MAX_NUMERIC_GROUPS, max(2, filled / 2)):
        raise ValueError(
            f"Column '{column.name}' has {distinct:,} different numbers, so it looks like a "
            f"continuous measurement and not like groups. {remedy} or, if the numbers are names, "
            "declare the column categorical in a #q2:types row."
        )


def read_new_batches(column: MetadataColumn | None, samples: pd.Index) -> Groups | None:
    """The batches of samples to predict. A missing row would silently leave a sample uncentred."""
    if column is None:
        return None
    if absent := list(samples.difference(column.ids)):
        raise ValueError(
            f"The metadata of column '{column.name}' lacks {count(len(absent), 'sample')}: "
            f"{some(absent)}. Add them; a sample whose batch is blank is judged alone."
        )
    return read_batches(column, samples)


def read_groups(column: MetadataColumn, samples: pd.Index) -> Groups:
    """Subjects or batches. A term such as 'NA' is a blank: else all who have it count as one."""
    return _groups(_without_terms(column).reindex(samples))


def _without_terms(column: MetadataColumn) -> pd.Series:
    cells = column.to_series()
    if column.type == "numeric":
        return cells
    return cells.mask(cells.isin(missing_terms(set(cells.dropna()))))


def _groups(cells: pd.Series) -> Groups:
    """A blank gets the code -1."""
    codes, found = pd.factorize(cells, sort=True)
    names = tuple(
        v if isinstance(v, str) else np.format_float_positional(v, trim="-") for v in found
    )
    spellings: dict[str, str] = {}
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
        if spellings.setdefault(plain, name) != name:
            raise ValueError(
                f"Column '{cells.name}' has both '{spellings[plain]}' and '{name}', which differ "
                "only in letter case, spacing or encoding. Spell them alike if they are the same, "
                "or give them clearly different names."
            )
    return Groups(codes.astype(np.int64), names, str(cells.name))


def read_covariate(column: MetadataColumn, samples: pd.Index) -> Covariate:
    """Blanks, missing terms and absent rows are gaps. Numbers that QIIME 2 took for text, because
    of such a term or of text in other samples' rows, are numbers."""
    cells = _without_terms(column).reindex(samples)
    if column.type != "numeric":
        numbers, typed = as_numbers(cells), column.to_series()
        declared = as_numbers(typed).count() == typed.count()
        if declared or numbers.count() < cells.count():
            groups = _groups(cells)
            codes = np.where(groups.codes < 0, np.nan, groups.codes)
            return Covariate(column.name, codes, groups.names)
        cells = numbers
    return Covariate(column.name, cells.to_numpy(float))


def read_covariates(
    metadata: Metadata | None,
    names: list[str] | None,
    samples: pd.Index,
    missing_samples: str = "error",
    used: tuple[MetadataColumn | None, ...] = (),
) -> tuple[Covariate, ...]:
    """The named columns, or else all but those that are `used` for something else."""
    if metadata is None:
        if names:
            raise ValueError(
                "covariate_columns was given without covariates. Give the metadata file that "
                "holds these columns too (--m-covariates-file)."
            )
        return ()
    if absent := [name for name in names or () if name not in metadata.columns]:
        raise ValueError(
            f"The covariates have no column {some(absent)}. "
            f"Choose among {some(metadata.columns, 20)}."
        )
    taken = {column.name for column in filter(None, used)}
    if twice := sorted(taken.intersection(names or ())):
        raise ValueError(
            f"Column {some(twice)} has another role already, and cannot be a covariate too. "
            "Take it out of covariate_columns."
        )
    columns = [metadata.get_column(name) for name in sorted(set(names or metadata.columns) - taken)]
    if not columns:
        raise ValueError("The covariates have no column but those that have another role.")
    require_rows(samples, columns[:1], missing_samples)
    return tuple(read_covariate(column, samples) for column in columns)
