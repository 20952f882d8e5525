"""What separates the groups: abundance, correlation structure, or sequencing depth."""

from ..._core.classifier.evaluation import Evaluation
from ..._core.classifier.records import Classification
from ..._core.statistics.scores import Estimate
from ..page import COLOURS, GREY, Page, named_axis
from .estimates import estimate_table, shown

NO_DEPTH = " Depth is not shown, because the table does not tell it."
STAND_INS = {
    "proportions": " The table holds no reads, so each sample's detection limit (its smallest "
    "proportion) stands in for its depth.",
    "presence": " The table holds no reads, so the number of features present stands in for depth.",
}


def add(page: Page, record: Classification, truth: Evaluation) -> None:
    whole, abundance, structure = (
        truth.scores["AUC"],
        truth.evidence["abundance"],
        truth.evidence["structure"],
    )
    depth = truth.evidence.get("depth")
    rows = {"The classifier": whole, "Abundance alone": abundance}
    rows |= {"Correlation structure alone": structure}
    rows |= {"Sequencing depth alone": depth} if depth else {}
    page.section("What separates the groups")
    page.text(sentence(whole, abundance, structure, depth), "finding")
    _plot(page, rows)
    estimate_table(page, "explanation", ("evidence", "held-out AUC"), rows)
    page.text(
        "Where a group lacks many of another's features, that shows in structure too. An AUC below "
        "0.5 means no signal: holding samples out tilts what is left the other way."
        + (STAND_INS.get(record.summary.training.kind, "") if depth else NO_DEPTH),
        "note",
    )


def sentence(
    whole: Estimate, abundance: Estimate, structure: Estimate, depth: Estimate | None
) -> str:
    """One sentence that reads the AUCs."""
    a, s = f"(AUC {shown(abundance.value)})", f"(AUC {shown(structure.value)})"
    if abundance.is_clear and structure.is_clear:
        if abundance.low > structure.high:
            verdict = f"differ mainly in abundance {a}, and also in correlation structure {s}"
        elif structure.low > abundance.high:
            verdict = f"differ mainly in correlation structure {s}, and also in abundance {a}"
        else:
            verdict = f"differ both in abundance {a} and in correlation structure {s}"
    elif abundance.is_clear:
        verdict = f"differ in abundance {a}, with no clear sign in correlation structure {s}"
    elif structure.is_clear:
        verdict = f"differ in correlation structure {s}, with no clear sign in abundance {a}"
    elif whole.is_clear:
        verdict = f"can be told apart, but not clearly by abundance {a} or structure {s} alone"
    else:
        verdict = f"show no clear difference in abundance {a} or in correlation structure {s}"
    if depth is None:
        return f"The groups {verdict}."
    d = f"(AUC {shown(depth.value)})"
    if not depth.is_clear:
        return f"The groups {verdict}; sequencing depth does not clearly separate them {d}."
    degree, extent = ("about as well", "all") if depth.high >= whole.value else ("in part", "some")
    return (
        f"The groups {verdict}, but sequencing depth alone separates them {degree} {d}, so "
        f"{extent} of any difference may be technical."
    )


def _plot(page: Page, rows: dict[str, Estimate]) -> None:
    found = list(rows.values())
    points = {
        "x": [auc.value for auc in found],
        "y": list(range(len(found))),
        "error_x": {
            "array": [auc.high - auc.value for auc in found],
            "arrayminus": [auc.value - auc.low for auc in found],
        },
        "mode": "markers",
        "marker": {"size": 11, "color": COLOURS[0]},
        "hovertemplate": "AUC %{x:.3f}<extra></extra>",
    }
    chance = {"type": "line", "x0": 0.5, "x1": 0.5, "y0": 0, "y1": 1, "yref": "paper"}
    lowest = min(0.45, *(auc.low - 0.02 for auc in found))
    layout = {
        "xaxis": {"title": {"text": "Held-out AUC (0.5 is chance)"}, "range": [lowest, 1.01]},
        "yaxis": named_axis(rows) | {"range": [len(rows) - 0.5, -0.5]},
        "shapes": [chance | {"line": {"color": GREY, "dash": "dash"}}],
        "height": 230,
    }
    page.figure("explanation", [points], layout)
