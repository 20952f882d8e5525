"""What the estimators share: their tags, and how they take a table."""

import warnings
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import sklearn.utils.validation
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from .._core.arrays import Bools
from .._core.settings import hints
from .._core.study import Study
from .._core.table import Groups, Table


class TableEstimator(BaseEstimator):
    """An estimator of dense or sparse samples × features tables."""

    def _table(self, X: ArrayLike, *, fitting: bool) -> Table:
        """`X` as float64, dense or CSR. Fitting records its features; later calls check them."""
        checks = {"accept_sparse": "csr", "dtype": np.float64, "reset": fitting}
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
        if fitting:
            self._sample_ids, self._stored = getattr(X, "index", None), None
        return Table(x, pd.RangeIndex(x.shape[0]), self._features())

    def _features(self) -> pd.Index:
        """Their names, or numbers if they have none or share one."""
        if hasattr(self, "feature_names_in_"):
            names = pd.Index(self.feature_names_in_, dtype=object)
            if names.is_unique:
                return names
        return _numbered(self.n_features_in_)

    def _named(self, study: Study) -> Study:
        """The fitted study under its samples' IDs, as a stored model has them."""
        if not hasattr(self, "feature_names_in_"):
            raise ValueError(
                "A stored model matches features by ID, and this estimator has none. Fit it on a "
                "DataFrame whose columns are the feature IDs, as text."
            )
        ids = pd.Index(self._sample_ids, dtype=object).map(str)
        if not ids.is_unique:
            ids = pd.Index([f"{name} (row {row})" for row, name in enumerate(ids)], dtype=object)
        table = replace(study.table, samples=ids[study.table.samples])
        return replace(study, table=table, empty=tuple(ids[list(study.empty)]))

    def _restore(self, record: Any, *settings: Any) -> Any:
        """Become the fitted estimator of a stored record, with the parameters of its settings."""
        given = {name: value for each in settings for name, value in vars(each).items()}
        self.set_params(**{name: given[name] for name in self.get_params().keys() & given})
        preparation = record.model.preparation
        self._stored, self.model_, self.values_ = record, record.model, preparation.scale.kind
        self.feature_names_in_ = np.array(preparation.features, object)
        self.n_features_in_ = len(preparation.features)
        return self

    def _settings(self, *kinds: Any, **given: Any) -> list[Any]:
        """Each kind of settings, filled from the parameters of the same names."""
        parameters = self.get_params() | given
        if not isinstance(self.random_state, int | np.integer):
            generator = sklearn.utils.validation.check_random_state(self.random_state)
            parameters["random_state"] = generator.randint(2**31)
        return [kind(**{name: parameters[name] for name in hints(kind)}) for kind in kinds]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


@lru_cache(maxsize=1)
def _numbered(features: int) -> pd.Index:
    return pd.Index([f"x{number}" for number in range(features)], dtype=object)


def as_groups(cells: ArrayLike | None, table: Table, name: str) -> Groups | None:
    if cells is None:
        return None
    cells = sklearn.utils.validation.column_or_1d(cells)
    sklearn.utils.validation.check_consistent_length(table.x, cells)
    names, codes = np.unique(cells, return_inverse=True)
    return Groups(codes, tuple(map(str, names)), name)


def warn_of_empty(empty: Bools, consequence: str) -> None:
    if empty.any():
        rows = np.flatnonzero(empty)
        message = f"{len(rows)} rows are empty (the first is row {rows[0]}), so {consequence}."
        warnings.warn(message, stacklevel=3)
