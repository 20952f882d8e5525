"""The default rule: four kinds of evidence per class, weighted by how they fare when held out."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix, dense
from ..composition import per_total
from ..folds import assign_folds, class_counts
from ..preparation.scale import Scale
from ..schema import stored
from .abundance import Abundance, fit_abundance
from .combiner import Combiner, fit_combiner
from .ranks import Ranks, fit_ranks
from .similarity import Kernel, fit_kernel, fit_ridge
from .structure import Structure, fit_structure
from .weights import sample_weights

INNER_FOLDS = 5
LEAST_TRAINING = 2  # samples of each class: fewer have no correlations
# A large study needs only some of its inner folds: at least so many effective samples, and then
# either so many contrasts of a sample's class with another, or so few errors that no mix is better.
LEAST_HELD_OUT, ENOUGH_CONTRASTS, FEW_ERRORS = 250, 2000, 0.1
DOMINANT = 100  # features: nearly all the variance of root proportions is in the most abundant


class Views(NamedTuple):
    """Samples as each kind of evidence takes them."""

    similar: Floats
    ranks: Floats
    log_ratios: Floats

    def rows(self, chosen: Bools) -> "Views":
        return Views(*(view[chosen] for view in self))


@stored("evidence")
@dataclass(frozen=True)
class Evidence:
    ridge: Annotated[Floats, "landmarks", "classes"]
    abundance: Abundance
    structure: Structure

    def __call__(self, views: Views) -> Floats:
        """Samples × classes × kinds, in the order of `EVIDENCE`."""
        kinds = (
            views.similar @ self.ridge,
            self.abundance(views.ranks),
            self.structure.fit(views.log_ratios),
            self.structure.log_affinity(views.log_ratios),
        )
        return np.stack(kinds, axis=-1)


@stored("calibrated-rule")
@dataclass(frozen=True)
class Calibrated:
    dominant: Annotated[Ints, "dominant"]
    ranks: Ranks
    kernel: Kernel
    evidence: Evidence
    combiner: Combiner

    def __post_init__(self) -> None:
        landmarks, coordinates = self.kernel.landmarks.shape
        expected = sum(self.kernel.stretch.shape) + len(self.dominant)
        if (landmarks, coordinates) != (len(self.evidence.ridge), expected):
            raise ValueError("its landmarks have the wrong shape")

    def judge(self, x: Matrix, log_ratios: Floats, scale: Scale) -> tuple[Floats, Floats, Floats]:
        """Probabilities, ψ̄ and the standardised evidence."""
        ranks = self.ranks(x, scale)
        similar = self.kernel(ranks, _roots(x, self.dominant))
        evidence = self.evidence(Views(similar, ranks, log_ratios))
        standardised = self.combiner.standardise(evidence)
        return self.combiner.probabilities(standardised), np.exp(evidence[..., -1]), standardised


def fit_calibrated(
    x: Matrix, log_ratios: Floats, scale: Scale, labels: Ints, subjects: Ints, seed: int
) -> Calibrated:
    ranking, ranks = fit_ranks(x, scale)
    dominant = scale.dominant(x, DOMINANT)
    kernel, similar, penalty = fit_kernel(ranks, _roots(x, dominant), seed)
    views = Views(similar, ranks, log_ratios)

    def fit_evidence(views: Views, labels: Ints, subjects: Ints) -> Evidence:
        weights = sample_weights(labels, subjects)
        return Evidence(
            fit_ridge(views.similar, penalty, labels, subjects),
            fit_abundance(views.ranks, labels, weights),
            fit_structure(views.log_ratios, labels, weights),
        )

    evidence = fit_evidence(views, labels, subjects)
    held_out, rows = [], np.empty(0, np.int64)
    for out in _inner_folds(labels, subjects, seed):
        inner = fit_evidence(views.rows(~out), labels[~out], subjects[~out])
        held_out.append(inner(views.rows(out)))
        rows = np.r_[rows, np.flatnonzero(out)]
        found, weights = np.concatenate(held_out), sample_weights(labels[rows], subjects[rows])
        if _enough(found, labels[rows], weights):
            break
    if held_out:
        combiner = fit_combiner(found, labels[rows], weights)
    else:  # nothing can be held out, so the training samples only set the units
        combiner = fit_combiner(evidence(views), labels, np.full(len(labels), 1e-9))
    return Calibrated(dominant, ranking, kernel, evidence, combiner)


def _inner_folds(labels: Ints, subjects: Ints, seed: int) -> list[Bools]:
    """The folds that leave every class enough to train on; none unless they cover all classes."""
    assigned = assign_folds(labels, subjects, INNER_FOLDS, seed)
    counts = class_counts(labels, assigned)
    usable = np.flatnonzero((counts.sum(axis=0) - counts >= LEAST_TRAINING).all(axis=1))
    return [assigned == fold for fold in usable] if counts[usable].any(axis=0).all() else []


def _enough(evidence: Floats, labels: Ints, weights: Floats) -> bool:
    """Whether further inner folds would hardly move the weights."""
    classes = evidence.shape[1]
    if weights.sum() < LEAST_HELD_OUT or len(np.unique(labels)) < classes:
        return False
    errors = np.average(evidence[..., 0].argmax(axis=1) != labels, weights=weights)
    return bool(errors < FEW_ERRORS or weights.sum() * (classes - 1) >= ENOUGH_CONTRASTS)


def _roots(x: Matrix, dominant: Ints) -> Floats:
    if len(dominant) == 0:
        return np.empty((x.shape[0], 0))
    return np.sqrt(dense(x[:, dominant]) * per_total(x)[:, None])
