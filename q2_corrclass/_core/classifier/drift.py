"""How sequencing depth alone moves a sample's coordinates, so that the move can be undone.

A shallow sample loses its rare features, and would pass for whichever class has fewer of them.
Thinning the training samples shows how far each feature drifts, with nothing else changed.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, Matrix, row_sums
from ..order import at_most, column_keys, content_draws
from ..preparation.depth import Detection, thin
from ..preparation.scale import Scale
from ..schema import stored
from .coordinates import Axes, Coordinates

COPIES, MOST_COPIES = 2, 200  # thinned, of each sample and in all: drift is then known to 0.01
LEAST_KEPT, MOST_KEPT = 0.01, 0.5  # of a copy's reads
KNOTS = 8  # depths at which the drift is kept; it is linear in log depth between them
SMOOTHING = 0.05  # in copies: carries the drift on evenly through depths that few of them cross


@stored("depth-drift")
@dataclass(frozen=True)
class Drift:
    depths: Annotated[Floats, "points"]  # ascending; the last is the deepest training sample's
    corrections: Coordinates  # at each of them, toward the training samples' own depths
    keys: Annotated[Ints, "kept"]  # seed each feature's draws, wherever it stands in the table
    detection: Detection

    def __post_init__(self) -> None:
        if len(self.depths) < 2 or (np.diff(self.depths, prepend=0) <= 0).any():
            raise ValueError("its depths are not positive and ascending")

    def within_reach(self, x: Matrix, scale: Scale) -> Matrix:
        """Training says nothing of greater depths than its own, so deeper samples are thinned."""
        reads = scale.as_reads(x)
        kept = self.depths[-1] / row_sums(reads).clip(1)
        if kept.min(initial=1) >= 1:
            return reads
        return thin(reads, kept, content_draws(reads, 0, self.keys)[1], self.detection)

    def correct(self, found: Coordinates, depths: Floats) -> None:
        found.move(_between(self.depths, depths), self.corrections)


def measure(x: Matrix, axes: Axes, drift: Drift | None) -> Coordinates:
    """New samples' coordinates, with any drift undone."""
    if drift is None:
        return axes(x)
    x = drift.within_reach(x, axes.scale)
    found = axes(x)
    drift.correct(found, axes.scale.reads(x))
    return found


def fit_drift(x: Matrix, found: Coordinates, axes: Axes, seed: int) -> Drift:
    """Regress the moves of thinned copies on the depths that they went from and to."""
    reads = axes.scale.as_reads(x)
    depths, keys, detection = row_sums(reads), column_keys(reads), Detection.fit(reads)
    rows = at_most(np.tile(np.arange(len(depths)), COPIES), MOST_COPIES, seed)
    rng = np.random.default_rng(seed)
    kept = rng.permutation(np.geomspace(LEAST_KEPT, MOST_KEPT, len(rows)))
    copies = reads[rows]
    draws = content_draws(copies, rng.integers(2**32, size=len(rows)), keys)[1]
    copies = thin(copies, kept, draws, detection)
    deepest = max(depths.max(), 2.0)
    knots = np.geomspace(np.clip(np.median(depths) * LEAST_KEPT, 1, deepest / 2), deepest, KNOTS)
    at_own = _between(knots, depths)
    steps = _between(knots, axes.scale.reads(copies)) - at_own[rows]
    bends, usual = np.diff(np.eye(KNOTS), 2, axis=0), at_own.mean(axis=0)
    # Only differences are seen, so the mean correction of the training samples is set to zero.
    system = steps.T @ steps + SMOOTHING * bends.T @ bends + np.outer(usual, usual)
    solver = np.linalg.solve(system + 1e-6 * np.eye(KNOTS), steps.T)
    before = Coordinates(*(part[rows] for part in found.parts))
    return Drift(knots, before.mixed(solver) + axes(copies).mixed(-solver), keys, detection)


def _between(knots: Floats, depths: Floats) -> Floats:
    """Samples × knots: the weights that interpolate in log depth."""
    logs, at = np.log(depths.clip(1)), np.log(knots)
    return np.transpose([np.interp(logs, at, unit) for unit in np.eye(len(knots))])
