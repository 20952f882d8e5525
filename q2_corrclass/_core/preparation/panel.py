"""Matching a table to a panel, whose markers are measured against the whole sample."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from ..._text import count, some
from ..arrays import Bools, Floats, Ints, Matrix, check_codes, dense, row_sums
from ..composition import per_total
from ..schema import stored
from ..table import Table
from .abundances import Proportions
from .matching import BY_CHANCE, Preparation
from .scale import Scale

REST = "other"  # the ID under which an assay's table holds all that is not a marker
SHALLOW = 0.1  # of the usual depth: down to here, a panel loses little


def measured(x: Matrix, columns: Ints, scale: Scale) -> Matrix:
    """Features as a reader measures them: abundances as percentages of the whole sample."""
    values = x[:, columns]
    if scale.relative:
        values.data *= (100 * per_total(x)).repeat(np.diff(values.indptr))
    return values


@stored("panel-preparation")
@dataclass(frozen=True, kw_only=True)
class PanelPreparation(Preparation):
    markers: Annotated[Ints, "markers"]
    means: Annotated[Floats, "features"]  # of the training samples, as `measured`
    fullest: float  # the most that the markers made up of a training sample
    least_depth: float  # a shallower sample would lack markers that it really has

    @classmethod
    def nested(
        cls, table: Table, scale: Scale, order: Ints, depths: Floats
    ) -> list["PanelPreparation"]:
        """For the first marker of `order`, the first two, and so on."""
        whole = measured(table.x, np.arange(len(table.features)), scale)
        shared = vars(Preparation.fit(table, scale))
        shared["means"] = np.ravel(whole.mean(axis=0))
        shared["least_depth"] = min(SHALLOW * np.median(depths), depths.min())
        fullest = dense(whole[:, order]).cumsum(axis=1).max(axis=0)
        return [
            cls(**shared, markers=order[:size], fullest=most)
            for size, most in enumerate(fullest, 1)
        ]

    def __post_init__(self) -> None:
        super().__post_init__()
        check_codes(self.markers, len(self.features), "markers")

    @property
    def names(self) -> list[str]:
        return [self.features[column] for column in self.markers]

    def match(self, table: Table) -> Matrix:
        """A whole table, or an assay's: the markers, and for abundances the rest of the sample."""
        if not self.scale.zero_is_absent:
            return super().match(self._completed(table))
        others = np.setdiff1d(np.flatnonzero(self.prevalence), self.markers)
        extra = table.features.difference(self.names)
        if len(others) and [str(name).casefold() for name in extra] == [REST]:
            self._require_markers(table)
            # To a panel all other features are alike, so any one of them can stand for the rest.
            features = table.features.where(table.features != extra[0], self.features[others[0]])
            any_unit = Proportions(0.0, False) if self.scale.relative else self.scale
            return Preparation.match(
                replace(self, scale=any_unit), replace(table, features=features)
            )
        if len(others) and self.scale.relative and table.features.isin(self.features).any():
            self._require_whole(table, others, extra.empty)
        return super().match(table)

    def foreign(self, x: Matrix) -> Bools:
        """Also samples that are too shallow, or nearer to holding markers alone than to any
        training sample."""
        if not self.scale.relative:
            return super().foreign(x)
        filtered = row_sums(measured(x, self.markers, self.scale)) > (self.fullest + 100) / 2 + 1e-6
        shallow = self.surveyed(x) & (self.scale.reads(x) < self.least_depth)
        return super().foreign(x) | filtered | shallow

    def surveyed(self, x: Matrix) -> Bools:
        """Samples that were measured whole. An assay's show neither depth nor habitat."""
        if not self.scale.zero_is_absent:
            return np.count_nonzero(x != self.means, axis=1) > len(self.markers)
        return np.diff(x.indptr) > np.diff(x[:, self.markers].indptr) + 1

    def _require_markers(self, table: Table) -> None:
        missing = [name for name in self.names if name not in table.features]
        if missing:
            raise ValueError(
                f"The table lacks {count(len(missing), 'marker')} of the panel: {some(missing)}. "
                "A marker that was not measured cannot be taken as zero. Add a row for each."
            )

    def _require_whole(self, table: Table, others: Ints, only_markers: bool) -> None:
        absent = ~pd.Index(self.features, dtype=object)[others].isin(table.features)
        expected = (1 - self.prevalence[others]) ** len(table.samples) < BY_CHANCE
        lost = self.means[others][absent & (expected | only_markers)].sum() / 100
        if only_markers or lost > self.min_overlap:
            raise ValueError(
                f"The table lacks features that made up {lost:.0%} of the average training sample, "
                "so it looks filtered. The panel's markers are percentages of the whole sample, "
                "and would be misread. Give the unfiltered table, or the markers with one more "
                f"feature, '{REST}', that holds all the rest of each sample."
            )

    def _completed(self, table: Table) -> Table:
        """Continuous values stand alone, so features that are no markers need not be measured."""
        if table.features.isin(self.features).any():
            self._require_markers(table)
        features = pd.Index(self.features, dtype=object)
        missing = ~features.isin(table.features)
        if missing.all() or not missing.any():
            return table
        x = np.hstack([dense(table.x), np.tile(self.means[missing], (len(table.samples), 1))])
        return Table(x, table.samples, table.features.append(features[missing]))
