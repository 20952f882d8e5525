"""The classification rule of Racedo 2021, as printed (Eq. 31 to 33)."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints
from ..distortion import Correlations, correlations, distortion
from ..resources import map_threads
from ..schema import stored

# Each sample needs an eigenproblem of the class's rank for every class and artificial dimension.
# At this rank that is about a third of a second per sample and class.
MAX_RANK = 500
USUAL_MAX_DIMENSION = 10  # the terms of φ cancel more and more beyond this
MAX_DIMENSIONS = 1000  # values in the grid


@stored("published-rule")
@dataclass(frozen=True)
class Published:
    classes: Annotated[tuple[Correlations, ...], "classes"]
    dimensions: Annotated[Ints, "dimensions"]
    alpha: float

    def __post_init__(self) -> None:
        if not 0 < len(self.dimensions) <= MAX_DIMENSIONS or self.dimensions.min() < 2:
            raise ValueError(f"there must be 1 to {MAX_DIMENSIONS} dimensions, of 2 or more")
        if not 0 < self.alpha < 1 or max(len(g.values) for g in self.classes) > MAX_RANK:
            raise ValueError("its alpha or its rank is out of range")

    def __len__(self) -> int:
        return len(self.classes)

    def affinities(self, x: Floats) -> Floats:
        """ψ̄, samples × classes (Eq. 32 and 33)."""
        cases = list(product(self.classes, self.dimensions.tolist()))
        phi = map_threads(
            lambda case: distortion(case[0], x, case[1], self.alpha), cases, "Distortions"
        )
        shape = len(self.classes), len(self.dimensions), len(x)
        return (1 / np.reshape(phi, shape)).mean(axis=1).T


def fit_published(
    x: Floats, labels: Ints, alpha: float, max_dimension: int | None, step: int
) -> Published:
    """The paper lets no artificial dimension exceed the smallest class, so the grid stops there."""
    sizes = np.bincount(labels)
    if sizes.min() < 2:
        raise ValueError("The published rule needs at least 2 samples in every class.")
    largest = min(max_dimension or USUAL_MAX_DIMENSION, sizes.min())
    classes = tuple(correlations(x[labels == label]) for label in range(len(sizes)))
    return Published(classes, np.arange(2, largest + 1, step), float(alpha))


def require_small_rank(labels: Ints, features: int) -> None:
    largest = np.bincount(labels).max()
    if min(largest - 1, features) > MAX_RANK:
        raise ValueError(
            f"The published rule is too slow for a class of {largest:,} samples with "
            f"{features:,} features: its limit is {MAX_RANK + 1} samples a class, or {MAX_RANK} "
            "features. Use the calibrated rule, or raise min_prevalence to keep fewer features."
        )
