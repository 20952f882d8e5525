"""Patterns against known groups: Tables 1, 4 and 5 of Chen et al. 2014."""

import numpy as np
import pandas as pd

from ..._text import count, some
from ..arrays import Bools, Ints
from ..model import UNLIKE
from ..statistics.agreement import NO_LABEL, Scores, majority_labels, score
from ..table import Groups
from .records import Assignment

MAX_GROUPS = 100  # a column with more names than this identifies samples, not groups


class KnownGroups:
    """`known` is of the record's samples, followed by the training samples."""

    def __init__(self, record: Assignment, known: Groups, decoys: list[str]) -> None:
        _check(known, decoys)
        self.record, self.column = record, known.column
        real = [name for name in known.names if name not in decoys]
        self.decoy = len(real) if decoys else None  # all decoys count as one group, the last
        self.names = real + ["decoys"] * bool(decoys)
        recoded = [real.index(name) if name in real else len(real) for name in known.names]
        labels = np.array([*recoded, NO_LABEL])[known.codes]
        self.labels, self.trained = np.split(labels, [len(record.samples)])
        self.votes = np.where(self.trained == self.decoy, NO_LABEL, self.trained)
        self.scored = (self.labels != NO_LABEL) & (record.subgroup >= 0)
        self.borrowed = not (self.votes != NO_LABEL).any()

    def results(self) -> dict[str, list[tuple[int, Scores]]]:
        """For each kind of sample, the size and scores of each set of them."""
        record = self.record
        predicted = self._answers(self._predicted(), record.status)
        held_out = "held-out samples" if record.folds is None else "leave-one-out, same biclusters"
        kinds = {
            "training samples": record.trained,
            "new samples of training subjects": ~record.trained & ~record.held_out,
            held_out: record.held_out,
        }
        results = {
            kind: self._score(self.labels, predicted, record.subgroup, rows & self.scored)
            for kind, rows in kinds.items()
        }
        resampled = []
        for each in record.resamples:
            seen, pattern = ~each.held_out, record.resampled(each)
            answers = self._majority(pattern[seen], self.votes[seen], pattern)
            rows = each.held_out & (self.trained != NO_LABEL)
            resampled += self._score(
                self.trained, self._answers(answers, each.status), pattern, rows
            )
        results[f"held out, mean of {count(len(resampled), 'resample')}"] = resampled
        return {kind: found for kind, found in results.items() if found}

    def _voters(self) -> tuple[Ints, Ints]:
        """The patterns and labels from which the majority rule learns."""
        if not self.borrowed:
            return self.record.summary.subgroup, self.votes
        labels = np.where(self.labels == self.decoy, NO_LABEL, self.labels)
        return self.record.subgroup[self.scored], labels[self.scored]

    def _predicted(self) -> Ints:
        record, (patterns, votes) = self.record, self._voters()
        if record.folds is None:
            return self._majority(patterns, votes, record.subgroup)
        predicted = np.full(len(record.folds), NO_LABEL)
        trained_folds = record.folds[record.ids.get_indexer(record.summary.training.samples)]
        for fold in np.unique(trained_folds):
            seen, out = trained_folds != fold, record.folds == fold
            known = record.summary.subgroup[seen]
            predicted[out] = self._majority(known, self.votes[seen], record.subgroup[out])
        return predicted

    def _majority(self, patterns: Ints, votes: Ints, asked: Ints) -> Ints:
        return majority_labels(
            patterns, votes, asked, self.record.summary.settings.min_subgroup_size
        )

    def _answers(self, predicted: Ints, status: Ints) -> Ints:
        """Unknown counts as an answer only where there are decoys."""
        return (
            predicted if self.decoy is None else np.where(status == UNLIKE, self.decoy, predicted)
        )

    def _score(
        self, labels: Ints, predicted: Ints, patterns: Ints, rows: Bools
    ) -> list[tuple[int, Scores]]:
        if not rows.any():
            return []
        if self.decoy is not None:
            patterns = np.where(predicted == self.decoy, -1, patterns)
        return [(rows.sum(), score(labels[rows], predicted[rows], patterns[rows], len(self.names)))]

    def counts(self) -> pd.DataFrame:
        record, rows = self.record, self.scored
        counts = np.zeros((len(record.names), len(self.names)), np.int64)
        np.add.at(counts, (record.subgroup[rows], self.labels[rows]), 1)
        majority = self._majority(*self._voters(), np.arange(len(counts)))
        columns = [
            record.names,
            record.digits,
            np.array([*self.names, ""], object)[majority],
            *counts.T,
            counts.sum(axis=1),
        ]
        header = ["subgroup", "pattern", "majority", *self.names, "total"]
        return pd.DataFrame(dict(enumerate(columns))).set_axis(header, axis=1)[counts.any(axis=1)]

    def rates(self, results: dict[str, list[tuple[int, Scores]]]) -> pd.DataFrame:
        rows = [
            [kind, rate, *pd.DataFrame([getattr(s, rate) for _, s in found]).mean().round(3)]
            for kind, found in results.items()
            for rate in ("sensitivity", "specificity")
        ]
        return pd.DataFrame(rows, columns=["scored on", "rate", *self.names])


def mean_scores(results: dict[str, list[tuple[int, Scores]]]) -> pd.DataFrame:
    rows = []
    for kind, found in results.items():
        size, *means = np.mean([(n, s.accuracy, s.baseline, s.ari) for n, s in found], axis=0)
        rows.append([kind, round(size), *(np.round(means, 3) + 0.0)])
    return pd.DataFrame(rows, columns=["scored on", "samples", "accuracy", "baseline", "ARI"])


def _check(known: Groups, decoys: list[str]) -> None:
    if len(known.names) > MAX_GROUPS:
        raise ValueError(
            f"Column '{known.column}' has {len(known.names):,} different values, and at most "
            f"{MAX_GROUPS} known groups can be shown. If it names subjects, give it as subjects."
        )
    absent = [name for name in decoys if name not in known.names]
    if absent:
        raise ValueError(
            f"Column '{known.column}' has no group {some(absent)}. Choose decoys among "
            f"{some(known.names, MAX_GROUPS)}."
        )
