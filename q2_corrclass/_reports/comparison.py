"""`compare-structure`: whether, and where, groups differ in how their features correlate."""

from typing import Any

import numpy as np
import pandas as pd

from .._core.comparison.compare import LEAST_FEATURES, MAX_GROUP, Comparisons, ComparisonSettings
from .._core.study import Study
from .._text import count
from .comparison_plots import Results, heatmaps, spectra
from .page import Page, listed
from .taxonomy import short_names, taxon_names

LEVEL = 0.05
LISTED_PAIRS = 20_000  # feature pairs in the download, shared among the pairs of groups


def draw(
    output_dir: str,
    every: Comparisons,
    study: Study,
    options: ComparisonSettings,
    taxonomy: pd.DataFrame | None,
) -> None:
    page, results = (
        Page(output_dir, f"Correlation structure by {study.labels.column}"),
        every.results,
    )
    _tests(page, every, study, options)
    features = np.array(study.table.features)
    heatmaps(page, results, lambda columns: short_names(list(features[columns]), taxonomy))
    spectra(page, results)
    _feature_pairs(page, results, features, taxonomy)
    _methods(page, results, study, options)
    page.write()


def _tests(page: Page, every: Comparisons, study: Study, options: ComparisonSettings) -> None:
    rows: list[dict[str, Any]] = []
    for a, b in every.pairs:
        rows.append({"group_a": a, "group_b": b})
        if found := every.results.get((a, b)):
            rows[-1] |= {
                "phi": found.phi,
                "p_value": found.p_value,
                "q_value": every.q_values[a, b],
            }
            rows[-1] |= {"samples_a": found.sizes[0], "samples_b": found.sizes[1]}
            rows[-1] |= {"features": len(found.features)}
            rows[-1] |= {"changed_pairs": np.count_nonzero(found.pair_q_values <= LEVEL)}
    tests = pd.DataFrame(rows)
    tested = tests["p_value"].notna()
    differing = np.count_nonzero(tests["q_value"] <= LEVEL)
    if len(tests) > 1:
        finding = (
            f"The correlation structure differs in {differing} of {count(tested.sum(), 'pair')} "
            f"of groups, at a false-discovery rate of {LEVEL:.0%}."
        )
    else:
        (a, b), p_value = every.pairs[0], tests["p_value"][0]
        verdict = "differ" if differing else "show no clear difference"
        finding = (
            f"The groups '{a}' and '{b}' {verdict} in correlation structure (p = {p_value:.3g})."
        )
    page.text(finding, "finding")
    if study.subjects.column is None:
        page.text(
            "No subjects were given, so this assumed independent samples. If some come from the "
            "same person, animal or family, the p-values may be far too small: give subjects.",
            "warning",
        )
    if not tested.all():
        page.text(
            f"Pairs of groups with fewer than {LEAST_FEATURES} features in common are blank.",
            "warning",
        )
    page.table(tests, "tests")
    page.text(
        "phi (φ) is the distortion measure of Racedo et al. 2021; it is not zero even between "
        "samples of one population. The p-value tests the summed squared differences of the "
        f"correlations, with {count(options.permutations, 'permutation')}, and errs toward "
        "caution. A large p-value does not show that the structures are the same.",
        "note",
    )


def _feature_pairs(
    page: Page, results: Results, features: np.ndarray, taxonomy: pd.DataFrame | None
) -> None:
    tables = []
    for (a, b), found in results.items():
        left, right = np.triu_indices(len(found.paired), 1)
        in_a, in_b = found.correlations[:, left, right]
        order = np.lexsort((-np.abs(in_a - in_b), found.pair_q_values))
        order = order[: LISTED_PAIRS // len(results)]
        columns = {
            "feature_1": features[found.paired[left]],
            "feature_2": features[found.paired[right]],
            "correlation_a": in_a,
            "correlation_b": in_b,
            "p_value": found.pair_p_values,
            "q_value": found.pair_q_values,
        }
        chosen = {name: cells[order] for name, cells in columns.items()}
        tables.append(pd.DataFrame({"group_a": a, "group_b": b} | chosen))
    pairs = pd.concat(tables).sort_values("q_value", kind="stable")
    top = pairs.head(25).copy()
    for column in ("feature_1", "feature_2"):
        taxa = taxon_names(top[column], taxonomy)
        top[column] = [f"{t} ({f})" if t else f for t, f in zip(taxa, top[column])]
    changed = sum(int((found.pair_q_values <= LEVEL).sum()) for found in results.values())
    page.section("Feature pairs that change most")
    page.text(
        f"At a false-discovery rate of {LEVEL:.0%} within each pair of groups, "
        f"{count(changed, 'feature pair')} changed. Rows with a larger q_value may well be chance."
    )
    page.table(top)
    page.download("feature-pairs", pairs, f"The first {len(pairs):,} pairs")


def _methods(page: Page, results: Results, study: Study, options: ComparisonSettings) -> None:
    scale, width = study.scale, len(study.table.features)
    kept = min(found.reads_kept for found in results.values())
    depth = {
        "reads": "Matched between the groups of each pair by seeded subsampling, which kept at "
        f"least {np.floor(100 * kept):.0f}% of the reads",
        None: "Does not apply",
    }.get(
        scale.depth_measure,
        "Unknown: if one group was sequenced deeper, that alone can change correlations",
    )
    common = f"in at least {options.min_prevalence:.0%} of both groups' samples"
    facts = {
        "Table read as": scale.kind,
        "Correlations of": "centred log-ratios" if scale.relative else "values",
        "Sequencing depth": depth,
        "Features": f"Of {width:,}, up to {options.max_features or width:,} per pair: "
        + ("the most variable" if not scale.zero_is_absent else f"the commonest of those {common}"),
        "Feature pairs tested": "Among up to "
        f"{max(len(found.paired) for found in results.values())} of those features",
        "Permutations": f"Respect the subjects of column '{study.subjects.column}'"
        if study.subjects.column
        else "Of single samples",
        "Left out, no label": listed(study.unlabelled),
        "Left out, empty": listed(study.empty),
        "Left out, not in the metadata": listed(study.unlisted),
    }
    if np.bincount(study.labels.codes).max() > MAX_GROUP:
        facts["Large groups"] = f"Represented by {MAX_GROUP:,} samples, drawn with the seed"
    page.section("Samples, features and settings")
    page.facts(facts)
