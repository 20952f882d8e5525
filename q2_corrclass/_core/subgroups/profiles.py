"""The scale on which samples are compared, and the features that take part."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse

from ..arrays import Bools, Floats, Ints, Matrix, as_csr, check_codes, dense, row_blocks, row_sums
from ..composition import smallest
from ..order import at_most, content_order
from ..resources import require_memory
from ..values import Reading
from .rarefying import common_depth, expected_root

MAX_SAMPLES = 4000  # the search is quadratic in samples; this many show a subgroup of 1% well
COPIES = 4  # dense arrays of the examined block's size that are alive at once
WORKING_ARRAYS = 20  # for each cell being rarefied; counting them keeps a block in the cache
CONSTANT = 1e-12  # a spread this small beside the mean is only rounding


@dataclass(frozen=True)
class Profiler:
    """Turns samples into profiles over `features`, each sample without regard to any other.

    Counts and proportions become the root of their share at a common depth. Continuous
    features are standardised, and presence stays as it is.
    """

    reading: Reading
    depth: float
    width: int
    features: Annotated[Ints, "profile"]
    centre: Annotated[Floats, "profile"]
    scale: Annotated[Floats, "profile"]

    def __post_init__(self) -> None:
        check_codes(self.features, self.width, "features")
        if self.depth <= 0 or (self.scale <= 0).any():
            raise ValueError("a depth or scale is not positive")

    def rescale(self, x: Matrix) -> Matrix:
        """The first step, which keeps every feature and leaves a sparse table sparse."""
        return _rescale(x, self.reading, self.depth)

    def select(self, rescaled: Matrix, columns: Ints | slice = slice(None)) -> Floats:
        """The second step: dense profiles, or some of their columns."""
        profiles = dense(rescaled[:, self.features[columns]])
        if self.reading.kind == "continuous":
            return (profiles - self.centre[columns]) / self.scale[columns]
        return profiles


@dataclass(frozen=True)
class Training:
    """A table made ready to learn from. Rows are those not empty, in an order set by content."""

    profiler: Profiler
    rows: Ints
    examined: Ints  # rows that are not shallow, and no more than MAX_SAMPLES of them
    shallow: Bools  # too few reads to be rarefied to the common depth
    rescaled: Matrix

    def profiles(self, rows: Ints, columns: Ints | slice = slice(None)) -> Floats:
        return self.profiler.select(self.rescaled[rows], columns)


def prepare(x: Matrix, reading: Reading, max_features: int, needed: Ints | None = None) -> Training:
    """Profile the `max_features` most variable features (0 for all), and any that are `needed`."""
    rows, columns = content_order(x)
    rows = rows[~reading.empty(x)[rows]]
    if not len(rows):
        raise ValueError("Every sample in the table is empty. Check how the table was filtered.")
    shallow, depth = np.zeros(x.shape[0], bool), 1.0
    if reading.kind in ("counts", "proportions"):
        totals = row_sums(_as_reads(x, reading))
        depth = common_depth(totals[rows])
        shallow = totals < depth
    examined = at_most(rows[~shallow[rows]], MAX_SAMPLES)
    rescaled = _rescale(x, reading, depth)
    mean, spread = _moments(rescaled[examined])
    varies = spread > CONSTANT * np.abs(mean)
    ranked = columns[np.argsort(-spread[columns].astype(np.float32), kind="stable")]
    chosen = np.zeros(x.shape[1], bool)
    chosen[ranked[varies[ranked]][: max_features or None]] = True
    chosen[ranked[:1] if needed is None or not len(needed) else needed] = True
    features = columns[chosen[columns]]
    require_memory(
        COPIES * 8.0 * len(examined) * len(features),
        f"Comparing {len(examined):,} samples on {len(features):,} features",
        "Set max_features to keep fewer features.",
    )
    scale = np.where(varies, spread, 1)
    profiler = Profiler(reading, depth, x.shape[1], features, mean[features], scale[features])
    return Training(profiler, rows, examined, shallow, rescaled)


def _rescale(x: Matrix, reading: Reading, depth: float) -> Matrix:
    if reading.kind == "continuous":
        return x
    x = _as_reads(x, reading)
    if reading.kind != "presence":
        totals = np.repeat(row_sums(x), np.diff(x.indptr))
        for cells in row_blocks(x.nnz, WORKING_ARRAYS):
            x.data[cells] = expected_root(x.data[cells], depth / totals[cells]) / np.sqrt(depth)
    return x


def _as_reads(x: Matrix, reading: Reading) -> Matrix:
    """A CSR copy. Among proportions, a sample's smallest share is taken to be one read."""
    x = as_csr(x).copy()
    x.eliminate_zeros()
    if reading.kind == "proportions":
        x.data /= np.repeat(smallest(x), np.diff(x.indptr))
    return x


def _moments(x: Matrix) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation, without a dense copy."""
    samples, features = x.shape
    mean = np.asarray(x.sum(axis=0)).ravel() / samples
    squares: Matrix
    if sparse.issparse(x):
        squares = np.bincount(x.indices, (x.data - mean[x.indices]) ** 2, features)
        squares = squares + (samples - np.bincount(x.indices, minlength=features)) * mean**2
    else:
        squares = sum(((x[rows] - mean) ** 2).sum(axis=0) for rows in row_blocks(*x.shape))
    return mean, np.sqrt(squares / samples)
