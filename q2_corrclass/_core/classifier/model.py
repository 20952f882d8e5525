"""Fitting and applying a classifier, by either rule."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix, as_csr, check_codes, dense, row_blocks
from ..composition import PRIORS, Prior, clr
from ..folds import subject_codes
from ..order import content_order
from ..resources import require_memory, spread
from ..values import Reading, Values
from .calibrated import Calibrated, fit_calibrated
from .combiner import EVIDENCE
from .features import MAX_COMPARED, MAX_FEATURES, foremost, keep_features
from .novelty import Novelty, fit_novelty
from .published import Published, fit_published, require_small_rank

MAX_CLASSES = 100  # time and memory grow with samples × classes; more is rarely a real grouping
DENSE_COPIES = 4  # of the kept features, at the peak of fitting
CONTINUOUS_COPIES = 9  # every cell of a continuous table is ranked, not only a sparse few


@dataclass(frozen=True)
class Settings:
    rule: Literal["calibrated", "published"] = "calibrated"
    alpha: float = 0.05
    max_dimension: int | None = None
    dimension_step: int = 2
    min_prevalence: float = 0.02
    prior: Prior = "bayes-laplace"
    random_state: int = 0

    def __post_init__(self) -> None:
        rules = {
            "rule must be 'calibrated' or 'published'": self.rule in ("calibrated", "published"),
            "alpha must lie between 0 and 1": 0 < self.alpha < 1,
            "max_dimension must be 2 or more": self.max_dimension is None or self.max_dimension > 1,
            "dimension_step must be 1 or more": self.dimension_step >= 1,
            "min_prevalence must be from 0 to 1": 0 <= self.min_prevalence <= 1,
            f"prior must be one of {PRIORS}": self.prior in PRIORS,
        }
        for rule, kept in rules.items():
            if not kept:
                raise ValueError(rule)


class Verdicts(NamedTuple):
    probabilities: Floats  # samples × classes
    affinities: Floats  # ψ̄, samples × classes
    evidence: Floats  # samples × classes × kinds; the published rule has no kinds
    unlike: Bools  # unlike every class


@dataclass(frozen=True)
class Classifier:
    settings: Settings
    reading: Reading
    kept: Annotated[Ints, "kept"]  # columns of the table
    compared: Annotated[Ints, "compared"]  # those of the kept whose correlations are used
    rule: Published | Calibrated
    novelty: Novelty

    def predict(self, x: Matrix) -> Verdicts:
        """Each row is judged by itself, so that no sample's answer depends on the others."""
        blocks = list(row_blocks(x.shape[0], len(self.kept) // 4)) or [slice(0)]
        return join(spread(lambda rows: self._predict(x[rows]), blocks, "Classifying"))

    def _predict(self, x: Matrix) -> Verdicts:
        kind = self.reading.kind
        x = as_kind(x, kind)
        kept = x[:, self.kept]
        compared = pretreat(kept, kind, self.settings.prior, self.compared)
        unlike = self.novelty.unlike(kept if kind == "continuous" else x)
        if isinstance(self.rule, Calibrated):
            return Verdicts(*self.rule.judge(kept, compared, kind), unlike)
        affinities = self.rule.affinities(compared)
        shares = affinities / affinities.sum(axis=1, keepdims=True)
        return Verdicts(shares, affinities, np.empty((*shares.shape, 0)), unlike)

    def check(self, features: int) -> None:
        """Raise an error unless the parts fit each other and a table of that many features."""
        check_codes(self.kept, features, "kept features")
        check_codes(self.compared, len(self.kept), "compared features")
        if isinstance(self.rule, Calibrated):
            check_codes(self.rule.dominant, len(self.kept), "dominant features")
        if (self.settings.rule == "published") != isinstance(self.rule, Published):
            raise ValueError("its settings name another rule than it holds")
        if len(self.novelty.scale) != len(self.kept) * (self.reading.kind == "continuous"):
            raise ValueError("its scales do not match its features")
        width = len(self.kept) if self.reading.kind == "continuous" else features
        if self.novelty.centres.shape[1] != width:
            raise ValueError("its class profiles do not match its features")

    def weights(self) -> Floats:
        """The weight of each kind of evidence; the published rule uses distortion alone."""
        if isinstance(self.rule, Calibrated):
            return self.rule.combiner.weights
        return np.array([kind == "distortion" for kind in EVIDENCE], float)


def fit_classifier(
    x: Matrix, labels: Ints, subjects: Ints | None, reading: Reading, settings: Settings
) -> Classifier:
    """`labels` number the classes from 0, and every class has a sample."""
    kind = reading.kind
    x = as_kind(x, kind)
    kept, compared = choose_features(x, labels, kind, settings)
    order = content_order(x)[0]
    subjects = subject_codes(subjects, len(order))
    novelty = fit_novelty(x[:, kept] if kind == "continuous" else x, labels, subjects)
    _, first, subject = np.unique(subjects[order], return_index=True, return_inverse=True)
    chosen, labels, subjects = x[:, kept][order], labels[order], first.argsort().argsort()[subject]
    log_ratios = pretreat(chosen, kind, settings.prior, compared)
    rule: Published | Calibrated
    if settings.rule == "published":
        grid = settings.max_dimension, settings.dimension_step
        rule = fit_published(log_ratios, labels, settings.alpha, *grid)
    else:
        rule = fit_calibrated(chosen, log_ratios, kind, labels, subjects, settings.random_state)
    return Classifier(settings, reading, kept, compared, rule, novelty)


def choose_features(x: Matrix, labels: Ints, kind: Values, settings: Settings) -> tuple[Ints, Ints]:
    """The kept features, and the compared among them. Refuses a fit that would be too large."""
    if labels.max() >= MAX_CLASSES:
        raise ValueError(
            f"There are {labels.max() + 1:,} classes, and the limit is {MAX_CLASSES}. "
            "Check that the column holds groups, or merge the rare ones."
        )
    kept = keep_features(x, kind, settings.min_prevalence)
    if settings.rule == "published":
        require_small_rank(labels, len(kept))
        compared = np.arange(len(kept))
    else:
        if len(kept) > MAX_FEATURES:
            kept = kept[foremost(x[:, kept], kind, MAX_FEATURES)]
        compared = foremost(x[:, kept], kind, MAX_COMPARED)
    copies = CONTINUOUS_COPIES if kind == "continuous" else DENSE_COPIES
    require_memory(
        8.0 * copies * x.shape[0] * len(kept),
        f"Fitting to {x.shape[0]:,} samples × {len(kept):,} features",
        "Raise min_prevalence or filter the table, to keep fewer features.",
    )
    return kept, compared


def pretreat(x: Matrix, kind: Values, prior: Prior, columns: Ints) -> Floats:
    """What correlations are taken of: log-ratios of abundances, and other values as they are."""
    if kind in ("counts", "proportions"):
        return clr(x, kind, prior, columns)
    return dense(x[:, columns])


def as_kind(x: Matrix, kind: Values) -> Matrix:
    """Continuous tables are worked on densely, and all others as CSR."""
    return dense(x) if kind == "continuous" else as_csr(x)


def join(parts: list[Verdicts]) -> Verdicts:
    return Verdicts(*map(np.concatenate, zip(*parts)))
