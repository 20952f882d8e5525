"""A classification scored against known labels: every number of the separation plot."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ..._text import some
from ..arrays import Bools, Floats, Ints
from ..duplicates import joined
from ..findings import Verdict
from ..statistics.curves import pair_aucs
from ..statistics.scores import Estimate, Scorer
from ..study import require_filled
from ..table import Groups
from .adjustment import CovariateScores, score_covariates
from .batches import BatchScores, score_batches
from .combiner import alone
from .records import Classification, Validation

STRONG = 0.8  # an interval that holds both this AUC and chance rules nothing out


@dataclass
class Evaluation:
    labels: Ints  # of every sample: a class, or -1
    strangers: dict[str, int]  # labels that the classifier has no class for, and their samples
    held_out: Bools
    scored: Ints  # the samples that count in the scores
    pair_aucs: Floats
    # What the scored samples are. "New" ones were not trained on, but their subjects may have been.
    basis: Literal["held-out", "new", "training"]
    subject_column: str | None
    unit_column: str | None  # of the subjects or batches that are resampled
    unit_names: tuple[str, str] = ("sample", "samples")
    units: int = 0
    too_small: bool = False
    scores: dict[str, Estimate] = field(default_factory=dict)  # AUC needs two classes
    baselines: list[float] = field(default_factory=list)
    class_aucs: dict[int, float] = field(default_factory=dict)  # each against the rest
    # These need the very labels of the cross-validation.
    evidence: dict[str, Estimate] = field(default_factory=dict)
    permutation: dict[str, float] = field(default_factory=dict)
    batches: BatchScores | None = None
    covariates: CovariateScores | None = None

    @property
    def p_value(self) -> float | None:
        return self.permutation.get("p_value")

    def verdict(self, auc: Estimate) -> Verdict:
        if auc.is_clear:
            return "yes"
        return "cannot tell" if self.too_small or auc.high >= STRONG else "no"


def evaluate(record: Classification, known: Groups | None, subjects: Groups | None) -> Evaluation:
    """Against the `known` labels if given, or else the record's own. Held-out samples count alone
    where there are any, since training samples would flatter the scores.

    `subjects` is of the record's samples, and may go on with those of the training samples.
    """
    total, validation, training = len(record.samples), record.validation, record.summary.training
    own, units = np.full(total, -1), np.arange(total) + total
    column = subjects.column if subjects else training.subjects.column if validation else None
    held_out = record.held_out
    if validation:
        design = validation.design
        own[design.rows], units[design.rows] = design.labels, design.independent
        held_out = held_out & ~_split_subjects(validation, subjects, total)
    else:
        held_out = training.held_out(record.ids, subjects, ~held_out)
    labels, strangers = _as_classes(known, record.classes) if known else (own, {})
    usable = (labels >= 0) & record.classified
    scored = np.flatnonzero(usable & held_out if (usable & held_out).any() else usable)
    pairs = pair_aucs(record.prediction.scores[scored], labels[scored])
    found = Evaluation(labels, strangers, held_out, scored, pairs, "held-out", column, column)
    if not held_out[scored].all():
        found.basis = "training"
    elif training.subjects.column and not column:
        found.basis = "new"
    if not len(scored):
        return found
    who = Groups(np.unique(units[scored], return_inverse=True)[1])
    if subjects:
        require_filled(subjects.rows(scored), record.ids[scored])
        who = joined(who, subjects.rows(scored))
    if validation and design.batches and design.units is not None:
        found.unit_column, found.unit_names = design.batches.column, ("batch", "batches")
    elif column:
        found.unit_names = ("subject", "subjects")
    scorer = Scorer(labels[scored], who.codes, cross_validated=bool(validation))
    found.units = len(scorer.counts)
    found.scores["Accuracy"] = scorer.accuracy(record.predicted[scored])
    found.scores["Balanced accuracy"] = scorer.balanced_accuracy(record.predicted[scored])
    found.baselines = [np.bincount(labels[scored]).max() / len(scored), 1 / len(scorer.classes)]
    if len(scorer.classes) > 1:
        found.scores["AUC"] = scorer.auc(record.prediction.scores[scored])
        found.baselines.append(0.5)
        found.class_aucs = scorer.class_aucs(record.prediction.scores[scored])
        found.too_small = scorer.too_small
    if validation and np.array_equal(np.where(usable & held_out, labels, -1), own):
        _explain(found, record, validation, scorer)
    return found


def _split_subjects(validation: Validation, subjects: Groups | None, total: int) -> Bools:
    """Samples whose subject, named only after the cross-validation, was on both of its sides."""
    design, fold = validation.design, np.full(total, -1)
    if subjects is None:
        return np.zeros(total, bool)
    fold[design.rows], who = design.folds, subjects.codes[:total]
    trained = pd.Series(fold).where(fold >= 0).groupby(who)
    first, last = (trained.transform(end).to_numpy() for end in ("min", "max"))
    return (who >= 0) & ~np.isnan(first) & ((first != fold) | (last != fold))


def _explain(
    found: Evaluation, record: Classification, validation: Validation, scorer: Scorer
) -> None:
    design, shuffled, observed = validation.design, validation.shuffled_aucs, found.scores["AUC"]
    kinds = {k: alone(validation.evidence, k) for k in ("similarity", "abundance", "distortion")}
    others = {"structure": validation.structure, "depth": design.depth_alone}
    found.evidence = {k: scorer.auc(v) for k, v in (kinds | others).items() if v is not None}
    if len(shuffled):
        reached = int(np.count_nonzero(shuffled >= observed.value - 1e-12))
        found.permutation = {"auc": observed.value, "permutations": len(shuffled)}
        found.permutation |= {"reached": reached, "p_value": (1 + reached) / (1 + len(shuffled))}
    probabilities = record.prediction.scores[design.rows]
    found.batches = score_batches(validation, record.classes, probabilities)
    if design.covariates:
        found.covariates = score_covariates(design, record.classes, probabilities, scorer)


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
