"""Fitting the default rule. What needs no labels is learned first, and can serve many of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints, Matrix
from ..composition import Prior
from ..folds import assign_folds, class_counts
from ..order import at_most
from ..preparation.scale import Scale
from ..study import Study
from .abundance import Abundance, fit_abundances
from .calibrated import Calibrated, Evidence, Views, gather
from .centring import fit_centres
from .combiner import EVIDENCE, Combiner, fit_combiner
from .coordinates import Axes
from .drift import fit_drift, measure
from .linear_algebra import components
from .ranks import fit_ranks
from .similarity import fit_kernel, fit_ridges
from .structure import Structure, fit_structure, likeness, may_differ
from .weights import sample_weights, strata

INNER_FOLDS = 5
ENOUGH = 500  # samples: a larger study holds out about so many, and looks at so many for structure
AXES = 25  # the leading ones of the ranks
DOMINANT = 100  # features: nearly all the variance of root proportions is in the most abundant


class Grouping(NamedTuple):
    """The training samples' classes, their subjects, and any batches to compare them within."""

    labels: Ints
    subjects: Ints
    batches: Ints | None

    @classmethod
    def of(cls, study: Study, order: Ints) -> "Grouping":
        """With the samples in that order, and the subjects numbered as they first appear in it."""
        groups = cls(study.labels.codes, study.units.codes, strata(study)).rows(order)
        return groups._replace(subjects=pd.factorize(groups.subjects)[0])

    def rows(self, chosen: Bools | Ints) -> "Grouping":
        batches = None if self.batches is None else self.batches[chosen]
        return Grouping(self.labels[chosen], self.subjects[chosen], batches)


class _Learned(NamedTuple):
    parts: tuple[Floats, Abundance, Structure | None]
    combiner: Combiner
    held_out: tuple[Floats, Ints, Floats]  # evidence, labels and weights


class Learner:
    """The training samples, as each kind of evidence takes them."""

    def __init__(
        self,
        x: Matrix,
        scale: Scale,
        prior: Prior,
        compared: Ints,
        subjects: Ints,
        drifts: bool,
        seed: int,
    ) -> None:
        ranking, ranks = fit_ranks(x, scale)
        self.axes = Axes(scale, prior, compared, scale.dominant(x, DOMINANT), ranking)
        self.found, self.seed = (found := self.axes(x, ranks)), seed
        self.drift = fit_drift(x, found, self.axes, seed) if drifts else None
        if self.drift:
            self.drift.correct(found, scale.reads(x))
        self.leading = components(ranks, AXES)
        self.kernel, similar, self.penalty = fit_kernel(ranks, self.leading, found.roots, seed)
        self.views = Views(similar, ranks, found.log_ratios)
        self.some = some = at_most(np.arange(len(ranks)), ENOUGH, seed)
        self.likeness = likeness(found.log_ratios[some]) * (subjects[some, None] != subjects[some])

    def fit(self, groups: Grouping) -> Calibrated:
        (ridge, abundance, structure), combiner, held_out = self._learn(groups, True)
        assert structure
        evidence, labels, weights = held_out
        linear = evidence[..., EVIDENCE.index("abundance")], labels, weights
        centres = fit_centres(self.found, groups.labels, sample_weights(*groups), abundance, linear)
        return Calibrated(
            self.axes.dominant,
            self.axes.ranks,
            self.kernel,
            Evidence(ridge, abundance, structure),
            combiner,
            self.drift,
            centres,
        )

    def view(self, new: Matrix) -> Views:
        found = measure(new, self.axes, self.drift)
        return Views(self.kernel(found.ranks, found.roots), found.ranks, found.log_ratios)

    def predict(self, groups: Grouping, new: Views) -> Floats:
        """The probabilities that `fit` would give, without the work that has no part in them."""
        parts, combiner, _ = self._learn(groups, False)
        return combiner.probabilities(combiner.standardise(gather(new, *parts)))

    def _learn(self, groups: Grouping, whole: bool) -> _Learned:
        labels, weights, views = groups.labels, sample_weights(*groups), self.views
        outs = inner_folds(labels, groups.subjects, self.seed)
        outs = outs[: _enough(outs, labels, weights)]
        trained = np.vstack([~outs, np.ones(len(labels), bool)])
        rewired = may_differ(self.likeness, labels[self.some], weights[self.some])
        *inner, final = zip(
            fit_ridges(views.similar, self.penalty, labels, groups.subjects, weights, outs),
            fit_abundances(views.ranks, self.leading, labels, trained * weights),
            [
                fit_structure(views.log_ratios[rows], labels[rows], weights[rows])
                if whole or rewired
                else None
                for rows in trained
            ],
        )
        tried = list(zip(outs, inner)) or [(trained[0], final)]
        rows = np.concatenate([np.flatnonzero(out) for out, _ in tried])
        evidence = np.concatenate([gather(views.rows(out), *parts) for out, parts in tried])
        held_out = evidence, labels[rows], sample_weights(*groups.rows(rows))
        kinds = len(EVIDENCE) if rewired else EVIDENCE.index("structure")
        return _Learned(final, fit_combiner(*held_out, kinds, bool(inner)), held_out)


def inner_folds(labels: Ints, subjects: Ints, seed: int) -> Bools:
    """The folds that leave some of every class to train on; none unless they cover all classes."""
    assigned = assign_folds(labels, subjects, INNER_FOLDS, seed)
    counts = class_counts(labels, assigned)
    usable = np.flatnonzero((counts.sum(axis=0) - counts > 0).all(axis=1))
    return (assigned == usable[:, None])[: len(usable) * counts[usable].any(axis=0).all()]


def _enough(outs: Bools, labels: Ints, weights: Floats) -> int:
    """How many of the folds it takes to hold out enough samples, and some of every class."""
    held = np.cumsum(outs * weights @ np.eye(labels.max() + 1)[labels], axis=0)
    short = (held.sum(axis=1) * (held.shape[1] - 1) < ENOUGH) | ~held.all(axis=1)
    return 1 + int(short.sum())
