"""The findings on what else could explain a separation: depth, batches and covariates."""

from dataclasses import replace

from ..._text import some
from ..findings import Finding
from ..statistics.scores import interval, quoted, shown
from .evaluation import STRONG, Evaluation
from .records import Classification

FALL, COLLAPSE = 0.25, 0.5  # of the AUC's lead over chance, lost on left-out batches
DEPTH_NAMES = {
    "counts": "Sequencing depth",
    "proportions": "Depth, as the detection limit shows it,",
    "presence": "The number of features present",
}


def depth(record: Classification, truth: Evaluation) -> Finding:
    auc, kind = truth.evidence.get("depth"), record.summary.training.kind
    if auc is None:
        text = "Continuous values do not show sequencing depth, so its part cannot be judged."
        return Finding("depth", "cannot tell", text)
    tells = "tells the classes apart" if auc.is_clear else "does not clearly tell the classes apart"
    text, kept = f"{DEPTH_NAMES[kind]} {tells} ({quoted(auc)}).", record.summary.reads_kept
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
            "depth", truth.verdict(auc), text, "conclusion" if auc.is_clear else "detail"
        )
    text += " Depths were not matched" + ", so the separation may be technical" * auc.is_clear + "."
    return Finding("depth", truth.verdict(auc), text, "caveat" if auc.is_clear else "detail")


def batch(truth: Evaluation) -> Finding:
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
            "be told apart, and its markers may be those of its batches. Only batches that mix the "
            "classes could settle it."
        )
        return Finding("batch", "yes", text, "caveat")
    if auc.is_clear:
        text = f"Batch ({column}) alone tells the classes apart ({quoted(auc)}), so go by the "
        return Finding("batch", "yes", text + "scores on left-out batches.", "caveat")
    text = f"Batch ({column}) does not clearly tell the classes apart ({quoted(auc)})."
    return Finding("batch", truth.verdict(auc), text)


def transfer(truth: Evaluation, separated: bool) -> Finding:
    batches = truth.batches
    if batches is None:
        return Finding("transfer", "cannot tell", "No batches were given, so none was left out.")
    if batches.change is None:
        text = "Too few batches could be left out to score: the rest lack some class."
        return Finding("transfer", "cannot tell", text, "caveat" if separated else "detail")
    auc, change = batches.left_out["AUC"], batches.change
    if batches.are_units:
        text = f"The headline's scores are on left-out batches ({quoted(auc)})."
        return Finding("transfer", truth.verdict(auc), text)
    if not separated:
        text = f"No separation was shown, so left-out batches ({quoted(auc)}) have none to confirm."
        return Finding("transfer", "cannot tell", text)
    before = auc.value - change.value
    lost = -change.value / max(before - 0.5, 1e-9) if change.high < 0 else 0
    fall = f"the AUC falls from {shown(before)} to {shown(auc.value)} ({interval(auc)})"
    if lost > COLLAPSE or (lost and not auc.is_clear):
        text = f"The separation does not hold on left-out batches: {fall}."
        return Finding("transfer", "no", text, "caveat")
    if not auc.is_clear:
        text = f"The separation is not clear on left-out batches ({quoted(auc)})."
        return Finding("transfer", "cannot tell", text, "caveat")
    text = "The separation holds on left-out batches" + (
        f", but {fall}." if lost else f" ({quoted(auc)})."
    )
    if not batches.apart:
        return Finding("transfer", "yes", text, "caveat" if lost > FALL else "conclusion")
    # The pooled AUC counts what sets a class's own batches apart.
    mixed = batches.mixed
    if mixed and mixed.is_clear:
        text += f" Batches of one class may flatter that. Within the others: {quoted(mixed)}."
        return Finding("transfer", "yes", text, "caveat")
    text = (
        f"The separation on left-out batches ({quoted(auc)}) may rest on batches of one class: "
        "within those that mix the classes, it is not clear."
    )
    return Finding("transfer", "cannot tell", text, "caveat")


def covariates(truth: Evaluation, separated: bool) -> tuple[Finding, Finding]:
    found, name = truth.covariates, "beyond covariates"
    if found is None:
        text = "No covariates were given."
        return Finding("covariates", "cannot tell", text), Finding(name, "cannot tell", text)
    auc, beyond, telling = found.together, found.beyond, found.telling
    if auc.is_clear:
        text = f"The covariates alone tell the classes apart ({quoted(auc)})."
    else:
        text = f"Together, the covariates do not clearly tell the classes apart ({quoted(auc)})."
    text += f" Those that do so singly: {some(telling)}." * bool(telling)
    verdict = truth.verdict(auc)
    alone = Finding("covariates", verdict, text, "conclusion" if auc.is_clear else "detail")
    amber = separated and bool(auc.is_clear or telling)
    if beyond is None:
        text = (
            "What the table adds to the covariates cannot be judged: in some class, too few "
            "samples have values for all those that matter. Fill the gaps, or choose fewer columns."
        )
        return alone, Finding(name, "cannot tell", text, "caveat" if amber else "detail")
    gain, start = beyond.gain, beyond.without.value
    numbers = (
        f"with it, their AUC goes from {'chance (0.500)' if start == 0.5 else shown(start)} to "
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
    if perfect := start > 1 - 1e-9:
        text = "The covariates tell the classes apart perfectly, so the table has no room to add."
    text += " The separation may come from them." * amber
    untested = truth.too_small or perfect or gain.high >= STRONG - 0.5
    return alone, Finding(
        name, "cannot tell" if untested else "no", text, "caveat" if amber else "detail"
    )
