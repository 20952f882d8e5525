"""Thinning reads, so that classes are sequenced alike and depth cannot pass for biology."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ..arrays import Floats, Ints, Matrix, cell_rows, row_blocks, row_range, row_sums
from ..order import column_keys, content_draws

BELL_FROM = 12  # expected reads: from here a skewed bell curve is within 0.002 of the binomial
WORKING_ARRAYS = 20  # for each cell being thinned; counting them keeps a block in the cache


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
    return thin(reads, targets.clip(1) / depths.clip(1), draws, least_count(reads))


def least_count(reads: Matrix) -> int:
    """A table whose single reads were removed, as denoisers do, must get no new ones."""
    return 2 if reads.data.min(initial=np.inf) == 2 else 1


def thin(reads: Matrix, kept: Floats, draws: Floats, least: int) -> Matrix:
    """Keep each read of a CSR table with its sample's chance, by one uniform draw for each cell.

    Counts that fall below `least` are dropped, but a sample always keeps its commonest feature.
    """
    rows, cells = cell_rows(reads), reads.data.copy()
    thinned = np.flatnonzero(kept[rows] < 1 - 1e-9)
    for block in row_blocks(len(thinned), WORKING_ARRAYS):
        at = thinned[block]
        # The draw's lower digits round a fraction of a read up or down.
        counts = np.floor(cells[at] + draws[at] * 2**20 % 1)
        counts = binomial_quantile(draws[at], counts, kept[rows[at]])
        cells[at] = counts * (counts >= least)
    emptied = np.bincount(rows, cells, len(kept)) == 0
    if emptied.any():
        cells[emptied[rows] & (reads.data == row_range(reads)[1][rows])] = least
    out = sparse.csr_matrix((cells, reads.indices.copy(), reads.indptr.copy()), reads.shape)
    out.eliminate_zeros()
    return out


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
