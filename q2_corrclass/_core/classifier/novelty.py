"""Whether a sample is unlike every class."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import sparse, stats

from ..arrays import Bools, Floats, Ints, Matrix, cell_rows, dense, row_dots, row_squares
from ..distortion import CONSTANT
from .linear_algebra import class_means

FALSE_ALARMS = 0.005  # the share of a class's own new samples that may fall beyond its limit
ROOT = 0.25  # abundances are compared as fourth roots, so that no one feature decides
TINY = 1e-12


@dataclass(frozen=True)
class Novelty:
    """Each class's mean profile, and how far from it the class's own samples reach."""

    centres: Annotated[Floats, "classes", "profile"]
    scale: Annotated[Floats, None]  # per feature of a continuous table; otherwise empty
    limits: Annotated[Floats, "classes"]

    def unlike(self, x: Matrix) -> Bools:
        profiles, continuous = _profiles(x, self.scale), len(self.scale) > 0
        distances = _distances(
            profiles @ self.centres.T,
            row_squares(profiles)[:, None],
            row_squares(self.centres),
            continuous,
        )
        return (distances - self.limits).min(axis=1) > 0


def fit_novelty(x: Matrix, labels: Ints, subjects: Ints) -> Novelty:
    """A limit bounds the distances of samples from their class's mean without their own subject.

    `x` is dense if it is continuous and CSR if not.
    """
    continuous = not sparse.issparse(x)
    scale = np.empty(0)
    if continuous:
        spread = x.std(axis=0)
        scale = 1 / np.where(spread > CONSTANT * np.abs(x).max(axis=0), spread, 1)
    profiles = _profiles(x, scale)
    centres = class_means(profiles, labels, np.ones(len(labels)))
    limits = [
        _limit(profiles[labels == label], subjects[labels == label], centre, continuous)
        for label, centre in enumerate(centres)
    ]
    return Novelty(centres, scale, np.array(limits))


def _limit(profiles: Matrix, subjects: Ints, centre: Floats, continuous: bool) -> float:
    _, subject, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return float(np.finfo(float).max)
    own = profiles
    if len(sizes) < len(subject):
        own = sparse.csr_matrix((np.ones(len(subject)), (subject, range(len(subject))))) @ own
        own = own[subject]
    total, others = centre * len(subject), len(subject) - sizes[subject]
    distances = _distances(
        (profiles @ total - row_dots(profiles, own)) / others,
        row_squares(profiles),
        (total @ total - 2 * (own @ total) + row_squares(own)) / others**2,
        continuous,
    )
    reach = stats.t.isf(FALSE_ALARMS, len(sizes) - 1) * np.sqrt(1 + 1 / len(sizes))
    return float(distances.mean() + reach * distances.std(ddof=1) + np.sqrt(TINY))


def _profiles(x: Matrix, scale: Floats) -> Matrix:
    if len(scale):
        return dense(x) * scale
    profiles = x.copy()
    profiles.data **= ROOT
    profiles.data /= np.sqrt(row_squares(profiles))[cell_rows(x)]
    return profiles


def _distances(products: Floats, squares: Floats, others: Floats, continuous: bool) -> Floats:
    """Euclidean for continuous values; otherwise from the cosine, unbounded as overlap vanishes."""
    if continuous:
        return np.sqrt(np.maximum(squares + others - 2 * products, 0))
    cosines = products / np.sqrt(np.maximum(squares * others, TINY))
    return np.sqrt(-np.log(np.clip(cosines, TINY, 1)))
