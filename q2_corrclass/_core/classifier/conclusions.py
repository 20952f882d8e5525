"""What the scores of a classification allow one to say."""

import numpy as np

from ..._text import count, some
from ..findings import Finding, Verdict
from ..model import UNLIKE
from ..statistics.scores import interval, quoted, shown
from . import rivals
from .evaluation import Evaluation
from .records import Classification

ALPHA = 0.05
# Where the classifier shows nothing, each kind of evidence is another chance of a false alarm. Its
# interval must then clear chance at this width, which is that of 99% in the place of 95%.
SECOND_LOOK = 1.31
KINDS = ("abundance", "structure")
CHECKS = ("depth", "batch", "covariates", "beyond covariates", "transfer")
NEEDS = "This needs the cross-validation of classify-samples, with its own labels."


def conclude(record: Classification, truth: Evaluation) -> list[Finding]:
    separation, overlap = _separation(record, truth), _overlap(record, truth)
    if not truth.evidence:
        unknown = (Finding(name, "cannot tell", NEEDS) for name in (*KINDS, *CHECKS))
        return [separation, *unknown, overlap]
    separated = separation.verdict == "yes" or _follows_batches(truth)
    depth, batch = rivals.depth(record, truth), rivals.batch(truth)
    transfer, covariates = rivals.transfer(truth, separated), rivals.covariates(truth, separated)
    rival = ""
    if (
        _inseparable(truth)
        or _follows_batches(truth)
        or (batch.verdict, transfer.verdict) == ("yes", "no")
    ):
        rival = "batch"
    elif (depth.verdict, depth.role) == ("cannot tell", "caveat"):
        rival = "sequencing depth"
    kinds = (_evidence(kind, record, truth, rival, separated) for kind in KINDS)
    return [separation, *kinds, depth, batch, *covariates, transfer, overlap]


def _inseparable(truth: Evaluation) -> bool:
    """Every class has batches to itself, and too few of them to hold any out."""
    batches = truth.batches
    return bool(batches and batches.nested and not batches.are_units)


def _follows_batches(truth: Evaluation) -> bool:
    """Batch tells the classes apart, and so does the table, but not clearly on left-out batches."""
    batches = truth.batches
    if batches is None or batches.are_units or not batches.left_out:
        return False
    both = batches.alone.is_clear and truth.scores["AUC"].is_clear
    return both and not batches.left_out["AUC"].is_clear


def _separation(record: Classification, truth: Evaluation) -> Finding:
    unlike = int(np.count_nonzero(record.status == UNLIKE))
    doubt = f" Note that {count(unlike, 'sample is', 'samples are')} unlike every class."
    doubt = doubt if unlike else ""
    if not truth.scores:
        text = f"The classifier gave a class to {count(record.classified.sum(), 'sample')}.{doubt}"
        text += " No labels are known, so there are no scores."
        return Finding("separation", "cannot tell", text, "conclusion")
    balanced, auc, test = truth.scores["Balanced accuracy"], truth.scores.get("AUC"), truth.p_value
    basis = count(len(truth.scored), f"{truth.basis} sample")
    if truth.unit_column:
        basis += f" from {count(truth.units, *truth.unit_names)}"
    numbers = f"On {basis}, "
    numbers += f"the AUC is {shown(auc.value)} (95% interval {interval(auc)}), and " if auc else ""
    numbers += f"balanced accuracy is {shown(balanced.value)} ({interval(balanced)}), "
    numbers += f"where chance gives {truth.baselines[1]:.3f}."
    if test:
        numbers += f" The permutation test gives p = {test:.3g}"
        least = f", the least that {truth.permutation['permutations']:,} permutations can give."
        numbers += "." if truth.permutation["reached"] else least
    verdict: Verdict = "cannot tell"
    if auc is None:
        lead = "Only one class is among the labels, so separation cannot be judged."
    elif truth.basis == "training":
        lead = "These samples cannot show whether the classes separate."
    elif _inseparable(truth) or _follows_batches(truth):
        lead = "This study cannot show whether it is the classes or their batches that differ."
    elif truth.too_small:
        lead = f"There are too few {truth.unit_names[1]} to show whether the classes separate."
    elif test and truth.permutation["reached"] and (test <= ALPHA) != auc.is_clear:
        lead = "The interval and the permutation test disagree on whether the classes separate."
    else:
        verdict = truth.verdict(auc)
        lead = {
            "yes": "The classes can be told apart.",
            "no": "The classes cannot clearly be told apart.",
            "cannot tell": "The study leaves open whether the classes can be told apart.",
        }[verdict]
    if verdict == "yes" and len(truth.class_aucs) > 2:
        lead = "On the whole, the classes can be told apart."
        pair = np.unravel_index(np.nanargmin(truth.pair_aucs), truth.pair_aucs.shape)
        first, second = (record.classes[label] for label in pair)
        worst = truth.pair_aucs[pair]
        numbers += f" The hardest pair is '{first}' and '{second}' (AUC {shown(worst)})"
        numbers += "." if worst > 0.5 else ", which are not told apart at all."
    return Finding("separation", verdict, f"{lead} {numbers}{doubt}", "conclusion")


