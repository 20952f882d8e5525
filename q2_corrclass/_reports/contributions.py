"""Why each sample got its class: a heatmap of all samples, and a chart of any one."""

import numpy as np
import pandas as pd

from .._core.arrays import dense
from .._core.classifier.cautions import cautions
from .._core.classifier.evaluation import Evaluation
from .._core.markers.explanation import Explanation
from .._core.model import UNLIKE
from .._text import count, listed
from .colours import DIVERGING, GREY
from .labels import named_axis, plain, plain_names
from .page import Page
from .taxonomy import require_taxa, short_names, taxon_names

HEATMAP_ROWS, HEATMAP_COLUMNS = 25, 600  # with more samples, neighbours are averaged
CHART_ROWS = 12
SATURATION = 0.99  # the quantile at which colours end, so that one sample cannot wash out the rest


def draw(
    output_dir: str, explained: Explanation, truth: Evaluation, taxonomy: pd.DataFrame | None
) -> None:
    record, features = explained.record, explained.features
    require_taxa(features, taxonomy)
    names = short_names(features, taxonomy)
    page = Page(output_dir, f"Why samples were given their {record.summary.column}")
    page.findings(findings := [*explained.findings(names), *cautions(record, truth)])
    classes, means, sizes = explained.by_class()
    order = np.argsort(-sizes.max(axis=0), kind="stable")
    _heatmap(page, explained, order[:HEATMAP_ROWS], names)
    page.section("One sample")
    page.text(
        "The baseline is the log-odds of the predicted class for the average training sample, with "
        "all classes equally common. Each feature moves the sample from there, by having more or "
        "less than usual: being absent is evidence too. This shows what the model did, and not "
        "what causes the class. Features that go together divide the credit between them."
    )
    _chart(page, explained, names)
    page.section("All samples")
    for finding in findings:
        if finding.role == "detail":
            page.text(finding.text)
    _samples(page, explained, names)
    page.section("All features")
    frame = pd.DataFrame({"feature": features, "taxon": taxon_names(features, taxonomy)})
    for code, mean in zip(classes, means):
        frame[f"mean toward {record.classes[code]}"] = mean
    frame, shown = frame.iloc[order], frame.drop(columns="taxon").assign(feature=names).iloc[order]
    page.text("Each feature's mean contribution, in log-odds, among the samples given each class.")
    page.table(shown, headers={c: c[0].upper() + c[1:] for c in shown}, shown=10, most=500)
    page.download("features", frame, "Every feature that the model uses")
    _methods(page, explained)
    page.write()


