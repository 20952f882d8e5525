"""Cross-validation folds and label shuffles that keep each subject's samples together."""

import numpy as np

from .arrays import Ints


def subject_codes(subjects: Ints | None, samples: int) -> Ints:
    """Subjects numbered from 0 without gaps. With none given, each sample is its own."""
    return np.arange(samples) if subjects is None else np.unique(subjects, return_inverse=True)[1]


def class_counts(labels: Ints, subjects: Ints) -> Ints:
    """Subjects × classes: how many samples each subject has in each class."""
    counts = np.zeros((subjects.max() + 1, labels.max() + 1), np.int64)
    np.add.at(counts, (subjects, labels), 1)
    return counts


def assign_folds(labels: Ints, subjects: Ints | None, folds: int, seed: int | list[int]) -> Ints:
    """Each sample's fold, stratified by class. Without classes, pass zeros as labels.

    There are fewer folds than asked for when a class has fewer subjects than that. Subjects are
    dealt out from the largest down, each to the fold with the fewest subjects of its rarest class,
    and among those to the one that holds the least of its classes.
    """
    subjects = subject_codes(subjects, len(labels))
    counts = class_counts(labels, subjects)
    present = counts > 0
    subjects_per_class = present.sum(axis=0)
    folds = max(2, min(folds, subjects_per_class[subjects_per_class > 0].min()))
    fractions = counts / np.maximum(counts.sum(axis=0), 1)
    rarest = np.where(present, subjects_per_class, np.inf).argmin(axis=1)
    rng = np.random.default_rng(seed)
    # The jitter lets subjects of like size trade places, so that repeats differ.
    size = counts.sum(axis=1) * rng.uniform(0.5, 1, len(counts))
    seats, load = np.zeros((2, folds, counts.shape[1]))
    fold_of = np.empty(len(counts), np.int64)
    order = np.lexsort((-size, subjects_per_class[rarest]))
    single = counts.sum(axis=1)[order] == 1
    for subject in order[~single]:
        taken = seats[:, rarest[subject]]
        fold = np.lexsort((load.sum(axis=1), load @ fractions[subject], taken))[0]
        fold_of[subject] = fold
        seats[fold] += present[subject]
        load[fold] += fractions[subject]
    for label in np.flatnonzero(subjects_per_class):  # single samples just go round the folds
        dealt = order[single & (rarest[order] == label)]
        turns = np.lexsort((load.sum(axis=1), load[:, label], seats[:, label]))
        fold_of[dealt] = np.resize(turns, len(dealt))
        np.add.at(load, fold_of[dealt], fractions[dealt])
    return fold_of[subjects]


def shuffle_labels(
    labels: Ints, subjects: Ints, rng: np.random.Generator, within: Ints | None = None
) -> Ints:
    """Labels dealt out afresh, as they could have fallen if classes meant nothing.

    Subjects with one class (a nested design) trade classes with each other. A subject with several
    (a paired design) has its own classes reordered. Either way, samples that share a subject and a
    class still do. Subjects trade only `within` the batch of their first sample, if given.
    """
    classes = labels.max() + 1
    cells, first, cell_of = np.unique(subjects * classes + labels, True, True)
    subject, label = np.divmod(cells, classes)
    batch = 0 if within is None else within[first]
    pool = np.where(np.bincount(subject)[subject] == 1, -1 - batch, subject)
    shuffled = np.empty_like(label)
    shuffled[np.argsort(pool, kind="stable")] = label[np.lexsort((rng.random(len(pool)), pool))]
    return shuffled[cell_of]
