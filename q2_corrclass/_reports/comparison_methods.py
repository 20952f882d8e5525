"""What `compare-structure` did to this table: the settings, and a paragraph for a manuscript."""

from dataclasses import asdict

import numpy as np

from .._core.comparison.compare import LEVEL, MAX_GROUP, Comparisons, ComparisonSettings
from .._core.preparation.margins import treatment
from .._core.study import Study
from .._text import count, listed, some
from .page import Page


def add(page: Page, every: Comparisons, study: Study, settings: ComparisonSettings) -> None:
    facts = {
        "Table read as": study.scale.kind,
        "Subjects": study.subjects.column or "not given",
        "Batches": study.batches.column if study.batches else "not given",
        "Left out, no label": listed(study.unlabelled),
        "Left out, empty": listed(study.empty),
        "Left out, not in the metadata": listed(study.unlisted),
    }
    if twice := study.duplicates:
        facts["Equal samples, counted as one subject"] = "; ".join(map(some, twice))
    page.section("Samples and settings")
    page.facts(facts | asdict(settings), download="settings")
    page.methods(" ".join(_sentences(every, study, settings)), cite=("benjamini1995", "racedo2021"))


def _sentences(every: Comparisons, study: Study, settings: ComparisonSettings) -> list[str]:
    results, several = every.results.values(), len(every.pairs) > 1
    sizes = np.bincount(study.labels.codes)
    groups = "; ".join(f"{name}, n = {size:,}" for name, size in zip(study.labels.names, sizes))
    common = (
        f", among those present in at least {settings.min_prevalence:.0%} of both groups' samples"
    )
    sentences = [
        f"Correlation structure was compared between {'each pair of ' * several}the groups of "
        f"'{study.labels.column}' ({groups}).",
    ]
    if sizes.max() > MAX_GROUP:
        sentences.append(f"Larger groups were represented by a random {MAX_GROUP:,} samples.")
    if compared := [found for found in results if found.changes]:
        paired = _range([len(found.features) for found in every.changes.values()])
        sentences += [
            f"Of {count(len(study.table.features), 'feature')}, "
            f"{_range([found.features for found in compared])} were used"
            f"{common * study.scale.zero_is_absent}.",
            treatment(study.scale, study.x, min(found.reads_kept for found in compared)),
            "The squared Frobenius distance between the groups' correlation matrices of these "
            f"scores was tested with {count(settings.permutations, 'permutation')} of the group "
            f"labels (seed {settings.random_state}).",
            _design(every, study),
            f"Each pair among {paired} features was tested against a pooled permutation null. "
            f"The false-discovery rate was held at {LEVEL:.0%} by the method of Benjamini and "
            f"Hochberg (1995){', within and across the pairs of groups' * several}, with less "
            "weight on the pairs of sparse features.",
        ]
    return [*sentences, "The distortion φ follows Racedo et al. (2021)."]


def _design(every: Comparisons, study: Study) -> str:
    column = study.subjects.column
    text = (
        f"Permutations respected the subjects of '{column}'."
        if column
        else "Samples were taken to be independent."
    )
    if not study.batches:
        return text
    results, batches, parts = every.results.values(), f"batches of '{study.batches.column}'", []
    if any(found.by_batch for found in results):
        parts.append(f"Where groups were nested in the {batches}, whole batches were permuted.")
    if any(not found.by_batch and found.obstacle != "batches" for found in results):
        parts.append(
            f"Groups that shared {batches} were compared in those alone, with each batch centred, "
            "Mantel-Haenszel weights, and permutations within batches."
        )
    if any(found.obstacle == "batches" for found in results):
        parts.append(f"Groups that could not be told from the {batches} were not tested.")
    nested = all(found.by_batch for found in results)
    return " ".join(parts if nested else [text, *parts])


def _range(numbers: list[int]) -> str:
    return " to ".join(f"{number:,}" for number in sorted({min(numbers), max(numbers)}))
