"""What a model knows of its training features, and how a new table is matched to them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy import sparse

from ..._text import count, some
from ..arrays import Bools, Floats, Matrix, as_csr, prevalence, row_sums
from ..schema import check_names, stored
from ..table import Table, transposed
from .scale import Scale, refuse_extremes

MIN_OVERLAP = 0.5  # of a sample's reads must fall on known features, or it is foreign to the model
MARKERS = 20  # the features that a model relies on most are missed by name...
BY_CHANCE = 0.05  # ...unless so few samples could well have lacked them


@stored("preparation")
@dataclass(frozen=True)
class Preparation:
    scale: Scale
    features: Annotated[tuple[str, ...], "features"]
    prevalence: Annotated[Floats, "features"]  # the fraction of training samples that have each
    min_overlap: float = MIN_OVERLAP

    def __post_init__(self) -> None:
        check_names(self.features, "features")

    @classmethod
    def fit(cls, table: Table, scale: Scale) -> "Preparation":
        return cls(scale, tuple(table.features.tolist()), prevalence(table.x) / len(table.samples))

    def match(self, table: Table) -> Matrix:
        """The table on the model's features, followed by any others that it has.

        A table that cannot be matched, or that holds another kind of value, is refused.
        """
        x, scale, width = table.x, self.scale, len(self.features)
        found = np.ones(width, bool)
        if tuple(table.features.tolist()) != self.features:
            position = pd.Index(self.features, dtype=object).get_indexer(table.features)
            found = np.bincount(position + 1, minlength=width + 1)[1:] > 0
            self._check_missing(table, found)
            x, new = as_csr(x), np.flatnonzero(position < 0)
            position[new] = width + np.arange(len(new))
            shape = x.shape[0], width + len(new)
            x = sparse.csr_matrix((x.data.copy(), position[x.indices], x.indptr), shape)
            x.sort_indices()
        refuse_extremes(table)
        scale.check_new(table)
        x = scale.arrange(x if scale.zero_is_absent else x[:, :width])
        overlap = self.overlap(x)[~scale.empty(x)]
        if len(overlap) and overlap.mean() < self.min_overlap:
            raise ValueError(
                f"Only {overlap.mean():.0%} of these samples' reads fall on features seen in "
                f"training (the overlap is {np.count_nonzero(self.prevalence[found]):,} of the "
                f"table's {count(len(table.features), 'feature')}). The likely cause is other "
                "trimming or denoising, another reference database, or another taxonomic level. "
                "Process the new samples as the training samples were."
            )
        return x

    def overlap(self, x: Matrix) -> Floats:
        """The fraction of each matched sample that is on features seen in training."""
        if not self.scale.zero_is_absent:
            return np.ones(x.shape[0])
        seen, totals = np.zeros(x.shape[1]), row_sums(x)
        seen[: len(self.features)] = self.prevalence > 0
        return np.divide(x @ seen, totals, out=np.zeros(len(totals)), where=totals > 0)

    def foreign(self, x: Matrix) -> Bools:
        """Samples that are mostly on features new to the model, or are of another kind."""
        return (self.overlap(x) < self.min_overlap) | self.scale.misfits(x)

    def missed(self, table: Table, reliance: Floats) -> tuple[str, ...]:
        """Of the features that the model relies on most, those that the table should have had."""
        top = np.argsort(-reliance, kind="stable")[:MARKERS]
        expected = (1 - self.prevalence[top]) ** len(table.samples) < BY_CHANCE
        names = (self.features[index] for index in top[expected & (reliance[top] > 0)])
        return tuple(name for name in names if name not in table.features)

    def _check_missing(self, table: Table, found: Bools) -> None:
        if not found.all() and table.samples.isin(self.features).mean() > self.min_overlap:
            raise transposed("the model's feature IDs match its sample IDs")
        if not (found.all() or self.scale.zero_is_absent):
            missing = np.array(self.features, object)[~found]
            raise ValueError(
                f"The table lacks {count(len(missing), 'feature')} of the model: {some(missing)}. "
                "A continuous value cannot be taken as zero. Add these features, or fit a model "
                "on the features that both tables have."
            )
