"""Studies in which the right answer is known, made from one population's counts.

Tidy simulations hide faults that real sparsity shows. Each case takes a samples × features table of
counts: a real one from `benchmarks.studies.populations`, or `population()` where there is no data.
"""

import numpy as np


def population(seed=0, samples=200, features=300, depth=10_000):
    """Counts as sparse and uneven as a gut survey's: a few dominant features and a long tail,
    features that a host carries or lacks, correlated guilds, and depths that vary fivefold."""
    rng = np.random.default_rng(seed)
    guilds = rng.standard_normal((6, features)) * (rng.random((6, features)) < 0.3)
    shared = rng.standard_normal((samples, 6)) @ guilds
    rank = np.arange(1, features + 1)
    logs = -1.5 * np.log(rank + 3) + 0.8 * shared + 1.2 * rng.standard_normal(shared.shape)
    carriage = 2.2 - 2.8 * np.sqrt(rank / features) + rng.normal(0, 0.4, features)
    carried = carriage + 0.5 * shared + rng.standard_normal(shared.shape) > 0
    amounts = (np.exp(logs) * carried)[:, rng.permutation(features)]
    depths = (depth * rng.lognormal(0, 0.4, samples)).astype(np.int64)
    return rng.multinomial(depths, as_proportions(amounts)).astype(float)


def as_proportions(x):
    return x / np.maximum(x.sum(axis=1, keepdims=True), np.finfo(float).tiny)


def thin(x, kept, rng):
    """Each read survives with the chance `kept`, which is broadcast against the table."""
    return rng.binomial(x.astype(np.int64), kept).astype(float)


def halves(x, rng, size=160):
    """Up to `size` samples, in two classes that mean nothing."""
    chosen = rng.permutation(len(x))[:size]
    return x[chosen], np.arange(len(chosen)) % 2


def depth_only(x, rng, kept=0.1, size=160):
    """Class 1 is sequenced less deeply, and nothing else differs."""
    x, labels = halves(x, rng, size)
    return thin(x, np.array([1, kept])[labels, None], rng), labels


def depth_spread(x, rng, size=160):
    """Half of class 1 is five times deeper than class 0, and half five times shallower."""
    x, labels = halves(x, rng, size)
    return thin(x, np.resize([0.2, 1, 0.2, 0.04], len(x))[:, None], rng), labels


def depth_denoised(x, rng, least=5, size=160):
    """As `depth_only`, after a denoiser has dropped whatever has fewer than `least` reads."""
    x, labels = depth_only(x, rng, size=size)
    return x * (x >= least), labels


def abundance_only(x, rng, size=160):
    """Each class recovers each feature with its own efficiency; their dependence is the same."""
    x, labels = halves(x, rng, size)
    efficiency = np.exp(rng.normal(0, 2, (2, x.shape[1])).clip(max=0))
    return thin(x, efficiency[labels], rng), labels


def five_lowered(x, rng, size=600):
    """Five of the thirty commonest features are a hundred times rarer in class 1."""
    x, labels = halves(x, rng, size)
    commonest = np.argsort(-np.count_nonzero(x, axis=0), kind="stable")[:30]
    lowered = np.isin(np.arange(x.shape[1]), rng.choice(commonest, 5, replace=False))
    return thin(x, np.where(np.outer(labels, lowered), 0.01, 1), rng), labels


def uncorrelated(x, labels, rng):
    """Real classes keep each feature's distribution, and lose all dependence between features."""
    shuffled = np.empty_like(x)
    for label in np.unique(labels):
        shuffled[labels == label] = rng.permuted(x[labels == label], axis=0)
    return shuffled, labels


def duplicated(x, rng, fraction=0.3, size=160):
    """Classes that mean nothing, with the first samples entered again at the end."""
    x, labels = halves(x, rng, size)
    rows = np.r_[: len(x), : int(fraction * len(x))]
    return x[rows], labels[rows]


def by_covariate(x, rng, size=160):
    """Most cases and few controls take a drug that lowers a third of the features tenfold.
    Given the drug, the classes are alike. Returns the table, the labels and who takes it."""
    x, labels = halves(x, rng, size)
    drug = rng.random(len(x)) < np.array([0.2, 0.8])[labels]
    affected = rng.random(x.shape[1]) < 1 / 3
    return thin(x, np.where(np.outer(drug, affected), 0.1, 1), rng), labels, drug


def cloud(x, rng, size=200, depth=20_000):
    """One logistic-normal population with the table's own covariance: gradients, no subgroups."""
    logs = np.log(x[:, np.count_nonzero(x, axis=0) >= 0.2 * len(x)] + 0.5)
    logs -= logs.mean(axis=1, keepdims=True)
    mean = logs.mean(axis=0)
    drawn = mean + rng.standard_normal((size, len(x))) @ (logs - mean) / np.sqrt(len(x) - 1)
    return rng.multinomial(depth, as_proportions(np.exp(drawn))).astype(float)
