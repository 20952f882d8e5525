"""A column of the metadata that may go with the groups: numbers or categories, with gaps."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from .arrays import Bools, Floats, Ints, check_codes
from .schema import MayBeMissing, stored


@stored("covariate")
@dataclass(frozen=True)
class Covariate:
    name: str
    values: Annotated[Floats, None, MayBeMissing]  # numbers, or codes into `levels`; a gap is NaN
    levels: tuple[str, ...] = ()  # none if it is numeric

    def __post_init__(self) -> None:
        if self.levels:
            check_codes(self.values[self.known].astype(np.int64), len(self.levels), "levels")

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.values)

    def rows(self, chosen: Bools | Ints) -> "Covariate":
        return replace(self, values=self.values[chosen])
