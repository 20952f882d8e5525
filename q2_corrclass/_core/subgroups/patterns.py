"""Patterns: the rows of a table of samples × biclusters."""

import numpy as np

from ..arrays import Bools, Ints


def pattern_numbers(patterns: Bools) -> Ints:
    """A number for each sample, shared by the samples with the same pattern."""
    return np.unique(_keys(patterns), return_inverse=True)[1]


def commonest_first(patterns: Bools) -> tuple[Bools, Ints]:
    """The different patterns, and each sample's row among them."""
    numbers = pattern_numbers(patterns)
    sizes, first = np.bincount(numbers), np.unique(numbers, return_index=True)[1]
    order = np.argsort(sizes, kind="stable")[::-1]
    return patterns[first[order]], np.argsort(order)[numbers]


def find_rows(known: Bools, patterns: Bools) -> Ints:
    """Where each pattern stands among the known ones, or -1."""
    numbers = pattern_numbers(np.vstack([known, patterns]))
    rows = np.full(len(numbers), -1)
    rows[numbers[: len(known)]] = np.arange(len(known))
    return rows[numbers[len(known) :]]


def _keys(patterns: Bools) -> np.ndarray:
    """Each as bytes, which sort far faster than rows. One is added, so that none is empty."""
    packed = np.ones((len(patterns), -(-patterns.shape[1] // 8) + 1), np.uint8)
    packed[:, :-1] = np.packbits(patterns, axis=1)
    return packed.view(f"S{packed.shape[1]}").ravel()
