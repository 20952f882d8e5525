"""A mixture's fit against its number of types."""

import pandas as pd

from ..._core.subgroups.records import Assignment
from ..colours import GREY
from ..labels import plain
from ..page import Page


def add_fit(page: Page, record: Assignment, told: dict[str, str]) -> None:
    fit = record.summary.type_fit
    if not fit or len(fit.types) < 2:
        return
    page.section("The number of types")
    page.text(
        f"{told.get('number of types', '')} A mixture also fits a gradient better with several "
        "types than with one, so this number does not show that the types are distinct."
    )
    if record.summary.repeats:
        page.text("The fit counts a subject's samples as independent, which favours more types.")
    excess, used = fit.criterion - fit.criterion.min(), fit.types == len(record.summary.patterns)
    hover = {"hovertemplate": "%{x} types: %{y:,.1f}<extra></extra>"}
    ring = {"color": "#000", "size": 16, "symbol": "circle-open", "line": {"width": 2}}
    traces = [
        {"x": fit.types, "y": excess, "mode": "lines+markers", "line": {"color": GREY}} | hover,
        {"x": fit.types[used], "y": excess[used], "mode": "markers", "marker": ring} | hover,
    ]
    layout = {
        "xaxis": {"title": {"text": "number of types"}, "dtick": 1},
        "yaxis": {"title": {"text": f"{plain(fit.criterion_name)}, above the best"}},
        "showlegend": False,
        "height": 340,
        "width": 700,
    }
    caption = "The fit of the mixture: lower is better. The ring marks the number that is used."
    page.figure("fit", traces, layout, caption=caption)
    columns = {"types": fit.types, "criterion": fit.criterion, "log-likelihood": fit.log_likelihood}
    page.download("fit", pd.DataFrame(columns), "Fit")
