"""Patterns against known groups: Tables 1, 4 and 5 of Chen et al. 2014."""

import numpy as np
import pandas as pd
import qiime2

from ..._actions.metadata import Groups, read_groups
from ..._core.arrays import Bools, Ints
from ..._core.subgroups.model import UNKNOWN
from ..._core.subgroups.scores import NO_LABEL, Scores, majority_labels, score
from ..._text import count, some
from ..._types.subgroups import SubgroupRecord
from ..page import Page, listed

MAX_GROUPS = 100  # a column with more names than this identifies samples, not groups


class Matching:
    """`known` is on `everyone`: the record's samples and the model's training samples."""

    def __init__(
        self,
        record: SubgroupRecord,
        everyone: pd.Index,
        known: Groups,
        subjects: qiime2.MetadataColumn | None,
        decoys: list[str],
    ) -> None:
        _check(known, decoys)
        self.record, self.column = record, known.column
        real = [name for name in known.names if name not in decoys]
        self.decoy = len(real) if decoys else None  # all decoys count as one group, the last
        self.names = real + ["decoys"] * bool(decoys)
        recoded = [real.index(name) if name in real else len(real) for name in known.names]
        labels = np.array([*recoded, NO_LABEL])[known.codes]
        here, trained = (everyone.get_indexer(ids) for ids in (record.ids, record.origin.samples))
        self.labels, self.trained = labels[here], labels[trained]
        self.votes = np.where(self.trained == self.decoy, NO_LABEL, self.trained)
        self.scored = (self.labels != NO_LABEL) & (record.subgroup >= 0)
        self.related = np.zeros(len(here), bool)  # new samples of a subject who was trained on
        if subjects is not None and record.folds is None:
            codes = read_groups(subjects, everyone).codes
            self.related = (
                record.held_out & np.isin(codes[here], codes[trained]) & (codes[here] >= 0)
            )
        self.independent = subjects is None and not record.origin.subject_column
        self.borrowed = not (self.votes != NO_LABEL).any()

    def add(self, page: Page) -> None:
        page.section(f"Match with '{self.column}'")
        if not self.scored.any():
            page.text("None of these samples has a known group.", "warning")
            return
        results = self._results()
        page.table(_summary(results), "scores")
        for warning in self._warnings():
            page.text(warning, "warning")
        page.text(
            "Each major pattern is given the commonest known group among its training samples; any "
            "other pattern counts as wrong. Accuracy by this majority rule only rises as groups "
            "are split further, so read it beside the adjusted Rand index (ARI: 0 by chance, 1 for "
            "the same grouping) and the baseline of always naming the largest group.",
            "note",
        )
        page.text("Samples of each known group, by pattern:")
        page.table(self._counts(), "patterns")
        page.text("The share of a group that is found, and of other samples that are kept out:")
        page.table(self._rates(results), "sensitivity")
        blank = self.record.ids[self.labels == NO_LABEL]
        page.text(f"Without a known group, and so not scored: {listed(blank)}.", "note")

    def _results(self) -> dict[str, list[tuple[int, Scores]]]:
        """For each kind of sample, the size and scores of each set of them."""
        record = self.record
        predicted = self._answers(self._predicted(), record.status)
        held_out = "held-out samples" if record.folds is None else "leave-one-out, same biclusters"
        kinds = {
            "training samples": ~record.held_out,
            "new samples of training subjects": self.related,
            held_out: record.held_out & ~self.related,
        }
        results = {
            kind: self._score(self.labels, predicted, record.subgroup, rows & self.scored)
            for kind, rows in kinds.items()
        }
        resampled = []
        for each in record.resamples:
            seen = ~each.held_out
            answers = self._majority(each.pattern[seen], self.votes[seen], each.pattern)
            rows = each.held_out & (self.trained != NO_LABEL)
            resampled += self._score(
                self.trained, self._answers(answers, each.status), each.pattern, rows
            )
        results[f"held out, mean of {count(len(resampled), 'resample')}"] = resampled
        return {kind: found for kind, found in results.items() if found}

    def _voters(self) -> tuple[Ints, Ints]:
        """The patterns and labels from which the majority rule learns."""
        if not self.borrowed:
            return self.record.origin.subgroup, self.votes
        labels = np.where(self.labels == self.decoy, NO_LABEL, self.labels)
        return self.record.subgroup[self.scored], labels[self.scored]

    def _predicted(self) -> Ints:
        record, (patterns, votes) = self.record, self._voters()
        if record.folds is None:
            return self._majority(patterns, votes, record.subgroup)
        predicted = np.full(len(record.folds), NO_LABEL)
        trained_folds = record.folds[record.ids.get_indexer(record.origin.samples)]
        for fold in np.unique(trained_folds):
            seen, out = trained_folds != fold, record.folds == fold
            known = record.origin.subgroup[seen]
            predicted[out] = self._majority(known, self.votes[seen], record.subgroup[out])
        return predicted

    def _majority(self, patterns: Ints, votes: Ints, asked: Ints) -> Ints:
        return majority_labels(
            patterns, votes, asked, self.record.origin.settings.min_subgroup_size
        )

    def _answers(self, predicted: Ints, status: Ints) -> Ints:
        """Unknown counts as an answer only where there are decoys."""
        return (
            predicted if self.decoy is None else np.where(status == UNKNOWN, self.decoy, predicted)
        )

    def _score(
        self, labels: Ints, predicted: Ints, patterns: Ints, rows: Bools
    ) -> list[tuple[int, Scores]]:
        if not rows.any():
            return []
        if self.decoy is not None:
            patterns = np.where(predicted == self.decoy, -1, patterns)
        return [(rows.sum(), score(labels[rows], predicted[rows], patterns[rows], len(self.names)))]

    def _warnings(self) -> list[str]:
        warnings = []
        if self.borrowed:
            warnings.append(
                "No training sample has a known group in this metadata, so the majority rule was "
                "learned on the very samples that it scores. That flatters accuracy, sensitivity "
                "and specificity, though not the ARI. Add the training samples to the metadata."
            )
        if self.record.folds is not None:
            warnings.append(
                "The biclusters were found with every sample, including the one left out, so these "
                "scores are likely to be better than those of new samples."
            )
        elif not self.record.held_out.any() and not self.record.resamples:
            warnings.append("All these scores are from training samples. New samples may do worse.")
        if self.independent and (self.record.held_out.any() or self.record.resamples):
            warnings.append(
                "No subjects were given, so held-out scores assume independent samples. With "
                "repeated measures they can be too good."
            )
        return warnings

    def _counts(self) -> pd.DataFrame:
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

    def _rates(self, results: dict[str, list[tuple[int, Scores]]]) -> pd.DataFrame:
        rows = [
            [kind, rate, *pd.DataFrame([getattr(s, rate) for _, s in found]).mean().round(3)]
            for kind, found in results.items()
            for rate in ("sensitivity", "specificity")
        ]
        return pd.DataFrame(rows, columns=["scored on", "rate", *self.names])


def _summary(results: dict[str, list[tuple[int, Scores]]]) -> pd.DataFrame:
    rows = []
    for kind, found in results.items():
        size, *means = np.mean([(n, s.accuracy, s.baseline, s.ari) for n, s in found], axis=0)
        rows.append([kind, round(size), *np.round(means, 3)])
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
