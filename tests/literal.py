"""Racedo 2021 equation by equation, with none of the product's code or shortcuts."""

import numpy as np


def pretreat(counts):
    out = []
    for x in np.asarray(counts, float):
        n, m = x.sum(), len(x)
        t, s = 1 / m, m
        zero = t * s / (n + s)
        replaced = np.where(x == 0, zero, x / n * (1 - zero * (x == 0).sum()))  # Eq. 4
        closed = 100 * replaced / replaced.sum()  # Eq. 5
        out.append(np.log(closed / np.exp(np.log(closed).mean())))  # Eq. 6
    return np.array(out)


def decompose(matrix):
    values, vectors = np.linalg.eigh(matrix)  # Eq. 11
    return values[::-1], vectors[:, ::-1]


def needed(values, alpha):  # Eq. 13
    return int(np.argmax(np.cumsum(values) / values.sum() >= 1 - alpha)) + 1


def phi(before, after, alpha):  # Eq. 14
    (values, vectors), (moved, turned) = before, after
    rank = np.count_nonzero(values > 1e-10 * values[0])
    total = 0.0
    for j in range(min(rank, max(needed(values, alpha), needed(moved, alpha)))):
        same_way = turned[:, j] * np.sign(vectors[:, j] @ turned[:, j])
        angle = 2 * np.arcsin(np.linalg.norm(vectors[:, j] - same_way) / 2)  # the arc cosine
        total += max(values[j], moved[j]) * (values[j] - moved[j]) * angle
    return total


def distorted(b, sigma, correlation, x, n):
    new_b = n / (n + 1) * b + x / (n + 1)  # Eq. 18
    shift = new_b - b
    new_sigma = np.sqrt((n - 1) / n * sigma**2 + shift**2 + (x - new_b) ** 2 / n)  # Eq. 25
    ratio, moved, normed = sigma / new_sigma, shift / new_sigma, (x - new_b) / new_sigma
    return (  # Eq. 30
        (n - 1) / n * ratio[:, None] * correlation * ratio
        + np.outer(moved, moved)
        + np.outer(normed, normed) / n
    )


def affinities(groups, new, dimensions=(2, 4, 6, 8, 10), alpha=0.05):
    """ψ̄ of each pretreated new sample to each pretreated group."""
    out = np.empty((len(new), len(groups)))
    for g, group in enumerate(groups):
        b, sigma = group.mean(axis=0), group.std(axis=0, ddof=1)
        normed = (group - b) / sigma  # Eq. 8
        correlation = normed.T @ normed / (len(group) - 1)  # Eq. 9
        before = decompose(correlation)
        for i, x in enumerate(new):
            afters = (decompose(distorted(b, sigma, correlation, x, n)) for n in dimensions)
            out[i, g] = np.mean([1 / abs(phi(before, after, alpha)) for after in afters])  # 32, 33
    return out
