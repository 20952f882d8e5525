"""The stored classifier."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from qiime2.plugin import SemanticType

from .._core.arrays import Bools, Floats, Ints
from .._core.classifier.combiner import EVIDENCE
from .._core.classifier.model import MAX_CLASSES, Classifier, Settings
from .._core.values import Values
from .stored import stored_format

CorrelationClassifier = SemanticType("CorrelationClassifier")


@dataclass(frozen=True)
class Training:
    """What a report says of a classifier."""

    column: str
    subject_column: str | None
    sizes: Annotated[Ints, "classes"]
    settings: Settings
    values: Values
    features: int
    kept: int
    compared: int
    weights: Annotated[Floats, len(EVIDENCE)]
    empty: tuple[str, ...]  # samples that were left out, by reason
    unlabelled: tuple[str, ...]
    unlisted: tuple[str, ...]


@dataclass(frozen=True)
class StoredClassifier:
    classes: Annotated[tuple[str, ...], "classes"]
    features: Annotated[tuple[str, ...], "features"]
    seen: Annotated[Bools, "features"]  # occurred in a training sample
    samples: tuple[str, ...]  # trained on
    training: Training
    model: Classifier

    def __post_init__(self) -> None:
        check_names(self.classes, "classes", least=2, most=MAX_CLASSES)
        check_names(self.features, "features")
        self.model.check(len(self.features))


def check_names(names: tuple[str, ...], what: str, least: int = 1, most: float = np.inf) -> None:
    if not least <= len(set(names)) == len(names) <= most:
        raise ValueError(f"its {what} are too few, too many or repeated")


CorrelationClassifierDirFmt = stored_format(
    "CorrelationClassifierDirFmt",
    StoredClassifier,
    "A classifier fitted by q2-corrclass, as plain numbers and text.",
)
