"""A panel of markers: how many are needed, which they are, and how to use them."""

import numpy as np
import pandas as pd

from .._core.classifier.cautions import cautions
from .._core.classifier.conclusions import conclude
from .._core.classifier.evaluation import Evaluation
from .._core.markers.panel import Panel
from .._core.markers.selection import Selection
from .._core.preparation.panel import REST
from .._text import count, number
from . import separation
from .colours import GREY
from .feature_profiles import Drawing
from .labels import named_axis
from .page import Page
from .separation import overview, samples
from .taxonomy import require_taxa, short_names, taxon_names

INK = "#222222"  # the colours are for classes


def draw(
    output_dir: str,
    record: Selection,
    truth: Evaluation,
    panel: Panel,
    taxonomy: pd.DataFrame | None,
) -> None:
    assert record.validation
    design, ids = record.validation.design, panel.preparation.names
    require_taxa(design.features, taxonomy)
    page = Page(output_dir, f"Markers of {record.summary.column}")
    findings = record.findings(conclude(record, truth))
    page.findings([*findings, *cautions(record, truth)])
    details = {each.name: each.text for each in findings if each.role == "detail"}
    _sizes(page, record)
    drawing = Drawing(record.markers, record.classes, ids, short_names(ids, taxonomy))
    page.section("The markers")
    if "steady markers" in details:
        page.text(details["steady markers"])
    _markers(page, record, drawing, taxonomy)
    drawing.notes(page, record.summary.settings)
    drawing.values(page, design.labels, [record.samples[row] for row in design.rows])
    drawing.batches(page, design.batches)
    page.section("The formula")
    _formula(page, record, panel, drawing)
    page.section("What an assay must measure")
    _assay(page, record, panel)
    separation.scores(page, record, truth, details)
    samples.add(page, record, truth)
    samples.title_figure(page, record, truth)
    overview.facts(page, record, truth)
    size = "" if panel.settings.markers else " Their number was set by an inner cross-validation."
    how = (
        "Markers were chosen one at a time for a ridge discriminant, inside every fold, each as a "
        f"saturating function of its {_measure(panel)}.{size} Scores were calibrated on inner "
        "folds."
    )
    overview.methods(page, record, truth, how)
    page.write()


