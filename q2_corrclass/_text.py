"""Wording that errors and reports share."""

import math
from collections.abc import Collection, Iterable
from typing import Any

SHOWN = 5
# What people write for a gap, in lower case and without brackets. "None" is often a real answer.
MISSING_TERMS = frozenset(
    ("na", "n/a", "#n/a", "nan", "null", "-", "--", "?", ".", "missing", "unknown", "unspecified")
    + ("not provided", "not collected", "not applicable", "not available", "not reported")
    + ("restricted access", "no data")
)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def some(names: Iterable[object], shown: int = SHOWN) -> str:
    """The first few names, quoted, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(f"'{name}'" for name in names[:shown]) + more


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def number(value: float, digits: int = 3) -> str:
    """As a journal prints it, and never broken across lines."""
    if math.isnan(value):
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if value and abs(value) < 1e-3:
        mantissa, exponent = f"{value:.1e}".split("e")
        text = f"{mantissa}\xa0×\xa010{str(int(exponent)).translate(_RAISED)}"
    else:
        text = f"{value + 0.0:.{digits}g}" if abs(value) < 10**digits - 0.5 else f"{value:,.0f}"
    return text.replace("-", "−")


def p_value(value: float) -> str:
    """A p- or q-value. One too small for a computer to hold is not zero."""
    return "<\xa010⁻³⁰⁰" if value < 1e-300 else number(value, 2)


def missing_terms(cells: Collection[str]) -> list[str]:
    """Those of a column's different cells that stand for a gap. Beside a plus, a minus does not."""
    return [cell for cell in cells if is_missing(cell) and not (cell == "-" and "+" in cells)]


def is_missing(cell: str) -> bool:
    plain = cell.strip("[] ").casefold().replace("_", " ")
    return plain in MISSING_TERMS or plain.startswith("missing:")


def listed(ids: Any, noun: str = "sample") -> str:
    """How many there are, and the first few."""
    return f"{count(len(ids), noun)}: {some(ids)}" if len(ids) else "none"
