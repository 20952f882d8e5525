"""What the estimators share: their tags, and how they take a table."""

import warnings
from typing import Any

import numpy as np
import sklearn.utils.validation
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from .._core.arrays import Bools, Ints, Matrix


class TableEstimator(BaseEstimator):
    """An estimator of dense or sparse samples × features tables."""

    def _table(self, X: ArrayLike, *, fitting: bool, **checks: Any) -> Matrix:
        """`X` as float64, dense or CSR. Fitting records its features; later calls check them."""
        checks |= {"accept_sparse": "csr", "dtype": np.float64, "reset": fitting}
        if not fitting:
            sklearn.utils.validation.check_is_fitted(self)
        if hasattr(sklearn.utils.validation, "validate_data"):
            x = sklearn.utils.validation.validate_data(self, X, **checks)
        else:  # scikit-learn before 1.6, as in QIIME 2 2024.10 to 2025.10
            x = self._validate_data(X, **checks)
        if sparse.issparse(x):
            x = sparse.csr_matrix(x)
            if not (x.has_canonical_format and x.data.all()):
                x = x.copy()
                x.sum_duplicates()
                x.eliminate_zeros()
        return x

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def group_codes(groups: ArrayLike | None, x: Matrix) -> Ints | None:
    """The subject of each row of `x`, as a number."""
    if groups is None:
        return None
    groups = sklearn.utils.validation.column_or_1d(groups)
    sklearn.utils.validation.check_consistent_length(x, groups)
    return np.unique(groups, return_inverse=True)[1]


def warn_of_empty(empty: Bools, consequence: str) -> None:
    if empty.any():
        rows = np.flatnonzero(empty)
        message = f"{len(rows)} rows are empty (the first is row {rows[0]}), so {consequence}."
        warnings.warn(message, stacklevel=3)
