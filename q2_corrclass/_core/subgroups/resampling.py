"""Fitting again without some of the samples, to see what holds. A subject is never split."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..arrays import Bools, Ints, Matrix, check_codes
from ..folds import assign_folds, subject_codes
from ..resources import spread
from ..values import Reading
from .biclusters import Biclusters, SearchSettings, find_biclusters
from .model import EMPTY, STATUSES, Assignment, ModelSettings, fit_model
from .scores import pattern_numbers

FOLDS = 4  # a resample holds out one; leaving out less would make any subgroup look stable


@dataclass(frozen=True)
class Resample:
    """Every sample's pattern under a model whose search and training never saw those held out."""

    number: int
    biclusters: int
    held_out: Annotated[Bools, "trained"]
    pattern: Annotated[Ints, "trained"]
    status: Annotated[Ints, "trained"]

    def __post_init__(self) -> None:
        check_codes(self.pattern, len(self.pattern), "patterns")
        check_codes(self.status, len(STATUSES), "statuses")


def resample(
    x: Matrix,
    reading: Reading,
    subjects: Ints | None,
    search: SearchSettings,
    settings: ModelSettings,
    number: int,
) -> Resample:
    """Resamples 0 to 3 are the folds of one split, 4 to 7 those of the next, and so on."""
    repeat, turn = divmod(number, FOLDS)
    folds = _deal(x, reading, subjects, FOLDS, settings.random_state + repeat)
    held_out = folds == turn % (folds.max() + 1)
    rest = x[~held_out]
    biclusters = find_biclusters(rest, reading, search)
    model = fit_model(rest, reading, biclusters, settings, _of(subjects, ~held_out))
    assigned = model.assign(x)
    patterns = pattern_numbers(assigned.patterns)
    return Resample(number, len(model.components), held_out, patterns, assigned.status)


def leave_one_out(
    x: Matrix,
    reading: Reading,
    subjects: Ints | None,
    biclusters: Biclusters,
    settings: ModelSettings,
    max_folds: int,
) -> tuple[Assignment, Ints]:
    """The paper's assessment: the biclusters stay, and each subject is assigned by classifiers
    trained without it. Beyond `max_folds` subjects, several are left out at a time.

    Each sample's fold is returned too.
    """
    folds = _deal(x, reading, subjects, max_folds, settings.random_state)
    patterns = np.zeros_like(biclusters.samples)
    status, novelty = np.full(len(folds), EMPTY), np.full(len(folds), np.nan)

    def leave(fold: int) -> None:
        out = folds == fold
        inside = biclusters.samples[~out & (folds >= 0)]
        # A bicluster of one subject has nothing left to train on, and answers no.
        learnable = inside.any(axis=0) & ~inside.all(axis=0)
        rest = Biclusters(biclusters.samples[~out][:, learnable], biclusters.features[:, learnable])
        assigned = fit_model(x[~out], reading, rest, settings, _of(subjects, ~out)).assign(x[out])
        patterns[out] = inside.all(axis=0)
        patterns[np.ix_(out, learnable)] = assigned.patterns
        status[out], novelty[out] = assigned.status, assigned.novelty

    spread(leave, range(folds.max() + 1), "Leaving samples out")
    return Assignment(patterns, status, novelty), folds


def _deal(x: Matrix, reading: Reading, subjects: Ints | None, folds: int, seed: int) -> Ints:
    """Each sample's fold, or -1 for an empty sample."""
    filled = ~reading.empty(x)
    codes = subject_codes(_of(subjects, filled), int(filled.sum()))
    if not codes.any():
        raise ValueError(
            "Samples cannot be held out, because all those that are not empty come from one "
            "subject. Check the subjects column and the table's filters, or set resamples to 0."
        )
    dealt = np.full(len(filled), -1)
    dealt[filled] = assign_folds(np.zeros(len(codes), np.int64), codes, folds, seed)
    return dealt


def _of(subjects: Ints | None, rows: Bools) -> Ints | None:
    return None if subjects is None else subjects[rows]
