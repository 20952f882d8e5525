"""Why each sample got its class: a heatmap of all samples, and a chart of any one."""

import numpy as np
import pandas as pd

from .._core.classifier.cautions import cautions
from .._core.classifier.evaluation import Evaluation
from .._core.markers.explanation import Explanation
from .._core.model import UNLIKE
from .._text import count, listed
from .colours import DIVERGING, GREY
from .labels import named_axis, plain, plain_names
from .page import Page
from .taxonomy import require_taxa, short_names, taxon_names

HEATMAP_COLUMNS = 600  # with more samples, neighbours are averaged
SATURATION = 0.99  # the quantile at which colours end, so that one sample cannot wash out the rest


def draw(
    output_dir: str, record: Explanation, truth: Evaluation, taxonomy: pd.DataFrame | None
) -> None:
    features = list(record.features)
    require_taxa(features, taxonomy)
    names = short_names(features, taxonomy)
    page = Page(output_dir, f"Why samples were given their {record.summary.column}")
    page.findings(findings := [*record.findings(names), *cautions(record, truth)])
    _heatmap(page, record, names)
    page.section("One sample")
    page.text(
        "The baseline is the log-odds of the predicted class for the average training sample, with "
        "all classes equally common. Each feature moves the sample from there, by having more or "
        "less than usual: being absent is evidence too. This shows what the model did, and not "
        "what causes the class. Features that go together divide the credit between them."
    )
    _chart(page, record, names)
    page.section("All samples")
    for finding in findings:
        if finding.role == "detail":
            page.text(finding.text)
    _samples(page, record, names)
    page.section("All features")
    frame = pd.DataFrame({"feature": features, "taxon": taxon_names(features, taxonomy)})
    for code, mean in zip(record.given, record.means):
        frame[f"mean toward {record.classes[code]}"] = mean
    shown = frame.drop(columns="taxon").assign(feature=names).iloc[record.order].round(3)
    page.text("Each feature's mean contribution, in log-odds, among the samples given each class.")
    page.table(shown, headers={c: c[0].upper() + c[1:] for c in shown}, shown=10, most=500)
    page.download("features", frame.iloc[record.order], "Every feature that the model uses")
    _methods(page, record)
    page.write()


def _heatmap(page: Page, record: Explanation, names: list[str]) -> None:
    toward, classes, samples = record.toward, record.given, record.ids[record.classified]
    order, step = np.lexsort((-record.log_odds, toward)), -(-len(samples) // HEATMAP_COLUMNS)
    groups = [order[toward[order] == code] for code in classes]
    bins = [rows[start : start + step] for rows in groups for start in range(0, len(rows), step)]
    cells = np.transpose([record.leading_parts[rows].mean(axis=0) for rows in bins])
    columns = record.order[: len(cells)]
    ends = np.cumsum([-(-len(rows) // step) for rows in groups]) / len(bins)
    reach = float(np.quantile(np.abs(cells), SATURATION)) or 1.0
    hover = [plain(samples[r[0]]) + f" and {len(r) - 1} more" * (len(r) > 1) for r in bins]
    trace = {"type": "heatmap", "z": cells, "zmin": -reach, "zmax": reach, "colorscale": DIVERGING}
    trace |= {"x0": 0.5 / len(bins), "dx": 1 / len(bins)}
    trace |= {"text": [hover] * len(columns), "hovertemplate": "%{text}: %{z:.2f}<extra></extra>"}
    trace |= {"colorbar": {"title": {"text": "Log-odds toward the class", "side": "right"}}}
    line = {"type": "line", "y0": 0, "y1": 1, "yref": "paper", "line": {"width": 1.5}}
    layout = {
        "xaxis": named_axis([record.classes[code] for code in classes], "Predicted class")
        | {"tickvals": (np.r_[0, ends[:-1]] + ends) / 2, "ticks": ""},
        "yaxis": named_axis([names[column] for column in columns], longest=40)
        | {"range": [len(columns) - 0.5, -0.5]},
        "shapes": [line | {"x0": end, "x1": end} for end in ends[:-1].tolist()],
        "height": max(300, 150 + 18 * len(columns)),
    }
    each = "a sample" if step == 1 else f"the mean of up to {step} samples"
    caption = (
        f"The {count(len(columns), 'feature')} that contributed most. Each column is {each}, the "
        "most certain first. Orange moved it toward its predicted class, and blue away. "
        "Being absent can do either."
    )
    page.figure("contributions", [trace], layout, caption=caption)


def _chart(page: Page, record: Explanation, names: list[str]) -> None:
    top, parts, samples = record.largest, record.largest_parts, list(record.ids[record.classified])
    used, index = np.unique(top, return_inverse=True)
    data = {
        "samples": [plain(sample, 40) for sample in samples],
        "classes": plain_names(record.classes),
        "names": plain_names([names[column] for column in used], 40),
        "toward": record.toward,
        "features": index.reshape(top.shape),
        "parts": parts.round(3),
        "values": record.largest_values,
        "baseline": record.baseline,
        "others": record.total - parts.sum(axis=1),
        "remainder": record.remainder.round(3),
        "logOdds": record.log_odds,
        "unlike": record.status[record.classified] == UNLIKE,
        "unshown": len(names) - top.shape[1],
        "unit": "%" * record.relative,
        "zeroIsAbsent": record.zero_is_absent,
        "colours": {"toward": DIVERGING[-1][1], "away": DIVERGING[0][1], "neutral": GREY},
    }
    first = int(np.argsort(record.log_odds, kind="stable")[len(samples) // 2])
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


def _samples(page: Page, record: Explanation, names: list[str]) -> None:
    frame = pd.DataFrame(
        {
            "sample-id": record.ids[record.classified],
            "predicted": np.array(record.classes, object)[record.toward],
            "probability": record.probabilities[record.classified].max(axis=1),
            "log-odds": record.log_odds,
            "baseline": record.baseline,
            "features": record.total,
            "remainder": record.remainder.round(9),
        }
    )
    shown = frame.round(3).assign(probability=frame["probability"])
    for column, best in zip(("most toward", "most against"), record.extremes.T):
        frame[column] = np.array([*record.features, ""], object)[best]
        shown[column] = np.array([*names, ""], object)[best]
    headers = {name: name.capitalize() for name in shown} | {"sample-id": "Sample"}
    page.text("Log-odds = baseline + features + remainder. The least certain samples come first.")
    order = np.argsort(record.log_odds, kind="stable")
    page.table(shown.iloc[order], headers=headers, shown=10, most=len(shown))
    page.download("samples", frame, "Every sample")
    if not record.classified.all():
        page.text(f"Not classifiable, so not explained: {listed(record.ids[~record.classified])}.")


def _methods(page: Page, record: Explanation) -> None:
    summary = record.summary
    how = (
        "A marker's contribution is its weight times its signal's distance from the training mean."
        if summary.settings.rule == "panel"
        else "The model's terms for similarity, abundance and correlation structure were each "
        "split exactly, as changes from that baseline. The distortion φ (Racedo et al. 2021) "
        "belongs to no single feature and was left as a remainder."
    )
    page.methods(
        f"A classifier of {summary.column}, trained on {count(summary.sizes.sum(), 'sample')}, was "
        f"applied to {count(len(record.total), 'sample')}. Each sample's log-odds of its "
        "predicted class, less those of the average training sample, were divided among "
        f"{count(len(record.features), 'feature')}. {how}",
        cite=() if summary.settings.rule == "panel" else ("racedo2021",),
    )
