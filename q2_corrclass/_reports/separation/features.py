"""The features that matter most, and in which direction."""

import numpy as np
import pandas as pd

from ..._core.classifier.records import Classification, Validation
from ..page import COLOURS, Page, named_axis, plain
from ..taxonomy import require_taxa, short_names, taxon_names

SHOWN = 20
NOTABLE = 0.2  # the least part of a feature's importance for which a direction is named


def add(
    page: Page,
    record: Classification,
    importances: pd.DataFrame | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    if importances is None and record.validation is None:
        return
    frame = _own(record.classes, record.validation) if record.validation else pd.DataFrame()
    parts = {"Abundance": "from abundance", "Correlations": "from correlations"}
    if importances is not None:
        given = importances.iloc[:, 0]
        if not (len(frame) and np.allclose(frame["importance"].reindex(given.index), given)):
            frame, parts = given.to_frame("importance"), {"Importance": "importance"}
    frame = frame.sort_values("importance", ascending=False, kind="stable")
    frame = frame[(frame["importance"] != 0) | (np.arange(len(frame)) == 0)]
    frame.insert(0, "feature", frame.index)
    if taxonomy is not None:
        require_taxa(frame.index, taxonomy)
        frame.insert(1, "taxon", taxon_names(frame.index, taxonomy))
        if "changes most with" in frame:
            partners = frame["changes most with"]
            taxa = taxon_names(partners, taxonomy)
            frame["changes most with"] = [f"{t} ({p})" if t else p for t, p in zip(taxa, partners)]
    top = frame.head(SHOWN)
    page.section("Features that matter most")
    if len(parts) > 1:
        page.text(
            "Importance is a feature's part of the difference between the classes, over all "
            "labelled samples. Differences in abundance and in correlations each count by how "
            "well they predicted held-out samples. It is a ranking and not a test: features are "
            "ranked even when nothing separates the classes."
        )
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": top[column].to_numpy(),
            "y": list(range(len(top))),
            "marker": {"color": colour},
            "customdata": [plain(feature) for feature in top.index],
            "hovertemplate": "%{customdata}: %{x:.3g}<extra></extra>",
        }
        for (name, column), colour in zip(parts.items(), (COLOURS[0], COLOURS[4]))
    ]
    layout = {
        "barmode": "stack",
        "xaxis": {"title": {"text": "Importance"}},
        "yaxis": named_axis(short_names(top.index, taxonomy), longest=40)
        | {"autorange": "reversed"},
        "height": 130 + 20 * len(top),
    }
    page.figure("features", traces, layout)
    page.table(top.drop(columns=list(parts.values())) if len(parts) > 1 else top)
    page.download("features", frame, "Every feature with any importance")


def _own(classes: tuple[str, ...], validation: Validation) -> pd.DataFrame:
    found, parts = validation.design.differences, validation.importances
    names = np.array([*classes, ""], object)
    features = np.array([*validation.design.features, ""], object)
    shifted, rewired = (parts > NOTABLE * parts.sum(axis=1, keepdims=True)).T
    columns = {
        "importance": parts.sum(axis=1),
        "from abundance": parts[:, 0],
        "from correlations": parts[:, 1],
        "highest in": names[np.where(shifted, found.highest, -1)],
        "most correlated in": names[np.where(rewired, found.tightest, -1)],
        "changes most with": features[np.where(rewired, found.partner, -1)],
    }
    return pd.DataFrame(columns, features[:-1])
