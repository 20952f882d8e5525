"""Simulated counts for the usage examples. None of this is real data."""

import numpy as np

from .._core.arrays import Floats, Ints


def sequence(rng: np.random.Generator, levels: Floats, depths: Floats) -> Floats:
    proportions = levels / levels.sum(axis=1, keepdims=True)
    return rng.multinomial(depths.astype(np.int64), proportions).astype(float)


def marked(
    seed: int, per_class: int = 60, features: int = 60, shifted: int = 6, linked: int = 6
) -> tuple[Floats, Ints]:
    """Counts in which class 1 has more of the first `shifted` features, and the next `linked`
    features move together in class 1 only, with unchanged means and variances."""
    rng = np.random.default_rng(seed)
    labels = np.repeat([0, 1], per_class)
    noise = rng.standard_normal((len(labels), features))
    noise[labels == 1, :shifted] += 1
    module = np.s_[per_class:, shifted : shifted + linked]
    noise[module] = 0.5 * noise[module] + np.sqrt(0.75) * rng.standard_normal((per_class, 1))
    levels = np.exp(rng.normal(0, 1, features) + noise)
    return sequence(rng, levels, rng.lognormal(9, 0.5, len(labels))), labels
