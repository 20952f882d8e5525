"""Joining the shares of a cross-validation."""

import numpy as np
import pandas as pd

from .._core.arrays import Floats
from .._core.classifier.combiner import EVIDENCE
from .._core.classifier.scores import alone, auc
from .._types.affinities import CLASSIFIED, EMPTY, UNLIKE, Affinities, Design, Validation
from .._types.classifier import StoredClassifier
from .._types.shares import Share
from .classifier import upstream_views
from .running import check_complete


def collate_classification(
    shares: Share,
) -> tuple[StoredClassifier, pd.Series, pd.DataFrame, Affinities, pd.DataFrame]:
    parts: list[Share] = shares  # type: ignore[assignment]  # QIIME 2 annotates a list by its items
    check_complete([(part.number, part.total, part.run) for part in parts])
    (outline,) = (part.outline for part in parts if part.outline)
    classifier, design = outline.classifier, outline.design
    shape = len(outline.samples), len(classifier.classes)
    affinities, probabilities = np.full((2, *shape), np.nan)
    status = np.full(shape[0], EMPTY)
    for part in parts:
        by_fold = [(design.rows[piece.rows], piece) for piece in part.folds]
        for rows, piece in by_fold + [(piece.rows, piece) for piece in part.unlabelled]:
            affinities[rows], probabilities[rows] = piece.affinities, piece.probabilities
            status[rows] = np.where(piece.unlike, UNLIKE, CLASSIFIED)
    validation = _validation(parts, design, shape[1])
    record = Affinities(
        classifier.classes,
        outline.samples,
        status,
        np.ones(shape[0], bool),
        affinities,
        probabilities,
        classifier.training,
        validation,
    )
    return classifier, *upstream_views(record), record, _ranked(design, validation.importances)


def _validation(parts: list[Share], design: Design, classes: int) -> Validation:
    evidence = np.full((len(design.rows), classes, len(EVIDENCE)), np.nan)
    by_batch = np.full((len(design.rows), classes), np.nan)
    for part in parts:
        for piece in part.folds:
            evidence[piece.rows] = piece.evidence
        for piece in part.batches:
            by_batch[piece.rows] = piece.probabilities
    skills = (auc(design.labels, alone(evidence, kind)) for kind in ("abundance", "structure"))
    return Validation(
        evidence,
        design.differences.importances(*skills),
        by_batch if design.batches else None,
        np.sort(np.concatenate([part.shuffled_aucs for part in parts])),
        design,
    )


def _ranked(design: Design, importances: Floats) -> pd.DataFrame:
    index = pd.Index(design.features, name="feature", dtype=object)
    frame = pd.DataFrame({"importance": importances.sum(axis=1)}, index)
    return frame.sort_values("importance", ascending=False, kind="stable")
