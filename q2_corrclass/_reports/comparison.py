"""`compare-structure`: whether, and where, groups differ in how their features correlate."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.comparison.compare import Comparisons, ComparisonSettings
from .._core.comparison.conclusions import conclusions
from .._core.study import Study
from .._text import count
from . import comparison_methods, comparison_plots, comparison_tables
from .comparison_tables import GROUPS
from .page import Page

UNTESTED = 3  # pairs of groups, for which the page says why they were not tested


def draw(
    output_dir: str,
    every: Comparisons,
    study: Study,
    settings: ComparisonSettings,
    taxonomy: pd.DataFrame | None,
) -> None:
    page = Page(output_dir, f"Correlation structure by {study.labels.column}")
    findings, changes = conclusions(every, study), every.changes
    page.findings(findings)
    if changes:
        names = comparison_tables.feature_names(changes, study.table.features, taxonomy)
        comparison_plots.heatmaps(page, changes, names)
    page.section("Tests")
    details = [each for each in findings if each.role == "detail"]
    untested = [each for each in details if each.verdict == "cannot tell"]
    for finding in [each for each in details if each.name == "batch"] + untested[:UNTESTED]:
        page.text(finding.text)
    if len(untested) > UNTESTED:
        page.text(f"The findings' download has the reasons for {len(untested) - UNTESTED} more.")
    _tests(page, every, study, settings)
    if changes:
        pairs = comparison_tables.pair_frame(changes, names)
        comparison_tables.feature_pairs(page, pairs, comparison_plots.pairs_drawn(changes))
        page.section("Network of changed pairs")
        comparison_plots.network(page, every, names)
        comparison_tables.graphml(page, pairs, names)
        comparison_tables.rewired_features(page, changes, names)
        comparison_plots.spectra(page, changes)
    comparison_methods.add(page, every, study, settings)
    page.write()


def _tests(page: Page, every: Comparisons, study: Study, settings: ComparisonSettings) -> None:
    rows: list[dict[str, Any]] = []
    for pair in every.pairs:
        rows.append(dict(zip(GROUPS, pair)))
        if found := every.results.get(pair):
            rows[-1] |= {"phi": found.phi, "p_value": found.p_value}
            rows[-1] |= {"q_value": every.q_values.get(pair, np.nan)}
            rows[-1] |= {"samples_a": found.sizes[0], "samples_b": found.sizes[1]}
            rows[-1] |= {"features": found.features, "changed_pairs": found.changed_pairs}
    tests = pd.DataFrame(rows).assign(differ=[every.verdict(pair) for pair in every.pairs])
    headers = GROUPS | {"differ": "Differ", "p_value": "p", "q_value": "q"}
    headers |= {"changed_pairs": "Changed pairs", "features": "Features"}
    headers |= {"samples_a": "Samples in A", "samples_b": "Samples in B", "phi": "φ"}
    ranked = tests.iloc[[every.pairs.index(pair) for pair in every.ranking]]
    ranked = ranked.assign(p_value=ranked["p_value"].where(ranked["q_value"].notna()))
    shown = [column for column in headers if column != "q_value" or len(tests) > 1]
    page.table(ranked[shown], headers=headers, shown=10)
    page.download("tests", tests)
    page.text(
        f"The test is of the summed squared differences between the correlations, with "
        f"{count(settings.permutations, 'permutation')}. A large p-value does not show that the "
        "structures are the same. φ is the distortion measure of Racedo et al. 2021, on the table "
        "as it was given: it responds to abundance and depth too, and is not what is tested.",
        "note",
    )
    if study.subjects.column is None:
        page.text(
            "No subjects were given, so this assumed independent samples. If some come from the "
            "same person, animal or family, give subjects.",
            "note",
        )
