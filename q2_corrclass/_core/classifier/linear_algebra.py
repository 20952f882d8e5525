"""Leading principal axes, and weighted class means."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh, qr

from ..arrays import Floats, Ints
from ..distortion import RANK_TOLERANCE

SPARE_AXES = 5  # searching for a few more axes than are wanted makes the wanted ones accurate


class Components(NamedTuple):
    """The leading principal axes of a centred table."""

    axes: Floats  # as rows
    values: Floats  # each one's variance beyond that of the last, which is taken for noise
    scores: Floats  # samples × axes
    variances: Floats  # of the features


def components(centred: Floats, count: int) -> Components:
    values, axes = leading_axes(centred, count, refinements=2)
    squares = np.einsum("ij,ij->j", centred, centred).astype(float)
    excess, scores = values - values.min(initial=np.inf), centred @ axes.T.astype(centred.dtype)
    return Components(axes, excess / len(centred), scores.astype(float), squares / len(centred))


def leading_axes(rows: Floats, count: int, refinements: int) -> tuple[Floats, Floats]:
    """About the `count` largest eigenvalues of rowsᵀ rows, and their axes, by subspace iteration.

    The fixed start mixes samples, so the order of the features makes no difference.
    """
    width = count + SPARE_AXES
    if min(rows.shape) > width:
        basis = np.random.default_rng(0).standard_normal((len(rows), width)).astype(rows.dtype)
        for _ in range(refinements):
            basis = qr(rows @ (basis.T @ rows).T, mode="economic", check_finite=False)[0]
        rows = basis.T @ rows
    rows = rows.astype(float)
    if len(rows) > width:  # then there are few features
        rows = qr(rows, mode="economic", check_finite=False)[1]
    values, mixes = eigh(rows @ rows.T, check_finite=False, driver="evd")
    kept = np.flatnonzero(values > RANK_TOLERANCE * values[-1])[::-1][:count]
    return values[kept], (mixes[:, kept] / np.sqrt(values[kept])).T @ rows


def class_means(x: Floats, labels: Ints, weights: Floats) -> Floats:
    """Classes × features; with a row of weights for each of several fits, one such for each."""
    members = (labels == np.arange(labels.max() + 1)[:, None]) * weights[..., None, :]
    members /= members.sum(axis=-1, keepdims=True)
    return (members.reshape(-1, len(labels)).astype(x.dtype) @ x).reshape(*members.shape[:-1], -1)
