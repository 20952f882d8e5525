"""The two artifacts: a fitted model of subgroups, and the samples that it has assigned."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, check_codes
from ..model import EMPTY, MINOR, USUAL, Prediction
from ..schema import MayBeMissing, check_names, stored
from ..table import Groups, Table
from .description import Level, SubgroupSummary
from .hierarchy import coarsen, depths, parents
from .ordination import AXES, Ordination
from .patterns import find_rows, pattern_numbers
from .protocol import SubgroupModel, patterns_of

STATUSES = np.array(["major", "minor", "unknown", "empty"], object)


@stored("fitted-subgroups")
@dataclass(frozen=True)
class FittedSubgroups:
    summary: SubgroupSummary
    model: SubgroupModel
    ordination: Ordination | None = None

    def __post_init__(self) -> None:
        if not np.array_equal(self.summary.patterns, self.model.patterns):
            raise ValueError("its parts do not belong together")

    def assign(self, table: Table) -> "Assignment":
        preparation = self.model.preparation
        x = preparation.match(table)
        prediction, coordinates = self.model.predict_matched(x), None
        if self.ordination:
            coordinates, filled = np.full((x.shape[0], AXES), np.nan), prediction.status != EMPTY
            coordinates[filled] = self.ordination.place(x[filled])
        return Assignment(
            tuple(table.samples),
            prediction,
            preparation.scale.depth(x),
            preparation.scale.depth_measure,
            self.summary,
            missed=preparation.missed(table, self.model.explain()),
            coordinates=coordinates,
            recognised=self.summary.training.recognises(table),
        )


@stored("resample")
@dataclass(frozen=True)
class Resample:
    """Every training sample's pattern under a model that never saw those held out."""

    biclusters: int
    held_out: Annotated[Bools, "trained"]
    pattern: Annotated[Ints, "trained"]
    status: Annotated[Ints, "trained"]
    catalogue: Annotated[Bools, None, None] | None = None  # the answers of each pattern

    def __post_init__(self) -> None:
        known = self.pattern if self.catalogue is None else self.catalogue
        check_codes(self.pattern, len(known), "patterns")
        check_codes(self.status, len(STATUSES), "statuses")

    @cached_property
    def partitions(self) -> list[Ints]:
        """The samples' subgroups at each depth of its own hierarchy, from coarse to fine."""
        if self.catalogue is None:
            return [self.pattern]
        depth = depths(parents(self.catalogue[self.pattern[~self.held_out]]))
        cuts = (self.catalogue[:, depth <= cut] for cut in range(depth.max(initial=0)))
        return [*(pattern_numbers(cut)[self.pattern] for cut in cuts), self.pattern]


