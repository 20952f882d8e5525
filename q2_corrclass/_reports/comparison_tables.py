"""The feature pairs and the features of `compare-structure`, as tables and as GraphML."""

import numpy as np
import pandas as pd

from .._core.comparison.compare import LEVEL, Changes, Pair
from .._text import count
from .page import MAX_ROWS, Page
from .taxonomy import short_names, taxon_names

LISTED_PAIRS = 20_000  # unchanged pairs fill the download up to this, over all pairs of groups
MAX_EDGES = 10_000  # in the GraphML, at half a kilobyte each
GROUPS = {"group_a": "Group A", "group_b": "Group B"}

Results = dict[Pair, Changes]


def feature_names(results: Results, ids: pd.Index, taxonomy: pd.DataFrame | None) -> pd.DataFrame:
    """For the features of any comparison, by their column of the table."""
    used = np.unique(np.concatenate([each.features for each in results.values()]))
    features = list(ids[used])
    lineages = "" if taxonomy is None else list(taxonomy["Taxon"].reindex(features).fillna(""))
    names = {"feature": features, "label": short_names(features, taxonomy)}
    return pd.DataFrame(
        names | {"taxon": taxon_names(features, taxonomy), "taxonomy": lineages}, used
    )


def pair_frame(results: Results, names: pd.DataFrame) -> pd.DataFrame:
    """Every changed pair and the largest other differences. The index is the rank in its groups."""
    frames = []
    for groups, found in results.items():
        listed = max(LISTED_PAIRS // len(results), int((found.pairs.q_values <= LEVEL).sum()))
        order, left, right = (each[:listed] for each in found.strongest)
        one, other = (names.loc[found.features[side]] for side in (left, right))
        in_a, in_b = found.correlations[:, left, right]
        columns = {"feature_1": one["feature"], "feature_2": other["feature"]}
        columns |= {"correlation_a": in_a, "correlation_b": in_b}
        columns |= {"p_value": found.pairs.p_values[order], "q_value": found.pairs.q_values[order]}
        columns |= {"difference": in_b - in_a, "taxon_1": one["taxon"], "taxon_2": other["taxon"]}
        columns |= {"label_1": one["label"], "label_2": other["label"]}
        cells = {name: np.asarray(column) for name, column in columns.items()}
        frames.append(pd.DataFrame(dict(zip(GROUPS, groups)) | cells))
    return pd.concat(frames)


def feature_pairs(page: Page, pairs: pd.DataFrame, drawn: int) -> None:
    """The first `drawn` pairs are those in the heatmap that opens the page."""
    changed, comparisons = pairs["q_value"] <= LEVEL, int((pairs.index == 0).sum())
    most = MAX_ROWS if changed.sum() <= MAX_ROWS else MAX_ROWS // comparisons
    listed = pairs[(changed & (pairs.index < most)) | (pairs.index < drawn) & ~changed.any()]
    first = int((listed[list(GROUPS)] == pairs.iloc[0][list(GROUPS)]).all(axis=1).sum())
    page.section("Feature pairs that change most")
    if changed.any():
        limit = f" The page has up to {most:,} for each pair of groups."
        cut = limit if len(listed) < changed.sum() else ""
        page.text(
            f"The {count(changed.sum(), 'pair')} that changed, largest difference first. The table "
            f"opens on pairs that are in the heatmaps.{cut}"
        )
    else:
        page.text("No pair clearly changed. These largest differences may well be chance.")
    headers = GROUPS | {"label_1": "Feature", "label_2": "Partner"}
    one, other = pairs.iloc[0][list(GROUPS)] if comparisons == 1 else "AB"
    headers |= {"correlation_a": f"r in {one}", "correlation_b": f"r in {other}"}
    headers |= {"difference": "Difference", "q_value": "q"}
    listed = listed.round(dict.fromkeys(("correlation_a", "correlation_b", "difference"), 3))
    page.table(
        _columns(listed, headers, comparisons), headers=headers, shown=min(first or drawn, drawn)
    )
    others = len(pairs) - changed.sum()
    label = (
        f"The {count(changed.sum(), 'changed pair')}, and the {others:,} largest other differences"
    )
    label = label if changed.any() else f"The {others:,} largest differences"
    page.download("feature-pairs", pairs.drop(columns=["label_1", "label_2"]), label)


def rewired_features(page: Page, results: Results, names: pd.DataFrame) -> None:
    frames = []
    for groups, found in results.items():
        own, sizes = names.loc[found.features], np.abs(found.difference) + 2 * found.changed
        partner = own.iloc[(sizes - np.eye(len(own))).argmax(axis=1)]
        columns = {name: own[name] for name in ("feature", "taxon", "label")}
        columns |= {"changed_pairs": found.changed.sum(axis=1), "typical_change": found.typical}
        columns |= {"p_value": found.rewired.p_values, "q_value": found.rewired.q_values}
        columns |= {"partner": partner["feature"], "partner_label": partner["label"]}
        cells = {name: np.asarray(column)[found.ranking] for name, column in columns.items()}
        frames.append(pd.DataFrame(dict(zip(GROUPS, groups)) | cells))
    features, most = pd.concat(frames), MAX_ROWS // len(results)
    listed = features[features.index < most].round({"typical_change": 3})
    page.section("Features that are rewired most")
    page.text(
        "Ranked by their changed pairs, and then by q. The typical change is the root mean square "
        "over all of a feature's partners. Chance alone gives every feature some, so go by q."
        + f" The page has the first {most} for each pair of groups."
        * (len(listed) < len(features))
    )
    headers = GROUPS | {"label": "Feature", "changed_pairs": "Changed pairs"}
    headers |= {"typical_change": "Typical change in r", "q_value": "q"}
    headers |= {"partner_label": "Changes most with"}
    page.table(_columns(listed, headers, len(results)), headers=headers, shown=10)
    page.download("rewired-features", features.drop(columns=["label", "partner_label"]))


def graphml(page: Page, pairs: pd.DataFrame, names: pd.DataFrame) -> None:
    import networkx

    changed = pairs[pairs["q_value"] <= LEVEL]
    if changed.empty:
        return
    edges = changed.iloc[np.argsort(changed.index, kind="stable")[:MAX_EDGES]]
    graph = networkx.MultiGraph() if (pairs.index == 0).sum() > 1 else networkx.Graph()
    degrees = pd.concat([changed["feature_1"], changed["feature_2"]]).value_counts()
    for node in names[names["feature"].isin(degrees.index)].to_dict("records"):
        feature = node.pop("feature")
        graph.add_node(feature, **node, changed_pairs=int(degrees[feature]))
    told = [*GROUPS, "correlation_a", "correlation_b", "difference", "p_value", "q_value"]
    keys = [range(len(edges))] * graph.is_multigraph()
    cells = edges[told].to_dict("records")
    graph.add_edges_from(zip(edges["feature_1"], edges["feature_2"], *keys, cells))
    networkx.write_graphml(graph, page.folder / "network.graphml", named_key_ids=True)
    held = "The" if len(edges) == len(changed) else f"The {len(edges):,} strongest"
    page.link("network.graphml", f"{held} changed pairs, for Cytoscape (GraphML)")


def _columns(frame: pd.DataFrame, headers: dict[str, str], comparisons: int) -> pd.DataFrame:
    return frame[[name for name in headers if comparisons > 1 or name not in GROUPS]]
