"""φ: how much a sample distorts a group's correlation structure (Racedo 2021, Eq. 8 to 32)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from .arrays import Floats, Ints, row_blocks
from .schema import stored

RANK_TOLERANCE = 1e-10  # eigenvalues this far below the largest are rounding error
CONSTANT = 1e-9  # a feature whose deviation is this far below its size counts as constant
LEAST_PHI = 1e-30  # keeps 1/φ finite for a sample that distorts nothing
TALL = 1.2  # with fewer features than this per component, the small eigenproblem saves nothing
NO_ANGLE = 1e-11  # a turn this small is rounding error, which must not decide a class
SMALL_ANGLE = 1e-3  # below this, an arc cosine has lost too many digits


@stored("correlations")
@dataclass(frozen=True)
class Correlations:
    """A group's means b, deviations σ, and the eigenvalues and axes of its correlation matrix S."""

    mean: Annotated[Floats, "compared"]
    scale: Annotated[Floats, "compared"]
    values: Annotated[Floats, "rank"]
    axes: Annotated[Floats, "rank", "compared"]

    def __post_init__(self) -> None:
        if (self.scale <= 0).any() or (self.values <= 0).any():
            raise ValueError("a class's deviations and eigenvalues are not all positive")
        if len(self.values) > len(self.mean):
            raise ValueError("a class has more axes than features")


def correlations(group: Floats) -> Correlations:
    """Eq. 8, 9 and 11, without forming S when the group has fewer samples than features.

    A constant feature correlates with nothing, itself included, and has the deviation 1.
    """
    mean, deviation = group.mean(axis=0), group.std(axis=0, ddof=1)
    varies = deviation > CONSTANT * np.abs(mean)
    scale = np.where(varies, deviation, 1.0)
    rows = (group - mean) * varies / (scale * np.sqrt(len(group) - 1))
    return Correlations(mean, scale, *spectrum(rows))


def spectrum(rows: Floats) -> tuple[Floats, Floats]:
    """The positive eigenvalues of rowsᵀ rows, descending, and its eigenvectors as rows."""
    _, singular, axes = np.linalg.svd(rows, full_matrices=False)
    kept = singular**2 > RANK_TOLERANCE * singular[0] ** 2
    return singular[kept] ** 2, axes[kept]


def components_needed(values: Floats, alpha: float) -> Ints:
    """Eq. 13: the fewest components that explain at least 1 − α, along the last axis."""
    explained = np.cumsum(values, axis=-1)
    return (explained < (1 - alpha) * explained[..., -1:]).sum(axis=-1) + 1


def phi_terms(values: Floats, moved: Floats, angles: Floats) -> Floats:
    """The terms of Eq. 14."""
    return np.maximum(values, moved) * (values - moved) * angles


def phi_between(one: Correlations, other: Correlations, alpha: float) -> float:
    """|φ| between two groups' correlation matrices (Eq. 14), over components that both have."""
    if not (len(one.values) and len(other.values)):
        return 0.0
    needed = max(int(components_needed(group.values, alpha)) for group in (one, other))
    used = slice(min(needed, len(one.values), len(other.values)))
    angles = axis_angles(one.axes[used], other.axes[used])
    return float(abs(phi_terms(one.values[used], other.values[used], angles).sum()))


def distortion(group: Correlations, x: Floats, dimension: int, alpha: float | None) -> Floats:
    """|φ| for each row of `x` added to a group of `dimension` artificial samples.

    With `alpha`, this is the paper's φ. With None, every component of the group counts, and
    the terms are unsigned so that they cannot cancel.
    """
    rank, features = group.axes.shape
    phi = np.zeros(len(x))
    eigenproblem = _Tall(group) if features < TALL * rank else _Wide(group)
    for rows in row_blocks(len(x), eigenproblem.cells):
        # Eq. 18, 25 and 30 collapse to S̃ = W (S + u uᵀ) W, where W² = 1 / (1 + u²).
        u = (x[rows] - group.mean) * (np.sqrt(dimension / (dimension**2 - 1)) / group.scale)
        if rank == 0:  # a group without any structure gains a whole axis, at a right angle
            phi[rows] = np.pi / 2 * (u * u / (1 + u * u)).sum(axis=1) ** 2
            continue
        moved, angles = eigenproblem.solve(u, 1 / (1 + u * u), precise=alpha is not None)
        terms = phi_terms(group.values, moved[:, :rank], angles * (angles > NO_ANGLE))
        if alpha is None:
            phi[rows] = np.abs(terms).sum(axis=1)
        else:
            used = np.maximum(*(components_needed(v, alpha) for v in (group.values, moved)))
            phi[rows] = np.abs(terms.sum(axis=1, where=np.arange(rank) < used[:, None]))
    # With two features the axes cannot turn a little, so φ is often 0. The nearer class then wins.
    distance = (((x - group.mean) / group.scale) ** 2).sum(axis=1) if (phi == 0).any() else 0
    return np.where(phi == 0, LEAST_PHI * (1 + distance), phi)