@stored("assignment")
@dataclass(frozen=True)
class Assignment:
    """Each sample's pattern and status, and all that a report needs."""

    samples: Annotated[tuple[str, ...], "samples"]
    prediction: Prediction
    depth: Annotated[Floats, "samples"] | None
    depth_measure: str | None
    summary: SubgroupSummary
    folds: Annotated[Ints, "samples"] | None = None  # of a leave-one-out assessment
    resamples: tuple[Resample, ...] = ()
    missed: tuple[str, ...] = ()  # features that matter to the model, and that the table lacked
    coordinates: Annotated[Floats, "samples", AXES, MayBeMissing] | None = None
    recognised: Annotated[Bools, "samples"] | None = None  # as trained on, by ID or by values
    subjects: Groups | None = None  # of the samples, and then of the training samples

    def __post_init__(self) -> None:
        check_names(self.samples, "samples", least=0)
        if self.patterns.shape != (len(self.samples), len(self.summary.biclusters)):
            raise ValueError("its patterns have the wrong shape")
        if any(len(each.pattern) != len(self.summary.subgroup) for each in self.resamples):
            raise ValueError("its resamples have the wrong shape")
        everyone = len(self.samples) + len(self.summary.subgroup)
        if self.subjects and len(self.subjects.codes) != everyone:
            raise ValueError("its subjects have the wrong shape")

    @property
    def status(self) -> Ints:
        return self.prediction.status

    @cached_property
    def patterns(self) -> Bools:
        return patterns_of(self.prediction.scores, self.summary.soft)

    @property
    def probabilities(self) -> Floats | None:
        """Samples × subgroups, from a mixture."""
        return self.prediction.scores if self.summary.soft else None

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.samples, name="sample-id", dtype=object)

    @property
    def everyone(self) -> pd.Index:
        """The samples, and then the training samples."""
        return self.ids.append(pd.Index(self.summary.training.samples, dtype=object))

    @cached_property
    def trained(self) -> Bools:
        """Samples that the model which assigned them was trained on."""
        new = self.summary.training.held_out(self.ids, None, self.recognised)
        return ~new & (self.folds is None)

    @cached_property
    def held_out(self) -> Bools:
        """It was trained neither on them nor, as far as subjects are known, on their subjects."""
        new = self.summary.training.held_out(self.ids, self.subjects, self.recognised)
        return new | (self.folds is not None)

    @cached_property
    def sizes(self) -> Ints:
        """How many of the samples have each pattern of the catalogue."""
        return np.bincount(self.subgroup[self.subgroup >= 0], minlength=len(self.catalogue))

    @property
    def majors(self) -> int:
        """The major subgroups are the first so many of the catalogue."""
        return len(self.summary.distances)

    @cached_property
    def catalogue(self) -> Bools:
        """The patterns of the training samples, then any new ones among these samples."""
        known, found = self.summary.patterns, np.unique(self.patterns[self.status != EMPTY], axis=0)
        return np.vstack([known, found[find_rows(known, found) < 0]])

    @cached_property
    def subgroup(self) -> Ints:
        """Each sample's row of the catalogue, or -1 if it is empty."""
        return np.where(self.status == EMPTY, -1, find_rows(self.catalogue, self.patterns))

    @cached_property
    def digits(self) -> list[str]:
        """Each pattern of the catalogue as text."""
        return ["".join("01"[bit] for bit in row.tolist()) or "none" for row in self.catalogue]

    @cached_property
    def names(self) -> list[str]:
        """A new pattern is named after itself, so that the name is the same in any batch."""
        known = len(self.summary.patterns)
        letter = "S" if self.summary.level == "fine" else "C"
        numbered = [f"{letter}{number + 1}" for number in range(known)]
        return numbered + [f"new-{digits}" for digits in self.digits[known:]]

    @property
    def nested(self) -> bool:
        """Whether there is a coarser level than this."""
        return bool(self.summary.description and self.summary.description.coarse)

    def at_level(self, level: Level) -> "Assignment":
        """At the coarse level only the biclusters that lie inside no other count. A sample that is
        unknown stays so."""
        summary, old = self.summary, self.summary.description
        if level == "fine" or not (old and old.coarse):
            return self
        top = np.flatnonzero(old.parents < 0)
        patterns, subgroup = coarsen(summary.patterns, summary.subgroup, old.parents)
        kept = {"parents": old.parents[top], "members": old.members[top], "coarse": None}
        summary = replace(
            summary,
            biclusters=tuple(summary.biclusters[index] for index in top),
            markers=tuple(summary.markers[index] for index in top),
            patterns=patterns,
            distances=old.coarse.distances,
            subgroup=subgroup,
            description=replace(old, portraits=old.coarse.portraits, **kept),  # type: ignore[arg-type]
            level=level,
        )
        major = find_rows(patterns[: len(summary.distances)], self.patterns[:, top]) >= 0
        status = np.where((self.status == MINOR) & major, USUAL, self.status)
        prediction = replace(self.prediction, scores=self.prediction.scores[:, top], status=status)
        return replace(self, prediction=prediction, summary=summary)

    @cached_property
    def coarse_names(self) -> list[str]:
        """The coarse subgroup of each pattern of the catalogue."""
        coarse, names = self.at_level("coarse"), self.names
        if coarse is not self and self.summary.description:
            top = self.catalogue[:, self.summary.description.parents < 0]
            names = [coarse.names[row] for row in find_rows(coarse.catalogue, top)]
        return names

    def resampled(self, resample: Resample) -> Ints:
        """The training samples' subgroups in a resample, at this level."""
        return resample.partitions[0 if self.summary.level == "coarse" else -1]

    def frame(self) -> pd.DataFrame:
        columns = {
            "pattern": np.array([*self.digits, np.nan], object)[self.subgroup],
            "subgroup": np.array([*self.names, np.nan], object)[self.subgroup],
            "status": STATUSES[self.status],
            "novelty": self.prediction.novelty,
            "held-out": np.where(self.held_out, "yes", "no").astype(object),
        }
        if self.summary.description and self.summary.level == "fine":
            coarse = np.array([*self.coarse_names, np.nan], object)
            columns["coarse-subgroup"] = coarse[self.subgroup]
        if self.probabilities is not None:
            columns["probability"] = self.probabilities.max(axis=1)
            columns |= {f"probability-{n}": p for n, p in zip(self.names, self.probabilities.T)}
        else:
            answers = np.array(["no", "yes"], object)[self.patterns.astype(int)]
            answers[self.status == EMPTY] = np.nan
            biclusters = self.summary.biclusters if self.summary.description else ()
            columns |= {f"in {name}": cells for name, cells in zip(biclusters, answers.T)}
        return pd.DataFrame(columns, self.ids)
