"""The stored subgroup model, the record of its answers, and a share of that record."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.plugin import SemanticType

from .._core.arrays import Bools, Floats, Ints, check_codes
from .._core.subgroups.model import EMPTY, STATUSES, CompositeModel, ModelSettings, find_rows
from .._core.subgroups.resampling import Resample
from .._core.values import Values
from .._storage.model_file import MayBeMissing
from .classifier import check_names
from .stored import stored_format

SubgroupModel = SemanticType("SubgroupModel")
Subgroups = SemanticType("Subgroups", variant_of=SampleData.field["type"])
SubgroupShare = SemanticType("SubgroupShare")


@dataclass(frozen=True)
class Origin:
    """What a report says of a model and of the samples that it was trained on."""

    settings: ModelSettings
    values: Values
    depth: float
    biclusters: Annotated[tuple[str, ...], "biclusters"]
    markers: Annotated[tuple[tuple[str, ...], ...], "biclusters"]  # a few, the clearest first
    patterns: Annotated[Bools, "patterns", "biclusters"]  # the commonest first
    distances: Annotated[Floats, "major", "major"]
    samples: Annotated[tuple[str, ...], "trained"]
    subgroup: Annotated[Ints, "trained"]
    subjects: Annotated[Ints, "trained"]
    subject_column: str | None
    empty: tuple[str, ...]  # samples that were left out, by reason
    unlisted: tuple[str, ...]

    def __post_init__(self) -> None:
        check_names(self.samples, "training samples")
        check_codes(self.subgroup, len(self.patterns), "subgroups")
        check_codes(self.subjects, len(self.samples), "subjects")
        if len(self.distances) > len(self.patterns):
            raise ValueError("it has more major subgroups than patterns")


@dataclass(frozen=True)
class StoredSubgroupModel:
    features: Annotated[tuple[str, ...], "features"]
    seen: Annotated[Bools, "features"]  # occurred in a training sample
    origin: Origin
    model: CompositeModel

    def __post_init__(self) -> None:
        check_names(self.features, "features")
        same = np.array_equal(self.origin.patterns, self.model.patterns)
        if not same or self.model.profiler.width != len(self.features):
            raise ValueError("its parts do not belong together")


@dataclass(frozen=True)
class SubgroupRecord:
    """Each sample's pattern and status, and all that a report needs."""

    samples: Annotated[tuple[str, ...], "samples"]
    patterns: Annotated[Bools, "samples", "biclusters"]
    status: Annotated[Ints, "samples"]
    novelty: Annotated[Floats, "samples", MayBeMissing]
    depth: Annotated[Floats, "samples"]  # reads if the table has counts, else features present
    origin: Origin
    folds: Annotated[Ints, "samples"] | None = None  # of a leave-one-out assessment
    resamples: tuple[Resample, ...] = ()

    def __post_init__(self) -> None:
        check_names(self.samples, "samples", least=0)
        check_codes(self.status, len(STATUSES), "statuses")
        if any(len(each.pattern) != len(self.origin.samples) for each in self.resamples):
            raise ValueError("its resamples have the wrong shape")

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.samples, name="sample-id", dtype=object)

    @cached_property
    def held_out(self) -> Bools:
        """Samples that the classifiers which assigned them were not trained on."""
        return ~self.ids.isin(self.origin.samples) | (self.folds is not None)

    @cached_property
    def catalogue(self) -> Bools:
        """The patterns of the training samples, then any new ones among these samples."""
        found = np.unique(self.patterns[self.status != EMPTY], axis=0)
        return np.vstack([self.origin.patterns, found[find_rows(self.origin.patterns, found) < 0]])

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
        known = len(self.origin.patterns)
        numbered = [f"S{number + 1}" for number in range(known)]
        return numbered + [f"new-{digits}" for digits in self.digits[known:]]

    def frame(self) -> pd.DataFrame:
        columns = {
            "pattern": np.array([*self.digits, np.nan], object)[self.subgroup],
            "subgroup": np.array([*self.names, np.nan], object)[self.subgroup],
            "status": np.array(STATUSES, object)[self.status],
            "novelty": self.novelty,
            "held-out": np.where(self.held_out, "yes", "no").astype(object),
        }
        return pd.DataFrame(columns, self.ids)


@dataclass(frozen=True)
class RecordShare:
    number: int
    total: int
    run: str
    part: SubgroupRecord


SubgroupModelDirFmt = stored_format(
    "SubgroupModelDirFmt",
    StoredSubgroupModel,
    "A composite subgroup model fitted by q2-corrclass, as plain numbers and text.",
)
SubgroupsDirFmt = stored_format(
    "SubgroupsDirFmt",
    SubgroupRecord,
    "Each sample's pattern, subgroup and status, and all that a report needs.",
)
SubgroupShareDirFmt = stored_format(
    "SubgroupShareDirFmt", RecordShare, "One share of the work of discover-subgroups."
)
