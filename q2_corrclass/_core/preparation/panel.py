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
    def of(cls, table: Table, scale: Scale, markers: Ints, depths: Floats) -> "PanelPreparation":
        x = table.x
        means = scale.means(x)[1] if scale.relative else np.ravel(x.mean(axis=0))
        return cls(
            **vars(Preparation.fit(table, scale)),
            markers=markers,
            means=means,
            fullest=float(row_sums(measured(x, markers, scale)).max()),
            least_depth=float(min(SHALLOW * np.median(depths), depths.min())),
        )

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
        if self._is_assay(table):
            self._require_markers(table)
            # To a panel all other features are alike, so any one of them can stand for the rest.
            rest = self.features[self._others.argmax()]
            features = table.features.where(table.features.isin(self.names), rest)
            any_unit = Proportions(0.0, False) if self.scale.relative else self.scale
            return Preparation.match(
                replace(self, scale=any_unit), replace(table, features=features)
            )
        lost = self.lost(table)
        if lost > self.min_overlap or (lost and table.features.isin(self.names).all()):
            raise ValueError(
                f"The table lacks features that made up {lost:.0%} of the average training sample, "
                "so it looks filtered. The panel's markers are percentages of the whole sample, "
                "and would be misread. Give the unfiltered table, or the markers with one more "
                f"feature, '{REST}', that holds all the rest of each sample."
            )
        return super().match(table)

    def lost(self, table: Table) -> float:
        """The fraction of the average training sample that is on features which the table lacks,
        though so many samples should have had them. A filter raises every percentage by as much."""
        known = pd.Index(self.features, dtype=object).isin(table.features)
        if not (self.scale.relative and known.any()) or self._is_assay(table):
            return 0.0
        expected = (1 - self.prevalence) ** len(table.samples) < BY_CHANCE
        only_markers = table.features.isin(self.names).all()
        return float(self.means[self._others & ~known & (expected | only_markers)].sum() / 100)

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

    @property
    def _others(self) -> Bools:
        """The features of the training samples that are no markers."""
        return (self.prevalence > 0) & ~np.isin(np.arange(len(self.features)), self.markers)

    def _is_assay(self, table: Table) -> bool:
        extra = table.features[~table.features.isin(self.names)]
        return len(extra) == 1 and str(extra[0]).casefold() == REST and bool(self._others.any())

    def _require_markers(self, table: Table) -> None:
        missing = [name for name in self.names if name not in table.features]
        if missing:
            raise ValueError(
                f"The table lacks {count(len(missing), 'marker')} of the panel: {some(missing)}. "
                "A marker that was not measured cannot be taken as zero. Add a row for each."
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
