"""What the numbers in a table are, and whether a new table holds the same kind."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from .arrays import CACHED_CELLS, Bools, Floats, Matrix, row_blocks, row_sums, stored

Values = Literal["counts", "proportions", "presence", "continuous"]
VALUES: tuple[Values, ...] = get_args(Values)

COMMON_TOTAL_TOLERANCE = 1e-3  # leaves room for rounding, but not for totals that are merely alike
PERCENT_TOLERANCE = 0.02  # percentages are often saved with only one or two decimals
MAX_SINGLETONS = 20  # a very shallow sample can be all 0 and 1, but not over more reads than this

_NAMES = {
    "counts": "counts",
    "proportions": "proportions",
    "presence": "presence/absence (0 or 1)",
    "continuous": "continuous values",
}


@dataclass(frozen=True)
class Reading:
    """How a training table is read (`kind`), and what it looked like (`appearance`)."""

    kind: Values
    appearance: Values

    def check(self, x: Matrix) -> None:
        """Refuse a new table that is evidently of another kind than the training table."""
        found = _evident_kind(x)
        closable = (self.kind, found) == ("proportions", "counts")
        if self.kind == "presence" and not _is_binary(stored(x)):
            found = detect_values(x)
        elif self.kind == "counts" and found is None and self.appearance == "counts":
            found = "proportions" if _is_closed(x) else None
        if found not in (None, self.kind, self.appearance) and not closable:
            raise ValueError(
                f"The model was fitted on {_NAMES[self.kind]}, but this table holds "
                f"{_NAMES[str(found)]}. Prepare the new table as the training table was "
                "prepared, or fit a model on this kind of table."
            )

    def empty(self, x: Matrix) -> Bools:
        """Samples with nothing in them. A continuous row of zeros is a real measurement."""
        if self.kind == "continuous":
            return np.zeros(x.shape[0], bool)
        return row_sums(x) == 0


def read_values(x: Matrix, requested: str = "auto") -> Reading:
    """Settle how to read a training table, refusing a request that its numbers contradict."""
    appearance = detect_values(x)
    if requested == "auto":
        return Reading(appearance, appearance)
    if requested not in VALUES:
        raise ValueError(f"values must be 'auto' or one of {VALUES}, not {requested!r}.")
    kind, cells = VALUES[VALUES.index(requested)], stored(x)
    if kind != "continuous" and cells.min(initial=0) < 0:
        problem = "has negative values"
    elif kind == "presence" and appearance != "presence":
        problem = "has values other than 0 and 1"
    elif kind == "counts" and appearance == "proportions" and cells.max() <= 1:
        problem = "holds proportions, which say nothing of sequencing depth"
    else:
        return Reading(kind, appearance)
    raise ValueError(
        f"The table cannot be read as {_NAMES[kind]}: it {problem}. "
        f"Set values to '{appearance}', or give the original table."
    )


def detect_values(x: Matrix) -> Values:
    cells = stored(x)
    if cells.min(initial=0) < 0:
        return "continuous"
    if _is_binary(cells):
        return "presence"
    if _is_whole(cells):
        return "counts"
    if cells.max() <= 1 or _share_a_total(row_sums(x)):
        return "proportions"
    return "counts" if np.count_nonzero(cells) < x.shape[0] * x.shape[1] else "continuous"


def _evident_kind(x: Matrix) -> Values | None:
    """The kind, where even one sample would show it: a batch must not change the verdict."""
    cells = stored(x)
    if cells.min(initial=0) < 0:
        return "continuous"
    totals = row_sums(x)
    if _is_binary(cells):
        return "presence" if totals.max(initial=0) > MAX_SINGLETONS else None
    if _is_whole(cells):
        return "counts" if cells.max() > MAX_SINGLETONS else None
    closed = any(np.allclose(totals[totals > 0], whole, rtol=1e-6) for whole in (1, 100, 1e6))
    return "proportions" if closed else None


def _is_closed(x: Matrix) -> bool:
    """Proportions that were filtered or rounded, or that are scaled to an unusual total."""
    if _is_whole(stored(x)):
        return False
    totals = row_sums(x)
    several = bool(np.count_nonzero(totals) > 1)
    return (
        bool(stored(x).max() <= 1)
        or _are_percentages(totals)
        or (several and _share_a_total(totals))
    )


def _is_binary(cells: Floats) -> bool:
    return bool(cells.max(initial=0) <= 1 and cells.min(initial=0) >= 0 and _is_whole(cells))


def _is_whole(cells: Floats) -> bool:
    blocks = (cells[part] for part in row_blocks(len(cells), 1, CACHED_CELLS))
    return all((block == np.rint(block)).all() for block in blocks)


def _are_percentages(totals: Floats) -> bool:
    return bool(np.allclose(totals[totals > 0], 100, rtol=PERCENT_TOLERANCE))


def _share_a_total(totals: Floats) -> bool:
    totals = totals[totals > 0]
    return bool(np.ptp(totals) <= COMMON_TOTAL_TOLERANCE * totals.max()) or _are_percentages(totals)
