"""A classification scored against known labels: every number of the separation plot."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..._text import some
from ..arrays import Bools, Floats, Ints
from ..statistics.scores import Estimate, Scorer, auc
from ..study import require_filled
from ..table import Groups
from .combiner import alone
from .records import Classification, Design, Validation


@dataclass(frozen=True)
class BatchScores:
    column: str
    alone: Estimate
    left_out: dict[str, Estimate]  # empty unless two classes could be scored
    skipped: list[str]  # batches that could not be left out
    each: pd.DataFrame


@dataclass
class Evaluation:
    labels: Ints  # of every sample: a class, or -1
    strangers: dict[str, int]  # labels that the classifier has no class for, and their samples
    held_out: Bools
    scored: Ints  # the samples that count in the scores
    subject_column: str | None
    scores: dict[str, Estimate] = field(default_factory=dict)  # AUC needs two classes
    baselines: list[float] = field(default_factory=list)
    # These need the very labels of the cross-validation.
    evidence: dict[str, Estimate] = field(default_factory=dict)
    permutation: dict[str, float] = field(default_factory=dict)
    batches: BatchScores | None = None


def evaluate(record: Classification, known: Groups | None, subjects: Groups | None) -> Evaluation:
    """Against the `known` labels if given, or else the record's own. Held-out samples count alone
    where there are any, since training samples would flatter the scores."""
    total, validation = len(record.samples), record.validation
    own, who, column = np.full(total, -1), np.arange(total) + total, None
    if validation:
        design, column = validation.design, record.summary.training.subjects.column
        own[design.rows], who[design.rows] = design.labels, design.subjects
    labels, strangers = _as_classes(known, record.classes) if known else (own, {})
    usable, held_out = (labels >= 0) & record.classified, record.held_out
    scored = np.flatnonzero(usable & held_out if (usable & held_out).any() else usable)
    if subjects:
        column, who = subjects.column, subjects.codes
        require_filled(subjects.rows(scored), record.ids[scored])
    found = Evaluation(labels, strangers, held_out, scored, column)
    if not len(scored):
        return found
    scorer = Scorer(labels[scored], who[scored], cross_validated=bool(validation))
    found.scores["Accuracy"] = scorer.accuracy(record.predicted[scored])
    found.scores["Balanced accuracy"] = scorer.balanced_accuracy(record.predicted[scored])
    found.baselines = [np.bincount(labels[scored]).max() / len(scored), 1 / len(scorer.classes)]
    if len(scorer.classes) > 1:
        found.scores["AUC"] = scorer.auc(record.probabilities[scored])
        found.baselines.append(0.5)
    if validation and np.array_equal(np.where(usable, labels, -1), own):
        _explain(found, validation, scorer)
    return found


def _explain(found: Evaluation, validation: Validation, scorer: Scorer) -> None:
    design, shuffled, observed = validation.design, validation.shuffled_aucs, found.scores["AUC"]
    for kind in ("abundance", "structure"):
        found.evidence[kind] = scorer.auc(alone(validation.evidence, kind))
    if design.depth_alone is not None:
        found.evidence["depth"] = scorer.auc(design.depth_alone)
    if len(shuffled):
        reached = np.count_nonzero(shuffled >= observed.value - 1e-12)
        found.permutation = {"auc": observed.value, "permutations": len(shuffled)}
        found.permutation |= {"reached": reached, "p_value": (1 + reached) / (1 + len(shuffled))}
    if design.batch_alone is not None and validation.batch_held_out is not None:
        found.batches = _batches(design, scorer.auc(design.batch_alone), validation.batch_held_out)


def _batches(design: Design, by_batch: Estimate, held_out: Floats) -> BatchScores:
    assert design.batches
    batches, labels, scored = design.batches, design.labels, ~np.isnan(held_out.sum(axis=1))
    left_out, each = {}, []
    if len(np.unique(labels[scored])) > 1:
        scorer = Scorer(labels[scored], design.subjects[scored], cross_validated=True)
        left_out["AUC"] = scorer.auc(held_out[scored])
        left_out["Balanced accuracy"] = scorer.balanced_accuracy(held_out[scored].argmax(axis=1))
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
    skipped = [batches.names[code] for code in np.unique(batches.codes[~scored])]
    return BatchScores(str(batches.column), by_batch, left_out, skipped, pd.DataFrame(each))


def _as_classes(known: Groups, classes: tuple[str, ...]) -> tuple[Ints, dict[str, int]]:
    position = pd.Index(classes, dtype=object).get_indexer(list(known.names))
    if known.names and (position < 0).all():
        raise ValueError(
            f"Column '{known.column}' has {some(known.names)}, but the classes are "
            f"{some(classes)}. Give the column that holds these classes, spelled the same."
        )
    spelled = {name.casefold(): name for name in classes}
    strangers = {}
    for code in np.flatnonzero(position < 0):
        name = known.names[code]
        if name.casefold() in spelled:
            raise ValueError(
                f"Column '{known.column}' has '{name}', and the classifier has "
                f"'{spelled[name.casefold()]}', which differ only in letter case. Spell them alike."
            )
        strangers[name] = int(np.count_nonzero(known.codes == code))
    return np.append(position, -1)[known.codes], strangers
