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
    whole, fraction = np.divmod(counts[small], 1)
    roots[small] = _summed(whole, kept[small])
    # A fractional count is a mixture of the whole counts on either side.
    mixed = small[fraction > 0]
    above = _summed(np.ceil(counts[mixed]), kept[mixed])
    roots[mixed] += fraction[fraction > 0] * (above - roots[mixed])
    return roots


def _summed(counts: Floats, kept: Floats) -> Floats:
    kept = np.minimum(kept, 1 - NEGLIGIBLE)
    total, cells = np.zeros(len(counts)), np.arange(len(counts))
    chance, odds = np.exp(counts * np.log1p(-kept)), kept / (1 - kept)
    drawn = 0
    while len(cells):
        added = np.zeros(len(cells))
        for _ in range(4):  # several terms between the costlier steps that drop finished cells
            ratio = (counts - drawn) * odds / (drawn + 1)
            drawn += 1
            chance *= ratio
            added += chance * np.sqrt(drawn)
        total[cells] += added
        going = np.flatnonzero((counts > drawn) & ((chance > NEGLIGIBLE) | (ratio > 1)))
        cells, counts, chance, odds = cells[going], counts[going], chance[going], odds[going]
    return total
