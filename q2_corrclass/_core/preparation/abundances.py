"""The scales of counts and of proportions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from .. import composition
from ..arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    as_csr,
    cell_rows,
    fractional,
    prevalence,
    row_blocks,
    row_range,
    row_squares,
    row_sums,
    smallest,
)
from ..order import content_order
from ..schema import stored
from ..table import Table
from . import kinds
from .depth import match_depths
from .kinds import Kind
from .rarefying import expected_root
from .scale import MANY_FEATURES, SEVERAL, Scale

SINGLE_READS = 2.0  # the least span of counts: below it every feature has the same one or two reads
FEW_READS = 9  # the logarithm of fewer is mostly noise, and would make a heap of the zeros
WORKING_ARRAYS = 20  # for each cell being rarefied; counting them keeps a block in the cache


@dataclass(frozen=True)
class Abundances(Scale):
    """Counts or proportions."""

    relative: ClassVar[bool] = True
    has_reads: ClassVar[bool] = True

    least_span: float  # of an ordinary sample's largest value over its smallest
    refuses_filled: bool  # a table whose zeros were filled in

    def check(self, table: Table) -> None:
        super().check(table)
        if self.refuses_filled:
            kinds.refuse_filled_zeros(table)

    def misfits(self, x: Matrix) -> Bools:
        """Presence, logarithms and roots are all far more even than abundances."""
        x = as_csr(x)
        return (np.diff(x.indptr) >= MANY_FEATURES) & (_spans(x) < self.least_span)

    def reads(self, x: Matrix) -> Floats:
        return row_sums(self.as_reads(x))

    def depth(self, x: Matrix) -> Floats:
        return self.reads(x)

    def as_reads(self, x: Matrix) -> Matrix:
        return x

    def at_matched_depth(
        self, x: Matrix, labels: Ints, rng: np.random.Generator, strata: Ints | None = None
    ) -> tuple[Matrix, float]:
        reads = self.as_reads(as_csr(x))
        matched = match_depths(reads, labels, int(rng.integers(2**32)), strata)
        left, matched = min(1.0, float(matched.sum() / reads.sum())), self.arrange(matched)
        return matched if sparse.issparse(x) else matched.toarray(), left

    def levels(self, x: Matrix) -> tuple[Floats, Ints]:
        """Relative to the sample, so that scaling it changes nothing. Its total follows a few
        dominant features and its typical value follows the rare ones: we go halfway."""
        logs, rows, total = np.log(x.data), cell_rows(x), row_sums(x)
        typical = np.bincount(rows, logs, x.shape[0]) / np.maximum(np.diff(x.indptr), 1)
        size = (typical + np.log(total, out=total, where=total > 0)) / 2
        return logs - size[rows], x.indices.astype(np.int64)

    def dominant(self, x: Matrix, most: int) -> Ints:
        return np.argsort(-(x.T @ composition.per_total(x)), kind="stable")[:most]

    def rarefied(self, x: Matrix, depth: float) -> Matrix:
        """The root of each proportion at a common depth, averaged over all rarefactions."""
        x = self.as_reads(x).copy()
        totals = np.repeat(row_sums(x), np.diff(x.indptr))
        for cells in row_blocks(x.nnz, WORKING_ARRAYS):
            x.data[cells] = expected_root(x.data[cells], depth / totals[cells]) / np.sqrt(depth)
        return x

    def as_cloud(self, profiles: Floats, depth: float) -> Floats:
        """Logarithms of all but a few reads: one population is clumped in its proportions."""
        return np.arcsinh(profiles * float(np.sqrt(depth / FEW_READS)))

    def points(self, profiles: Matrix, whole: Matrix, reach: float) -> tuple[Matrix, Floats]:
        """By direction alone, since rarefying shortens the diverse samples."""
        return sparse.diags(row_squares(whole) ** -0.5) @ profiles, np.ones(whole.shape[0])

    def means(self, x: Matrix) -> tuple[str, Floats]:
        return "mean % of sample", 100 * composition.per_total(x) @ x / x.shape[0]

    def _merits(self, x: Matrix) -> tuple[Floats | Ints, ...]:
        return np.bincount(x.indices, x.data, x.shape[1]), prevalence(x)

    def _another_kind(self, samples: Iterable[object], holds: str = "") -> ValueError:
        even = "values far more even than those, as presence/absence, logarithms and roots are"
        return super()._another_kind(samples, holds or even)


@stored("counts")
@dataclass(frozen=True)
class Counts(Abundances):
    kind: ClassVar[Kind] = "counts"
    depth_measure: ClassVar[str] = "reads"

    whole: bool = True  # or else reads were estimated, and may be fractional

    @classmethod
    def fit(cls, x: Matrix, shown: Kind) -> "Counts":
        if shown == "proportions" and x.max() <= 1:
            raise ValueError(
                "The table cannot be read as counts: it holds proportions, which say nothing of "
                "sequencing depth. Set values to 'proportions', or give the original table."
            )
        span, whole = _least_span(x), not fractional(x).any()
        return cls(min(span, SINGLE_READS) if whole else span, True, whole)

    def check_new(self, table: Table) -> None:
        odd, totals = fractional(table.x), row_sums(table.x)
        closed = kinds.exactly_closed(totals, kinds.ROUNDING) | (totals <= 1)
        if odd.any() and closed[odd].all():
            raise self._another_kind(table.samples[odd], "proportions")
        if odd.any() and self.whole and table.x.min() >= 0:
            raise self._another_kind(table.samples[odd], "fractions: proportions, or logarithms")
        if len(odd) >= SEVERAL and np.allclose(totals, 1e6, kinds.SAME_TOTAL) and np.ptp(totals):
            raise self._another_kind(table.samples, "proportions, per million")
        super().check_new(table)

    def log_ratios(self, x: Matrix, prior: composition.Prior, columns: Ints) -> Floats:
        return composition.clr(x, prior, columns)


@stored("proportions")
@dataclass(frozen=True)
class Proportions(Abundances):
    """Abundances in any unit. The smallest value of a sample stands for one read."""

    kind: ClassVar[Kind] = "proportions"
    depth_measure: ClassVar[str] = "1 / detection limit"
    reads_note: ClassVar[str] = (
        "Proportions were turned into reads by taking each sample's smallest value, its "
        "detection limit, as one read."
    )

    below_detection: float = composition.BELOW_DETECTION

    def __post_init__(self) -> None:
        if not 0 < self.below_detection <= 1:
            raise ValueError("its stand-in for zeros is out of range")

    @classmethod
    def fit(cls, x: Matrix, shown: Kind) -> "Proportions":
        return cls(_least_span(x), True)

    def arrange(self, x: Matrix) -> Matrix:
        return _divided(as_csr(x), row_sums(x))

    def order(self, x: Matrix) -> tuple[Ints, Ints]:
        return content_order(x, exact=False)

    def as_reads(self, x: Matrix) -> Matrix:
        reads = _divided(x, smallest(x))
        reads.data = reads.data.round(9)  # or the unit would decide what is a whole read
        return reads

    def log_ratios(self, x: Matrix, prior: composition.Prior, columns: Ints) -> Floats:
        return composition.clr(x, self.below_detection, columns)


def _spans(x: Matrix) -> Floats:
    return row_range(x)[1] / smallest(x)


def _least_span(x: Matrix) -> float:
    """Halfway, on a log scale, from an even sample to the training samples' more even ones."""
    spans = _spans(x)
    spans = spans[spans > 0]
    return float(np.quantile(spans, 0.05)) ** 0.5 if len(spans) else 1.0


def _divided(x: Matrix, by: Floats) -> Matrix:
    return sparse.csr_matrix((x.data / by.repeat(np.diff(x.indptr)), x.indices, x.indptr), x.shape)
