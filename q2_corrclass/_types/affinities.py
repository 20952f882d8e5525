"""The complete record of a classification."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from q2_types.sample_data import SampleData
from qiime2.metadata.base import is_id_header
from qiime2.plugin import SemanticType

from .._core.arrays import Bools, Floats, Ints, check_codes
from .._core.classifier.combiner import EVIDENCE
from .._core.classifier.importance import Differences
from .._core.classifier.model import MAX_CLASSES
from .._storage.model_file import MayBeMissing
from .classifier import Training, check_names
from .stored import stored_format

ClassAffinities = SemanticType("ClassAffinities", variant_of=SampleData.field["type"])

CLASSIFIED, UNLIKE, EMPTY = range(3)
STATUSES = np.array(["classified", "unlike every class", "empty (not classifiable)"], object)


@dataclass(frozen=True)
class Batches:
    column: str
    names: tuple[str, ...]
    codes: Annotated[Ints, "labelled"]
    alone: Annotated[Floats, "labelled", "classes"]  # probabilities from the batch alone

    def __post_init__(self) -> None:
        check_codes(self.codes, len(self.names), "batches")


@dataclass(frozen=True)
class Design:
    """The labelled samples of a cross-validation, and what is known before any fold is run."""

    rows: Annotated[Ints, "labelled"]  # their places among all samples
    labels: Annotated[Ints, "labelled"]
    subjects: Annotated[Ints, "labelled"]
    folds: Annotated[Ints, "labelled"]
    folds_asked: int
    depth_alone: Annotated[Floats, "labelled", "classes"] | None  # only for counts
    features: Annotated[tuple[str, ...], "features"]
    differences: Differences
    batches: Batches | None

    def check(self, samples: int, classes: int) -> None:
        check_codes(self.rows, samples, "labelled samples")
        check_codes(self.labels, classes, "labels")
        check_codes(np.r_[self.subjects, self.folds], samples, "subjects or folds")
        found = self.differences
        check_codes(np.r_[found.highest, found.tightest], classes, "directions", least=-1)
        check_codes(found.partner, len(self.features), "partners", least=-1)


@dataclass(frozen=True)
class Validation:
    evidence: Annotated[Floats, "labelled", "classes", len(EVIDENCE)]  # of the calibrated rule
    importances: Annotated[Floats, "features", 2]  # from shifts, and from rewiring
    batch_held_out: Annotated[Floats, "labelled", "classes", MayBeMissing] | None
    shuffled_aucs: Annotated[Floats, None]
    design: Design


@dataclass(frozen=True)
class Affinities:
    """A sample that could not be classified has NaN in place of numbers."""

    classes: Annotated[tuple[str, ...], "classes"]
    samples: Annotated[tuple[str, ...], "samples"]
    status: Annotated[Ints, "samples"]
    held_out: Annotated[Bools, "samples"]  # the model that classified it was not trained on it
    affinities: Annotated[Floats, "samples", "classes", MayBeMissing]
    probabilities: Annotated[Floats, "samples", "classes", MayBeMissing]
    training: Training
    validation: Validation | None

    def __post_init__(self) -> None:
        check_names(self.classes, "classes", least=2, most=MAX_CLASSES)
        check_names(self.samples, "samples")
        check_codes(self.status, len(STATUSES), "statuses")
        if self.validation:
            self.validation.design.check(len(self.samples), len(self.classes))

    @property
    def classified(self) -> Bools:
        return ~np.isnan(self.probabilities.sum(axis=1))

    @property
    def predicted(self) -> Ints:
        """Each sample's class, or -1."""
        return np.where(self.classified, self.probabilities.argmax(axis=1), -1)

    def frame(self) -> pd.DataFrame:
        """ψ̄ under each class's name, then the verdict."""
        verdict = {
            "prediction": np.array([*self.classes, np.nan], object)[self.predicted],
            "status": STATUSES[self.status],
            "held-out": np.where(self.held_out, "yes", "no").astype(object),
        }
        taken = {*self.classes, *verdict}
        names = []
        for name in self.classes:
            if name in verdict or is_id_header(name):
                while name in taken:
                    name = f"class-{name}"
                taken.add(name)
            names.append(name)
        index = pd.Index(self.samples, name="sample-id", dtype=object)
        return pd.DataFrame(self.affinities, index, names).assign(**verdict)


ClassAffinitiesDirFmt = stored_format(
    "ClassAffinitiesDirFmt",
    Affinities,
    "Each sample's affinity to each class, its predicted class, and all that a report needs.",
)
