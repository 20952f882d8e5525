"""Choosing the scale of a training table."""

from ..._text import count, some
from .. import composition
from ..arrays import (
    fractional,
)
from ..table import Table
from . import kinds
from .abundances import Counts, Proportions
from .kinds import KINDS, Kind
from .scale import Continuous, Presence, Scale, refuse_extremes

SCALES: dict[str, type[Scale]] = {s.kind: s for s in (Counts, Proportions, Presence, Continuous)}


def read_scale(table: Table, values: str = "auto") -> Scale:
    """Settle how a training table is read. A sample that contradicts that is refused by name."""
    shown = _shown(table, values, KINDS)
    scale = SCALES[shown if values == "auto" else values].fit(table.x, shown)
    scale.check(table)
    if scale.zero_is_absent:
        kinds.refuse_stacked_ranks(table)
    return scale


def read_composition(table: Table, values: str, prior: composition.Prior) -> composition.Zeros:
    """What zeros become. Without classes to tell apart, all that is not counts is proportions."""
    shown = _shown(table, values, KINDS[:2])
    if (values, shown) == ("auto", "presence"):
        raise ValueError(
            "The table holds only 0 and 1, and presence/absence has no log-ratios. "
            "If these really are counts, set values to 'counts'."
        )
    counted = shown == "counts" if values == "auto" else values == "counts"
    if counted and shown != "counts":
        Counts.fit(table.x, shown)  # refuses proportions
    return prior if counted else composition.BELOW_DETECTION


def _shown(table: Table, values: str, choices: tuple[Kind, ...]) -> Kind:
    if values != "auto" and values not in choices:
        raise ValueError(f"values must be 'auto' or one of {choices}, not {values!r}.")
    refuse_extremes(table)
    shown = kinds.table_kind(table.x)
    if (values, shown) == ("auto", "counts") and (odd := fractional(table.x)).any():
        raise ValueError(
            f"The table holds counts, but has fractions in {count(odd.sum(), 'sample')}: "
            f"{some(table.samples[odd])}. Mend or remove those, or set values to 'counts' if they "
            "are estimated reads, or to 'proportions' if the units are mixed."
        )
    return shown
