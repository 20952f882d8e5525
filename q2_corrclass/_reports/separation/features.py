"""The features that matter most: their direction, effect, steadiness and values."""

import numpy as np
import pandas as pd

from ..._core.classifier.importance import LEADING
from ..._core.classifier.records import Classification, Validation
from .. import feature_profiles
from ..colours import GREY
from ..labels import named_axis, plain
from ..page import Page
from ..taxonomy import require_taxa, short_names, taxon_names

NOTABLE = 0.2  # the least part of a feature's importance for which its correlations are named
PARTS = {"from abundance": ("Abundance", GREY), "from correlations": ("Correlations", "#d0d0d0")}
HEADERS = {
    "importance": "Importance",
    "highest in": "Highest in",
    "most correlated in": "Most correlated in",
    "changes most with": "Correlation changes most with",
    "folds": f"Folds in the first {LEADING}",
}


def add(
    page: Page,
    record: Classification,
    importances: pd.DataFrame | None,
    taxonomy: pd.DataFrame | None,
) -> None:
    validation = record.validation
    if importances is None and validation is None:
        return
    frame = _own(record.classes, validation) if validation else pd.DataFrame()
    if importances is not None:
        given = importances.iloc[:, 0]
        if not (len(frame) and np.allclose(frame["importance"].reindex(given.index), given)):
            frame, validation = given.to_frame("importance"), None
    frame = frame.sort_values("importance", ascending=False, kind="stable")
    frame = frame[(frame["importance"] != 0) | (np.arange(len(frame)) == 0)]
    frame.insert(0, "feature", frame.index)
    if taxonomy is not None:
        require_taxa(frame.index, taxonomy)
        frame.insert(1, "taxon", taxon_names(frame.index, taxonomy))
        if validation:
            partners = frame["changes most with"]
            taxa = taxon_names(partners, taxonomy)
            frame["changes most with"] = [f"{t} ({p})" if t else p for t, p in zip(taxa, partners)]
    names = pd.Series(short_names(frame.index, taxonomy), frame.index)
    page.section("Features that matter most")
    if validation:
        page.text(
            "Importance is how far a feature differs between the classes, in abundance or in its "
            "correlations. Each kind counts by how well it predicted held-out samples. It is a "
            "ranking and not a test: features are ranked even when nothing separates the classes."
        )
    profiles = validation and validation.design.differences.profiles
    if not (validation and profiles):
        traces, layout = _bars(frame.head(LEADING), names)
        page.figure("features", traces, layout, caption="The most important features.")
        shown = frame.drop(columns=[*PARTS, "taxon"], errors="ignore").assign(feature=names)
        page.table(shown, headers=HEADERS | {"feature": "Feature"}, shown=LEADING)
        page.download("features", frame, "Every feature with any importance")
        return
    design = validation.design
    ids = [design.features[column] for column in profiles.columns]
    drawing = feature_profiles.Drawing(profiles, record.classes, ids, short_names(ids, taxonomy))
    found = drawing.frame()
    if profiles.places is not None:
        found["folds in the first 20"] = (profiles.places <= LEADING).sum(axis=1)
        found["best rank"], found["worst rank"] = profiles.places.min(1), profiles.places.max(1)
    frame = frame.reindex(ids).assign(**found, feature=ids)
    traces, layout = _bars(frame.head(LEADING), pd.Series(drawing.names, ids))
    drawing.effects(page, "features", traces, layout, "The most important features.")
    shown = drawing.table()
    if profiles.places is not None:
        folds = profiles.places.shape[1]
        shown["folds"] = [f"{n} of {folds}" for n in frame["folds in the first 20"]]
        shown["Rank across folds"] = [
            f"{best}\u2060–\u2060{worst}" if worst > best else str(best)
            for best, worst in zip(frame["best rank"], frame["worst rank"])
        ]
    page.table(shown, headers=HEADERS, shown=LEADING, most=feature_profiles.MOST_ROWS)
    page.download("features", frame, "Every feature with any importance")
    drawing.notes(page, record.summary.settings)
    rewired = frame[["most correlated in", "changes most with"]].head(LEADING)
    rewired.insert(0, "Feature", drawing.names[:LEADING])
    if len(rewired := rewired[rewired["changes most with"] != ""]):
        page.text("These leading features differ in their correlations.")
        page.table(rewired, headers=HEADERS)
    drawing.values(page, design.labels, [record.samples[row] for row in design.rows])
    drawing.batches(page, design.batches)


def _bars(top: pd.DataFrame, names: pd.Series) -> tuple[list[dict], dict]:
    parts = {part: PARTS[part] for part in PARTS if part in top and top[part].any()}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "x": top[column].to_numpy(),
            "y": list(range(len(top))),
            "marker": {"color": colour},
            "showlegend": "from correlations" in parts,
            "customdata": [plain(feature) for feature in top.index],
            "hovertemplate": "%{customdata}: %{x:.3g}<extra></extra>",
        }
        for column, (name, colour) in (parts or {"importance": ("Importance", GREY)}).items()
    ]
    layout = {
        "barmode": "stack",
        "xaxis": {"title": {"text": "Importance"}, "nticks": 4},
        "yaxis": named_axis(names[top.index], longest=40) | {"range": [len(top) - 0.5, -0.5]},
        "height": 130 + 20 * len(top),
    }
    return traces, layout


def _own(classes: tuple[str, ...], validation: Validation) -> pd.DataFrame:
    found, parts = validation.design.differences, validation.importances
    names = np.array([*classes, ""], object)
    features = np.array([*validation.design.features, ""], object)
    rewired = parts[:, 1] > NOTABLE * parts.sum(axis=1)
    columns = {
        "importance": parts.sum(axis=1),
        "from abundance": parts[:, 0],
        "from correlations": parts[:, 1],
        "highest in": names[found.highest],
        "most correlated in": names[np.where(rewired, found.tightest, -1)],
        "changes most with": features[np.where(rewired, found.partner, -1)],
    }
    return pd.DataFrame(columns, features[:-1])
