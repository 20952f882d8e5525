"""Ways to hold samples out: folds, resamples, batches, and folds with shuffled labels."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Annotated

import numpy as np

from .._text import count
from .arrays import Bools, Ints
from .assessment import Result, Splitter, Trial, hold_out, new_batches, pooled
from .folds import assign_folds, class_counts
from .model import Method, Prediction
from .schema import stored
from .settings import Between, Seed
from .statistics.scores import auc
from .study import Study

QUARTERS = 4  # a resample holds out one; leaving out less would make any subgroup look stable
MAX_COHORTS = 12  # each costs a cross-validation, and a larger matrix is not read
LEAST_IN_COHORT = 10  # subjects of each class: an AUC among fewer is mostly noise
DISTINCT = 100  # shuffles: if no two of so many are equal, there are thousands to draw from
LEAST_TRIALS, MOST_SHUFFLES = 6, 100  # shuffles are dealt to enough trials, with at most so many


@stored("folds")
@dataclass(frozen=True)
class Folds(Splitter):
    """Stratified by class. There are fewer than `cv` if a class has fewer independent units."""

    cv: Annotated[int, Between(2)] = 5
    random_state: Seed = 0

    def assign(self, study: Study) -> Ints:
        return _deal(study, self.cv, self.random_state)

    def trials(self, study: Study, method: Method) -> list[Trial]:
        folds = _members(self.assign(study))
        if not _learnable(study, method, folds):
            raise ValueError(
                f"With {count(self.cv, 'fold')}, a class is left with fewer than the minimum of "
                "2 training samples. Raise cv, or merge the smallest classes."
            )
        return [partial(hold_out, study, method, out) for out in folds]


@stored("left-out-batches")
@dataclass(frozen=True)
class LeftOutBatches(Splitter):
    """Each batch in turn, unless too little would be left to learn from. Where batches are the
    units, the folds leave them out already."""

    def trials(self, study: Study, method: Method) -> list[Trial]:
        crossed = study.units is study.subjects
        batches = _members(study.batches.codes) if study.batches and crossed else []
        return [
            partial(hold_out, study, method, out)
            for out in batches
            if _learnable(study, method, [out])
        ]


@stored("single-batches")
@dataclass(frozen=True)
class SingleBatches(Splitter):
    """A model of each large batch alone, which predicts the others, and its own in folds."""

    folds: Folds

    def chosen(self, study: Study) -> Ints:
        """The largest of the batches that have enough of every class, if there are several."""
        if study.batches is None:
            return np.empty(0, np.int64)
        labels, batches = study.labels.codes, study.batches.codes
        cells = np.unique(np.c_[labels, batches, study.subjects.codes], axis=0)
        fewest = class_counts(cells[:, 0], cells[:, 1]).min(axis=1)
        largest = np.argsort(-fewest, kind="stable")[:MAX_COHORTS]
        chosen = np.sort(largest[fewest[largest] >= LEAST_IN_COHORT])
        return chosen if len(chosen) > 1 else chosen[:0]

    def trials(self, study: Study, method: Method) -> list[Trial]:
        return [partial(self._run, study, method, batch) for batch in self.chosen(study)]

    def _run(self, study: Study, method: Method, batch: int) -> Result:
        assert study.batches
        own = study.batches.codes == batch
        alone = replace(study.rows(own), batches=None)
        inside = pooled((trial() for trial in self.folds.trials(alone, method)), len(alone))
        parts = [Result(np.flatnonzero(own), inside)]
        if (out := study.apart_from(own)).any():  # not the batch's subjects, wherever they are
            found = hold_out(study.rows(own | out), method, out[own | out]).prediction
            parts.append(Result(np.flatnonzero(out), found))
        whole = pooled(parts, len(study))
        return Result(np.arange(len(study)), Prediction(whole.scores, whole.status, whole.novelty))


@stored("shuffled-folds")
@dataclass(frozen=True)
class Shuffles(Splitter):
    """The whole cross-validation again on shuffled labels. Only each one's AUC is kept.

    Labels are shuffled within the folds, so that what a fit learns without labels serves many
    shuffles. A study too small for that to give enough variety has its folds dealt anew for each.
    """

    folds: Folds
    permutations: Annotated[int, Between(0, 9999)] = 0

    def trials(self, study: Study, method: Method) -> list[Trial]:
        numbers = range(self.permutations)
        if not numbers:
            return []
        if not self.within_folds(study, method):
            return [partial(self._anew, study, method, number) for number in numbers]
        assigned = self.folds.assign(study)
        step = min(MOST_SHUFFLES, -(-self.permutations // LEAST_TRIALS))
        blocks = (numbers[start : start + step] for start in numbers[::step])
        return [partial(self._within, study, method, assigned, block) for block in blocks]

    def within_folds(self, study: Study, method: Method) -> bool:
        assigned = self.folds.assign(study)
        drawn = islice(study.shuffles(np.random.default_rng(0), assigned), DISTINCT)
        varied = len({labels.tobytes() for labels in drawn}) == DISTINCT
        return varied and not any(new_batches(study, method, out) for out in _members(assigned))

    def _shuffle(self, study: Study, number: int, within: Ints | None = None) -> Ints:
        rng = np.random.default_rng([self.folds.random_state, number])
        return next(study.shuffles(rng, within))

    def _anew(self, study: Study, method: Method, number: int) -> Result:
        study = method.matched(study).with_labels(self._shuffle(study, number))
        folds, score = _members(self.folds.assign(study)), 1.0
        if _learnable(study, method, folds):  # or else it counts as perfect, which raises p
            found = pooled((hold_out(study, method, out) for out in folds), len(study))
            score = auc(study.labels.codes, found.scores)
        return Result(np.empty(0, np.int64), scores=np.array([score]))

    def _within(self, study: Study, method: Method, assigned: Ints, numbers: range) -> Result:
        study = method.matched(study)
        labellings = np.array([self._shuffle(study, number, assigned) for number in numbers])
        found = np.empty((len(numbers), len(study), len(study.labels.names)))
        for out in _members(assigned):
            trained = study.apart_from(out)
            training = study.rows(trained)
            found[:, out] = method.relabelled(training, study.x[out], labellings[:, trained])
        return Result(np.empty(0, np.int64), scores=np.array([*map(auc, labellings, found)]))


@stored("resamples")
@dataclass(frozen=True)
class Resamples(Splitter):
    """Each is fitted without a quarter of the subjects, and predicts every sample.

    Resamples 0 to 3 are the quarters of one split, 4 to 7 those of the next, and so on.
    """

    resamples: Annotated[int, Between(0, 1000)] = 3 * QUARTERS
    random_state: Seed = 0

    def trials(self, study: Study, method: Method) -> list[Trial]:
        trials: list[Trial] = []
        for split in range(-(-self.resamples // QUARTERS)):
            folds = _deal(study, QUARTERS, [self.random_state, split])
            outs = (folds == turn % (folds.max() + 1) for turn in range(QUARTERS))
            trials += [partial(hold_out, study, method, out, predict_all=True) for out in outs]
        return trials[: self.resamples]


def _deal(study: Study, folds: int, seed: int | list[int]) -> Ints:
    if not study.subjects.codes.any():
        raise ValueError(
            "Samples cannot be held out, because all those that are not empty come from one "
            "subject. Check the subjects column and the table's filters, or set resamples to 0."
        )
    return assign_folds(study.labels.codes, study.units.codes, folds, seed)


def _members(codes: Ints) -> list[Bools]:
    return [codes == code for code in np.unique(codes)]


def _learnable(study: Study, method: Method, outs: list[Bools]) -> bool:
    return all(method.can_learn(study, study.apart_from(out)) for out in outs)
