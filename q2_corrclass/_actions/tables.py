"""Reading a feature table, and matching it to a model's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import biom
import numpy as np
import pandas as pd
from scipy import sparse

from .._core.arrays import Bools, Floats, Matrix, row_sums
from .._core.values import Reading, read_values
from .._text import count, some

# A sample is foreign to a model when less than this share of its reads falls on known features.
MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class Table:
    x: Matrix  # samples × features, CSR
    samples: pd.Index
    features: pd.Index

    def rows(self, chosen: np.ndarray) -> "Table":
        return Table(self.x[chosen], self.samples[chosen], self.features)

    def refuse(self, bad: Bools, what: str, remedy: str) -> None:
        """Raise an error that names the first of the stored cells that `bad` marks, if any."""
        if bad.any():
            cell = bad.argmax()
            sample = self.samples[np.searchsorted(self.x.indptr, cell, side="right") - 1]
            raise ValueError(
                f"The table has {count(bad.sum(), 'cell')} with {what}. The first is "
                f"{self.x.data[cell]:g}, for feature '{self.features[self.x.indices[cell]]}' in "
                f"sample '{sample}'. {remedy}"
            )


def read_table(table: biom.Table, *, sort: bool = True) -> Table:
    """A table of finite numbers. Sorting both axes by ID makes its own order irrelevant."""
    samples, features = (pd.Index(table.ids(a), dtype=object) for a in ("sample", "observation"))
    if samples.empty or features.empty:
        raise ValueError(
            f"The table has {count(len(samples), 'sample')} and {count(len(features), 'feature')}. "
            "Check the filters that made it."
        )
    x = sparse.csr_matrix(table.matrix_data.T, dtype=float, copy=True)
    if sort:
        rows, columns = samples.argsort(), features.argsort()
        x, samples, features = x[rows][:, columns], samples[rows], features[columns]
    x.sum_duplicates()
    x.eliminate_zeros()
    read = Table(x, samples, features)
    remedy = "Remove the features or samples that have such cells, or fill the cells in."
    read.refuse(~np.isfinite(x.data), "a missing or infinite value", remedy)
    return read


def read_kind(table: Table, values: str) -> Reading:
    """How to read a training table. Counts with stray negatives do not pass as continuous."""
    cells = table.x.data
    negative = cells < 0
    zeros = table.x.shape[0] * table.x.shape[1] - len(cells)
    if values != "continuous" and negative.any():
        like_counts = negative.sum() <= zeros or (cells == cells.round()).all()
        if values != "auto" or like_counts:
            _refuse_negatives(table)
    return read_values(table.x, values)


def values_for(table: Any, values: str) -> str:
    """A pipeline, unlike a method, sees its table's semantic type."""
    return "continuous" if values == "auto" and "Unconstrained" in str(table.type) else values


def match_features(
    table: Table, features: Sequence[str], reading: Reading, seen: Bools | None = None
) -> tuple[Matrix, Bools]:
    """The table on a model's features, and which samples lie mostly on features new to it.

    `seen` marks the model's features that occurred in training, if not all of them did.
    """
    position = table.features.get_indexer(pd.Index(features, dtype=object))
    found = np.flatnonzero(position >= 0)
    if len(found) < len(features) and table.samples.isin(features).mean() > MIN_OVERLAP:
        raise transposed("the model's feature IDs match its sample IDs")
    if reading.kind == "continuous" and len(found) < len(features):
        missing = [feature for feature, place in zip(features, position) if place < 0]
        raise ValueError(
            f"The table lacks {count(len(missing), 'feature')} of the model: {some(missing)}. "
            "A continuous value cannot be taken as zero. Add these features, or fit a model "
            "on the features that both tables have."
        )
    if reading.kind != "continuous":
        _refuse_negatives(table)
    reading.check(table.x)
    shape = len(table.features), len(features)
    x = table.x @ sparse.csr_matrix((np.ones(len(found)), (position[found], found)), shape)
    x.sort_indices()
    if reading.kind == "continuous":
        return x, np.zeros(x.shape[0], bool)
    totals = row_sums(table.x)
    seen = np.ones(len(features), bool) if seen is None else seen
    overlap = np.divide(x @ seen, totals, out=np.ones(len(totals)), where=totals > 0)
    _require_overlap(overlap[totals > 0], seen[found].sum(), table)
    return x, overlap < MIN_OVERLAP


def transposed(evidence: str) -> ValueError:
    return ValueError(
        f"The table looks transposed: {evidence}, so the IDs match on the other axis. "
        "Run `qiime feature-table transpose` on it."
    )


def _require_overlap(overlap: Floats, shared: int, table: Table) -> None:
    if len(overlap) and overlap.mean() < MIN_OVERLAP:
        raise ValueError(
            f"Only {overlap.mean():.0%} of these samples' reads fall on features seen in training "
            f"(the overlap is {shared:,} of the table's {count(len(table.features), 'feature')}). "
            "The likely cause is other trimming or denoising, another reference database, or "
            "another taxonomic level. Process the new samples as the training samples were."
        )


def _refuse_negatives(table: Table) -> None:
    remedy = (
        "Counts and proportions cannot be negative. Mend the table or, if it holds continuous "
        "values such as log-ratios, fit with values set to 'continuous'."
    )
    table.refuse(table.x.data < 0, "a negative value", remedy)
