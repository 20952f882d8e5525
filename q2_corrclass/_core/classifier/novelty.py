"""What a classifier keeps to tell that a sample is unlike every class."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse, stats

from ..arrays import Floats, Ints, Matrix, row_dots, row_squares
from ..distortion import CONSTANT
from ..exemplars import Exemplars, fit_exemplars
from ..novelty import Neighbourhood, Points, check_width
from ..preparation.scale import Scale
from ..schema import stored
from .linear_algebra import class_means

FALSE_ALARMS, ROOT, TINY = 0.005, 0.25, 1e-12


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


def fit_profiles(
    x: Matrix, kept: Ints, scale: Scale, labels: Ints, subjects: Ints
) -> ClassProfiles:
    """A limit bounds the distances of samples from their class's mean without their own subject."""
    weights, by_direction = np.empty(0), scale.zero_is_absent
    if not by_direction:
        deviation, size = x[:, kept].std(axis=0), np.abs(x[:, kept]).max(axis=0)
        weights = 1 / np.where(deviation > CONSTANT * size, deviation, 1)
    profiles, classes = _profiles(x, kept, weights, ROOT), []
    for label, centre in enumerate(class_means(profiles, labels, np.ones(len(labels)))):
        limit = _limit(profiles[labels == label], subjects[labels == label], centre, by_direction)
        classes.append(around(centre, limit, by_direction))
    return ClassProfiles(tuple(classes), weights)


def around(centre: Floats, limit: float, by_direction: bool) -> Neighbourhood:
    """Between directions, a limit on √(−log cosine) becomes one on the chord."""
    if by_direction:
        centre = centre / np.sqrt(centre @ centre + TINY**2)
        limit = float(np.sqrt(2 - 2 * np.exp(-(min(limit, 10) ** 2)))) + TINY
    return Neighbourhood(Points(centre[None], row_squares(centre[None])), 1, limit)


def _limit(profiles: Matrix, subjects: Ints, centre: Floats, by_direction: bool) -> float:
    _, subject, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return float(np.finfo(float).max)
    own = profiles
    if len(sizes) < len(subject):
        own = sparse.csr_matrix((np.ones(len(subject)), (subject, range(len(subject))))) @ own
        own = own[subject]
    total, others = centre * len(subject), len(subject) - sizes[subject]
    products, squares = (profiles @ total - row_dots(profiles, own)) / others, row_squares(profiles)
    rest = (total @ total - 2 * (own @ total) + row_squares(own)) / others**2
    if by_direction:  # unbounded as the overlap vanishes, and so nearer to a bell curve
        cosines = products / np.sqrt(np.maximum(squares * rest, TINY))
        distances = np.sqrt(-np.log(np.clip(cosines, TINY, 1)))
    else:
        distances = np.sqrt(np.maximum(squares + rest - 2 * products, 0))
    reach = stats.t.isf(FALSE_ALARMS, len(sizes) - 1) * np.sqrt(1 + 1 / len(sizes))
    return float(distances.mean() + reach * distances.std(ddof=1) + np.sqrt(TINY))


def _profiles(x: Matrix, kept: Ints, weights: Floats, root: float) -> Matrix:
    from sklearn.preprocessing import normalize

    return x[:, kept] * weights if len(weights) else normalize(x.power(root), copy=False)
