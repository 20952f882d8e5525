"""Square roots of counts that do not depend on sequencing depth: rarefying, averaged exactly."""

import numpy as np

from ..arrays import Floats

ENOUGH_READS = 1000  # a sample this deep may set the common depth, however deep the others are
SHALLOW_FRACTION = 0.1  # below that, failed libraries must not cost every other sample its detail
LARGE_MEAN = 20  # from here a second-order expansion is within 0.02% of the sum
NEGLIGIBLE = 1e-7  # the tail of a binomial beyond this changes no digit that matters


def common_depth(totals: Floats) -> float:
    """The depth of the shallowest sample, disregarding a few that are very shallow."""
    floor = min(ENOUGH_READS, float(np.quantile(totals, SHALLOW_FRACTION, method="lower")))
    return float(totals[totals >= floor].min())


def expected_root(counts: Floats, kept: Floats) -> Floats:
    """E[√Y] for Y ~ Binomial(count, kept). Where kept ≥ 1, counts are simply scaled up."""
    mean = counts * kept
    roots = np.sqrt(mean) * (1 - np.maximum(1 - kept, 0) / (8 * np.maximum(mean, LARGE_MEAN)))
    small = np.flatnonzero((mean < LARGE_MEAN) & (kept < 1))
    counts, kept, whole = counts[small], kept[small], np.floor(counts[small])
    found = _summed(whole, kept)
    if len(mixed := np.flatnonzero(counts > whole)):  # a mixture of the whole counts on either side
        above = _summed(whole[mixed] + 1, kept[mixed])
        found[mixed] += (counts - whole)[mixed] * (above - found[mixed])
    roots[small] = found
    return roots


def _summed(counts: Floats, kept: Floats) -> Floats:
    """Each term is √y times the chance of y, and follows from the one before."""
    kept = np.minimum(kept, 1 - NEGLIGIBLE)
    odds = kept / (1 - kept)
    term = np.exp(counts * np.log1p(-kept)) * counts * odds
    total, cells, drawn = term.copy(), np.arange(len(counts)), 1
    left = counts - 1
    while len(cells):
        added = np.zeros(len(cells))
        for _ in range(8):  # several terms between the costlier steps that drop finished cells
            term *= left
            term *= odds
            term *= (drawn * (drawn + 1)) ** -0.5
            added += term
            left -= 1
            drawn += 1
        total[cells] += added
        going = np.flatnonzero((left * odds > drawn) | (term > NEGLIGIBLE))
        cells, term, left, odds = cells[going], term[going], left[going], odds[going]
    return total
