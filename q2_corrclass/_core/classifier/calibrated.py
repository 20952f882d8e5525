"""The default rule: four kinds of evidence per class, weighted by how they fare when held out."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Matrix
from ..composition import Prior
from ..folds import assign_folds, class_counts
from ..preparation.scale import Scale
from ..schema import stored
from .abundance import Abundance, fit_abundance
from .centring import Centres, fit_centres
from .combiner import BATCHES_MIX, EVIDENCE, USUAL_MIX, Combiner, fit_combiner
from .coordinates import Axes, Coordinates
from .drift import Drift, fit_drift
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
    drift: Drift | None = None  # if depth is not to count
    centres: Centres | None = None  # what a new batch is centred on
    shift: Coordinates | None = None  # one row, once the rule is centred for a batch

    def __post_init__(self) -> None:
        landmarks, coordinates = self.kernel.landmarks.shape
        expected = sum(self.kernel.stretch.shape) + len(self.dominant)
        if (landmarks, coordinates) != (len(self.evidence.ridge), expected):
            raise ValueError("its landmarks have the wrong shape")

    def coordinates(self, x: Matrix, scale: Scale, prior: Prior, compared: Ints) -> Coordinates:
        """Samples on the kept features, with what is due to their depth or batch taken out."""
        axes = Axes(scale, prior, compared, self.dominant, self.ranks)
        if self.drift:
            x = self.drift.within_reach(x, scale)
        found = axes(x)
        if self.drift:
            self.drift.correct(found, scale.reads(x))
        return found + self.shift if self.shift else found

    def judge(self, found: Coordinates) -> tuple[Floats, Floats, Floats]:
        """Probabilities, ψ̄ and the standardised evidence."""
        similar = self.kernel(found.ranks, found.roots)
        evidence = self.evidence(Views(similar, found.ranks, found.log_ratios))
        standardised = self.combiner.standardise(evidence)
        return self.combiner.probabilities(standardised), np.exp(evidence[..., -1]), standardised


class Grouping(NamedTuple):
    """The training samples' classes, their subjects, and any batches to compare them within."""

    labels: Ints
    subjects: Ints
    batches: Ints | None

    def rows(self, chosen: Bools | Ints) -> "Grouping":
        batches = None if self.batches is None else self.batches[chosen]
        return Grouping(self.labels[chosen], self.subjects[chosen], batches)


def fit_calibrated(
    x: Matrix, scale: Scale, prior: Prior, compared: Ints, groups: Grouping, drifts: bool, seed: int
) -> Calibrated:
    labels, weights = groups.labels, sample_weights(*groups)
    ranking, ranks = fit_ranks(x, scale)
    axes = Axes(scale, prior, compared, scale.dominant(x, DOMINANT), ranking)
    found = axes(x, ranks)
    drift = fit_drift(x, found, axes, weights, seed) if drifts else None
    if drift:
        drift.correct(found, scale.reads(x))
    kernel, similar, penalty = fit_kernel(found.ranks, found.roots, seed)
    views = Views(similar, found.ranks, found.log_ratios)

    def fit_evidence(views: Views, groups: Grouping) -> Evidence:
        weights = sample_weights(*groups)
        return Evidence(
            fit_ridge(views.similar, penalty, groups.labels, groups.subjects, weights),
            fit_abundance(views.ranks, groups.labels, weights),
            fit_structure(views.log_ratios, groups.labels, weights),
        )

    evidence = fit_evidence(views, groups)
    parts, rows = [], np.empty(0, np.int64)
    for out in inner_folds(labels, groups.subjects, seed):
        parts.append(fit_evidence(views.rows(~out), groups.rows(~out))(views.rows(out)))
        rows = np.r_[rows, np.flatnonzero(out)]
        held_out, known, worth = (
            np.concatenate(parts),
            labels[rows],
            sample_weights(*groups.rows(rows)),
        )
        if _enough(held_out, known, worth):
            break
    if not parts:  # nothing can be held out
        held_out, known, worth = evidence(views), labels, weights
    linear = held_out[..., EVIDENCE.index("abundance")], known, worth
    centres = fit_centres(found, labels, weights, evidence.abundance, linear)
    start = USUAL_MIX if groups.batches is None else BATCHES_MIX
    combiner = fit_combiner(held_out, known, worth, bool(parts), start)
    return Calibrated(axes.dominant, ranking, kernel, evidence, combiner, drift, centres)


def inner_folds(labels: Ints, subjects: Ints, seed: int) -> list[Bools]:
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
