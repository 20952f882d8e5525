"""Tables too narrow to show whether they hold abundances."""

from ..table import Table
from .kinds import table_kind
from .scale import MANY_FEATURES


def as_abundances(table: Table, values: str) -> str:
    """`values`, for a model that takes only abundances. A few positive features with no zero and
    no common total, such as the cell densities of some phyla, would pass for continuous values."""
    narrow = table.x.shape[1] <= MANY_FEATURES and table.x.min() >= 0
    if values == "auto" and narrow and table_kind(table.x) == "continuous":
        return "proportions"
    return values
