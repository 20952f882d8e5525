"""How far batches explain the classes, and whether a model carries over to another batch."""

import numpy as np
import pandas as pd

from ..._core.classifier.scores import Scorer, auc
from ..._text import some
from ..._types.affinities import Validation
from ..page import Page
from .estimates import estimate_table, shown
from .explanation import is_clear
from .truth import Truth


def add(page: Page, validation: Validation, truth: Truth) -> None:
    design, held_out = validation.design, validation.batch_held_out
    if design.batches is None or held_out is None:
        return
    assert truth.scorer
    batches, labels = design.batches, design.labels
    alone = truth.scorer.auc(batches.alone)
    page.section(f"Batches ({batches.column})")
    if is_clear(alone):
        page.text(
            f"Batch alone predicts the classes (AUC {shown(alone.value)}), so the scores above may "
            "reflect batches and not biology. Trust the scores on left-out batches more.",
            "warning",
        )
    else:
        page.text(f"Batch alone does not clearly predict the classes (AUC {shown(alone.value)}).")
    rows = {"AUC of batch alone": alone}
    scored = ~np.isnan(held_out.sum(axis=1))
    if len(np.unique(labels[scored])) > 1:
        scorer = Scorer(labels[scored], design.subjects[scored], cross_validated=True)
        predicted = held_out[scored].argmax(axis=1)
        rows["AUC on left-out batches"] = scorer.auc(held_out[scored])
        rows["Balanced accuracy on left-out batches"] = scorer.balanced_accuracy(predicted)
    estimate_table(page, "batch-scores", ("score", "value"), rows)
    skipped = [batches.names[code] for code in np.unique(batches.codes[~scored])]
    if skipped:
        page.text(
            f"These batches could not be left out: {some(skipped)}. Without each, and without its "
            "subjects, some class has too few samples to learn from.",
            "warning",
        )
    each = []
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
    page.table(pd.DataFrame(each), "batches")