def _sizes(page: Page, record: Selection) -> None:
    (auc, low, high), size = record.by_size.T, len(record.markers.columns)
    sizes, ends = np.arange(1, len(auc) + 1), [0.5, max(len(auc), size) + 0.5]
    band = {"x": np.r_[sizes, sizes[::-1]], "y": np.r_[low, high[::-1]], "fill": "toself"}
    band |= {"mode": "none", "fillcolor": "rgba(0,0,0,0.1)", "hoverinfo": "skip"}
    curve = {"x": sizes, "y": auc, "mode": "lines+markers", "line": {"color": INK}}
    curve |= {"hovertemplate": "%{x}: AUC %{y:.3f}<extra></extra>"}

    def line(name: str, x: list, y: list, dash: str, colour: str = GREY) -> dict:
        style = {"color": colour, "dash": dash}
        return {"name": name, "x": x, "y": y, "mode": "lines", "line": style, "hoverinfo": "name"}

    floor = min(0.47, low.min() - 0.02)
    traces = [
        band | {"name": "95% interval"},
        curve | {"name": "Panels"},
        line("All features", ends, [record.whole[0]] * 2, "solid"),
        line("Chance", ends, [0.5, 0.5], "dash"),
        line(f"The final panel's size ({size})", [size, size], [floor, 1.01], "dot", INK),
    ]
    layout = {
        "xaxis": {"title": {"text": "Markers"}, "range": ends, "dtick": -(-len(auc) // 20)},
        "yaxis": {"title": {"text": "Held-out AUC"}, "range": [floor, 1.01]},
        "legend": {"traceorder": "normal"},
        "height": 400,
    }
    caption = (
        f"How well panels of each size tell the classes of {record.summary.column} apart. Each "
        "fold chose its own markers. Picking the highest point would flatter it."
    )
    if not getattr(record.summary.settings, "markers", None):
        caption += " For the scores above, each fold chose its own size too."
    page.figure("panel-size", traces, layout, caption=caption)
    frame = pd.DataFrame({"markers": sizes, "AUC": auc, "AUC low": low, "AUC high": high})
    page.download("panel-size", frame, "AUC by size")


def _markers(
    page: Page, record: Selection, drawing: Drawing, taxonomy: pd.DataFrame | None
) -> None:
    assert record.validation
    columns, folds = record.markers.columns, len(record.picks)
    times = record.times_chosen(columns)
    bars: dict = {"type": "bar", "orientation": "h", "x": times, "y": np.arange(len(times))}
    bars |= {"marker": {"color": GREY}, "showlegend": False, "hoverinfo": "x"}
    layout = {
        "xaxis": {"title": {"text": f"Folds that chose it, of {folds}"}, "range": [0, folds]}
        | {"dtick": -(-folds // 5)},
        "yaxis": named_axis(drawing.names, longest=40) | {"range": [len(times) - 0.5, -0.5]},
        "height": max(220, 130 + 22 * len(times)),
    }
    caption = (
        f"The markers, in the order chosen, and how often a panel of {len(times)} chosen without "
        "one fold had each."
    )
    drawing.effects(page, "markers", [bars], layout, caption)
    shown = drawing.table()
    shown.insert(1, "Folds that chose it", [f"{n} of {folds}" for n in times])
    page.table(shown, shown=len(shown))
    frame = pd.DataFrame({"feature": drawing.ids, "taxon": taxon_names(drawing.ids, taxonomy)})
    frame = frame.assign(folds=times).join(drawing.frame(), on="feature")
    page.download("markers", frame, "The markers")
    ever = np.union1d(record.picks, columns)
    ids = [record.validation.design.features[column] for column in ever]
    frame = pd.DataFrame({"feature": ids, "taxon": taxon_names(ids, taxonomy)})
    frame = frame.assign(folds=record.times_chosen(ever), **{"in panel": np.isin(ever, columns)})
    frame = frame.sort_values("folds", ascending=False, kind="stable")
    page.download("chosen", frame, "Every feature that a fold chose")


def _formula(page: Page, record: Selection, panel: Panel, drawing: Drawing) -> None:
    classes, centred = record.classes, not panel.preparation.scale.zero_is_absent
    signal = "(v − centre) / (|v − centre| + half)" if centred else "v / (v + half)"
    scored = [1] if len(classes) == 2 else list(range(len(classes)))
    steps = [
        f"1. For each marker take v, its {_measure(panel)}, and work out {signal}.",
        "2. Multiply each by its weight, and add them up with the constant"
        + (". That is the score." if len(scored) == 1 else ", to get one score for each class."),
        f"3. Above 0 the sample is '{classes[1]}', and otherwise '{classes[0]}'. The probability "
        f"of '{classes[1]}' is 1 / (1 + exp(−score)), if both classes are equally common."
        if len(scored) == 1
        else "3. The highest score wins. A class's probability is exp(score) over the sum of that "
        "for all classes, if all are equally common.",
    ]
    for step in steps:
        page.text(step)
    numbers = {"centre": np.r_[panel.centres, np.nan]} if centred else {}
    numbers["half"] = np.r_[panel.halves, np.nan]
    weights = np.vstack([panel.slopes, panel.intercepts])
    numbers |= {f"weight for {classes[code]}": weights[:, code] for code in scored}
    frame = pd.DataFrame({"feature": [*drawing.ids, "(constant)"], **numbers})
    shown = frame.assign(feature=[*drawing.names, "Constant"])
    for name, cells in numbers.items():  # every digit counts
        shown[name] = ["" if np.isnan(cell) else _exact(cell).replace("-", "−") for cell in cells]
    headers = {name: name[0].upper() + name[1:] for name in shown} | {"feature": "Marker"}
    headers["half"] += " (%)" * record.markers.relative
    page.table(shown, headers=headers, shown=len(shown))
    page.download("formula", frame, "The formula's numbers")
    lines = [*steps, "", *(f"v{n} = {name}" for n, name in enumerate(drawing.ids, 1))]
    for code in scored:
        lines += ["", f"score of {classes[code]} = {_exact(panel.intercepts[code])}"]
        for n, (centre, half, weight) in enumerate(zip(panel.centres, panel.halves, panel.slopes)):
            v = f"(v{n + 1} - {_exact(centre)})".replace("- -", "+ ") if centred else f"v{n + 1}"
            term = f"{_exact(abs(weight[code]))} * {v} / ({'abs' * centred}{v} + {_exact(half)})"
            lines.append(f"    {'-' if weight[code] < 0 else '+'} {term}")
    (page.folder / "formula.txt").write_text("\n".join([*lines, ""]), "utf-8")
    page.link("formula.txt", "The formula (text)")
    page.text(
        "These are the classifier's own numbers: predict-classification does just this.", "note"
    )


def _assay(page: Page, record: Selection, panel: Panel) -> None:
    markers = count(len(panel.kept), "marker")
    rest = f"or a table of the markers and one more feature, '{REST}', that"
    if record.depth is not None:
        page.text(
            f"The {markers}, and the whole sample: all its reads, or for qPCR all copies of the "
            "gene. A table filtered to the markers has lost that total, and is refused. Give "
            f"predict-classification the whole table, {rest} holds all the rest of each sample."
        )
        page.text(
            f"The typical training sample could detect {number(100 / record.depth, 2)}% (one read "
            f"in {record.depth:,.0f}). An assay must be about as sensitive, since a marker that it "
            "misses counts as absent. In a whole table, samples with fewer than "
            f"{panel.preparation.least_depth:,.0f} reads are marked as unlike every class."
        )
    elif panel.preparation.scale.zero_is_absent:
        page.text(
            f"Whether each of the {markers} is present, as sensitively as in training. Give "
            f"predict-classification the whole table, {rest} is 1 in every sample."
        )
    else:
        page.text(
            f"The {markers}, in the units of the training table. If its values were normalised "
            "against the whole sample, as log-ratios are, measure and normalise the whole sample "
            "first. predict-classification then needs only the markers."
        )
    page.text(
        "The scores on this page hold for samples measured as these were. Another technique, "
        "primer pair or laboratory needs its own validation."
    )


def _measure(panel: Panel) -> str:
    scale = panel.preparation.scale
    other = "presence (0 or 1)" if scale.zero_is_absent else "value"
    return "percentage of the whole sample" if scale.relative else other


def _exact(value: float) -> str:
    return np.format_float_positional(value + 0.0, 10, fractional=False, trim="-")
