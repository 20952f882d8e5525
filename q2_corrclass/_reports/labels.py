"""Users' text and our numbers, as a figure or a table shows them."""

import html
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix
from typing import Any

import numpy as np

from .._text import number


def plain(text: object, longest: int | None = None) -> str:
    """Text that Plotly shows as it is, cut to `longest` characters."""
    text = _cut(str(text), longest) if longest else str(text)
    return html.escape(text, quote=False).replace("%{", "&#37;{")


def plain_names(names: Iterable[object], longest: int = 30) -> list[str]:
    """`plain` for names that stand together: different ones stay different when they are cut."""
    whole = [str(name) for name in names]
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(whole):
        alike.setdefault(_cut(name, longest), []).append(name)
    short = {}
    for cut, group in alike.items():
        same, head = len(commonprefix(group)), longest // 3
        for name in group:  # keep the start, and the stretch where they begin to differ
            start = max(head, min(same - 3, len(name) - (longest - head - 1)))
            rest = _cut(name[start:], longest - head - 1)
            short[name] = f"{name[:head]}…{rest}" if len(group) > 1 and name != cut else cut
    unique = dict(zip(short, numbered(list(short.values()))))
    return [plain(unique[name]) for name in whole]


def numbered(labels: list[str]) -> list[str]:
    """The labels, with a number on each one that is repeated."""
    total, seen = Counter(labels), Counter[str]()
    out = []
    for label in labels:
        seen[label] += 1
        out.append(f"{label} #{seen[label]}" if total[label] > 1 else label)
    return out


def named_axis(names: Any, title: str = "", longest: int = 30) -> dict[str, Any]:
    """An axis whose positions 0, 1, … carry names, which Plotly then cannot take for numbers."""
    return {
        "title": {"text": plain(title), "standoff": 12},
        "tickvals": list(range(len(names))),
        "ticktext": plain_names(names, longest),
        "showgrid": False,
        "zeroline": False,
    }


def cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return number(float(value))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"
