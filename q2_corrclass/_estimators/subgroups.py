"""Subgroup discovery as a scikit-learn estimator."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin

from .._core.arrays import Bools, Ints
from .._core.model import MINOR, USUAL, Prediction
from .._core.resources import threads
from .._core.study import make_study
from .._core.subgroups.biclusters import BiclusterList, Biclusters, SearchSettings
from .._core.subgroups.description import Level
from .._core.subgroups.hierarchy import coarsen, parents
from .._core.subgroups.model import CompositeModel, CompositeSettings, fit_composite
from .._core.subgroups.patterns import find_rows
from .._core.subgroups.records import STATUSES, FittedSubgroups
from .._core.subgroups.summary import summarise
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
        Whether a member must also score like the bicluster's members and be in its parent, and
        samples on a boundary join a subgroup beside it. False is the paper's model.
    level : {"fine", "coarse"}
        Where biclusters are nested, whether all of them tell subgroups apart or only the outermost.
        It can be changed after fitting.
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
        Each subgroup's pattern, the commonest first. At the coarse level, inner biclusters are 0.
    parents_ : ndarray of shape (n_biclusters,)
        The bicluster inside which each one lies, or -1.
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
        level: Level = "fine",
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
        self.level = level

    def fit(
        self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None
    ) -> "SubgroupDiscovery":
        """Learn from samples × features. `groups` names each sample's subject; `y` is ignored."""
        search, composite = self._settings(SearchSettings, CompositeSettings)
        table = self._table(X, fitting=True)
        study = make_study(table, self.values, subjects=as_groups(groups, table, "groups"))
        self._coarse()
        with threads(self.n_jobs):
            biclusters = search.find(study)
            self.model_ = fit_composite(study, biclusters, composite)
        self.rows_ = np.zeros((biclusters.samples.shape[1], len(table.samples)), bool)
        self.rows_[:, study.table.samples] = biclusters.samples.T
        self.columns_, self.values_ = biclusters.features.T, study.scale.kind
        self.parents_, self._search = parents(biclusters.samples), search
        self._study = replace(study, table=replace(study.table, x=study.x.copy()))  # X may change
        self.__dict__.pop("_trained", None)
        return self

    @cached_property
    def _trained(self) -> Prediction:
        """The answers for the training samples, which wait until they are asked for."""
        with threads(self.n_jobs):
            found = self.model_.predict_matched(self._study.x)
        return Prediction.join([(self._study.table.samples, found)], self.rows_.shape[1])

    @property
    def labels_(self) -> Ints:
        return self._labels(self._at_level(self._trained))

    @property
    def patterns_(self) -> Bools:
        return self._subgroups()[0]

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
            return self._at_level(self.model_.predict(table))

    def _labels(self, found: Prediction) -> Ints:
        known = np.isin(found.status, (USUAL, MINOR))
        return np.where(known, find_rows(self.patterns_, found.scores == 1), -1)

    def _coarse(self) -> bool:
        if self.level not in get_args(Level):
            raise ValueError(f"level must be one of {get_args(Level)}, not {self.level!r}.")
        return self.level == "coarse"

    def _subgroups(self) -> tuple[Bools, Ints]:
        """The patterns of the training samples at the chosen level, and their sizes."""
        patterns, sizes = self.model_.patterns, self.model_.sizes
        if not self._coarse():
            return patterns, sizes
        top, subgroup = coarsen(patterns, np.arange(len(sizes)).repeat(sizes), self.parents_)
        patterns = np.zeros((len(top), len(self.parents_)), bool)
        patterns[:, self.parents_ < 0] = top
        return patterns, np.bincount(subgroup)

    def _at_level(self, found: Prediction) -> Prediction:
        if not self._coarse():
            return found
        (patterns, sizes), scores = self._subgroups(), found.scores * (self.parents_ < 0)
        major = sizes[find_rows(patterns, scores == 1)] >= self.model_.settings.min_subgroup_size
        status = np.where((found.status == MINOR) & major, USUAL, found.status)
        return replace(found, scores=scores, status=status)

    def _to_record(self) -> FittedSubgroups:
        if self._stored:
            return self._stored
        study = self._named(self._study)
        found = Biclusters(self.rows_[:, self._study.table.samples].T, self.columns_.T)
        named = BiclusterList.of(found, study.table)
        return summarise(study, self.model_, named, self._search.method, search=self._search)

    @classmethod
    def _from_record(cls, record: FittedSubgroups) -> "SubgroupDiscovery":
        """A stored model keeps no samples, so `labels_` and `rows_` are not restored."""
        model, summary = record.model, record.summary
        if not isinstance(model, CompositeModel):
            raise ValueError("This model is a mixture. View it as CommunityTypes.")
        self = cls()._restore(record, *filter(None, (summary.search, model.settings)))
        flat = np.full(len(model.components), -1)
        self.parents_ = summary.description.parents if summary.description else flat
        self.columns_ = np.zeros((len(flat), self.n_features_in_), bool)
        for marked, component in zip(self.columns_, model.components):
            marked[model.profiler.features[component.columns]] = True
        return self