def axis_angles(axes: Floats, others: Floats) -> Floats:
    """Angles between unit vectors along the last axis, whichever way each of them points."""
    cosines = np.einsum("...i,...i->...", axes, others)
    apart = others - cosines[..., None] * axes
    return np.arctan2(np.sqrt(np.einsum("...i,...i->...", apart, apart)), np.abs(cosines))


class _Tall:
    """S has nearly full rank, so S̃ is decomposed as it is."""

    def __init__(self, group: Correlations) -> None:
        self.axes = group.axes
        self.correlation = group.axes.T * group.values @ group.axes
        self.cells = 8 * self.correlation.size

    def solve(self, u: Floats, w2: Floats, precise: bool) -> tuple[Floats, Floats]:
        w = np.sqrt(w2)
        distorted = self.correlation + u[:, :, None] * u[:, None]
        distorted *= w[:, :, None]
        distorted *= w[:, None]
        moved, vectors = np.linalg.eigh(distorted)
        leading = vectors.transpose(0, 2, 1)[:, ::-1][:, : len(self.axes)]
        return moved[:, ::-1], axis_angles(self.axes, leading)


class _Wide:
    """With S = FᵀF, S̃ = BᵀB for B = [F; u] W, and B Bᵀ has the same eigenvalues but is small."""

    def __init__(self, group: Correlations) -> None:
        self.axes, self.roots = group.axes, np.sqrt(group.values)
        rank, features = group.axes.shape
        self.cells = features + rank * rank
        # Axis i times axis j for i ≤ j, which turns V D Vᵀ for many diagonals D into one product.
        self.upper = np.triu_indices(rank)
        self.pair = np.zeros((rank, rank), int)
        self.pair[self.upper] = self.pair.T[self.upper] = np.arange(len(self.upper[0]))

    def solve(self, u: Floats, w2: Floats, precise: bool) -> tuple[Floats, Floats]:
        w, roots = np.sqrt(w2), self.roots
        rank = len(roots)
        weighted, twice = np.split(self._sandwiches(np.vstack([w, w2])), 2)
        gram = np.empty((len(u), rank + 1, rank + 1))
        gram[:, :rank, :rank] = twice * np.outer(roots, roots)
        gram[:, rank, :rank] = gram[:, :rank, rank] = (u * w2) @ self.axes.T * roots
        gram[:, rank, rank] = np.einsum("ij,ij,ij->i", u, u, w2)
        moved, vectors = np.linalg.eigh(gram)
        moved = np.maximum(moved[:, ::-1], LEAST_PHI)
        # Column j of `mix` combines the rows of B into the j-th axis of S̃.
        mix = vectors[:, :, :0:-1] / np.sqrt(moved[:, None, :rank])
        cosines = np.einsum("sij,sij,i->sj", mix[:, :rank], weighted, roots)
        cosines += mix[:, rank] * ((u * w) @ self.axes.T)
        angles = np.arccos(np.minimum(np.abs(cosines), 1))
        if precise:
            for sample in np.flatnonzero((angles < SMALL_ANGLE).any(axis=1)):
                rows = np.vstack([self.axes * roots[:, None], u[sample]]) * w[sample]
                angles[sample] = axis_angles(self.axes, mix[sample].T @ rows)
        return moved, angles

    def _sandwiches(self, diagonals: Floats) -> Floats:
        """V D Vᵀ for each diagonal D."""
        left, right = self.upper
        packed = np.empty((len(diagonals), len(left)))
        for pairs in row_blocks(len(left), 8 * self.axes.shape[1]):
            packed[:, pairs] = diagonals @ (self.axes[left[pairs]] * self.axes[right[pairs]]).T
        return packed[:, self.pair]
