"""What is kept of a model's training samples, so that reports need no table."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from ..arrays import Bools, Floats, Ints, check_codes
from ..schema import check_names, stored
from ..study import TrainingSet
from .biclusters import SearchSettings
from .distinct import Distinctness
from .ordination import AXES
from .protocol import SubgroupSettings

Source = Literal["svd", "spectral", "imported", "mixture"]  # of the biclusters
Level = Literal["fine", "coarse"]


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


@stored("portrait")
@dataclass(frozen=True)
class Portrait:
    """A major subgroup's training samples, and whether a gap parts them from the others."""

    raised: tuple[str, ...]  # a few features, against all the other samples
    percentages: Annotated[Floats, "abundant"]
    neighbour: int = -1  # the subgroup with the nearest mean
    distinctness: Distinctness | None = None  # a lone subgroup has nothing to be distinct from
    together: tuple[int, ...] = ()  # the subgroups with which it is distinct, if it is not alone


@stored("coarse-level")
@dataclass(frozen=True)
class CoarseLevel:
    distances: Annotated[Floats, "coarse", "coarse"]
    portraits: Annotated[tuple[Portrait, ...], "coarse"]


@stored("subgroup-description")
@dataclass(frozen=True)
class Description:
    """What only the training table could tell. A model of format 1 has none."""

    parents: Annotated[Ints, "biclusters"]
    members: Annotated[Ints, "biclusters"]  # how many samples each bicluster was given with
    abundant: Annotated[tuple[str, ...], "abundant"]  # none unless a sample has a composition
    portraits: Annotated[tuple[Portrait, ...], "major"]
    coordinates: Annotated[Floats, "trained", AXES]
    explained: Annotated[Floats, AXES]
    coarse: CoarseLevel | None
    by_subject: bool = False  # the tests of a gap counted subjects, and not their repeats

    def __post_init__(self) -> None:
        check_codes(self.parents, len(self.parents), "parents", least=-1)
        if (self.members[self.parents] <= self.members)[self.parents >= 0].any():
            raise ValueError("a bicluster is no smaller than its parent")
        for portraits in (self.portraits, self.coarse.portraits if self.coarse else ()):
            links = [link for each in portraits for link in (each.neighbour, *each.together)]
            check_codes(np.array(links), len(portraits), "neighbours", least=-1)


@stored("subgroup-summary")
@dataclass(frozen=True)
class SubgroupSummary:
    """What a report says of a model."""

    settings: SubgroupSettings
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
    description: Description | None = None
    level: Level = "fine"

    def __post_init__(self) -> None:
        check_names(self.training.samples, "training samples")
        check_codes(self.subgroup, len(self.patterns), "subgroups")
        if len(self.distances) > len(self.patterns):
            raise ValueError("it has more major subgroups than patterns")

    @property
    def soft(self) -> bool:
        return self.method == "mixture"

    @property
    def repeats(self) -> bool:
        """Whether any subject has several training samples."""
        return len(np.unique(self.training.subjects.codes)) < len(self.subgroup)

    @property
    def by_subject(self) -> bool:
        """Whether there were repeats, and the tests of a gap allowed for them."""
        return self.repeats and bool(self.description and self.description.by_subject)

    @property
    def portraits(self) -> tuple[Portrait, ...]:
        return self.description.portraits if self.description else ()
