"""Subgroup discovery as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.utils import check_scalar

from .._core.arrays import Bools, Ints
from .._core.resources import threads
from .._core.settings import settings_from
from .._core.subgroups.biclusters import SearchSettings, find_biclusters
from .._core.subgroups.model import (
    MAJOR,
    MINOR,
    STATUSES,
    Assignment,
    ModelSettings,
    find_rows,
    fit_model,
)
from .._core.values import read_values
from .base import TableEstimator, group_codes

_LEAST = {
    "min_bicluster_size": 2,
    "max_features": 0,
    "n_biclusters": 2,
    "min_subgroup_size": 1,
    "random_state": 0,
}
_CHOICES = {"method": ("svd", "spectral"), "classifier": ("svm", "rf", "dlda")}


class SubgroupDiscovery(ClusterMixin, TableEstimator):
    """Find subgroups of samples from biclusters, and assign new samples to them.

    The composite model of Chen et al. 2014 (PLoS ONE 9: e111318) trains one binary classifier per
    bicluster. Each pattern of their answers is a subgroup.

    Parameters
    ----------
    method : {"svd", "spectral"}
        "svd" lets biclusters overlap and chooses their number, which may be zero. "spectral" is
        scikit-learn's spectral co-clustering.
    min_bicluster_size : int
        The fewest samples in a bicluster.
    max_features : int
        Search only this many of the most variable features; 0 searches all.
    n_biclusters : int
        How many biclusters "spectral" makes.
    classifier : {"svm", "rf", "dlda"}
        Support vector machine, random forest or diagonal linear discriminant analysis.
    min_subgroup_size : int
        A pattern with fewer training samples is a minor subgroup (the paper's n*).
    gate : bool
        Whether a member must also score like the bicluster's members. False is the paper's model.
    values : {"auto", "counts", "proportions", "presence", "continuous"}
        What the table holds.
    random_state : int
        Seeds spectral co-clustering and the forest.
    n_jobs : int or None
        Threads for linear algebra: -1 is every core, and None changes nothing.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        `predict` of the training samples.
    patterns_ : ndarray of bool, shape (n_subgroups, n_biclusters)
        Each subgroup's pattern, the commonest first.
    rows_, columns_ : ndarray of bool, shapes (n_biclusters, n_samples), (n_biclusters, n_features)
        The samples and the features of each bicluster.

    Examples
    --------
    >>> import numpy as np
    >>> from q2_corrclass import SubgroupDiscovery
    >>> table = np.random.default_rng(0).normal(size=(60, 40))
    >>> table[:20, :10] += 4
    >>> model = SubgroupDiscovery().fit(table)
    >>> model.rows_.sum(axis=1).tolist(), model.columns_.sum(axis=1).tolist()
    ([20], [10])
    >>> model.predict_status(table[:1] - 20).tolist()
    ['unknown']
    """

    def __init__(
        self,
        method: Literal["svd", "spectral"] = SearchSettings.method,
        min_bicluster_size: int = SearchSettings.min_bicluster_size,
        max_features: int = SearchSettings.max_features,
        n_biclusters: int = SearchSettings.n_biclusters,
        classifier: Literal["svm", "rf", "dlda"] = ModelSettings.classifier,
        min_subgroup_size: int = ModelSettings.min_subgroup_size,
        gate: bool = ModelSettings.gate,
        values: str = "auto",
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.min_bicluster_size = min_bicluster_size
        self.max_features = max_features
        self.n_biclusters = n_biclusters
        self.classifier = classifier
        self.min_subgroup_size = min_subgroup_size
        self.gate = gate
        self.values = values
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None
    ) -> "SubgroupDiscovery":
        """Learn from samples × features. `groups` names each sample's subject; `y` is ignored."""
        self._check_parameters()
        x = self._table(X, fitting=True)
        reading = read_values(x, self.values)
        search = settings_from(SearchSettings, self.get_params())
        settings = settings_from(ModelSettings, self.get_params())
        with threads(self.n_jobs):
            biclusters = find_biclusters(x, reading, search)
            self.model_ = fit_model(x, reading, biclusters, settings, group_codes(groups, x))
            self.labels_ = self._labels(self.model_.assign(x))
        self.rows_, self.columns_ = biclusters.samples.T, biclusters.features.T
        self.patterns_ = self.model_.patterns
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Each sample's row of `patterns_`, or -1 if it is empty or unlike any known subgroup."""
        return self._labels(self._assign(X))

    def predict_patterns(self, X: ArrayLike) -> Bools:
        """Samples × biclusters: each classifier's answer, for unknown samples too."""
        return self._assign(X).patterns

    def predict_status(self, X: ArrayLike) -> NDArray[np.str_]:
        """Each sample's status: "major", "minor", "unknown" or "empty"."""
        return np.array(STATUSES)[self._assign(X).status]

    def _assign(self, X: ArrayLike) -> Assignment:
        x = self._table(X, fitting=False)
        self.model_.profiler.reading.check(x)
        with threads(self.n_jobs):
            return self.model_.assign(x)

    def _check_parameters(self) -> None:
        for name, least in _LEAST.items():
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")

    def _labels(self, assignment: Assignment) -> Ints:
        known = np.isin(assignment.status, (MAJOR, MINOR))
        return np.where(known, find_rows(self.model_.patterns, assignment.patterns), -1)
