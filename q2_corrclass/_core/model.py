"""What every model does. A new one is a `Method` and a `Model`, and needs nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from .arrays import Bools, Floats, Ints, Matrix, check_codes, row_blocks
from .preparation.matching import Preparation
from .resources import map_threads
from .schema import MayBeMissing, stored
from .settings import Settings
from .study import Study
from .table import Table

# A sample's status. It is minor in a group that had few training samples.
USUAL, MINOR, UNLIKE, EMPTY = range(4)


@stored("prediction")
@dataclass(frozen=True)
class Prediction:
    """A model's answers. A sample that it could not judge has NaN in place of numbers."""

    scores: Annotated[Floats, "rows", "groups", MayBeMissing]  # probabilities, or 0 and 1
    status: Annotated[Ints, "rows"]
    novelty: Annotated[Floats, "rows", MayBeMissing]  # above 1 is unlike the training samples
    affinities: Annotated[Floats, "rows", "groups", MayBeMissing] | None = None  # ψ̄
    evidence: Annotated[Floats, "rows", "groups", None, MayBeMissing] | None = None

    def __post_init__(self) -> None:
        check_codes(self.status, EMPTY + 1, "statuses")

    @classmethod
    def join(cls, parts: Iterable[tuple[Ints, "Prediction"]], samples: int) -> "Prediction":
        """Predictions for some rows each, in their places. Any other row is left empty."""
        whole: dict[str, np.ndarray] = {}
        for rows, part in parts:
            for name, cells in vars(part).items():
                if cells is not None:
                    if name not in whole:
                        blank = EMPTY if name == "status" else np.nan
                        whole[name] = np.full((samples, *cells.shape[1:]), blank)
                    whole[name][rows] = cells
        return cls(**whole)


class Model(ABC):
    """A fitted model: a frozen dataclass of plain numbers, which can be stored."""

    preparation: Preparation
    judges_all: ClassVar[bool] = False  # even samples with none of the training features

    @abstractmethod
    def judge(self, x: Matrix) -> Prediction:
        """Samples that are matched and not empty, each by itself."""

    @abstractmethod
    def explain(self) -> Floats:
        """How much the model relies on each feature of its training table."""

    @abstractmethod
    def blank(self) -> Prediction:
        """A prediction for no samples."""

    @property
    @abstractmethod
    def cells_per_sample(self) -> int:
        """About how many numbers `judge` holds for each sample."""

    def predict(self, table: Table) -> Prediction:
        return self.predict_matched(self.preparation.match(table))

    def predict_matched(self, x: Matrix, every: bool = False) -> Prediction:
        """No sample's answer depends on the others. One that has nothing in common with the
        training samples gets none, unless `every` sample must be scored."""
        preparation, empty = self.preparation, self.preparation.scale.empty(x)
        rows = np.flatnonzero(~empty & ((every or self.judges_all) | (preparation.overlap(x) > 0)))
        blocks = [rows[block] for block in row_blocks(len(rows), self.cells_per_sample)]
        parts = map_threads(lambda block: (block, self.judge(x[block])), blocks, "Predicting")
        found = Prediction.join([(rows[:0], self.blank()), *parts], len(empty))
        unlike: Bools = ~empty & (preparation.foreign(x) | (found.novelty > 1))
        return replace(found, status=np.where(unlike, UNLIKE, found.status))


class Method(Settings, ABC):
    """A way to fit a model: a frozen dataclass of settings, which can be sent to a worker."""

    @abstractmethod
    def fit(self, study: Study) -> Model: ...

    def can_learn(self, study: Study, rows: Bools) -> bool:
        """Whether these of the study's samples are enough to fit on."""
        return bool(rows.any())

    def as_scored(self, study: Study, rows: Bools) -> Matrix:
        """These of the study's samples, as they are given to a model that did not train on them."""
        return study.x[rows]
