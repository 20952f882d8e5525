"""The rule that says what a table holds: each sample shows a kind, and the commonest decides."""

from typing import Literal, get_args

import numpy as np

from ..._text import some
from ..arrays import Bools, Floats, Ints, Matrix, cells_of, dense, fractional, row_range, row_sums
from ..table import Table

Kind = Literal["counts", "proportions", "presence", "continuous"]
KINDS: tuple[Kind, ...] = get_args(Kind)
COUNTS, PROPORTIONS, PRESENCE, CONTINUOUS = range(len(KINDS))
EMPTY = -1

WHOLES = (1, 100, 1e6)  # what relative abundances add up to: fractions, percent, per million
LEAST_LEFT = 0.8  # of the whole, once rare or unclassified features are filtered out
ROUNDING = 0.02  # percentages are often saved with only one or two decimals
SAME_TOTAL = 1e-3  # leaves room for rounding, but not for totals that are merely alike
UNEVEN = 10  # abundances differ at least this much within a sample, and logarithms do not
MEAN_PERCENTILE = 30  # percentiles average about 50, which abundances that stop at 100 never do
FILLED_CELLS, FILLED_FRACTION = 20, 0.05  # more ties for the least values than chance gives


def sample_kinds(x: Matrix) -> Ints:
    """What each sample holds, judged by itself alone."""
    (lowest, highest), totals, whole = row_range(x), row_sums(x), ~fractional(x)
    closed = np.any([_near(totals, each) for each in WHOLES], axis=0)
    percentiles = (highest <= 100) & (totals >= MEAN_PERCENTILE * max(x.shape[1], UNEVEN))
    rules = (
        (EMPTY, (lowest == 0) & (highest == 0)),
        (PRESENCE, whole & (lowest >= 0) & (highest == 1)),
        (COUNTS, whole & ~_near(totals, WHOLES[-1])),
        (CONTINUOUS, (lowest < 0) | percentiles),
        (PROPORTIONS, whole | (lowest == 0) | (closed & (highest >= UNEVEN * lowest))),
        (PROPORTIONS, exactly_closed(totals)),
    )
    return np.select([holds for _, holds in rules], [kind for kind, _ in rules], CONTINUOUS)


def table_kind(x: Matrix) -> Kind:
    kinds = sample_kinds(x)
    kind = KINDS[np.bincount(kinds[kinds != EMPTY], minlength=1).argmax()]
    if kind == "continuous" and len(kinds) > 1 and x.min() >= 0:
        totals = row_sums(x)
        if np.isclose(totals, np.median(totals), rtol=SAME_TOTAL, atol=0).mean() > 0.5:
            return "proportions"
    return kind


def exactly_closed(totals: Floats, tolerance: float = SAME_TOTAL) -> Bools:
    return np.logical_or.reduce([np.isclose(totals, each, tolerance, 0) for each in WHOLES])


def refuse_filled_zeros(table: Table) -> None:
    """Zeros that were filled in show as ties for the least value of each sample."""
    if np.count_nonzero(cells_of(table.x)) < np.prod(table.x.shape):
        return
    x = dense(table.x)
    ties = np.count_nonzero(x == x.min(axis=1, keepdims=True)) - len(x)
    if ties >= max(FILLED_CELLS, 2 * len(x), FILLED_FRACTION * x.size):
        raise ValueError(
            "The table's zeros have been filled in, as by replace-zeros or a pseudocount. What "
            "they became depends on sequencing depth, which would pass for biology. Give the "
            "original table: zeros are dealt with here."
        )


def refuse_stacked_ranks(table: Table) -> None:
    """A feature whose ID begins its children's lineages, and that holds all of them together."""
    ids = table.features.astype(str)
    if not any(mark in "".join(ids) for mark in "|;"):
        return
    lineages = ids.str.replace(r"\s*[|;]\s*", "|", regex=True)
    position = {lineage: index for index, lineage in enumerate(lineages)}
    parents = np.array([position.get(each.rpartition("|")[0], -1) for each in lineages])
    totals = np.ravel(table.x.sum(axis=0))
    below = np.bincount(parents + 1, totals, len(ids) + 1)[1:]
    holds = (below > 0) & np.isclose(totals, below, rtol=ROUNDING, atol=0)
    if 2 * holds.sum() > np.count_nonzero(below):
        raise ValueError(
            f"The table stacks several taxonomic ranks or strata: features such as "
            f"{some(ids[holds], 2)} are the sums of those below them, so the same reads count "
            "several times. Keep one rank, such as the lines with 's__' and without 't__' of a "
            "MetaPhlAn table, or HUMAnN's unstratified lines, and import that."
        )


def _near(totals: Floats, whole: float) -> Bools:
    return (totals >= LEAST_LEFT * whole) & (totals <= (1 + ROUNDING) * whole)
