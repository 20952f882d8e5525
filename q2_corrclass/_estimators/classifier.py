"""Classification by correlation distortion, as a scikit-learn classifier."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from .._core.arrays import Bools, Floats
from .._core.classifier.model import LEAST_BATCH, Classifier, ClassifierSettings
from .._core.classifier.records import FittedClassifier
from .._core.markers.contributions import feature_importances
from .._core.model import EMPTY, ONE_SIDED, TOO_SMALL, UNLIKE, Prediction
from .._core.resources import threads
from .._core.study import make_study
from .._text import some
from .base import TableEstimator, as_groups, warn_of_empty

NOT_CENTRED = {
    TOO_SMALL: f"have fewer than {LEAST_BATCH} usable samples",
    ONE_SIDED: "seem to be nearly all of one class",
}


class CorrelationClassifier(ClassifierMixin, TableEstimator):
    """Classify samples by their fit to each class's abundances and correlation structure.

    Takes samples × features tables, dense or sparse, as they are: zero replacement, the log-ratio
    and the prevalence filter are part of the fit. Probabilities are for equally common classes.
    Empty rows are not trained on, and get equal probabilities, each time with a warning.

    Parameters
    ----------
    rule : {"calibrated", "published"}
        "published" is the rule of Racedo et al. 2021, exactly.
    min_prevalence : float
        The least fraction of training samples in which a feature must occur; 0 keeps all.
    values : {"auto", "counts", "proportions", "presence", "continuous"}
        What the numbers are. The choice is made at fitting, and kept in `values_`.
    match_depth : bool
        Thin the training samples until the classes are sequenced alike, so that depth cannot be
        learned. Turn it off only if depth is the biology. The published rule never does this.
    prior : {"bayes-laplace", "jeffreys", "perks", "square-root"}
        For replacing zero counts.
    alpha, max_dimension, dimension_step
        Of the published rule: the fraction of variance that φ ignores, and the grid of artificial
        dimensions 2, 2 + step, … up to `max_dimension` (by default 10) or the smallest class.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads: -1 is every core, and None is as many as NumPy is set to use.

    Examples
    --------
    >>> x = [[9, 1, 3], [8, 2, 3], [7, 1, 4], [1, 9, 3], [2, 7, 4], [1, 8, 2]]
    >>> CorrelationClassifier().fit(x, list("aaabbb")).predict([[2, 9, 3]]).tolist()
    ['b']
    """

    def __init__(
        self,
        rule: str = ClassifierSettings.rule,
        *,
        min_prevalence: float = ClassifierSettings.min_prevalence,
        values: str = "auto",
        match_depth: bool = ClassifierSettings.match_depth,
        prior: str = ClassifierSettings.prior,
        alpha: float = ClassifierSettings.alpha,
        max_dimension: int | None = ClassifierSettings.max_dimension,
        dimension_step: int = ClassifierSettings.dimension_step,
        random_state: Any = ClassifierSettings.random_state,
        n_jobs: int | None = None,
    ) -> None:
        self.rule = rule
        self.min_prevalence = min_prevalence
        self.values = values
        self.match_depth = match_depth
        self.prior = prior
        self.alpha = alpha
        self.max_dimension = max_dimension
        self.dimension_step = dimension_step
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        batches: ArrayLike | None = None,
    ) -> "CorrelationClassifier":
        """`groups` names each sample's subject. Give it whenever there are repeated measures.

        With `batches`, such as cohorts or sequencing runs, classes are compared within each.
        """
        (settings,), table = self._settings(ClassifierSettings), self._table(X, fitting=True)
        known = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(known)
        labels, subjects = as_groups(known, table, "y"), as_groups(groups, table, "groups")
        study = make_study(
            table, self.values, labels, subjects, as_groups(batches, table, "batches")
        )
        warn_of_empty(table.samples.isin(study.empty), "they are not trained on")
        study.require_classes(1)
        with threads(self.n_jobs):
            self.model_ = settings.fit(study)
        self.classes_, self.values_ = np.unique(known[study.table.samples]), study.scale.kind
        self._study = study
        return self

    def predict(self, X: ArrayLike, batches: ArrayLike | None = None) -> NDArray[Any]:
        best = self.predict_proba(X, batches).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike, batches: ArrayLike | None = None) -> Floats:
        """Under the published rule these are ψ̄ scaled to sum to 1, and are not calibrated.

        With `batches`, each is centred on itself, which takes it to hold a mix of the classes.
        One that is too small, or seems to be of one class, is judged sample by sample, with a
        warning.
        """
        return self._predict(X, batches).scores

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's mean absolute contribution to the training samples' log-odds, summing
        to 1. The published rule has no contributions, and gives how the classes differ."""
        check_is_fitted(self)
        if self._stored:
            raise AttributeError(
                "feature_importances_ needs the training samples, which a stored model lacks. "
                "Fit the estimator on them, or run explain-classification."
            )
        with threads(self.n_jobs):
            return feature_importances(self._study, self.model_)

    def affinities(self, X: ArrayLike) -> Floats:
        """ψ̄, samples × classes: the larger, the less a sample distorts that class's structure."""
        return np.asarray(self._predict(X).affinities)

    def unlike_every_class(self, X: ArrayLike) -> Bools:
        return np.isin(self._predict(X).status, (UNLIKE, EMPTY))

    def _to_record(self) -> FittedClassifier:
        check_is_fitted(self)
        return self._stored or FittedClassifier.of(self._named(self._study), self.model_)

    @classmethod
    def _from_record(cls, record: FittedClassifier) -> "CorrelationClassifier":
        if not isinstance(record.model, Classifier):
            raise ValueError(
                "This classifier is a panel of markers, which no estimator stands for. Use "
                "predict-classification, or the formula in its report."
            )
        self: CorrelationClassifier = cls()._restore(record, record.model.settings)
        self.classes_ = np.array(record.classes, object)
        return self

    def _more_tags(self) -> dict[str, Any]:
        return {"poor_score": self.rule == "published"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.rule == "published"  # it needs many features
        return tags

    def _predict(self, X: ArrayLike, batches: ArrayLike | None = None) -> Prediction:
        table = self._table(X, fitting=False)
        groups = as_groups(batches, table, "batches")
        with threads(self.n_jobs):
            found = self.model_.predict(table, groups)
        unjudged = np.isnan(found.scores[:, 0])
        for outcome, reason in NOT_CENTRED.items():
            if groups and (alone := ~unjudged & (found.centring == outcome)).any():
                names = some(groups.rows(alone).names)
                warnings.warn(f"Batches that {reason} were not centred: {names}.", stacklevel=3)
        warn_of_empty(unjudged, "they get equal probabilities")
        found.scores[unjudged] = 1 / len(self.classes_)
        return found
