"""How far batches explain the classes, and whether a model carries over to another batch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..statistics.scores import Estimate, Scorer, auc
from ..study import has_own_batches
from .records import Validation


@dataclass(frozen=True)
class BatchScores:
    column: str
    alone: Estimate
    apart: list[str]  # classes that have most of their samples in batches with no other class
    nested: bool  # every class has
    are_units: bool  # then the headline is on left-out batches already
    left_out: dict[str, Estimate]  # empty unless two classes could be scored
    change: Estimate | None  # the AUC on left-out batches, less that of the same samples in folds
    mixed: Estimate | None  # the AUC on left-out batches, within those that mix classes
    skipped: list[str]  # batches that could not be left out
    each: pd.DataFrame
    matrix: Floats | None  # the AUC of a model of one batch (rows) on another (columns)


def score_batches(
    validation: Validation, classes: tuple[str, ...], in_folds: Floats
) -> BatchScores | None:
    """`in_folds` are the cross-validated probabilities of the labelled samples."""
    design, held_out = validation.design, validation.batch_held_out
    batches, labels = design.batches, design.labels
    if batches is None or held_out is None or design.batch_alone is None:
        return None
    scored, left_out, change, mixed, each = ~np.isnan(held_out.sum(axis=1)), {}, None, None, []
    if len(np.unique(labels[scored])) > 1:
        scorer = Scorer(labels[scored], design.independent[scored], cross_validated=True)
        # Each batch has its own model, which leans by what it lacks. That could pass for a signal,
        # so samples are compared within their batch, if every class mixes with others.
        codes = batches.codes[scored]
        within = None if has_own_batches(labels[scored], codes).any() else codes
        mixed = scorer.auc(held_out[scored], codes)
        left_out["AUC"] = scorer.auc(held_out[scored]) if within is None else mixed
        left_out["Balanced accuracy"] = scorer.balanced_accuracy(held_out[scored].argmax(axis=1))
        change = scorer.gain(held_out[scored], in_folds[scored], within, pooled_base=True)
    for code, name in enumerate(batches.names):
        inside = batches.codes == code
        known, probabilities = labels[inside], held_out[inside]
        row = {"batch": name, "samples": len(known), "classes": len(np.unique(known))}
        if scored[inside].all():
            right = pd.Series(probabilities.argmax(axis=1) == known)
            row["balanced accuracy when left out"] = right.groupby(known).mean().mean()
            if row["classes"] != 1:
                row["AUC when left out"] = auc(known, probabilities)
        each.append(row)
    apart = has_own_batches(labels, batches.codes)
    return BatchScores(
        str(batches.column),
        Scorer(labels, design.subjects, cross_validated=True).auc(design.batch_alone),
        [name for name, own in zip(classes, apart) if own],
        bool(apart.all()),
        design.units is not None,
        left_out,
        change,
        mixed,
        [batches.names[code] for code in np.unique(batches.codes[~scored])],
        pd.DataFrame(each),
        validation.batch_to_batch,
    )
