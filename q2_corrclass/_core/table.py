"""A feature table with its IDs, and a grouping of its samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from .._text import count
from .arrays import Bools, Floats, Ints, Matrix, as_csr, cells_of, check_codes
from .schema import stored


@dataclass(frozen=True)
class Table:
    x: Matrix  # samples × features
    samples: pd.Index
    features: pd.Index

    def rows(self, chosen: Bools | Ints | slice) -> "Table":
        return Table(self.x[chosen], self.samples[chosen], self.features)

    def refuse(self, is_bad: Callable[[Floats], Bools], what: str, remedy: str) -> None:
        """Raise an error that names the first bad cell, if there is one. Zero is never bad."""
        if not is_bad(cells_of(self.x)).any():
            return
        x = as_csr(self.x)
        bad = is_bad(x.data)
        cell = bad.argmax()
        sample = self.samples[np.searchsorted(x.indptr, cell, side="right") - 1]
        raise ValueError(
            f"The table has {count(bad.sum(), 'cell')} with {what}. The first is {x.data[cell]:g}, "
            f"for feature '{self.features[x.indices[cell]]}' in sample '{sample}'. {remedy}"
        )


@stored("groups")
@dataclass(frozen=True)
class Groups:
    """Samples' codes into the sorted names of a metadata column. A blank has the code -1."""

    codes: Annotated[Ints, None]
    names: tuple[str, ...] = ()  # none if the groups are only numbered
    column: str | None = None

    def __post_init__(self) -> None:
        check_codes(self.codes, len(self.names) or len(self.codes), "groups", least=-1)

    def rows(self, chosen: Bools | Ints | slice) -> "Groups":
        """Those samples, with only the groups that they have."""
        codes = self.codes[chosen]
        found = np.unique(codes[codes >= 0])
        names = tuple(self.names[code] for code in found) if self.names else ()
        return Groups(np.where(codes < 0, -1, found.searchsorted(codes)), names, self.column)


def transposed(evidence: str) -> ValueError:
    return ValueError(
        f"The table looks transposed: {evidence}, so the IDs match on the other axis. "
        "Run `qiime feature-table transpose` on it."
    )
