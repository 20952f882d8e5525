"""The directions in which a set of samples varies most."""

import numpy as np

from ..arrays import Floats
from ..classifier.linear_algebra import leading_axes

RANK = 20  # about as many biclusters as a reader can take in
REFINEMENTS = 3
LEAST_KEPT = 0.1  # of an axis's variance: that of the noise is only estimated
ROUNDING = 1e-6  # of the first axis's variance, in single precision


def principal_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The samples' places along the leading axes, and those axes as rows."""
    values, axes = leading_axes(centred, RANK, REFINEMENTS)
    axes = axes[values > ROUNDING * values.max(initial=0)].astype(centred.dtype)
    return (centred @ axes.T).astype(float), axes


def denoised_axes(centred: Floats) -> tuple[Floats, Floats]:
    """The same, with each axis shortened by the variance that noise alone would give it."""
    points, axes = principal_axes(centred)
    squares, spare = np.square(points).sum(axis=0), np.subtract(centred.shape, len(axes))
    left = max(float(np.einsum("ij,ij->i", centred, centred).sum()) - squares.sum(), 0)
    edge = left / max(spare.prod(), 1) * np.sqrt(centred.shape).sum() ** 2
    kept = np.sqrt((1 - edge / squares).clip(min=LEAST_KEPT))
    return points * kept, axes * kept[:, None]
