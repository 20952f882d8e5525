"""One share of the work of `classify-samples`."""

from dataclasses import dataclass
from typing import Annotated

from qiime2.plugin import SemanticType

from .._core.arrays import Bools, Floats, Ints
from .affinities import Design
from .classifier import StoredClassifier
from .stored import stored_format

ClassificationShare = SemanticType("ClassificationShare")


@dataclass(frozen=True)
class Piece:
    """The verdicts on some samples."""

    rows: Annotated[Ints, "rows"]
    probabilities: Annotated[Floats, "rows", "classes"]
    affinities: Annotated[Floats, "rows", "classes"]
    evidence: Annotated[Floats, "rows", "classes", None]
    unlike: Annotated[Bools, "rows"]


@dataclass(frozen=True)
class Outline:
    """What only the first share holds."""

    samples: tuple[str, ...]
    classifier: StoredClassifier
    design: Design


@dataclass(frozen=True)
class Share:
    number: int
    total: int
    run: str  # a digest of the inputs
    outline: Outline | None
    folds: tuple[Piece, ...]  # rows count among the labelled samples
    batches: tuple[Piece, ...]  # likewise
    unlabelled: tuple[Piece, ...]  # rows count among all samples
    shuffled_aucs: Annotated[Floats, None]


ClassificationShareDirFmt = stored_format(
    "ClassificationShareDirFmt", Share, "One share of a cross-validation, to be collated."
)