def _heatmap(page: Page, explained: Explanation, columns: np.ndarray, names: list[str]) -> None:
    found, samples = explained.found, np.array(explained.samples, object)
    order, step = np.lexsort((-found.log_odds, found.toward)), -(-len(samples) // HEATMAP_COLUMNS)
    classes = np.unique(found.toward)
    groups = [order[found.toward[order] == code] for code in classes]
    bins = [rows[start : start + step] for rows in groups for start in range(0, len(rows), step)]
    parts = found.parts[:, columns]
    cells = np.transpose([parts[rows].mean(axis=0) for rows in bins])
    ends = np.cumsum([-(-len(rows) // step) for rows in groups]) / len(bins)
    reach = float(np.quantile(np.abs(cells), SATURATION)) or 1.0
    hover = [plain(samples[r[0]]) + f" and {len(r) - 1} more" * (len(r) > 1) for r in bins]
    trace = {"type": "heatmap", "z": cells, "zmin": -reach, "zmax": reach, "colorscale": DIVERGING}
    trace |= {"x0": 0.5 / len(bins), "dx": 1 / len(bins)}
    trace |= {"text": [hover] * len(columns), "hovertemplate": "%{text}: %{z:.2f}<extra></extra>"}
    trace |= {"colorbar": {"title": {"text": "Log-odds toward the class", "side": "right"}}}
    line = {"type": "line", "y0": 0, "y1": 1, "yref": "paper", "line": {"width": 1.5}}
    layout = {
        "xaxis": named_axis([explained.record.classes[code] for code in classes], "Predicted class")
        | {"tickvals": (np.r_[0, ends[:-1]] + ends) / 2, "ticks": ""},
        "yaxis": named_axis([names[column] for column in columns], longest=40)
        | {"range": [len(columns) - 0.5, -0.5]},
        "shapes": [line | {"x0": end, "x1": end} for end in ends[:-1].tolist()],
        "height": max(300, 150 + 18 * len(columns)),
    }
    each = "a sample" if step == 1 else f"the mean of up to {step} samples"
    caption = (
        f"The {count(len(columns), 'feature')} that contributed most. Each column is {each}, the "
        "most certain first. Orange moved it toward its predicted class, and blue away."
    )
    page.figure("contributions", [trace], layout, caption=caption)


def _chart(page: Page, explained: Explanation, names: list[str]) -> None:
    found, top, samples = explained.found, explained.largest(CHART_ROWS), explained.samples
    used, index = np.unique(top, return_inverse=True)
    parts = np.take_along_axis(found.parts, top, 1)
    values = explained.values[np.arange(len(top)).repeat(top.shape[1]), top.ravel()]
    data = {
        "samples": [plain(sample, 40) for sample in samples],
        "classes": plain_names(explained.record.classes),
        "names": plain_names([names[column] for column in used], 40),
        "toward": found.toward,
        "features": index.reshape(top.shape),
        "parts": parts.round(3),
        "values": np.asarray(dense(values)).reshape(top.shape),
        "baseline": found.baseline,
        "others": found.parts.sum(axis=1) - parts.sum(axis=1),
        "remainder": found.remainder.round(3),
        "logOdds": found.log_odds,
        "unlike": explained.record.status[explained.rows] == UNLIKE,
        "unshown": len(names) - top.shape[1],
        "unit": "%" * explained.scale.relative,
        "zeroIsAbsent": explained.scale.zero_is_absent,
        "colours": {"toward": DIVERGING[-1][1], "away": DIVERGING[0][1], "neutral": GREY},
    }
    first = int(np.argsort(found.log_odds, kind="stable")[len(samples) // 2])
    page.figure(
        "sample",
        [],
        {"height": 190 + 24 * (top.shape[1] + 4), "showlegend": False, "margin": {"t": 60}},
        caption="From the baseline to one sample's log-odds, with each feature's value in that "
        "sample. The remainder is what the model does not assign to any feature.",
        view="contributions",
        data=data,
        controls=[{"name": "sample", "label": "Sample", "search": samples, "value": first}],
    )


def _samples(page: Page, explained: Explanation, names: list[str]) -> None:
    record, found = explained.record, explained.found
    frame = pd.DataFrame(
        {
            "sample-id": explained.samples,
            "predicted": np.array(record.classes, object)[found.toward],
            "probability": record.probabilities[explained.rows].max(axis=1),
            "log-odds": found.log_odds,
            "baseline": found.baseline,
            "features": found.parts.sum(axis=1),
            "remainder": found.remainder.round(9),
        }
    )
    shown = frame.round(2)
    for column, parts in (("most toward", found.parts), ("most against", -found.parts)):
        best = np.where(parts.max(axis=1) > 0, parts.argmax(axis=1), -1)
        frame[column] = np.array([*explained.features, ""], object)[best]
        shown[column] = np.array([*names, ""], object)[best]
    headers = {name: name.capitalize() for name in shown} | {"sample-id": "Sample"}
    page.text("Log-odds = baseline + features + remainder. The least certain samples come first.")
    order = np.argsort(found.log_odds, kind="stable")
    page.table(shown.iloc[order], headers=headers, shown=10, most=len(shown))
    page.download("samples", frame, "Every sample")
    if not record.classified.all():
        page.text(f"Not classifiable, so not explained: {listed(record.ids[~record.classified])}.")


def _methods(page: Page, explained: Explanation) -> None:
    summary = explained.record.summary
    how = (
        "A marker's contribution is its weight times its signal's distance from the training mean."
        if summary.settings.rule == "panel"
        else "The model's terms for similarity, abundance and correlation structure were each "
        "split exactly, as changes from that baseline. The distortion φ belongs to no single "
        "feature and was left as a remainder."
    )
    page.methods(
        f"A classifier of {summary.column}, trained on {count(summary.sizes.sum(), 'sample')}, was "
        f"applied to {count(len(explained.rows), 'sample')}. Each sample's log-odds of its "
        "predicted class, less those of the average training sample, were divided among "
        f"{count(len(explained.features), 'feature')}. {how}",
        cite=() if summary.settings.rule == "panel" else ("racedo2021",),
    )
