"""Samples as the calibrated rule measures them, and amounts by which they can be moved."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, Matrix, dense, row_blocks
from ..composition import Prior, per_total
from ..preparation.scale import Scale
from ..schema import stored
from .ranks import Ranks


@stored("coordinates")
@dataclass(frozen=True)
class Coordinates:
    """A row is a sample, or a mean or a difference of samples."""

    ranks: Annotated[Floats, "points", "kept"]
    roots: Annotated[Floats, "points", "dominant"]  # of the dominant features' proportions
    log_ratios: Annotated[Floats, "points", "compared"]

    @property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        return self.ranks, self.roots, self.log_ratios

    def mixed(self, weights: Floats) -> "Coordinates":
        """A weighted sum of the rows, for each row of `weights`."""
        return Coordinates(*((weights.astype(p.dtype) @ p).astype(float) for p in self.parts))

    def __add__(self, other: "Coordinates") -> "Coordinates":
        return Coordinates(*(mine + its for mine, its in zip(self.parts, other.parts)))

    def move(self, weights: Floats, steps: "Coordinates") -> None:
        """Add to each row its weighted sum of the steps, in place."""
        for part, step in zip(self.parts, steps.parts):
            amounts, step = weights.astype(part.dtype), step.astype(part.dtype)
            for rows in row_blocks(*part.shape):
                part[rows] += amounts[rows] @ step


@dataclass(frozen=True)
class Axes:
    """What takes samples, on the kept features, to their coordinates."""

    scale: Scale
    prior: Prior
    compared: Ints
    dominant: Ints
    ranks: Ranks

    def __call__(self, x: Matrix, ranks: Floats | None = None) -> Coordinates:
        roots = np.empty((x.shape[0], 0))
        if len(self.dominant):
            roots = np.sqrt(dense(x[:, self.dominant]) * per_total(x)[:, None])
        return Coordinates(
            self.ranks(x, self.scale) if ranks is None else ranks,
            roots,
            self.scale.log_ratios(x, self.prior, self.compared),
        )