def _evidence(
    kind: str, record: Classification, truth: Evaluation, rival: str, separated: bool
) -> Finding:
    auc, what = truth.evidence.get(kind), {"structure": "correlation structure"}.get(kind, kind)
    if auc is None:
        why = (
            "the classes have too few features"
            + ", or no batch," * bool(truth.batches)
            + " in common"
        )
        if record.summary.training.fingerprints is None:
            why = "these affinities are from version 0.1. Run classify-samples again"
        text = f"Correlation structure could not be judged apart from abundance: {why}."
        return Finding(kind, "cannot tell", text)
    verdict = truth.verdict(auc)
    if verdict == "yes" and not separated and auc.value - 0.5 < SECOND_LOOK * (auc.value - auc.low):
        verdict = "cannot tell"
    text = {
        "yes": f"The classes differ in {what} (by itself, {quoted(auc)}).",
        "no": f"There is no clear difference in {what} (by itself, {quoted(auc)}).",
        "cannot tell": f"The study leaves a difference in {what} open (by itself, {quoted(auc)}).",
    }[verdict]
    if verdict == "yes" and rival:
        text = f"A difference in {what} (by itself, {quoted(auc)}) cannot be told from {rival}."
        return Finding(kind, "cannot tell", text)
    return Finding(kind, verdict, text, "conclusion" if separated or verdict == "yes" else "detail")


def _overlap(record: Classification, truth: Evaluation) -> Finding:
    training = record.summary.training
    trained = record.ids[~truth.held_out & ((truth.labels >= 0) | (not truth.scores))]
    if len(trained):
        these = "these labelled samples" if truth.scores else "these samples"
        text = (
            f"The classifier was trained on {len(trained):,} of {these}, or on their subjects or "
            f"duplicates: {some(trained)}. "
        )
        if truth.scores and truth.basis != "training":
            text += "They are left out of the scores."
        else:
            text += "Their predictions are far better than those of new subjects would be. "
            text += "For honest scores on a training set, use classify-samples."
        return Finding("overlap", "yes", text, "caveat")
    if truth.basis == "new":
        text = (
            f"The classifier was trained with subjects (column '{training.subjects.column}'). No "
            "sample here was trained on, but another of the same subject may have been, which "
            "would flatter the scores. Give subjects to leave such samples out."
        )
        return Finding("overlap", "cannot tell", text, "caveat" if truth.scores else "detail")
    text = "No sample was predicted by a model that had trained on it"
    if truth.subject_column:
        text += " or on its subject."
    else:
        text += ". No subjects were given, so this assumed independent samples."
    if record.validation and (twice := training.duplicates):
        sets = (" = ".join(map(str, ids)) for ids in twice)
        text = (
            f"{count(len(twice), 'sample was', 'samples were')} entered more than once, and the "
            f"copies were kept in one fold: {some(sets)}. {text}"
        )
        return Finding("overlap", "no", text, "conclusion")
    return Finding("overlap", "no", text)
