"""Patterns against known groups."""

from ..._core.statistics.agreement import NO_LABEL
from ..._core.subgroups.known_groups import KnownGroups, mean_scores
from ..._text import listed
from ..page import Page

HEADERS = {
    "scored on": "Scored on",
    "samples": "Samples",
    "accuracy": "Accuracy",
    "baseline": "Baseline",
    "ARI": "Adjusted Rand index",
}


def add(page: Page, known: KnownGroups, coarse: KnownGroups | None = None) -> None:
    page.section(f"Match with '{known.column}'")
    if not known.scored.any():
        page.text("None of these samples has a known group.")
        return
    results = known.results()
    page.table(mean_scores(results), "scores", headers=HEADERS)
    if coarse:
        page.text("The same for the coarse subgroups:")
        page.table(mean_scores(coarse.results()), "coarse-scores", headers=HEADERS)
    for limit in _limits(known):
        page.text(limit)
    page.text(
        "Each major subgroup is given the commonest known group among its training samples; any "
        "other counts as wrong. Accuracy by this majority rule only rises as groups are split "
        "further, so read it beside the adjusted Rand index (ARI: 0 by chance, 1 for the same "
        "grouping) and the baseline of always naming the largest group.",
        "note",
    )
    page.text("Samples of each known group, by subgroup:")
    counts = known.counts()
    page.table(counts.iloc[:, [0, *range(2, counts.shape[1])]])
    page.download("patterns", counts)
    page.text("The fraction of a group that is found, and of other samples that are kept out:")
    page.table(known.rates(results), "sensitivity")
    if len(blank := known.record.ids[known.labels == NO_LABEL]):
        page.text(f"Without a known group, and so not scored: {listed(blank)}.", "note")


def _limits(known: KnownGroups) -> list[str]:
    record, limits = known.record, []
    refitted = record.folds is not None or bool(record.resamples)
    if record.folds is not None:
        limits.append(
            "The biclusters were found with every sample, including the one left out, so these "
            "scores are likely to be better than those of new samples."
        )
    elif not record.held_out.any() and not refitted:
        limits.append("None of these scores is from held-out samples. New subjects may do worse.")
    if refitted and not record.summary.training.subjects.column:
        limits.append(
            "No subjects were given in training, so held-out scores assume independent samples. "
            "With repeated measures they can be too good."
        )
    elif not refitted and record.held_out.any() and not record.subjects:
        limits.append(
            "No subjects were given for the new samples, so held-out scores assume independent "
            "samples. With repeated measures they can be too good."
        )
    return limits
