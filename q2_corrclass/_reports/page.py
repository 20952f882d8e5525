"""The frame of every report. Whatever goes in is shown as text, never as markup.

What comes before the first section opens the page: the conclusion, what could overturn it, and
one figure. The sections follow under a table of contents.
"""

import json
import math
import re
import shutil
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from .._citations import reference
from .._core.arrays import Floats
from .._core.findings import Finding
from .._core.statistics import scores
from .._text import p_value
from .._tsv import write_tsv
from . import labels

ASSETS = files("q2_corrclass._reports") / "assets"
SHOWN_ROWS = 25  # of a table, until the reader asks for more
MAX_ROWS = 2000  # that a page holds of one table, unless it is there to look things up in
DIGITS = 5  # significant digits of plotted numbers
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
P_VALUES = re.compile(r"[pq]([_ -]value|,.*)?$")  # the names of columns that hold them


class Page:
    """A report, built from the top down. Call `write` last."""

    def __init__(self, output_dir: str, title: str) -> None:
        self.folder, self.title = Path(output_dir), title
        self.blocks: list[dict[str, Any]] = []
        self.figures: dict[str, Any] = {}
        self.tables: list[dict[str, Any]] = []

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

    def facts(self, facts: dict[str, Any], download: str | None = None) -> None:
        self.blocks.append({"kind": "facts", "facts": facts})
        if download:
            frame = pd.DataFrame(facts.items(), columns=["item", "value"], dtype=object)
            self.download(download, frame)

    def table(
        self,
        frame: pd.DataFrame,
        download: str | None = None,
        *,
        headers: dict[str, str] | None = None,
        shown: int = SHOWN_ROWS,
        most: int = MAX_ROWS,
    ) -> None:
        """A table without its index, which the reader can sort and search. Put the strongest first.

        `download` names a TSV of all of it, and is never users' text. The TSV keeps the frame's
        column names, and the page shows the words that `headers` has for them. `shown` rows are
        visible at first, and `most` can be reached.
        """
        columns = [column for _, column in frame.iloc[:most].items()]
        texts, keys = list(map(_texts, columns)), list(map(_sort_keys, columns))
        self.blocks.append(
            {
                "kind": "table",
                "header": [(headers or {}).get(name, name) for name in frame.columns],
                "rows": list(zip(*(cells[:shown] for cells in texts))),
                "more": len(frame) > shown,
            }
        )
        self.tables.append({"texts": texts, "keys": keys, "shown": shown})
        if len(frame) > most:
            self.text(f"This page holds the first {most:,} of {len(frame):,} rows.", "note")
        if download:
            self.download(download, frame)

    def download(self, name: str, frame: pd.DataFrame, label: str = "Download") -> None:
        """A link to `name`.tsv, in which a spreadsheet finds no formula."""
        write_tsv(frame, self.folder / f"{name}.tsv", _inert)
        self.link(f"{name}.tsv", f"{label} (TSV)")

    def link(self, file: str, label: str) -> None:
        """Offers a file that has been written into `folder`."""
        self.blocks.append({"kind": "download", "file": file, "label": label})

    def figure(
        self,
        name: str,
        traces: list[dict[str, Any]],
        layout: dict[str, Any],
        menus: list[dict[str, Any]] | None = None,
        *,
        caption: str = "",
        view: str | None = None,
        data: Any = None,
        controls: list[dict[str, Any]] | None = None,
    ) -> None:
        """A Plotly figure, saved as `name`.svg with its caption. Pass users' text through `plain`.

        A menu is {"label", "selected", "options"}; an option is {"label", "data", "layout"}, the
        last two as `Plotly.update` takes them, or {"label", "traces", "layout"} for a whole figure.

        For more than menus can do, `view` names a script in assets/, which sets `VIEWS[view]` to a
        function of the controls' values and of `data`. It returns any of {traces, layout, text}.
        A control is {"name", "label", "value"} with "options" (a list; its value is the index),
        "search" (a list to type into; the index, or -1), or "min", "max" and "step" (a number).
        """
        menus, controls = menus or [], controls or []
        drawn = {"traces": traces, "layout": layout, "menus": menus, "view": view, "data": data}
        self.figures[name] = drawn
        self.blocks.append(
            {"kind": "figure", "name": name, "menus": menus, "controls": controls, "text": caption}
        )

    def methods(self, paragraph: str, cite: tuple[str, ...] = ()) -> None:
        """A last section, to paste into a manuscript. `cite` has keys of citations.bib."""
        software = f"q2-corrclass {__version__}, a plugin of QIIME 2 (Bolyen et al. 2019)"
        text = f"{paragraph} The analysis used {software}."
        references = sorted(reference(key) for key in (*cite, "bolyen2019"))
        (self.folder / "methods.txt").write_text("\n\n".join([text, *references, ""]), "utf-8")
        self.section("Methods, for a manuscript")
        self.text(text, "methods")
        for each in references:
            self.text(each, "note")
        self.link("methods.txt", "Methods (text)")

    def write(self) -> None:
        shutil.copy(str(files("plotly") / "package_data" / "plotly.min.js"), self.folder)
        content = {"figures": self.figures, "tables": self.tables}
        views = dict.fromkeys(filter(None, (each["view"] for each in self.figures.values())))
        scripts = [
            f"const PAGE = {json.dumps(content, default=_plotted, separators=(',', ':'))};",
            "const VIEWS = {};",
            *(_asset(f"{name}.js") for name in (*views, "saving", "tables", "figures")),
        ]
        (self.folder / "report.js").write_text("\n".join(scripts), "utf-8")
        page = _frame().render(title=self.title, blocks=self.blocks)
        (self.folder / "index.html").write_text(page, "utf-8")


@cache
def _frame() -> Any:
    from jinja2 import Environment

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_asset("index.html"), {"style": _asset("report.css")})


def _asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _texts(column: pd.Series) -> list[str]:
    cells = column.tolist()
    tested = column.dtype.kind == "f" and P_VALUES.match(str(column.name))
    if not tested and column.dtype == float and _are_fractions(column.to_numpy()):
        return ["" if math.isnan(each) else scores.shown(each) for each in cells]
    show: Any = p_value if tested else labels.cell
    return [each if type(each) is str else "" if each is pd.NA else show(each) for each in cells]


def _are_fractions(values: Floats) -> bool:
    """Whether three decimals suit them all, so that they can stand aligned."""
    inner = values[(values != 0) & (values != 1) & ~np.isnan(values)]
    return bool(len(inner) and inner.min() >= 0.01 and inner.max() < 1)


def _sort_keys(column: pd.Series) -> list[int] | None:
    """Each number's place among the column's, since its text is rounded. Text sorts by itself."""
    if column.dtype.kind not in "iuf":
        return None
    return np.unique(column.to_numpy(float, na_value=np.nan), return_inverse=True)[1].tolist()


def _inert(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def _plotted(value: Any) -> Any:
    """NumPy values for JSON, rounded so that pages stay small."""
    array = np.asarray(value)
    if array.dtype.kind == "f":
        with np.errstate(all="ignore"):
            unit = 10.0 ** np.clip(DIGITS - 1 - np.floor(np.log10(np.abs(array))), 0, 300)
            array = np.round(array * unit) / unit
    return array.tolist()
