"""Classification by correlation distortion, as a scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from .._core.arrays import Bools, Floats
from .._core.classifier.model import Settings, Verdicts, fit_classifier
from .._core.resources import threads
from .._core.settings import settings_from
from .._core.values import read_values
from .base import TableEstimator, group_codes, warn_of_empty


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
        The least share of training samples in which a feature must occur; 0 keeps all.
    values : {"auto", "counts", "proportions", "presence", "continuous"}
        What the numbers are. The choice is made at fitting, and kept in `values_`.
    prior : {"bayes-laplace", "jeffreys", "perks", "square-root"}
        For replacing zero counts.
    alpha, max_dimension, dimension_step
        Of the published rule: the share of variance that φ ignores, and the grid of artificial
        dimensions 2, 2 + step, … up to `max_dimension` (by default 10) or the smallest class.
    random_state : int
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
        rule: str = Settings.rule,
        *,
        min_prevalence: float = Settings.min_prevalence,
        values: str = "auto",
        prior: str = Settings.prior,
        alpha: float = Settings.alpha,
        max_dimension: int | None = Settings.max_dimension,
        dimension_step: int = Settings.dimension_step,
        random_state: Any = Settings.random_state,
        n_jobs: int | None = None,
    ) -> None:
        self.rule = rule
        self.min_prevalence = min_prevalence
        self.values = values
        self.prior = prior
        self.alpha = alpha
        self.max_dimension = max_dimension
        self.dimension_step = dimension_step
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "CorrelationClassifier":
        """`groups` names each sample's subject. Give it whenever there are repeated measures."""
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        settings = settings_from(Settings, self.get_params() | {"random_state": int(seed)})
        x = self._table(X, fitting=True)
        known = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(x, known)
        check_classification_targets(known)
        reading, subjects = read_values(x, self.values), group_codes(groups, x)
        empty = reading.empty(x)
        warn_of_empty(empty, "they are not trained on")
        if empty.any():
            x, known = x[~empty], known[~empty]
            subjects = None if subjects is None else subjects[~empty]
        self.classes_, labels = np.unique(known, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("At least 2 classes are needed, but there is only 1 class.")
        with threads(self.n_jobs):
            self.model_ = fit_classifier(x, labels, subjects, reading, settings)
        self.values_ = reading.kind
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Under the published rule these are ψ̄ scaled to sum to 1, and are not calibrated."""
        return self._verdicts(X).probabilities

    def affinities(self, X: ArrayLike) -> Floats:
        """ψ̄, samples × classes: the larger, the less a sample distorts that class's structure."""
        return self._verdicts(X).affinities

    def unlike_every_class(self, X: ArrayLike) -> Bools:
        return self._verdicts(X).unlike

    def _more_tags(self) -> dict[str, Any]:
        return {"poor_score": self.rule == "published"}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.rule == "published"  # it needs many features
        return tags

    def _verdicts(self, X: ArrayLike) -> Verdicts:
        x = self._table(X, fitting=False)
        self.model_.reading.check(x)
        with threads(self.n_jobs):
            verdicts = self.model_.predict(x)
        empty = self.model_.reading.empty(x)
        warn_of_empty(empty, "they get equal probabilities")
        verdicts.probabilities[empty] = 1 / len(self.classes_)
        verdicts.affinities[empty], verdicts.unlike[empty] = np.nan, True
        return verdicts
