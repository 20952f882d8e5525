"""The cross-validation of a classifier: what is tried, and the record made of it."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..assessment import Assessment, Result, Task, pooled
from ..covariates import Covariate
from ..folds import assign_folds
from ..model import UNLIKE, Prediction
from ..splitters import Folds, LeftOutBatches, Shuffles, SingleBatches
from ..statistics.scores import auc
from ..study import Study
from ..table import Groups, Table
from .combiner import alone
from .confounders import from_batch, from_depth
from .importance import examine
from .model import ClassifierSettings
from .novelty import class_exemplars
from .records import Classification, Design, FittedClassifier, Validation


def plan(
    settings: ClassifierSettings, folds: Folds, permutations: int, more: tuple[Task, ...] = ()
) -> Assessment:
    """A task among `more` takes the place of one of the same name."""
    tasks = [
        Task("folds", settings, folds),
        Task("batches", settings, LeftOutBatches()),
        Task("cohorts", settings, SingleBatches(folds)),
        Task("shuffles", settings, Shuffles(folds, permutations)),
    ]
    if settings.rule != "calibrated":  # only that rule says what separates the classes
        tasks.append(Task("evidence", settings.calibrated(), folds))
    return Assessment(tuple({task.name: task for task in (*tasks, *more)}.values()))


def validated(
    table: Table,
    study: Study,
    fitted: FittedClassifier,
    folds: Folds,
    results: dict[str, list[Result]],
    covariates: tuple[Covariate, ...] = (),
    subjects: Groups | None = None,
) -> Classification:
    """The study's samples as they were held out, and the table's others by the final model.

    `subjects` is of the whole table: an unlabelled sample may be of a subject that was trained on.
    """
    held_out, labels = pooled(results["folds"], len(study)), study.labels.codes
    evidence = np.asarray(pooled(results.get("evidence", results["folds"]), len(study)).evidence)
    rows, assigned = table.samples.get_indexer(study.table.samples), folds.assign(study)
    novelty = class_exemplars(study).held_out(assigned)
    status = np.where(novelty > 1, UNLIKE, held_out.status)
    held_out = replace(held_out, novelty=novelty, status=status)
    others = np.setdiff1d(np.arange(len(table.samples)), rows)
    final = fitted.model.predict_matched(study.scale.arrange(table.x[others]))
    found = Prediction.join([(rows, held_out), (others, final)], len(table.samples))
    depth, batches, units = study.depth, study.batches, study.units
    nested, by_batch, batch_alone = units is not study.subjects, None, None
    if batches:
        left_out = [Result(rows[:0], fitted.model.blank()), *results["batches"]]
        by_batch = (held_out if nested else pooled(left_out, len(study))).scores
        across = assign_folds(labels, study.subjects.codes, folds.cv, folds.random_state)
        batch_alone = from_batch(batches.codes, labels, across)
    features = examine(study, fitted.model.settings, assigned, alone(evidence, "abundance"))
    design = Design(
        rows,
        labels,
        study.subjects.codes,
        assigned,
        folds.cv,
        None if depth is None else from_depth(depth, labels, assigned),
        tuple(table.features),
        features.differences,
        batches,
        batch_alone,
        units.codes if nested else None,
        covariates,
    )
    validation = Validation(
        evidence,
        features.importances,
        by_batch,
        np.sort([score for each in results["shuffles"] for score in np.asarray(each.scores)]),
        design,
        features.structure,
        _batch_to_batch(study, folds, results.get("cohorts", [])),
        bool(results["shuffles"]) and Shuffles(folds).within_folds(study, fitted.model.settings),
    )
    unseen, training = np.ones(len(table.samples), bool), fitted.summary.training
    rest = table.rows(others)
    unseen[others] = training.held_out(
        rest.samples, subjects and subjects.rows(others), training.recognises(rest)
    )
    return Classification(
        fitted.classes,
        tuple(table.samples),
        unseen,
        Prediction(found.scores, found.status, found.novelty, found.affinities),
        fitted.summary,
        validation,
    )


def _batch_to_batch(study: Study, folds: Folds, results: list[Result]) -> Floats | None:
    if not (study.batches and results):
        return None
    labels, batches = study.labels.codes, study.batches.codes
    matrix = np.full((batches.max() + 1,) * 2, np.nan)
    for trained, result in zip(SingleBatches(folds).chosen(study), results):
        scores = pooled([result], len(study)).scores
        for tested in range(len(matrix)):
            rows = (batches == tested) & ~np.isnan(scores[:, 0])
            if len(np.unique(labels[rows])) > 1:
                matrix[trained, tested] = auc(labels[rows], scores[rows])
    return matrix
