"""Whether another sample could equal this one by chance, as shallow samples often do."""

import numpy as np
from scipy.special import gammaln, xlogy

from ..arrays import Bools, Floats, Ints, Matrix, cell_rows, dense, row_blocks, row_sums
from .abundances import Abundances
from .scale import Scale

# Of the number of equals that chance would give a sample. The chances below are upper bounds, so
# even among thousands of samples none should have one.
BY_CHANCE = 1e-4
LEAST_RIVALS = 0.1  # new samples may have a depth that no other training sample has
NEIGHBOURS = 200  # samples that show how much presence varies
MOST_COPIES = 4  # a pattern of presence that recurs more often is a type of sample, not a slip


def distinctive(x: Matrix, scale: Scale, marks: Ints) -> Bools:
    """The samples that only a copy would equal. `marks` are their fingerprints."""
    if isinstance(scale, Abundances):
        reads = scale.as_reads(x)
        chance = _same_reads(reads) + np.log(_rivals(row_sums(reads), marks))
    else:
        chance = _same_features(x, marks) if scale.zero_is_absent else _same_values(x)
        chance += np.log(len(marks))
    return chance < np.log(BY_CHANCE)


def _same_reads(x: Matrix) -> Floats:
    """The log-probability of just these reads, from the composition that makes them likeliest."""

    def term(reads: Floats) -> Floats:
        reads = np.minimum(reads, 1e9)  # beyond that the difference is lost in rounding
        return gammaln(reads + 1) - xlogy(reads, reads) + reads

    return term(row_sums(x)) - np.bincount(cell_rows(x), term(x.data), x.shape[0])


def _rivals(depths: Floats, marks: Ints) -> Floats:
    """How many other samples have each sample's depth, or could be expected to."""
    known = np.sort(depths[np.unique(marks, return_index=True)[1]].round())

    def others(reach: Floats | float) -> Floats:
        inside = known.searchsorted(depths + reach, "right") - known.searchsorted(depths - reach)
        return (inside - 1) / (2 * reach)

    return np.maximum(np.maximum(others(0.5), others(0.5 + depths / 10)), LEAST_RIVALS)


def _same_features(x: Matrix, marks: Ints) -> Floats:
    """Where the nearest other sample differs in d features, none differ with probability e⁻ᵈ."""
    _, first, code, repeats = np.unique(marks, True, True, True)
    richness, others = row_sums(x), first[:NEIGHBOURS]
    apart = richness[:, None] + richness[others] - 2 * dense(x @ x[others].T)
    nearest = np.minimum(apart.min(axis=1, where=apart > 0, initial=np.inf), richness)
    return np.where(repeats[code] > MOST_COPIES, 0, -nearest)


def _same_values(x: Floats) -> Floats:
    """Each distinct value of a sample is taken to be measured to one digit."""
    blocks = (np.sort(x[rows], axis=1) for rows in row_blocks(*x.shape))
    return np.log(0.1) * np.concatenate([(np.diff(block) > 0).sum(axis=1) for block in blocks])
