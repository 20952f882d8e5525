"""What a classifier keeps to tell that a sample is unlike every class."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, Matrix, row_squares
from ..exemplars import Exemplars, fit_exemplars
from ..novelty import Neighbourhood, Points, check_width
from ..preparation.scale import Scale
from ..schema import stored


@stored("class-profiles")
@dataclass(frozen=True)
class ClassProfiles:
    """Exemplars of the classes. A version-1 model has their mean profiles in place of those."""

    classes: tuple[Neighbourhood, ...]
    weights: Annotated[Floats, None]  # of the kept features, if distances are not by direction
    root: float = 0.25
    exemplars: Exemplars | None = None
    count: int = 0  # of the classes, where there are exemplars

    @classmethod
    def fit(
        cls, x: Matrix, scale: Scale, order: Ints, labels: Ints, subjects: Ints
    ) -> "ClassProfiles":
        exemplars = fit_exemplars(x, scale, order, labels, subjects, classes=True)
        return cls((), np.empty(0), exemplars=exemplars, count=int(labels.max()) + 1)

    def __len__(self) -> int:
        return self.count or len(self.classes)

    def check(self, width: int, kept: int, by_direction: bool) -> None:
        if self.exemplars:
            self.exemplars.check(width)
        elif len(self.weights) != kept * (not by_direction):
            raise ValueError("its scales do not match its features")
        else:
            check_width(self.classes, width if by_direction else kept)

    def novelty(self, x: Matrix, kept: Ints) -> Floats:
        from sklearn.preprocessing import normalize

        if self.exemplars:
            return self.exemplars.novelty(x)
        scaled = len(self.weights)
        profiles = (
            x[:, kept] * self.weights if scaled else normalize(x.power(self.root), copy=False)
        )
        points = Points(profiles, row_squares(profiles))
        return np.min([each.novelty(points) for each in self.classes], axis=0)
