"""Folds and shuffles keep subjects together."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from q2_corrclass._core.folds import assign_folds, class_counts, shuffle_labels, subject_codes

seeds = st.integers(0, 10**6)


def design(seed, paired):
    rng = np.random.default_rng(seed)
    subjects = np.arange(24).repeat(rng.integers(1, 5, 24))
    return (rng.integers(3, size=len(subjects)) if paired else subjects % 3), subjects


@given(seeds, st.booleans(), st.integers(2, 12))
def test_every_fold_can_be_trained_without_its_subjects(seed, paired, asked):
    labels, subjects = design(seed, paired)
    folds = assign_folds(labels, subjects, asked, seed)
    assert ((class_counts(folds, subjects) > 0).sum(axis=1) == 1).all()
    assert folds.max() + 1 == min(asked, (class_counts(labels, subjects) > 0).sum(axis=0).min())
    assert (class_counts(labels, folds) < np.bincount(labels)).all()


@given(seeds)
def test_single_samples_are_stratified(seed):
    labels = np.repeat([0, 1, 2], [7, 23, 101])
    counts = class_counts(labels, assign_folds(labels, None, 5, seed))
    assert np.ptp(counts, axis=0).max() == 1


@given(seeds, st.booleans())
def test_shuffles_respect_the_design(seed, paired):
    labels, subjects = design(seed, paired)
    shuffled = shuffle_labels(labels, subjects, np.random.default_rng(seed))
    before, after = class_counts(labels, subjects), class_counts(shuffled, subjects)
    assert (shuffled != labels).any()
    np.testing.assert_array_equal(np.sort(before), np.sort(after))
    np.testing.assert_array_equal((before > 0).sum(axis=0), (after > 0).sum(axis=0))
    mixed = (before > 0).sum(axis=1) > 1
    np.testing.assert_array_equal(before[mixed] > 0, after[mixed] > 0)


def test_samples_without_subjects_are_their_own():
    assert subject_codes(None, 3).tolist() == [0, 1, 2]
