"""Choosing markers one at a time, and weighing them: forward selection for a ridge discriminant."""

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import log_softmax

from ..arrays import Floats, Ints, Matrix, dense
from ..classifier.linear_algebra import class_means

# Correlations among markers are trusted as far as the study outweighs this many samples without
# any. In a small study a second witness of the same signal is then worth more than a weak new one.
PRIOR_SAMPLES = 80
NOISE_RATIO = 2  # the ridge of the regression on all features, as noise variance over signal's
HALFWAY = 0.4  # the quantile of a feature that is in every sample at which its signal is a half
# Selection flatters the scores, so a factor scales them to log-odds. Its prior is log-normal.
USUAL_FACTOR, FACTOR_DEVIATION = 0.7, 0.6
FACTORS = 0.01, 20.0
TINY = 1e-12


def signals(values: Matrix, centres: Floats, halves: Floats) -> Matrix:
    """v / (v + half): it rises like a rank, keeps zero at zero, and can be worked out by hand."""
    if sparse.issparse(values):
        cells = values.data / (values.data + halves[values.indices])
        return sparse.csr_matrix((cells, values.indices, values.indptr), values.shape)
    return (values - centres) / (np.abs(values - centres) + halves)


def fit_signals(values: Matrix) -> tuple[Floats, Floats]:
    """Each feature's centre, and how far above it the signal is a half.

    That is near the median for a feature in every sample, and falls to the least value seen for
    a rare one, whose presence says more than its amount. Only continuous values are centred.
    """
    if not sparse.issparse(values):
        centres = np.median(values, axis=0)
        halves = 2 * np.abs(values - centres).mean(axis=0)
        return centres, np.where(halves > 0, halves, 1)
    cells = values.tocsc()
    seen = np.diff(cells.indptr)
    ordered = cells.data[np.lexsort((cells.data, np.arange(len(seen)).repeat(seen)))]
    place = cells.indptr[:-1] + (HALFWAY * (seen - 1) * seen / values.shape[0]).astype(int)
    return np.zeros(len(seen)), np.append(ordered, 1.0)[np.where(seen > 0, place, -1)]


def search(x: Matrix, labels: Ints, weights: Floats, most: int) -> tuple[Ints, Floats]:
    """Columns in the order chosen, each adding most to those before it; and the slopes (sizes ×
    markers × classes) of the discriminant of the first one, the first two, and so on."""
    fractions, ridge = weights / weights.sum(), PRIOR_SAMPLES / weights.sum()
    means = dense(class_means(x, labels, weights))
    centre = means.mean(axis=0)
    variance = fractions @ (x.power(2) if sparse.issparse(x) else x**2) - centre**2
    scale = (variance + TINY) ** -0.5
    shifts = (means - centre) * scale
    aims = (shifts + _smoothed(x, centre, scale, shifts, weights)) / 2
    left, unexplained = aims.copy(), np.full(x.shape[1], 1 + ridge)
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
    shifts, aims = shifts[:, order].T, aims[:, order].T
    total = within + shifts @ shifts.T / len(means)
    slopes = np.zeros((len(order), len(order), len(means)))
    for size in range(1, len(order) + 1):
        # Regression finds the directions, and a discriminant along them gives the classes' scores.
        axes = np.linalg.solve(total[:size, :size], aims[:size])
        inverse = np.linalg.pinv(axes.T @ within[:size, :size] @ axes, 1e-10, hermitian=True)
        slopes[size - 1, :size] = axes @ inverse @ axes.T @ shifts[:size]
    return order, slopes * scale[order, None]


def _smoothed(x: Matrix, centre: Floats, scale: Floats, shifts: Floats, weights: Floats) -> Floats:
    """The classes' shifts as a ridge regression on all features sees them.

    A shift that related features bear out grows, and one that may be a fluke shrinks.
    """
    fractions, between = weights / weights.sum(), shifts.var(axis=0)
    signal = weights.sum() * between / (len(shifts) - 1)
    trust = np.sqrt(1 + signal)  # or a few strong markers would be smeared over their neighbours
    ridge, width = NOISE_RATIO * trust @ trust / weights.sum(), len(scale)

    def correlated(slopes: Floats) -> Floats:
        scores = x @ (slopes * trust * scale)
        return scale * (fractions * scores @ x - centre * (fractions @ scores))

    system = LinearOperator(
        (width, width), lambda v: trust * correlated(v) + ridge * v, dtype=float
    )
    slopes = np.array([cg(system, trust * shift, atol=0)[0] for shift in shifts[1:]])
    slopes = np.vstack([-slopes.sum(axis=0), slopes])  # the shifts sum to zero, and so do these
    # A ridge shrinks, so the fitted scores are put back on the scale of the labels.
    fitted = np.vdot(slopes * trust, shifts) / len(shifts) / (len(shifts) - 1)
    return np.array([correlated(each) for each in slopes]) / (fitted + TINY)


def intercepts(slopes: Floats, means: Floats) -> Floats:
    """Sizes × classes, such that a sample midway between two classes' means is a toss-up."""
    return -np.einsum("smc,cm->sc", slopes, (means + means.mean(axis=0)) / 2)


def calibrate(scores: Floats, labels: Ints, weights: Floats) -> tuple[float, float]:
    """The factor that makes held-out scores log-odds, and the loss that is left, in nats."""

    def loss(factor: float) -> float:
        logs = log_softmax(factor * scores, axis=1)[np.arange(len(labels)), labels]
        return (np.log(factor / USUAL_FACTOR) / FACTOR_DEVIATION) ** 2 / 2 - weights @ logs

    best = minimize_scalar(loss, bounds=FACTORS, method="bounded", options={"xatol": 1e-4})
    return best.x, best.fun
