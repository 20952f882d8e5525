"""The cross-validation of a classifier: what is tried, and the record made of it."""

import numpy as np

from ..assessment import Assessment, Result, Task, pooled
from ..model import Prediction
from ..splitters import Folds, LeftOutBatches, Shuffles
from ..statistics.scores import auc
from ..study import Study
from ..table import Table
from .combiner import alone
from .confounders import from_batch, from_depth
from .importance import find_differences
from .model import ClassifierSettings
from .records import Classification, Design, FittedClassifier, Validation


def plan(settings: ClassifierSettings, folds: Folds, permutations: int) -> Assessment:
    tasks = [
        Task("folds", settings, folds),
        Task("batches", settings, LeftOutBatches()),
        Task("shuffles", settings, Shuffles(folds, permutations)),
    ]
    if settings.rule != "calibrated":  # only that rule says what separates the classes
        tasks.append(Task("evidence", settings.calibrated(), folds))
    return Assessment(tuple(tasks))


def validated(
    table: Table,
    study: Study,
    fitted: FittedClassifier,
    folds: Folds,
    results: dict[str, list[Result]],
) -> Classification:
    """The study's samples as they were held out, and the table's others by the final model."""
    held_out, labels = pooled(results["folds"], len(study)), study.labels.codes
    evidence = np.asarray(pooled(results.get("evidence", results["folds"]), len(study)).evidence)
    rows, assigned, depth = (
        table.samples.get_indexer(study.table.samples),
        folds.assign(study),
        study.depth,
    )
    others = np.setdiff1d(np.arange(len(table.samples)), rows)
    final = fitted.model.predict_matched(study.scale.arrange(table.x[others]))
    found = Prediction.join([(rows, held_out), (others, final)], len(table.samples))
    design = Design(
        rows,
        labels,
        study.subjects.codes,
        assigned,
        folds.cv,
        None if depth is None else from_depth(depth, labels, assigned),
        tuple(table.features),
        find_differences(study, fitted.model.settings),
        study.batches,
        None if study.batches is None else from_batch(study.batches.codes, labels, assigned),
    )
    skills = (auc(labels, alone(evidence, kind)) for kind in ("abundance", "structure"))
    by_batch = [Result(rows[:0], fitted.model.blank()), *results["batches"]]
    validation = Validation(
        evidence,
        design.differences.importances(*skills),
        None if study.batches is None else pooled(by_batch, len(study)).scores,
        np.sort([each.score for each in results["shuffles"]]),
        design,
    )
    return Classification(
        fitted.classes,
        tuple(table.samples),
        np.ones(len(table.samples), bool),
        Prediction(found.scores, found.status, found.novelty, found.affinities),
        fitted.summary,
        validation,
    )
