"""Zero replacement and the centred log-ratio, as a scikit-learn transformer."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_non_negative

from .._core.arrays import Floats, as_csr, row_sums
from .._core.composition import PRIORS, Prior, clr
from .._core.preparation.abundances import Counts
from .._core.preparation.choice import read_composition
from .._core.preparation.scale import refuse_extremes
from .._core.table import Table
from .base import TableEstimator, warn_of_empty

MOSTLY_ZEROS = 0.2  # with fewer cells filled than this, it is quicker to work on those alone


class CLRTransformer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replace zeros (Bayesian-multiplicative), then take the centred log-ratio of each row.

    Takes non-negative samples × features tables, dense or sparse, and gives dense ones. A row of
    zeros has no composition: it gives zeros, with a warning.

    Parameters
    ----------
    prior : {"bayes-laplace", "jeffreys", "perks", "square-root"}
        Sets what a zero count becomes (Martín-Fernández et al. 2015). Proportions do not use it.
    values : {"auto", "counts", "proportions"}
        What the numbers are. The choice is made at fitting, and kept in `values_`.

    Examples
    --------
    >>> CLRTransformer().fit_transform([[10, 0, 5, 85]]).round(2).tolist()
    [[0.22, -2.11, -0.47, 2.36]]
    """

    def __init__(self, prior: Prior = "bayes-laplace", values: str = "auto") -> None:
        self.prior = prior
        self.values = values

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> "CLRTransformer":
        self._fit(X)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        table = self._composition(X, fitting=False)
        refuse_extremes(table)
        if self.values_ == "counts":
            Counts(1, False, whole=self.values == "auto").check_new(table)
        return self._transform(table)

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Floats:
        return self._transform(self._fit(X))

    def _fit(self, X: ArrayLike) -> Table:
        if self.prior not in PRIORS:
            raise ValueError(f"prior must be one of {PRIORS}, not {self.prior!r}.")
        table = self._composition(X, fitting=True)
        self._zeros = read_composition(table, self.values, self.prior)
        self.values_ = "counts" if self._zeros in PRIORS else "proportions"
        return table

    def _composition(self, X: ArrayLike, *, fitting: bool) -> Table:
        table = self._table(X, fitting=fitting)
        x = table.x
        if isinstance(x, np.ndarray) and (x[:: len(x) // 16 + 1] != 0).mean() < MOSTLY_ZEROS:
            x = as_csr(x)
        check_non_negative(x, type(self).__name__)
        return Table(x, table.samples, table.features)

    def _transform(self, table: Table) -> Floats:
        warn_of_empty(row_sums(table.x) == 0, "their log-ratios are given as zeros")
        return clr(table.x, self._zeros)

    def _more_tags(self) -> dict[str, Any]:
        return {"requires_positive_X": True}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
