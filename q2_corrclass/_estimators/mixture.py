"""Community types as a scikit-learn estimator."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted, check_non_negative

from .._core.arrays import Floats, Ints
from .._core.mixture.description import describe_types
from .._core.mixture.model import Mixture, MixtureModel
from .._core.model import EMPTY, Prediction
from .._core.preparation.narrow import as_abundances
from .._core.resources import threads
from .._core.study import make_study
from .._core.subgroups.records import STATUSES, FittedSubgroups
from .base import TableEstimator, as_groups, warn_of_empty


class CommunityTypes(TableEstimator):
    """Sort samples into community types with a Dirichlet-multinomial mixture.

    The model of Holmes et al. 2012 (PLoS ONE 7: e30126), for counts or proportions. A mixture also
    cuts a gradient into types: the action type-communities tests whether they are distinct.

    Parameters
    ----------
    n_types : int or None
        How many types to fit. None takes the number with the best Laplace score.
    max_types : int
        Mixtures of 1 to this many types are fitted and compared.
    restarts : int
        Random starts for each number of types.
    max_features : int or None
        Model this many of the commonest features, and pool the rest as one. None is as many as
        there are samples, but 300 to 1,000; 0 is all.
    match_depth : bool
        Whether to rarefy and fit again if depth has shaped the types. False is the paper's model.
    min_subgroup_size : int
        A type with fewer training samples has the status "minor".
    values : {"auto", "counts", "proportions"}
        What the table holds.
    random_state : int, RandomState or None
        Seeds the starts and any rarefying.
    n_jobs : int or None
        Threads: -1 is every core, and None changes nothing.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        `predict` of the training samples. Type 0 is the commonest.
    n_types_ : int
        The number of types. One that no training sample falls into is dropped.
    weights_ : ndarray of shape (n_types,)
        The mixture's weights.
    alpha_ : ndarray of shape (n_types, n_features)
        The Dirichlet parameters; 0 for a feature that was pooled or never seen.
    pooled_alpha_ : ndarray of shape (n_types,)
        The parameter of the pooled features, or 0.
    laplace_, log_likelihood_ : ndarray of shape (max_types,)
        The fit of 1, 2, ... types. The lowest Laplace score is the best.

    Examples
    --------
    >>> import numpy as np
    >>> from q2_corrclass import CommunityTypes
    >>> rng = np.random.default_rng(0)
    >>> alpha = np.repeat([[9, 3, 1, 1], [1, 1, 3, 9]], [40, 20], axis=0)
    >>> counts = [rng.multinomial(1000, rng.dirichlet(row)) for row in alpha]
    >>> model = CommunityTypes().fit(counts)
    >>> model.n_types_, np.bincount(model.labels_).tolist()
    (2, [40, 20])
    >>> model.predict_proba([[5, 10, 20, 65]]).round(2).tolist()
    [[0.0, 1.0]]
    """

    def __init__(
        self,
        n_types: int | None = Mixture.types,
        max_types: int = Mixture.max_types,
        restarts: int = Mixture.restarts,
        max_features: int | None = Mixture.max_features,
        match_depth: bool = Mixture.match_depth,
        min_subgroup_size: int = Mixture.min_subgroup_size,
        values: str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_types = n_types
        self.max_types = max_types
        self.restarts = restarts
        self.max_features = max_features
        self.match_depth = match_depth
        self.min_subgroup_size = min_subgroup_size
        self.values = values
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> "CommunityTypes":
        """Learn from samples × features. `groups` names each sample's subject; `y` is ignored."""
        (mixture,) = self._settings(Mixture, types=self.n_types)
        table = self._table(X, fitting=True)
        check_non_negative(table.x, "CommunityTypes, which takes counts or proportions")
        subjects = as_groups(groups, table, "groups")
        self._study = study = make_study(
            table, as_abundances(table, self.values), subjects=subjects
        )
        with threads(self.n_jobs):
            self.model_, self.values_ = mixture.fit(study), study.scale.kind
            self.labels_ = np.full(len(table.samples), -1)
            self.labels_[study.table.samples] = self.model_.memberships(study.x).argmax(axis=1)
        warn_of_empty(self.labels_ < 0, "they are left out, with the label -1")
        return self._describe()

    def fit_predict(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Ints:
        """`labels_` after `fit`."""
        return self.fit(X, y, groups).labels_

    def predict(self, X: ArrayLike) -> Ints:
        """Each sample's most probable type, or -1 if it is empty."""
        found = self._predict(X)
        return np.where(found.status == EMPTY, -1, found.scores.argmax(axis=1))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Samples × types: probabilities, if a sample is of any type (see `predict_status`)."""
        found = self._predict(X)
        warn_of_empty(found.status == EMPTY, "their probabilities are the mixture's weights")
        return np.where(found.status[:, None] == EMPTY, self.weights_, found.scores)

    def predict_status(self, X: ArrayLike) -> NDArray[np.str_]:
        """Each status: "major", "minor", "unknown" (unlike the training set) or "empty"."""
        return STATUSES.astype(str)[self._predict(X).status]

    def _predict(self, X: ArrayLike) -> Prediction:
        table = self._table(X, fitting=False)
        with threads(self.n_jobs):
            return self.model_.predict(table)

    def _describe(self) -> "CommunityTypes":
        model = self.model_
        self.n_types_, self.weights_ = len(model.weights), model.weights
        self.alpha_ = np.zeros((self.n_types_, self.n_features_in_))
        self.alpha_[:, model.features] = model.alpha[: len(model.features)].T
        self.pooled_alpha_ = model.alpha[len(model.features) :].sum(axis=0)
        self.laplace_ = model.type_fit.criterion
        self.log_likelihood_ = model.type_fit.log_likelihood
        return self

    def _to_record(self) -> FittedSubgroups:
        check_is_fitted(self)
        return self._stored or describe_types(self._named(self._study), self.model_)[1]

    @classmethod
    def _from_record(cls, record: FittedSubgroups) -> "CommunityTypes":
        if not isinstance(record.model, MixtureModel):
            raise ValueError("This model is not a mixture. View it as a SubgroupDiscovery.")
        self = cls(record.model.settings.types)._restore(record, record.model.settings)
        self.labels_ = record.summary.subgroup
        return self._describe()

    def _more_tags(self) -> dict[str, Any]:
        why = "It expects a classifier's four columns of probabilities."
        return {"requires_positive_X": True, "_xfail_checks": {"check_estimator_sparse_data": why}}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
