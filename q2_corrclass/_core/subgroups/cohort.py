"""The samples whose subgroups are compared with something else that is known of them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..._text import count
from ..arrays import Bools, Ints
from ..findings import Finding, missing_features
from ..model import EMPTY, UNLIKE
from ..study import require_filled
from ..table import Groups
from .conclusions import overturning
from .description import Level
from .records import Assignment

ALPHA = 0.05
MANY_LOST = 0.1  # the fraction of a study whose loss could itself change a result
UNLIKE_ALL = "unlike every subgroup"


@dataclass(frozen=True)
class Cohort:
    samples: pd.Index
    subgroup: Ints
    names: list[str]
    patterns: list[str]
    subjects: pd.Series  # each sample's, by name; its own ID where none is known
    column: str | None  # that named the subjects
    assumed: Bools  # samples whose subject nobody gave
    left_out: dict[str, pd.Index]  # by reason
    level: Level | None = None  # if there are two
    origin: tuple[Finding, ...] = ()  # on how the subgroups were made

    @classmethod
    def of(cls, record: Assignment, listed: Bools, subjects: Groups | None) -> "Cohort":
        """The `listed` samples that have a subgroup. Unless `subjects` are given, they are those
        that the record knows."""
        ids, training = record.ids, record.summary.training
        known, owners = subjects or record.subjects, ids
        if known is None:
            known, owners = training.subjects, pd.Index(training.samples, dtype=object)
        codes = known.codes[: len(owners)]
        if known.names:
            who = pd.Series(np.array([*known.names, None], object)[codes], owners)
        else:  # only duplicates have a number in common
            who = owners.to_series().groupby(codes).transform("first")
        who = who.reindex(ids)
        assumed = who.isna().to_numpy() | (known.column is None)
        who = who.where(who.notna(), "sample " + ids.to_series())
        cohort = cls(
            ids, record.subgroup, record.names, record.digits, who, known.column, assumed, {}
        )
        level = record.summary.level
        # A forced cut or a gradient changes what a subgroup is, but not what it goes with.
        origin = tuple(replace(each, role="detail") for each in overturning(record))
        origin += tuple(missing_features(record.missed))
        cohort = replace(
            cohort, level=level if record.nested or level == "coarse" else None, origin=origin
        )
        for reason, out in {
            "not in the metadata": ~listed,
            "empty": record.status == EMPTY,
            UNLIKE_ALL: record.status == UNLIKE,
        }.items():
            cohort = cohort.without(cohort.samples.isin(ids[out]), reason)
        if subjects:
            require_filled(subjects.rows(ids.isin(cohort.samples)), cohort.samples)
        return cohort

    def without(self, out: Bools, reason: str) -> "Cohort":
        if not out.any():
            return self
        return replace(
            self,
            samples=self.samples[~out],
            subgroup=self.subgroup[~out],
            subjects=self.subjects[~out],
            assumed=self.assumed[~out],
            left_out=self.left_out | {reason: self.samples[out]},
        )

    @property
    def subject(self) -> Ints:
        return pd.factorize(self.subjects, sort=True)[0]

    def findings(self) -> list[Finding]:
        """On subjects, and then on anything else about the samples that bears on a result."""
        unlike = len(self.left_out.get(UNLIKE_ALL, ()))
        total = len(self.samples) + sum(map(len, self.left_out.values()))
        text = (
            f"{unlike:,} of {count(total, 'sample')} are unlike every subgroup and were left out, "
            "so these results may not hold for the whole study."
        )
        many = [Finding("unknown samples", "yes", text, "caveat")] * (unlike > MANY_LOST * total)
        return [self._independence(), *many, *self.origin]

    def _independence(self) -> Finding:
        if not self.assumed.any():
            text = f"Samples with the same '{self.column}' were not taken to be independent."
            return Finding("subjects", "yes", text)
        which = "these samples" if self.assumed.all() else count(self.assumed.sum(), "new sample")
        return Finding(
            "subjects",
            "cannot tell",
            f"No subjects were given for {which}, so the tests assume that each is from a "
            "different subject. If any were sampled twice, give subjects.",
            "detail" if self.column is None else "caveat",
        )
