"""Numbers in findings."""

from typing import Any

from ..._text import count, some


def number(value: float) -> str:
    return f"{value:.3g}"


def p_is(value: float, letter: str = "p") -> str:
    return f"{letter} < 1e-300" if value < 1e-300 else f"{letter} = {value:.2g}"


def listed(ids: Any, noun: str = "sample") -> str:
    return f"{count(len(ids), noun)}: {some(ids)}"
