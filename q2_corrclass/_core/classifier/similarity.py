"""Evidence from similar training samples: kernel ridge regression. It sees non-linear effects."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from ..arrays import Bools, Floats, Ints, row_blocks, row_squares
from ..order import at_most
from ..schema import stored
from .linear_algebra import Components
from .weights import SUBJECT_CORRELATION, discount, repeat_groups

MAX_LANDMARKS = 1024  # above this many samples, a seeded subset spans the kernel (Nyström)
# With more features than this, half as many do: the kernel is then nearly linear, and the evidence
# from abundance makes up for what they miss.
WIDE = 256
# Features that move together are less noisy, so the leading axes are stretched: the more, the
# further their part of the variance exceeds this.
STRETCH_FROM = 0.002
ROOTS_WEIGHT = 0.15  # ranks forget which features dominate a sample; root proportions restore it
LINEAR_WEIGHT = 0.2  # lets the kernel follow a trend beyond its nearest samples, if they are few
RIDGE = 0.1
JITTER = 1e-4  # keeps the equations solvable when two landmarks are the same
BLOCK_ROWS = 400  # enough for matrix products to reach their speed
TINY = 1e-12


@stored("kernel")
@dataclass(frozen=True)
class Kernel:
    """A map from samples to points, and the landmark points that samples are compared with."""

    stretch: Annotated[Floats, "kept", "axes"]
    typical_size: float
    roots_mean: Annotated[Floats, "dominant"]
    roots_scale: float
    landmarks: Annotated[NDArray[np.float32], "landmarks", "coordinates"]
    linear_weight: float = 0.05  # as in format 1

    def __post_init__(self) -> None:
        if self.typical_size <= 0:
            raise ValueError("the kernel's scale is not positive")

    def points(self, ranks: Floats, roots: Floats) -> Floats:
        """Ranks and their stretched axes, drawn halfway to one length, then root proportions."""
        parts = [ranks, ranks @ self.stretch.astype(ranks.dtype), roots - self.roots_mean]
        points = np.hstack(parts, dtype=ranks.dtype)
        ranked = points[:, : sum(self.stretch.shape)]
        ranked *= (row_squares(ranked)[:, None] * self.typical_size + TINY) ** -0.25
        points[:, ranked.shape[1] :] *= self.roots_scale
        return points

    def __call__(self, ranks: Floats, roots: Floats) -> Floats:
        """Samples × landmarks: a constant, a Cauchy kernel and a linear kernel, summed."""
        landmarks = self.landmarks.astype(ranks.dtype, copy=False)
        out, squares = np.empty((len(ranks), len(landmarks)), ranks.dtype), row_squares(landmarks)
        for rows in row_blocks(len(ranks), 1, BLOCK_ROWS):
            points = self.points(ranks[rows], roots[rows])
            products = points @ landmarks.T
            distances = row_squares(points)[:, None] + squares - 2 * products
            out[rows] = 1 + 1 / (1 + distances) + self.linear_weight * products
        return out


def fit_kernel(
    ranks: Floats, leading: Components, roots: Floats, seed: int
) -> tuple[Kernel, Floats, Floats]:
    """The kernel, its values for the training samples, and the penalty for `fit_ridges`."""
    total = leading.variances.sum() + TINY
    extra = np.sqrt(1 + leading.values / total / STRETCH_FROM) - 1
    kernel = Kernel(
        leading.axes.T * np.sqrt(extra),
        float(total + leading.values @ extra),
        roots.mean(axis=0),
        float(np.sqrt(ROOTS_WEIGHT / (roots.var(axis=0).sum() + TINY))),
        np.empty((0, 0), np.float32),
        LINEAR_WEIGHT,
    )
    most = MAX_LANDMARKS // 2 if ranks.shape[1] > WIDE else MAX_LANDMARKS
    chosen = at_most(np.arange(len(ranks)), most, seed)
    kernel = replace(kernel, landmarks=kernel.points(ranks[chosen], roots[chosen]).astype("f4"))
    similar = kernel(ranks, roots)
    among = similar[chosen]
    ridge = RIDGE + _unexplained(among, len(ranks))
    return kernel, similar, ridge * among + JITTER * np.eye(len(among))


def _unexplained(among_landmarks: Floats, samples: int) -> float:
    """The variance of a sample that the landmarks miss. It acts as noise, and so adds to the ridge.

    The last landmarks, given those before them, stand in for the samples that are not landmarks.
    """
    count = len(among_landmarks)
    if count == samples:
        return 0.0
    factor = linalg.cholesky(among_landmarks + RIDGE / 100 * np.eye(count), check_finite=False)
    return float(np.mean(np.diag(factor)[-count // 16 :] ** 2) * (1 - count / samples))


def fit_ridges(
    similar: Floats, penalty: Floats, labels: Ints, subjects: Ints, weights: Floats, outs: Bools
) -> list[Floats]:
    """Landmarks × classes: regress class membership on the kernel, with classes weighted equally.
    There is one fit without each row of `outs`, which do not overlap, and last one on all samples.

    Repeats of a subject share part of their noise. Subtracting part of their mean makes the noise
    independent, as in a random-intercept model. What the `weights` say of batches goes into the
    targets, since a fit that passes through every sample takes no notice of weights.
    """
    group, repeats = repeat_groups(labels, subjects)
    remains = np.sqrt((1 - SUBJECT_CORRELATION) * discount(repeats))
    totals = np.bincount(labels, discount(repeats))
    evened = np.sqrt(totals.mean() / totals)[labels]
    targets = (
        np.eye(len(totals))[labels] * (weights / discount(repeats) * remains / evened)[:, None]
    )
    if repeated := repeats.max() > 1:
        means = sparse.csr_matrix((1 / repeats, (group, np.arange(len(group))))) @ similar

    def sums(part: Bools) -> tuple[Floats, Floats, Floats]:
        every, gram = np.flatnonzero(part), np.zeros(penalty.shape, order="F")
        moments = np.zeros((len(gram), len(totals)))
        for rows in (every[block] for block in row_blocks(len(every), 1, BLOCK_ROWS)):
            if repeated:
                design = similar[rows] - (1 - remains[rows, None]) * means[group[rows]]
                design *= evened[rows, None]
            else:
                design = similar[rows] * (remains * evened)[rows, None]
            gram = linalg.blas.dsyrk(1.0, design.T, 1.0, gram, lower=True, overwrite_c=True)
            moments += design.T @ targets[rows]
        return gram, moments, (remains * evened)[every] @ targets[every]

    def solve(gram: Floats, moments: Floats, masses: Floats) -> Floats:
        moments = moments * (masses.mean() / masses)  # a fold does not take evenly from the classes
        moments -= moments.mean(axis=1, keepdims=True)
        _, found, failed = linalg.lapack.dposv(gram, moments, lower=True, overwrite_a=True)
        assert not failed
        return found

    parts, whole = [sums(out) for out in outs], sums(outs.sum(axis=0) == 0)
    for part in parts:
        for total, more in zip(whole, part):
            total += more
    whole[0][:] += penalty.T
    return [solve(*map(np.subtract, whole, part)) for part in parts] + [solve(*whole)]
