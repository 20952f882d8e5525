"""What every model does. A new one is a `Method` and a `Model`, and needs nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

import numpy as np

from .arrays import Bools, Floats, Ints, Matrix, check_codes, row_blocks
from .preparation.matching import Preparation
from .resources import map_threads
from .schema import MayBeMissing, stored
from .settings import Settings
from .study import Study
from .table import Groups, Table

# A sample's status. It is minor in a group that had few training samples.
USUAL, MINOR, UNLIKE, EMPTY = range(4)
# What became of a sample's batch. Unless it was centred, the sample was judged alone.
CENTRED, TOO_SMALL, ONE_SIDED = range(3)


@stored("prediction")
@dataclass(frozen=True)
class Prediction:
    """A model's answers. A sample that it could not judge has NaN in place of numbers."""

    scores: Annotated[Floats, "rows", "groups", MayBeMissing]  # probabilities, or 0 and 1
    status: Annotated[Ints, "rows"]
    novelty: Annotated[Floats, "rows", MayBeMissing]  # above 1 is unlike the training samples
    affinities: Annotated[Floats, "rows", "groups", MayBeMissing] | None = None  # ψ̄
    evidence: Annotated[Floats, "rows", "groups", None, MayBeMissing] | None = None
    centring: Annotated[Ints, "rows"] | None = None  # if batches were given

    def __post_init__(self) -> None:
        check_codes(self.status, EMPTY + 1, "statuses")
        if self.centring is not None:
            check_codes(self.centring, ONE_SIDED + 1, "batches' statuses")

    @classmethod
    def join(cls, parts: Iterable[tuple[Ints, "Prediction"]], samples: int) -> "Prediction":
        """Predictions for some rows each, in their places. Any other row is left empty."""
        whole: dict[str, np.ndarray] = {}
        for rows, part in parts:
            for name, cells in vars(part).items():
                if cells is not None:
                    if name not in whole:
                        blank = {"status": EMPTY, "centring": TOO_SMALL}.get(name, np.nan)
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

    @property
    def can_centre(self) -> bool:
        return False

    def centred_on(self, x: Matrix) -> tuple["Model", int]:
        """The model for one batch of matched samples, and what became of that batch."""
        raise NotImplementedError

    def predict(self, table: Table, batches: Groups | None = None) -> Prediction:
        return self.predict_matched(self.preparation.match(table), batches=batches)

    def predict_matched(
        self, x: Matrix, every: bool = False, batches: Groups | None = None
    ) -> Prediction:
        """Without batches, no sample's answer depends on the others. One that has nothing in
        common with the training samples gets none, unless `every` sample must be scored."""
        preparation, empty = self.preparation, self.preparation.scale.empty(x)
        judged = ~empty & ((every or self.judges_all) | (preparation.overlap(x) > 0))
        jobs, centring = [], np.full(len(empty), TOO_SMALL)
        for rows, model, outcome in self.by_batch(x, judged, batches):
            jobs += [(model, rows[block]) for block in row_blocks(len(rows), self.cells_per_sample)]
            centring[rows] = outcome
        parts = map_threads(lambda job: (job[1], job[0].judge(x[job[1]])), jobs, "Predicting")
        found = Prediction.join([(np.empty(0, np.int64), self.blank()), *parts], len(empty))
        found = replace(found, centring=centring if batches else None)
        unlike: Bools = ~empty & (preparation.foreign(x) | (found.novelty > 1))
        return replace(found, status=np.where(unlike, UNLIKE, found.status))

    def by_batch(
        self, x: Matrix, judged: Bools, batches: Groups | None
    ) -> Iterator[tuple[Ints, "Model", int]]:
        """The judged rows of each batch, their model, and what became of the batch. Samples whose
        batch is blank, or that are foreign to the model, set no batch's centre."""
        if batches and not self.can_centre:
            raise ValueError(
                "This model cannot centre a batch: that needs the calibrated rule, fitted by this "
                "version of q2-corrclass on all the features. Fit it again so, or give no batch."
            )
        codes = batches.codes if batches else np.full(len(judged), -1)
        usual = ~self.preparation.foreign(x) if batches else judged
        for code in np.unique(codes[judged]):
            rows = np.flatnonzero(judged & (codes == code))
            yield rows, *((self, TOO_SMALL) if code < 0 else self.centred_on(x[rows[usual[rows]]]))


class Method(Settings, ABC):
    """A way to fit a model: a frozen dataclass of settings, which can be sent to a worker."""

    @abstractmethod
    def fit(self, study: Study) -> Model: ...

    def can_learn(self, study: Study, rows: Bools) -> bool:
        """Whether these of the study's samples are enough to fit on."""
        return bool(rows.any())

    def centres_batches(self, study: Study) -> bool:
        """Whether a model of this study should centre a batch that it was not trained on."""
        return False

    def matched(self, study: Study) -> Study:
        """The study as its samples are trained on and scored."""
        return study

    def fit_lean(self, study: Study) -> Model:
        """A model that only has to score held-out samples, and need not tell unlike ones."""
        return self.fit(study)

    def relabelled(self, study: Study, new: Matrix, labellings: Ints) -> list[Floats]:
        """The scores of `new` samples, by a model of the study under each row of labels."""
        models = (self.fit_lean(study.with_labels(labels)) for labels in labellings)
        return [model.predict_matched(new, every=True).scores for model in models]
