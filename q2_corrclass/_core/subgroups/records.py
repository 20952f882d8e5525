"""What is kept of a subgroup model, and of its answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, check_codes
from ..model import EMPTY, Prediction
from ..schema import check_names, stored
from ..study import TrainingSet
from ..table import Table
from .biclusters import SearchSettings
from .model import CompositeModel, CompositeSettings, find_rows
from .protocol import SubgroupModel, SubgroupSettings, patterns_of

STATUSES = np.array(["major", "minor", "unknown", "empty"], object)

Source = Literal["svd", "spectral", "imported", "mixture"]  # of the biclusters


@stored("type-fit")
@dataclass(frozen=True)
class TypeFit:
    """A mixture's fit against its number of types. The lowest `criterion` is the best."""

    types: Annotated[Ints, "tried"]
    criterion: Annotated[Floats, "tried"]
    log_likelihood: Annotated[Floats, "tried"]
    criterion_name: str
    given: bool  # the user set the number of types
    treatment: str  # how the table was read, in sentences for a methods paragraph


@stored("subgroup-summary")
@dataclass(frozen=True)
class SubgroupSummary:
    """What a report says of a model."""

    settings: CompositeSettings | SubgroupSettings
    depth: float
    biclusters: Annotated[tuple[str, ...], "biclusters"]
    markers: Annotated[tuple[tuple[str, ...], ...], "biclusters"]  # a few, the clearest first
    patterns: Annotated[Bools, "patterns", "biclusters"]  # the commonest first
    distances: Annotated[Floats, "major", "major"]
    subgroup: Annotated[Ints, "trained"]
    training: TrainingSet
    method: Source | None = None
    search: SearchSettings | None = None
    type_fit: TypeFit | None = None

    def __post_init__(self) -> None:
        check_names(self.training.samples, "training samples")
        check_codes(self.subgroup, len(self.patterns), "subgroups")
        if len(self.distances) > len(self.patterns):
            raise ValueError("it has more major subgroups than patterns")

    @property
    def soft(self) -> bool:
        return self.method == "mixture"


@stored("fitted-subgroups")
@dataclass(frozen=True)
class FittedSubgroups:
    summary: SubgroupSummary
    model: CompositeModel | SubgroupModel

    def __post_init__(self) -> None:
        if not np.array_equal(self.summary.patterns, self.model.patterns):
            raise ValueError("its parts do not belong together")

    def assign(self, table: Table) -> "Assignment":
        preparation = self.model.preparation
        x = preparation.match(table)
        return Assignment(
            tuple(table.samples),
            self.model.predict_matched(x),
            preparation.scale.depth(x),
            preparation.scale.depth_measure,
            self.summary,
            missed=preparation.missed(table, self.model.explain()),
        )


@stored("resample")
@dataclass(frozen=True)
class Resample:
    """Every training sample's pattern under a model that never saw those held out."""

    biclusters: int
    held_out: Annotated[Bools, "trained"]
    pattern: Annotated[Ints, "trained"]
    status: Annotated[Ints, "trained"]

    def __post_init__(self) -> None:
        check_codes(self.pattern, len(self.pattern), "patterns")
        check_codes(self.status, len(STATUSES), "statuses")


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

    def __post_init__(self) -> None:
        check_names(self.samples, "samples", least=0)
        if self.patterns.shape != (len(self.samples), len(self.summary.biclusters)):
            raise ValueError("its patterns have the wrong shape")
        if any(len(each.pattern) != len(self.summary.subgroup) for each in self.resamples):
            raise ValueError("its resamples have the wrong shape")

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

    @cached_property
    def held_out(self) -> Bools:
        """Samples that the classifiers which assigned them were not trained on."""
        return self.summary.training.held_out(self.ids) | (self.folds is not None)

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
        numbered = [f"S{number + 1}" for number in range(known)]
        return numbered + [f"new-{digits}" for digits in self.digits[known:]]

    def frame(self) -> pd.DataFrame:
        columns = {
            "pattern": np.array([*self.digits, np.nan], object)[self.subgroup],
            "subgroup": np.array([*self.names, np.nan], object)[self.subgroup],
            "status": STATUSES[self.status],
            "novelty": self.prediction.novelty,
            "held-out": np.where(self.held_out, "yes", "no").astype(object),
        }
        if self.probabilities is not None:
            columns["probability"] = self.probabilities.max(axis=1)
            columns |= {f"probability-{n}": p for n, p in zip(self.names, self.probabilities.T)}
        return pd.DataFrame(columns, self.ids)
