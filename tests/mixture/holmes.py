"""The Dirichlet-multinomial mixture, written out densely from SciPy's distributions.

`x` is samples × features, and `alpha` is types × features.
"""

import numpy as np
from scipy import stats
from scipy.special import gammaln, logsumexp


def log_beta(alpha):
    return gammaln(alpha).sum(axis=-1) - gammaln(alpha.sum(axis=-1))


def log_densities(x, alpha):
    """Samples × types: B(x + alpha) / B(alpha), times the multinomial coefficient."""
    coefficient = gammaln(x.sum(axis=1) + 1) - gammaln(x + 1).sum(axis=1)
    return np.transpose([log_beta(x + row) - log_beta(row) + coefficient for row in alpha])


def log_likelihood(x, alpha, weights):
    return logsumexp(log_densities(x, alpha), b=weights, axis=1).sum()


def memberships(x, alpha, weights):
    joint = log_densities(x, alpha) + np.log(weights)
    return np.exp(joint - logsumexp(joint, axis=1, keepdims=True))


def log_prior(alpha):
    """Of log alpha, where alpha is Gamma with a shape and a rate of 0.1."""
    return (stats.gamma.logpdf(alpha, 0.1, scale=10) + np.log(alpha)).sum()


def laplace(x, alpha, weights, step=1e-3):
    """The negative log evidence, with each type's Hessian by finite differences."""
    log_determinant, moves = 0, step * np.eye(x.shape[1])
    for row, inside in zip(alpha, memberships(x, alpha, weights).T):

        def at(move, row=row, inside=inside):
            moved = row[None] * np.exp(move)
            return inside @ log_densities(x, moved)[:, 0] + log_prior(moved)

        hessian = [[at(a + b) - at(a - b) - at(b - a) + at(-a - b) for a in moves] for b in moves]
        log_determinant += np.linalg.slogdet(np.divide(hessian, -4 * step**2))[1]
    parameters = alpha.size + len(weights) - 1
    peak = log_likelihood(x, alpha, weights) + log_prior(alpha)
    return -peak - parameters / 2 * np.log(2 * np.pi) + log_determinant / 2


def draw(rng, alpha, sizes, depth=2000):
    """Counts from the model, and each sample's type."""
    types = np.repeat(np.arange(len(sizes)), sizes)
    depths = np.broadcast_to(depth, len(types))
    x = [rng.multinomial(n, rng.dirichlet(alpha[t])) for n, t in zip(depths, types)]
    return np.array(x, float), types
