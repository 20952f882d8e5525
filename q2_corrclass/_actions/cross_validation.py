"""`classify-samples`, and the method that does one share of its work."""

from collections.abc import Callable
from functools import partial
from typing import Any

import biom
import numpy as np
import qiime2

from .._core.arrays import Bools, Ints, row_sums
from .._core.classifier.calibrated import LEAST_TRAINING
from .._core.classifier.confounders import from_batch, from_depth
from .._core.classifier.importance import find_differences
from .._core.classifier.model import Settings
from .._core.resources import spread
from .._core.settings import settings_from
from .._text import count
from .._types.affinities import Batches, Design
from .._types.shares import Outline, Piece, Share
from .metadata import Groups, read_complete
from .running import check_share, digest, finished, prepare_shares, running
from .tables import values_for
from .training import TrainingSet, read_training

PARTITION = 10_000  # unlabelled samples per task: enough to be worth fitting the final model for
MAX_BATCHES = 100  # each costs a fit


def classify_samples(
    ctx: Any,
    table: Any,
    metadata: Any,
    taxonomy: Any = None,
    subjects: Any = None,
    batch: Any = None,
    cv: int = 5,
    permutations: int = 0,
    rule: str = Settings.rule,
    min_prevalence: float = Settings.min_prevalence,
    values: str = "auto",
    prior: str = Settings.prior,
    alpha: float = Settings.alpha,
    max_dimension: int | None = Settings.max_dimension,
    dimension_step: int = Settings.dimension_step,
    missing_samples: str = "error",
    random_state: int = Settings.random_state,
    n_jobs: int = 1,
    shares: int | None = None,
) -> tuple:
    passed_on = {k: v for k, v in locals().items() if k not in ("ctx", "taxonomy")}
    passed_on |= {"values": values_for(table, values), "shares": prepare_shares(ctx, shares)}
    one_share = ctx.get_action("corrclass", "classify_share")
    results = [one_share(share=n, **passed_on)[0] for n in range(passed_on["shares"])]
    collate = ctx.get_action("corrclass", "collate_classification")
    *outputs, affinities, importance = collate(finished(results))
    (plot,) = ctx.get_action("corrclass", "separation_plot")(affinities, taxonomy=taxonomy)
    return *outputs, affinities, importance, plot


def classify_share(
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    subjects: qiime2.MetadataColumn = None,
    batch: qiime2.MetadataColumn = None,
    cv: int = 5,
    permutations: int = 0,
    rule: str = Settings.rule,
    min_prevalence: float = Settings.min_prevalence,
    values: str = "auto",
    prior: str = Settings.prior,
    alpha: float = Settings.alpha,
    max_dimension: int | None = Settings.max_dimension,
    dimension_step: int = Settings.dimension_step,
    missing_samples: str = "error",
    random_state: int = Settings.random_state,
    n_jobs: int = 1,
    share: int = 0,
    shares: int = 1,
) -> Share:
    settings = settings_from(Settings, locals())
    check_share(share, shares)
    training = read_training(table, metadata, subjects, batch, values, missing_samples, settings)
    work = _Work(training, cv, batch and _read_batches(batch, training))
    with running(n_jobs):
        spread(lambda task: task(), work.tasks(permutations)[share::shares], "Cross-validating")
    study, x = training.study, training.table.x
    run = digest(
        *(x.data, x.indices, training.rows, study.labels, study.subjects, study.reading),
        *(settings, cv, permutations, work.batches and work.batches.codes),
    )
    pieces = tuple(work.by_fold), tuple(work.by_batch), tuple(work.unlabelled)
    return Share(share, shares, run, work.outline, *pieces, np.array(work.shuffled_aucs))


class _Work:
    """The tasks of a cross-validation, and the results of those that have been run."""

    def __init__(self, training: TrainingSet, cv: int, batches: Groups | None) -> None:
        self.training, self.study, self.cv, self.batches = training, training.study, cv, batches
        self.folds = self.study.folds(cv)
        self.study.check_size()
        if not all(self.study.can_hold_out(out) for out in _members(self.folds)):
            raise ValueError(
                f"With {count(cv, 'fold')}, a class is left with fewer than the minimum of "
                f"{LEAST_TRAINING} training samples. Raise cv, or merge the smallest classes."
            )
        self.outline: Outline | None = None
        self.by_fold: list[Piece] = []
        self.by_batch: list[Piece] = []
        self.unlabelled: list[Piece] = []
        self.shuffled_aucs: list[float] = []

    def tasks(self, permutations: int) -> list[Callable[[], None]]:
        starts = range(0, max(1, len(self.training.unlabelled)), PARTITION)
        batches = _members(self.batches.codes) if self.batches else []
        return [
            *(partial(self._final, start) for start in starts),
            *(partial(self._fold, out) for out in _members(self.folds)),
            *(partial(self._batch, out) for out in batches if self.study.can_hold_out(out)),
            *(partial(self._shuffle, number) for number in range(permutations)),
        ]

    def _final(self, start: int) -> None:
        model, table = self.study.fit(), self.training.table
        rows = self.training.unlabelled[start : start + PARTITION]
        if len(rows):
            self.unlabelled.append(Piece(rows, *model.predict(table.x[rows])))
        if start == 0:
            self.outline = Outline(tuple(table.samples), self.training.store(model), self._design())

    def _fold(self, out: Bools) -> None:
        self.by_fold.append(Piece(np.flatnonzero(out), *self.study.explain(out)))

    def _batch(self, out: Bools) -> None:
        self.by_batch.append(Piece(np.flatnonzero(out), *self.study.hold_out(out)))

    def _shuffle(self, number: int) -> None:
        self.shuffled_aucs.append(self.study.shuffled_auc(self.cv, number))

    def _design(self) -> Design:
        study, folds, batches = self.study, self.folds, None
        labels, kind = study.labels, study.reading.kind
        if self.batches:
            alone = from_batch(self.batches.codes, labels, folds)
            batches = Batches(self.batches.column, self.batches.names, self.batches.codes, alone)
        return Design(
            self.training.rows,
            labels,
            study.subjects,
            folds,
            self.cv,
            from_depth(row_sums(study.x), labels, folds) if kind == "counts" else None,
            tuple(self.training.table.features),
            find_differences(study.x, labels, study.subjects, kind, study.settings),
            batches,
        )


def _members(codes: Ints) -> list[Bools]:
    return [codes == code for code in np.unique(codes)]


def _read_batches(column: qiime2.MetadataColumn, training: TrainingSet) -> Groups:
    batches = read_complete(column, training.table.samples[training.rows])
    if not 2 <= len(batches.names) <= MAX_BATCHES:
        raise ValueError(
            f"Column '{column.name}' has {count(len(batches.names), 'batch', 'batches')} among the "
            f"labelled samples, and there must be 2 to {MAX_BATCHES}. Choose another, or none."
        )
    return batches
