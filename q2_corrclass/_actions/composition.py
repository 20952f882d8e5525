"""Zero replacement and the centred log-ratio, as actions."""

from collections.abc import Callable

import biom
from scipy import sparse

from .._core import composition
from .._core.arrays import Floats, row_sums
from .._core.preparation.choice import read_composition
from .._core.preparation.kinds import refuse_stacked_ranks
from .._text import count, some
from .inputs import read_table

# BIOM holds even a table without zeros as a sparse matrix, and writes it in two orientations.
BYTES_PER_CELL = 64


def replace_zeros(
    table: biom.Table, prior: composition.Prior = "bayes-laplace", values: str = "auto"
) -> biom.Table:
    return _transform(composition.replace_zeros, table, prior, values)


def clr(
    table: biom.Table, prior: composition.Prior = "bayes-laplace", values: str = "auto"
) -> biom.Table:
    return _transform(composition.clr, table, prior, values)


def _transform(
    function: Callable[..., Floats], table: biom.Table, prior: composition.Prior, values: str
) -> biom.Table:
    features, samples = table.shape
    composition.require_dense(samples, features, bytes_per_cell=BYTES_PER_CELL)
    read = read_table(table, sort=False)
    read.refuse(lambda cells: cells < 0, "a negative value", "Give counts or proportions.")
    refuse_stacked_ranks(read)
    empty = read.samples[row_sums(read.x) == 0]
    if len(empty):
        raise ValueError(
            f"The table has {count(len(empty), 'empty sample')}: {some(empty)}. An empty sample "
            "has no composition; remove it with `qiime feature-table filter-samples`."
        )
    cells = function(read.x, read_composition(read, values, prior))
    return biom.Table(
        sparse.csr_matrix(cells.T),
        list(read.features),
        list(read.samples),
        table.metadata(axis="observation"),
        table.metadata(axis="sample"),
    )
