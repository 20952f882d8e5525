"""Patterns against known groups."""

from ..._core.statistics.agreement import NO_LABEL
from ..._core.subgroups.known_groups import KnownGroups, mean_scores
from ..page import Page, listed


def add(page: Page, known: KnownGroups) -> None:
    page.section(f"Match with '{known.column}'")
    if not known.scored.any():
        page.text("None of these samples has a known group.", "warning")
        return
    results = known.results()
    page.table(mean_scores(results), "scores")
    for warning in _warnings(known):
        page.text(warning, "warning")
    page.text(
        "Each major pattern is given the commonest known group among its training samples; any "
        "other pattern counts as wrong. Accuracy by this majority rule only rises as groups "
        "are split further, so read it beside the adjusted Rand index (ARI: 0 by chance, 1 for "
        "the same grouping) and the baseline of always naming the largest group.",
        "note",
    )
    page.text("Samples of each known group, by pattern:")
    page.table(known.counts(), "patterns")
    page.text("The share of a group that is found, and of other samples that are kept out:")
    page.table(known.rates(results), "sensitivity")
    blank = known.record.ids[known.labels == NO_LABEL]
    page.text(f"Without a known group, and so not scored: {listed(blank)}.", "note")


def _warnings(known: KnownGroups) -> list[str]:
    warnings = []
    if known.borrowed:
        warnings.append(
            "No training sample has a known group in this metadata, so the majority rule was "
            "learned on the very samples that it scores. That flatters accuracy, sensitivity "
            "and specificity, though not the ARI. Add the training samples to the metadata."
        )
    if known.record.folds is not None:
        warnings.append(
            "The biclusters were found with every sample, including the one left out, so these "
            "scores are likely to be better than those of new samples."
        )
    elif not known.record.held_out.any() and not known.record.resamples:
        warnings.append("All these scores are from training samples. New samples may do worse.")
    if known.independent and (known.record.held_out.any() or known.record.resamples):
        warnings.append(
            "No subjects were given, so held-out scores assume independent samples. With "
            "repeated measures they can be too good."
        )
    return warnings
