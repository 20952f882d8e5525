"""Thinning reads, so that classes are sequenced alike and depth cannot pass for biology."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ..arrays import (
    Floats,
    Ints,
    Matrix,
    cell_rows,
    prevalence,
    row_blocks,
    row_range,
    row_sums,
    smallest,
)
from ..order import column_keys, content_draws
from ..schema import stored
from ..settings import Between

FEW_READS = 10  # a feature with this many is taken to be always detected
CLEAR_DIP = 3  # standard errors
BELL_FROM = 12  # expected reads: from here a skewed bell curve is within 0.002 of the binomial
WORKING_ARRAYS = 20  # for each cell being thinned; counting them keeps a block in the cache


@stored("detection")
@dataclass(frozen=True)
class Detection:
    """Denoisers and profilers drop features with few reads. Thinning must drop them too, or a
    thinned sample would give itself away by its many single reads."""

    unit: Annotated[int, Between(1, FEW_READS)]  # reads behind a value of 1
    chances: Annotated[Floats, FEW_READS + 1]  # that a feature with 0, 1, … reads is in the table

    @classmethod
    def fit(cls, reads: Matrix) -> "Detection":
        """Sampling alone gives no dip between the zeros and the commonest count. Where there is
        one, counts below the commonest would have been commoner still, as 1 / count."""
        unit, counts = _unit(reads), np.arange(FEW_READS + 1)
        cells = np.rint(reads.data[reads.data * unit < FEW_READS + 0.5] * unit).astype(np.int64)
        found = np.bincount(cells, minlength=len(counts))
        found[0] = reads.shape[0] * np.count_nonzero(prevalence(reads)) - reads.nnz
        peak, chances = 1 + found[1:].argmax(), np.ones(len(counts))
        if found[1] + CLEAR_DIP * np.sqrt(found[1] + found[peak]) < min(found[0], found[peak]):
            chances[:peak] = (found * counts)[:peak] / (found[peak] * peak)
        return cls(unit, chances)

    def __call__(self, counts: Floats) -> Floats:
        return self.chances[counts.clip(max=FEW_READS).astype(np.int64)]


def _unit(reads: Matrix) -> int:
    """Proportions come as multiples of each sample's smallest. If the next is usually 1.2 times
    that, then the smallest was five reads."""
    filled = np.diff(reads.indptr) > 0
    if not filled.any() or (smallest(reads)[filled] != 1).any():
        return 1
    above = np.where(reads.data > 1 + 1e-3, reads.data, np.inf)
    step = np.median(np.minimum.reduceat(above, reads.indptr[:-1][filled])) - 1
    return int(np.clip(np.rint(1 / step), 1, FEW_READS))


def matched_depths(depths: Floats, labels: Ints, ties: Floats) -> Floats:
    """For each sample, the least depth that any class has at the sample's rank in its own."""
    order = np.lexsort((ties, depths))
    classes = [order[labels[order] == label] for label in np.unique(labels)]
    quantiles = np.empty(len(depths))
    for rows in classes:
        quantiles[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return np.min([depths[rows[(quantiles * len(rows)).astype(int)]] for rows in classes], axis=0)


def match_depths(reads: Matrix, labels: Ints, seed: int, strata: Ints | None = None) -> Matrix:
    """A CSR table of reads, thinned until all classes have the same depths in each stratum."""
    depths, (ties, draws) = row_sums(reads), content_draws(reads, seed, column_keys(reads))
    strata, targets = np.zeros_like(labels) if strata is None else strata, depths.copy()
    for stratum in np.unique(strata):
        rows = (strata == stratum) & (depths > 0)
        if rows.any():
            targets[rows] = matched_depths(depths[rows], labels[rows], ties[rows])
    # Thinned samples are to look like those that set their depths.
    detection = Detection.fit(reads[targets >= depths])
    return thin(reads, targets.clip(1) / depths.clip(1), draws, detection)


def thin(reads: Matrix, kept: Floats, draws: Floats, detection: Detection) -> Matrix:
    """Keep each read of a CSR table with its sample's chance, by one uniform draw for each cell.

    A sample always keeps its commonest feature.
    """
    rows, cells = cell_rows(reads), reads.data.copy()
    thinned = np.flatnonzero(kept[rows] < 1 - 1e-9)
    for block in row_blocks(len(thinned), WORKING_ARRAYS):
        at = thinned[block]
        levels = draws[at]
        before = np.floor(cells[at] * detection.unit + _lower_digits(levels, 16))
        after = binomial_quantile(levels, before, kept[rows[at]])
        if detection.chances.min() < 1:
            after *= _lower_digits(levels, 32) * detection(before) < detection(after)
        cells[at] = after / detection.unit
    emptied = np.bincount(rows, cells, len(kept)) == 0
    if emptied.any():
        cells[emptied[rows] & (reads.data == row_range(reads)[1][rows])] = 1
    out = sparse.csr_matrix((cells, reads.indices.copy(), reads.indptr.copy()), reads.shape)
    out.eliminate_zeros()
    return out


def _lower_digits(draws: Floats, dropped_bits: int) -> Floats:
    """Further uniform draws, as good as independent of the first."""
    shifted = draws * 2.0**dropped_bits
    return shifted - np.floor(shifted)


def binomial_quantile(levels: Floats, counts: Floats, chance: Floats) -> Floats:
    """As `scipy.stats.binom.ppf`, and many times faster."""
    flipped = chance > 0.5
    chance, levels = np.minimum(chance, 1 - chance), np.where(flipped, 1 - levels, levels)
    mean, found = counts * chance, np.zeros(len(counts))
    at = np.flatnonzero(mean >= BELL_FROM)
    z, p = ndtri(levels[at]), chance[at]
    skewed = mean[at] + np.sqrt(mean[at] * (1 - p)) * z + (1 - 2 * p) * (z**2 - 1) / 6
    found[at] = np.rint(skewed).clip(0, counts[at])
    term = np.exp(counts * np.log1p(-chance))
    at = np.flatnonzero((mean < BELL_FROM) & (levels > term))
    term, rest, odds = term[at], (levels - term)[at], (chance / (1 - chance))[at]
    drawn = 0
    while len(at):
        term *= (counts[at] - drawn) * odds / (drawn + 1)
        drawn += 1
        found[at], rest = drawn, rest - term
        going = np.flatnonzero((rest > 1e-12) & (term > 0))
        at, term, rest, odds = at[going], term[going], rest[going], odds[going]
    return np.where(flipped, counts - found, found)
