"""What a classifier keeps to tell that a sample is unlike every class."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Floats, Ints, Matrix, row_squares
from ..exemplars import Calibration, Exemplars
from ..novelty import Neighbourhood, Points, check_width
from ..schema import stored
from ..study import Study


def class_exemplars(study: Study) -> Calibration:
    def calibrate() -> Calibration:
        order, groups = study.scale.order(study.x)[0], (study.labels.codes, study.subjects.codes)
        return Calibration(study.x, study.scale, order, *groups, classes=True)

    return study.once("exemplars", calibrate)


@stored("class-profiles")
@dataclass(frozen=True)
class ClassProfiles:
    """Exemplars of the classes. A version-1 model has their mean profiles in place of those."""

    classes: tuple[Neighbourhood, ...]
    weights: Annotated[Floats, None]  # of the kept features, if distances are not by direction
    root: float = 0.25
    exemplars: Exemplars | None = None
    count: int = 0  # nothing reads it, but stored models hold it

    @classmethod
    def fit(cls, study: Study) -> "ClassProfiles":
        return cls((), np.empty(0), exemplars=class_exemplars(study).exemplars())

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
