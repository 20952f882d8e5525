"""What each subgroup is made of."""

import numpy as np
import pandas as pd

from ..._core.subgroups.records import Assignment
from ..colours import PALE
from ..labels import named_axis, plain_names
from ..page import Page
from ..taxonomy import taxon_names

MAX_BARS = 40
LEAST_PERCENT = 1  # a thinner slice cannot be seen


def by_taxon(record: Assignment, taxonomy: pd.DataFrame | None) -> pd.DataFrame:
    """Taxa × major subgroups, in percent. A feature without a taxon stands for itself."""
    frame = _by_feature(record, taxonomy)
    labels = frame["taxon"].where(frame["taxon"] != "", frame["feature"])
    return frame.drop(columns=["feature", "taxon"]).groupby(labels.to_numpy()).sum()


def add_composition(page: Page, record: Assignment, taxonomy: pd.DataFrame | None) -> None:
    taxa = by_taxon(record, taxonomy).iloc[:, :MAX_BARS]
    if taxa.empty:
        return
    # Every subgroup's first taxon, then every second one, and so on
    order = pd.DataFrame({"rank": taxa.rank(ascending=False).min(axis=1), "top": -taxa.max(axis=1)})
    chosen = order[order["top"] <= -LEAST_PERCENT].sort_values(["rank", "top"]).index[: len(PALE)]
    taxa = taxa.loc[taxa.loc[chosen].sum(axis=1).sort_values(ascending=False).index]
    names = plain_names([*taxa.index, "all others"], 42)
    slices = [*taxa.to_numpy(), (100 - taxa.sum().to_numpy()).clip(min=0)]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": percentages,
            "name": name,
            "marker": {"color": colour, "line": {"color": "#555", "width": 0.4}},
            "hovertemplate": "%{y}: %{x:.1f}%",
        }
        for name, percentages, colour in zip(names, slices, [*PALE[: len(taxa)], "#ffffff"])
    ]
    sizes = np.bincount(record.summary.subgroup)
    bars = [f"{name} (n = {size:,})" for name, size in zip(taxa.columns, sizes)]
    layout = {
        "barmode": "stack",
        "xaxis": {
            "title": {"text": "mean relative abundance (%)"},
            "range": [-0.5, 100.5],
            "zeroline": False,
        },
        "yaxis": named_axis(bars) | {"autorange": "reversed"},
        "legend": {"traceorder": "normal", "font": {"size": 11}},
        "height": 90 + max(26 * len(bars), 19 * len(names)),
    }
    which = "each major" if len(bars) == record.majors else f"the {len(bars)} largest"
    page.section("Composition")
    page.figure(
        "composition",
        traces,
        layout,
        caption=f"The mean composition of {which} subgroup's training samples. Features are "
        "summed by their lowest named taxon, where they have one. Each subgroup's most abundant "
        "are coloured.",
    )
    page.download("composition", _by_feature(record, taxonomy), "Percentages by feature")


def _by_feature(record: Assignment, taxonomy: pd.DataFrame | None) -> pd.DataFrame:
    description = record.summary.description
    features = description.abundant if description else ()
    means = {name: p.percentages for name, p in zip(record.names, record.summary.portraits)}
    return pd.DataFrame({"feature": features, "taxon": taxon_names(features, taxonomy), **means})
