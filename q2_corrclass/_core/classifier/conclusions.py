"""What the scores of a classification allow one to say."""

from dataclasses import replace

import numpy as np

from ..._text import count, some
from ..findings import Finding, Verdict
from ..model import UNLIKE
from ..statistics.scores import Estimate, interval, shown
from .evaluation import Evaluation
from .records import Classification

STRONG = 0.8  # an interval that holds both this AUC and chance rules nothing out
ALPHA = 0.05
# Where the classifier shows nothing, each kind of evidence is another chance of a false alarm. Its
# interval must then clear chance at this width, which is that of 99% in the place of 95%.
SECOND_LOOK = 1.31
FALL, COLLAPSE = 0.25, 0.5  # of the AUC's lead over chance, lost on left-out batches
NEEDS = "This needs the cross-validation of classify-samples, with its own labels."
DEPTH_NAMES = {
    "counts": "Sequencing depth",
    "proportions": "Depth, as the detection limit shows it,",
    "presence": "The number of features present",
}


def conclude(record: Classification, truth: Evaluation) -> list[Finding]:
    separation, overlap = _separation(record, truth), _overlap(record, truth)
    if not truth.evidence:
        names = [
            "abundance",
            "structure",
            "depth",
            "batch",
            "covariates",
            "beyond covariates",
            "transfer",
        ]
        return [separation, *(Finding(name, "cannot tell", NEEDS) for name in names), overlap]
    separated = separation.verdict == "yes"
    depth, batch, transfer = _depth(record, truth), _batch(truth), _transfer(truth, separated)
    rival = ""
    if _inseparable(truth) or (batch.verdict, transfer.verdict) == ("yes", "no"):
        rival = "batch"
    elif (depth.verdict, depth.role) == ("cannot tell", "caveat"):
        rival = "sequencing depth"
    kinds = (
        _evidence(kind, record, truth, rival, separated) for kind in ("abundance", "structure")
    )
    return [separation, *kinds, depth, batch, *_covariates(truth, separated), transfer, overlap]


def _verdict(auc: Estimate, truth: Evaluation) -> Verdict:
    if auc.is_clear:
        return "yes"
    return "cannot tell" if truth.too_small or auc.high >= STRONG else "no"


def _auc(found: Estimate) -> str:
    return f"AUC {shown(found.value)}, 95% interval {interval(found)}"


def _inseparable(truth: Evaluation) -> bool:
    """Every class has batches to itself, and too few of them to hold any out."""
    batches = truth.batches
    return bool(batches and batches.nested and not batches.are_units)


def _separation(record: Classification, truth: Evaluation) -> Finding:
    unlike = np.count_nonzero(record.status == UNLIKE)
    doubt = f" {count(unlike, 'sample is', 'samples are')} unlike every class." if unlike else ""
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
    numbers += f" The permutation test gives p = {test:.3g}." if test else ""
    verdict: Verdict = "cannot tell"
    if auc is None:
        lead = "Only one class is among the labels, so separation cannot be judged."
    elif truth.basis == "training":
        lead = "These samples cannot show whether the classes separate."
    elif _inseparable(truth):
        lead = "This study cannot show whether it is the classes or their batches that differ."
    elif truth.too_small:
        lead = f"There are too few {truth.unit_names[1]} to show whether the classes separate."
    elif test and truth.permutation["reached"] and (test <= ALPHA) != auc.is_clear:
        lead = "The interval and the permutation test disagree on whether the classes separate."
    else:
        verdict = _verdict(auc, truth)
        lead = {
            "yes": "The classes can be told apart.",
            "no": "The classes cannot clearly be told apart.",
            "cannot tell": "The study leaves open whether the classes can be told apart.",
        }[verdict]
    if verdict == "yes" and len(truth.class_aucs) > 2:
        lead = "On the whole, the classes can be told apart."
        pair = np.unravel_index(np.nanargmin(truth.pair_aucs), truth.pair_aucs.shape)
        first, second = (record.classes[label] for label in pair)
        numbers += (
            f" The hardest pair is '{first}' and '{second}' (AUC {shown(truth.pair_aucs[pair])})."
        )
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
    verdict = _verdict(auc, truth)
    if verdict == "yes" and not separated and auc.value - 0.5 < SECOND_LOOK * (auc.value - auc.low):
        verdict = "cannot tell"
    text = {
        "yes": f"The classes differ in {what} (by itself, {_auc(auc)}).",
        "no": f"There is no clear difference in {what} (by itself, {_auc(auc)}).",
        "cannot tell": f"The study leaves a difference in {what} open (by itself, {_auc(auc)}).",
    }[verdict]
    if verdict == "yes" and rival:
        text = f"A difference in {what} (by itself, {_auc(auc)}) cannot be told from {rival}."
        return Finding(kind, "cannot tell", text)
    return Finding(kind, verdict, text, "conclusion" if separated or verdict == "yes" else "detail")


