"""The default rule: four kinds of evidence per class, weighted by how they fare when held out."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix
from ..composition import Prior
from ..preparation.scale import Scale
from ..schema import stored
from .abundance import Abundance
from .centring import Centres
from .combiner import EVIDENCE, Combiner
from .coordinates import Axes, Coordinates
from .drift import Drift, measure
from .ranks import Ranks
from .similarity import Kernel
from .structure import Structure


class Views(NamedTuple):
    """Samples as each kind of evidence takes them."""

    similar: Floats
    ranks: Floats
    log_ratios: Floats

    def rows(self, chosen: Bools) -> "Views":
        return Views(*(view[chosen] for view in self))


@stored("evidence")
@dataclass(frozen=True)
class Evidence:
    ridge: Annotated[Floats, "landmarks", "classes"]
    abundance: Abundance
    structure: Structure

    def __call__(self, views: Views) -> Floats:
        return gather(views, self.ridge, self.abundance, self.structure)


def gather(
    views: Views, ridge: Floats, abundance: Abundance, structure: Structure | None
) -> Floats:
    """Samples × classes × kinds, in the order of `EVIDENCE`. Those of no structure are 0."""
    found = np.zeros((len(views.ranks), ridge.shape[1], len(EVIDENCE)))
    found[..., 0], found[..., 1] = views.similar @ ridge, abundance(views.ranks)
    if structure:
        found[..., 2] = structure.fit(views.log_ratios)
        found[..., 3] = structure.log_affinity(views.log_ratios)
    return found


@stored("calibrated-rule")
@dataclass(frozen=True)
class Calibrated:
    dominant: Annotated[Ints, "dominant"]
    ranks: Ranks
    kernel: Kernel
    evidence: Evidence
    combiner: Combiner
    drift: Drift | None = None  # if depth is not to count
    centres: Centres | None = None  # what a new batch is centred on
    shift: Coordinates | None = None  # one row, once the rule is centred for a batch

    def __post_init__(self) -> None:
        landmarks, coordinates = self.kernel.landmarks.shape
        expected = sum(self.kernel.stretch.shape) + len(self.dominant)
        if (landmarks, coordinates) != (len(self.evidence.ridge), expected):
            raise ValueError("its landmarks have the wrong shape")

    def __len__(self) -> int:
        return len(self.combiner.offsets)

    def coordinates(self, x: Matrix, scale: Scale, prior: Prior, compared: Ints) -> Coordinates:
        """Samples on the kept features, with what is due to their depth or batch taken out."""
        found = measure(x, Axes(scale, prior, compared, self.dominant, self.ranks), self.drift)
        return found + self.shift if self.shift else found

    def judge(self, found: Coordinates) -> tuple[Floats, Floats, Floats]:
        """Probabilities, ψ̄ and the standardised evidence."""
        similar = self.kernel(found.ranks, found.roots)
        evidence = self.evidence(Views(similar, found.ranks, found.log_ratios))
        standardised = self.combiner.standardise(evidence)
        return self.combiner.probabilities(standardised), np.exp(evidence[..., -1]), standardised
