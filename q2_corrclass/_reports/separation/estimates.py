"""Scores with their intervals, on the page and as a download."""

from typing import Any

import numpy as np
import pandas as pd

from ..._core.statistics.scores import Estimate
from ..page import Page


def shown(value: float) -> str:
    """A score short of 1 is never shown as 1."""
    return f"{min(value, 0.999) if value < 1 - 1e-12 else 1:.3f}"


def interval(estimate: Estimate) -> str:
    """Rounded outward."""
    low, high = np.floor(estimate.low * 1000 + 1e-6), np.ceil(estimate.high * 1000 - 1e-6)
    return f"{low / 1000:.3f} to {high / 1000:.3f}"


def estimate_table(
    page: Page, download: str, header: tuple[str, str], rows: dict[str, Estimate], **more: Any
) -> None:
    cells = [(name, shown(found.value), interval(found)) for name, found in rows.items()]
    page.table(pd.DataFrame(cells, columns=[*header, "95% interval"]).assign(**more))
    numbers = [(name, *found) for name, found in rows.items()]
    page.download(download, pd.DataFrame(numbers, columns=[*header, "low", "high"]).assign(**more))