def _depth(record: Classification, truth: Evaluation) -> Finding:
    auc, kind = truth.evidence.get("depth"), record.summary.training.kind
    if auc is None:
        text = "Continuous values do not show sequencing depth, so its part cannot be judged."
        return Finding("depth", "cannot tell", text)
    tells = "tells the classes apart" if auc.is_clear else "does not clearly tell the classes apart"
    text, kept = f"{DEPTH_NAMES[kind]} {tells} ({_auc(auc)}).", record.summary.reads_kept
    if kind == "presence":
        text += (
            " Presence alone cannot tell richness from sequencing depth, so the part of depth is "
            "not known. Classify the counts to settle it."
        )
        return Finding("depth", "cannot tell", text, "caveat" if auc.is_clear else "detail")
    if kept is not None:
        cost = f"{1 - kept:.0%}" if kept < 0.995 else "under 1%"
        text += f" The scores are at matched depth, which cost {cost} of the reads."
        return Finding(
            "depth", _verdict(auc, truth), text, "conclusion" if auc.is_clear else "detail"
        )
    text += " Depths were not matched" + ", so the separation may be technical" * auc.is_clear + "."
    return Finding("depth", _verdict(auc, truth), text, "caveat" if auc.is_clear else "detail")


def _batch(truth: Evaluation) -> Finding:
    batches = truth.batches
    if batches is None:
        return Finding("batch", "cannot tell", "No batches were given.")
    column, auc = f"'{batches.column}'", batches.alone
    if batches.are_units:
        text = (
            f"Classes are nested in the batches of {column}, so each batch was held out whole, "
            f"and the study counts as {truth.units:,} independent units."
        )
        return Finding("batch", "yes", text, "caveat" if truth.too_small else "conclusion")
    if batches.apart:
        has = "has batches to itself" if len(batches.apart) == 1 else "have batches to themselves"
        text = (
            f"In column {column}, {some(batches.apart)} {has}, so there class and batch cannot "
            "be told apart. Only batches that mix the classes could settle it."
        )
        return Finding("batch", "yes", text, "caveat")
    if auc.is_clear:
        text = f"Batch ({column}) alone tells the classes apart ({_auc(auc)}), so go by the "
        return Finding("batch", "yes", text + "scores on left-out batches.", "caveat")
    text = f"Batch ({column}) does not clearly tell the classes apart ({_auc(auc)})."
    return Finding("batch", _verdict(auc, truth), text)


def _transfer(truth: Evaluation, separated: bool) -> Finding:
    batches = truth.batches
    if batches is None:
        return Finding("transfer", "cannot tell", "No batches were given, so none was left out.")
    if batches.change is None:
        text = "Too few batches could be left out to score: the rest lack some class."
        return Finding("transfer", "cannot tell", text, "caveat" if separated else "detail")
    auc, change = batches.left_out["AUC"], batches.change
    if batches.are_units:
        text = f"The headline's scores are on left-out batches ({_auc(auc)})."
        return Finding("transfer", _verdict(auc, truth), text)
    if not separated:
        text = f"No separation was shown that could hold on left-out batches ({_auc(auc)})."
        return Finding("transfer", "cannot tell", text)
    before = auc.value - change.value
    lost = -change.value / max(before - 0.5, 1e-9) if change.high < 0 else 0
    fall = f"the AUC falls from {shown(before)} to {shown(auc.value)} ({interval(auc)})"
    if lost > COLLAPSE or (lost and not auc.is_clear):
        text = f"The separation does not hold on left-out batches: {fall}."
        return Finding("transfer", "no", text, "caveat")
    if not auc.is_clear:
        text = f"The separation is not clear on left-out batches ({_auc(auc)})."
        return Finding("transfer", "cannot tell", text, "caveat")
    text = "The separation holds on left-out batches" + (
        f", but {fall}." if lost else f" ({_auc(auc)})."
    )
    return Finding("transfer", "yes", text, "caveat" if lost > FALL else "conclusion")


def _covariates(truth: Evaluation, separated: bool) -> tuple[Finding, Finding]:
    found, name = truth.covariates, "beyond covariates"
    if found is None:
        text = "No covariates were given."
        return Finding("covariates", "cannot tell", text), Finding(name, "cannot tell", text)
    auc, beyond, telling = found.together, found.beyond, found.telling
    if auc.is_clear:
        text = f"The covariates alone tell the classes apart ({_auc(auc)})."
    else:
        text = f"Together, the covariates do not clearly tell the classes apart ({_auc(auc)})."
    text += f" Those that do so singly: {some(telling)}." * bool(telling)
    verdict = _verdict(auc, truth)
    alone = Finding("covariates", verdict, text, "conclusion" if auc.is_clear else "detail")
    amber = separated and bool(auc.is_clear or telling)
    if beyond is None:
        text = (
            "What the table adds to the covariates cannot be judged: in some class, too few "
            "samples have values for all those that matter. Fill the gaps, or choose fewer columns."
        )
        return alone, Finding(name, "cannot tell", text, "caveat" if amber else "detail")
    gain = beyond.gain
    numbers = (
        f"with it, their AUC goes from {shown(beyond.without.value)} to "
        f"{shown(beyond.with_table.value)}, a gain of {gain.value:.3f} "
        f"(95% interval {interval(gain)})"
    )
    if beyond.samples < len(truth.scored):
        numbers += f", among the {beyond.samples:,} samples without a gap in those that matter"
    if gain.low > 0 and beyond.with_table.is_clear:
        alone = replace(alone, role="detail")
        return alone, Finding(
            name, "yes", f"The table adds to the covariates: {numbers}.", "conclusion"
        )
    text = f"The table does not clearly add to the covariates: {numbers}."
    text += " The separation may come from them." * amber
    # With a perfect AUC from the covariates, the table had no room to add anything.
    untested = truth.too_small or beyond.without.value > 1 - 1e-9 or gain.high >= STRONG - 0.5
    return alone, Finding(
        name, "cannot tell" if untested else "no", text, "caveat" if amber else "detail"
    )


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
