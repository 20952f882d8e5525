"""`compare-structure`: whether, and where, groups differ in how their features correlate."""

from itertools import combinations
from typing import Any

import biom
import numpy as np
import pandas as pd
import qiime2
from scipy.stats import false_discovery_control

from .._actions.running import running
from .._actions.training import TrainingSet, read_training
from .._core.classifier.model import Settings
from .._core.comparison.compare import LEAST_FEATURES, MAX_GROUP, Comparison, Options, compare
from .._core.resources import spread
from .._text import count
from .comparison_plots import Results, heatmaps, spectra
from .page import Page, listed
from .taxonomy import require_taxa, short_names, taxon_names

MIN_PER_GROUP = 4  # subjects: with fewer, no shuffle test can reach p = 0.05
MAX_GROUPS = 20  # 190 pairs: more would not fit a page
LEVEL = 0.05
LISTED_PAIRS = 20_000  # feature pairs in the download, shared among the pairs of groups


def compare_structure(
    output_dir: str,
    table: biom.Table,
    metadata: qiime2.MetadataColumn,
    taxonomy: pd.DataFrame = None,
    subjects: qiime2.MetadataColumn = None,
    permutations: int = Options.permutations,
    min_prevalence: float = Options.min_prevalence,
    max_features: int = Options.max_features,
    values: str = "auto",
    missing_samples: str = "error",
    random_state: int = Options.random_state,
    n_jobs: int = 1,
) -> None:
    options = Options(permutations, min_prevalence, max_features, random_state)
    data = read_training(
        table, metadata, subjects, None, values, missing_samples, Settings(), MIN_PER_GROUP
    )
    require_taxa(data.table.features, taxonomy)
    with running(n_jobs):
        every = _compare_all(data, options)
    results = {pair: found for pair, found in every.items() if found}
    if not results:
        raise ValueError(
            f"No two groups have {LEAST_FEATURES} features in common, so there are no correlations "
            "to compare. Lower min_prevalence, or collapse to a higher taxonomic level."
        )
    page = Page(output_dir, f"Correlation structure by {data.column}")
    _tests(page, every, data, options)
    features = np.array(data.table.features)
    heatmaps(page, results, lambda columns: short_names(list(features[columns]), taxonomy))
    spectra(page, results)
    _feature_pairs(page, results, features, taxonomy)
    _methods(page, results, data, options)
    page.write()


def _compare_all(data: TrainingSet, options: Options) -> dict[tuple[str, str], Comparison | None]:
    if len(data.classes) > MAX_GROUPS:
        raise ValueError(
            f"Column '{data.column}' has {len(data.classes)} groups, and the limit is "
            f"{MAX_GROUPS}. Merge some, or leave their labels blank."
        )
    study = data.study

    def one(pair: tuple[int, ...]) -> Comparison | None:
        rows = np.isin(study.labels, pair)
        second = (study.labels[rows] == pair[1]).astype(np.int64)
        return compare(study.x[rows], second, study.subjects[rows], study.reading.kind, options)

    found = spread(one, list(combinations(range(len(data.classes)), 2)), "Pairs of groups")
    return dict(zip(combinations(data.classes, 2), found))


def _tests(page: Page, every: dict, data: TrainingSet, options: Options) -> None:
    rows: list[dict[str, Any]] = []
    for (a, b), found in every.items():
        rows.append({"group_a": a, "group_b": b})
        if found:
            rows[-1] |= {"phi": found.phi, "p_value": found.p_value, "q_value": np.nan}
            rows[-1] |= {"samples_a": found.sizes[0], "samples_b": found.sizes[1]}
            rows[-1] |= {"features": len(found.features)}
            rows[-1] |= {"changed_pairs": np.count_nonzero(found.pair_q_values <= LEVEL)}
    tests = pd.DataFrame(rows)
    tested = tests["p_value"].notna()
    tests.loc[tested, "q_value"] = false_discovery_control(tests["p_value"][tested])
    differing = np.count_nonzero(tests["q_value"] <= LEVEL)
    if len(tests) > 1:
        finding = (
            f"The correlation structure differs in {differing} of {count(tested.sum(), 'pair')} "
            f"of groups, at a false-discovery rate of {LEVEL:.0%}."
        )
    else:
        (a, b), p_value = next(iter(every)), tests["p_value"][0]
        verdict = "differ" if differing else "show no clear difference"
        finding = (
            f"The groups '{a}' and '{b}' {verdict} in correlation structure (p = {p_value:.3g})."
        )
    page.text(finding, "finding")
    if data.subject_column is None:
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


def _methods(page: Page, results: Results, data: TrainingSet, options: Options) -> None:
    kind, samples = data.study.reading.kind, data.table.samples
    kept = min(found.reads_kept for found in results.values())
    depth = {
        "counts": "Matched between the groups of each pair by seeded subsampling, which kept at "
        f"least {np.floor(100 * kept):.0f}% of the reads",
        "continuous": "Does not apply",
    }.get(kind, "Unknown: if one group was sequenced deeper, that alone can change correlations")
    common = f"in at least {options.min_prevalence:.0%} of both groups' samples"
    facts = {
        "Table read as": kind,
        "Correlations of": "centred log-ratios" if kind in ("counts", "proportions") else "values",
        "Sequencing depth": depth,
        "Features": f"Of {len(data.table.features):,}, up to {options.max_features:,} per pair: "
        + ("the most variable" if kind == "continuous" else f"the commonest of those {common}"),
        "Feature pairs tested": "Among up to "
        f"{max(len(found.paired) for found in results.values())} of those features",
        "Permutations": f"Respect the subjects of column '{data.subject_column}'"
        if data.subject_column
        else "Of single samples",
        "Left out, no label": listed(samples[data.unlabelled]),
        "Left out, empty": listed(samples[data.empty]),
        "Left out, not in the metadata": listed(data.unlisted),
    }
    if np.bincount(data.study.labels).max() > MAX_GROUP:
        facts["Large groups"] = f"Represented by {MAX_GROUP:,} samples, drawn with the seed"
    page.section("Samples, features and settings")
    page.facts(facts)
