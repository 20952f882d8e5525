"""The frame of every report. Whatever goes in is shown as text, never as markup."""

import html
import json
import shutil
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from .._core.findings import Finding
from .._text import count, some

ASSETS = files("q2_corrclass._reports") / "assets"
MAX_ROWS = 50  # of a table on the page; its download is whole
DIGITS = 5  # significant digits of plotted numbers
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

# Okabe and Ito's colours, which stay distinct under colour blindness. Shapes add to them.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "star", "triangle-down", "x")
GREY = "#8c8c8c"
SEQUENTIAL = [[0, "#ffffff"], [1, "#0072B2"]]
DIVERGING = [[0, "#0072B2"], [0.5, "#f7f7f7"], [1, "#D55E00"]]


class Page:
    """A report, built from the top down. Call `write` last."""

    def __init__(self, output_dir: str, title: str) -> None:
        self.folder, self.title = Path(output_dir), title
        self.blocks: list[dict[str, Any]] = []
        self.figures: dict[str, Any] = {}

    def section(self, title: str) -> None:
        self.blocks.append({"kind": "section", "text": title})

    def text(self, text: str, tone: str = "plain") -> None:
        """A paragraph. Its tone is plain, finding (the main result), warning or note."""
        self.blocks.append({"kind": "text", "text": text, "tone": tone})

    def findings(self, findings: list[Finding]) -> None:
        """Show the conclusions and then the caveats, and write every finding to `findings.tsv`."""
        for role, tone in (("conclusion", "finding"), ("caveat", "warning")):
            for finding in findings:
                if finding.role == role:
                    self.text(finding.text, tone)
        rows = [(each.name, each.verdict, each.text) for each in findings]
        frame = pd.DataFrame(rows, columns=["finding", "verdict", "text"])
        self.download("findings", frame, "Findings")

    def facts(self, facts: dict[str, Any]) -> None:
        self.blocks.append({"kind": "facts", "facts": facts})

    def table(self, frame: pd.DataFrame, download: str | None = None) -> None:
        """A table without its index. `download` names a TSV of it, and is never users' text."""
        shown = frame.head(MAX_ROWS)
        rows = [[_cell(cell) for cell in row] for row in shown.itertuples(index=False)]
        self.blocks.append({"kind": "table", "header": list(frame.columns), "rows": rows})
        if len(frame) > len(shown):
            self.text(f"The first {len(shown)} of {len(frame):,} rows.", "note")
        if download:
            self.download(download, frame)

    def download(self, name: str, frame: pd.DataFrame, label: str = "Download") -> None:
        """A link to `name`.tsv, in which a spreadsheet finds no formula."""
        frame = frame.copy()
        for position in np.flatnonzero(~frame.dtypes.map(is_numeric_dtype).astype(bool)):
            frame.isetitem(position, frame.iloc[:, position].map(_inert))
        frame.columns = frame.columns.map(_inert)
        frame.to_csv(self.folder / f"{name}.tsv", sep="\t", index=False, float_format="%.6g")
        self.blocks.append({"kind": "download", "file": f"{name}.tsv", "label": label})

    def figure(
        self,
        name: str,
        traces: list[dict[str, Any]],
        layout: dict[str, Any],
        menus: list[dict[str, Any]] | None = None,
    ) -> None:
        """A Plotly figure, offered as `name`.svg. Pass users' text through `plain`.

        A menu is {"label", "selected", "options"}; an option is {"label", "data", "layout"}, the
        last two as `Plotly.update` takes them.
        """
        self.figures[name] = {"data": traces, "layout": layout, "menus": menus or []}
        self.blocks.append({"kind": "figure", "name": name, "menus": menus or []})

    def write(self) -> None:
        shutil.copy(str(files("plotly") / "package_data" / "plotly.min.js"), self.folder)
        figures = json.dumps(self.figures, default=_plotted, separators=(",", ":"))
        written = {
            "index.html": _frame().render(title=self.title, blocks=self.blocks),
            "report.js": f"const FIGURES = {figures};\n{_asset('report.js')}",
        }
        for name, content in written.items():
            (self.folder / name).write_text(content, encoding="utf-8")


def plain(text: object, longest: int | None = None) -> str:
    """Text that Plotly shows as it is, cut to `longest` characters."""
    text = str(text)
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def style(group: int) -> dict[str, Any]:
    """The marker of a numbered group."""
    return {"color": COLOURS[group % len(COLOURS)], "symbol": SHAPES[group % len(SHAPES)]}


def named_axis(names: Any, title: str = "", longest: int = 30) -> dict[str, Any]:
    """An axis whose positions 0, 1, … carry names, which Plotly then cannot take for numbers."""
    return {
        "title": {"text": plain(title)},
        "tickvals": list(range(len(names))),
        "ticktext": [plain(name, longest) for name in names],
        "showgrid": False,
        "zeroline": False,
    }


def listed(ids: Any, noun: str = "sample") -> str:
    """How many there are, and the first few."""
    return f"{count(len(ids), noun)}: {some(ids)}" if len(ids) else "none"


@cache
def _frame() -> Any:
    from jinja2 import Environment

    return Environment(autoescape=True).from_string(
        _asset("index.html"), {"style": _asset("report.css")}
    )


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "" if value is None else str(value)


def _inert(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def _plotted(value: Any) -> Any:
    """NumPy values for JSON, rounded so that pages stay small."""
    array = np.asarray(value)
    if array.dtype.kind == "f":
        with np.errstate(all="ignore"):
            unit = 10.0 ** np.clip(DIGITS - 1 - np.floor(np.log10(np.abs(array))), 0, 300)
            array = np.round(array * unit) / unit
    return array.tolist()
