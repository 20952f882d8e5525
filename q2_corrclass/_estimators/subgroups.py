"""Subgroup discovery as a scikit-learn estimator."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin

from .._core.arrays import Bools, Ints
from .._core.model import MINOR, USUAL, Prediction
from .._core.resources import threads
from .._core.study import make_study
from .._core.subgroups.biclusters import SearchSettings
from .._core.subgroups.model import CompositeSettings, find_rows, fit_composite
from .._core.subgroups.records import STATUSES
from .base import TableEstimator, as_groups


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
    random_state : int, RandomState or None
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
        classifier: Literal["svm", "rf", "dlda"] = CompositeSettings.classifier,
        min_subgroup_size: int = CompositeSettings.min_subgroup_size,
        gate: bool = CompositeSettings.gate,
        values: str = "auto",
        random_state: Any = 0,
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
        search, composite = self._settings(SearchSettings, CompositeSettings)
        table = self._table(X, fitting=True)
        study = make_study(table, self.values, subjects=as_groups(groups, table, "groups"))
        with threads(self.n_jobs):
            biclusters = search.find(study)
            self.model_ = fit_composite(study, biclusters, composite)
            self.labels_ = self._labels(self.model_.predict_matched(study.scale.arrange(table.x)))
        self.rows_ = np.zeros((biclusters.samples.shape[1], len(table.samples)), bool)
        self.rows_[:, study.table.samples] = biclusters.samples.T
        self.columns_, self.values_ = biclusters.features.T, study.scale.kind
        self.patterns_ = self.model_.patterns
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Each sample's row of `patterns_`, or -1 if it is empty or unlike any known subgroup."""
        return self._labels(self._predict(X))

    def predict_patterns(self, X: ArrayLike) -> Bools:
        """Samples × biclusters: each classifier's answer, for unknown samples too."""
        return self._predict(X).scores == 1

    def predict_status(self, X: ArrayLike) -> NDArray[np.str_]:
        """Each sample's status: "major", "minor", "unknown" or "empty"."""
        return STATUSES.astype(str)[self._predict(X).status]

    def _predict(self, X: ArrayLike) -> Prediction:
        table = self._table(X, fitting=False)
        with threads(self.n_jobs):
            return self.model_.predict(table)

    def _labels(self, found: Prediction) -> Ints:
        known = np.isin(found.status, (USUAL, MINOR))
        return np.where(known, find_rows(self.model_.patterns, found.scores == 1), -1)
