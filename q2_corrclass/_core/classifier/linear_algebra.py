"""Leading principal axes, and weighted class means."""

import numpy as np

from ..arrays import Floats, Ints
from ..distortion import spectrum

SPARE_AXES = 5  # searching for a few more axes than are wanted makes the wanted ones accurate


def leading_axes(rows: Floats, count: int, refinements: int) -> tuple[Floats, Floats]:
    """About the `count` largest eigenvalues of rowsᵀ rows, and their axes, by subspace iteration.

    The fixed start mixes samples, so the order of the features makes no difference.
    """
    width = count + SPARE_AXES
    if min(rows.shape) > width:
        basis = np.random.default_rng(0).standard_normal((len(rows), width)).astype(rows.dtype)
        for _ in range(refinements):
            basis = np.linalg.qr(rows @ (basis.T @ rows).T)[0]
        rows = basis.T @ rows
    values, axes = spectrum(rows.astype(float))
    return values[:count], axes[:count]


def class_means(x: Floats, labels: Ints, weights: Floats) -> Floats:
    membership = (labels == np.arange(labels.max() + 1)[:, None]) * weights
    return (membership / membership.sum(axis=1, keepdims=True)).astype(x.dtype) @ x
