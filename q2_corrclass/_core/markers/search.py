"""Choosing markers one at a time, and weighing them: forward selection for a ridge discriminant."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ..arrays import Floats, Ints, Matrix, dense
from ..classifier.linear_algebra import class_means

# Correlations among markers are trusted as far as the study outweighs this many samples without
# any. In a small study a second witness of the same signal is then worth more than a weak new one.
PRIOR_SAMPLES = 120
VARIANCE_FLOOR = 0.15  # of the mean variance: a feature seen in a few samples is easily a fluke
CONFIDENCE_DEVIATION = 2.0  # of the prior on the factor that turns scores into log-odds...
CONFIDENCES = 0.01, 20.0  # ...and its limits
TINY = 1e-12


def signals(values: Matrix, centres: Floats, halves: Floats) -> Matrix:
    """v / (v + half): it rises like a rank, keeps zero at zero, and can be worked out by hand."""
    if sparse.issparse(values):
        cells = values.data / (values.data + halves[values.indices])
        return sparse.csr_matrix((cells, values.indices, values.indptr), values.shape)
    return (values - centres) / (np.abs(values - centres) + halves)


def fit_signals(values: Matrix) -> tuple[Floats, Floats]:
    """Each feature's centre, and how far above it the signal is a half.

    That is the median for a feature in every sample, and falls to the least value seen for a rare
    one, whose presence says more than its amount. Only continuous values are centred.
    """
    if not sparse.issparse(values):
        centres = np.median(values, axis=0)
        halves = 2 * np.abs(values - centres).mean(axis=0)
        return centres, np.where(halves > 0, halves, 1)
    cells = values.tocsc()
    seen = np.diff(cells.indptr)
    ordered = cells.data[np.lexsort((cells.data, np.arange(len(seen)).repeat(seen)))]
    place = cells.indptr[:-1] + (seen - 1) * seen // (2 * values.shape[0])
    return np.zeros(len(seen)), np.append(ordered, 1.0)[np.where(seen > 0, place, -1)]


def search(x: Matrix, labels: Ints, weights: Floats, most: int) -> tuple[Ints, Floats]:
    """Columns in the order chosen, each adding most to those before it; and the slopes (sizes ×
    markers × classes) of the discriminant of the first one, the first two, and so on."""
    fractions, ridge = weights / weights.sum(), PRIOR_SAMPLES / weights.sum()
    means = dense(class_means(x, labels, weights))
    centre = means.mean(axis=0)
    variance = fractions @ (x.power(2) if sparse.issparse(x) else x**2) - centre**2
    scale = (variance + VARIANCE_FLOOR * variance.mean() + TINY) ** -0.5
    shifts = (means - centre) * scale
    left, unexplained = shifts.copy(), np.full(x.shape[1], 1 + ridge)
    order = np.empty(min(most, x.shape[1]), np.int64)
    factor = np.zeros((len(order), x.shape[1]))  # of the features' correlations, by Cholesky
    for step in range(len(order)):
        gains = ((left**2).sum(axis=0) / unexplained).round(12)  # equal features go by their order
        gains[order[:step]] = -1
        best = order[step] = gains.argmax()
        covariances = (fractions * dense(x[:, [best]]).ravel()) @ x - centre[best] * centre
        root = np.sqrt(unexplained[best])
        factor[step] = (covariances * scale * scale[best] - factor[:, best] @ factor) / root
        left -= np.outer(left[:, best] / root, factor[step])
        unexplained = np.maximum(unexplained - factor[step] ** 2, TINY)
    noise = (dense(x[:, order]) - means[:, order][labels]) * scale[order]
    within = noise.T * fractions @ noise + np.diag(1 + ridge - (variance * scale**2)[order])
    slopes = np.zeros((len(order), len(order), len(means)))
    for size in range(1, len(order) + 1):
        solved = np.linalg.solve(within[:size, :size], shifts[:, order[:size]].T)
        slopes[size - 1, :size] = solved * scale[order[:size], None]
    return order, slopes


def intercepts(slopes: Floats, means: Floats) -> Floats:
    """Sizes × classes, such that a sample midway between two classes' means is a toss-up."""
    return -np.einsum("smc,cm->sc", slopes, (means + means.mean(axis=0)) / 2)


def calibrate(scores: Floats, labels: Ints, weights: Floats) -> tuple[float, float]:
    """The factor that makes held-out scores log-odds, and the loss that is left, in nats."""

    def loss(factor: float) -> float:
        logs = log_softmax(factor * scores, axis=1)[np.arange(len(labels)), labels]
        return (factor / CONFIDENCE_DEVIATION) ** 2 / 2 - weights @ logs

    best = minimize_scalar(loss, bounds=CONFIDENCES, method="bounded", options={"xatol": 1e-4})
    return best.x, best.fun
