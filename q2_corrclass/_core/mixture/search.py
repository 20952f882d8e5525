"""The best mixture for each number of types: expectation-maximisation (EM) from many starts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Floats, Matrix, row_sums
from ..order import at_most
from ..progress import progress
from .likelihood import Tally, log_prior, posterior

MAX_SAMPLES = 1000  # the starts compete on this many, and the winner is finished on all
COUNT_BITS = 3  # they compete on counts of so many significant bits, which have few distinct values
AXES = 10  # principal components on which starts are drawn
KMEANS_ROUNDS = 5  # a start needs to be rough only
HEAT = 3  # steps of EM before the worse half of the starts drops out
JOLTS = 4  # of each best fit; more found nothing better on real tables
ROUGH, FINE = 3e-4, 1e-7  # gains in log posterior per sample at which EM stops
MAX_STEPS, MIN_STEPS = 500, 25  # the limit on EM's steps, in a small study and in a large one
FLOOR = 1e-10  # samples' worth of weight that an empty type keeps


@dataclass(frozen=True)
class Fit:
    alpha: Floats
    weights: Floats
    memberships: Floats
    log_likelihood: float  # without the multinomial coefficients
    log_posterior: float

    @classmethod
    def at(cls, tally: Tally, alpha: Floats, weights: Floats) -> "Fit":
        """The E step."""
        memberships, fit = posterior(tally.log_likelihood(alpha), weights / weights.sum())
        return cls(alpha, weights / weights.sum(), memberships, fit, fit + log_prior(alpha))

    @classmethod
    def of(cls, tally: Tally, alpha: Floats, memberships: Floats) -> "Fit":
        """An M step from `alpha`, and the E step."""
        return cls.at(tally, tally.improve(alpha, memberships), memberships.sum(axis=0) + FLOOR)

    def advanced(self, tally: Tally, tolerance: float, steps: int = MAX_STEPS) -> "Fit":
        fit = self
        for _ in range(steps):
            last, fit = fit, Fit.of(tally, fit.alpha, fit.memberships)
            if abs(fit.log_posterior - last.log_posterior) < tolerance * len(fit.memberships):
                break
        return fit

    def laplace(self, tally: Tally) -> float:
        """Laplace's approximation to the negative log evidence: lower is better."""
        parameters = self.alpha.size + len(self.weights) - 1
        width = parameters * np.log(2 * np.pi) - tally.log_determinant(self.alpha, self.memberships)
        return -(self.log_posterior + tally.log_coefficient + width / 2)


def search(reads: Matrix, most: int, restarts: int, seed: int) -> list[Fit]:
    """Rough fits of 1 to `most` types, on some of the samples, for `finish` to complete."""
    rng = np.random.default_rng(seed)
    reads = reads[at_most(np.arange(reads.shape[0]), MAX_SAMPLES, seed)]
    proportions = (sparse.diags(1 / row_sums(reads).clip(1)) @ reads).toarray()
    digits, exponents = np.frexp(reads.data)
    reads.data = np.ldexp(np.rint(digits * 2**COUNT_BITS), exponents - COUNT_BITS)
    tally, (samples, features) = Tally(reads), reads.shape
    alpha = (proportions.mean(axis=0)[:, None] + 1 / features) * np.sqrt(features)
    best = {1: Fit.of(tally, alpha, np.ones((samples, 1))).advanced(tally, ROUGH)}

    def enter(fits: Iterable[Fit]) -> None:
        winner = _race(tally, list(fits))
        types = len(winner.weights)
        best[types] = _ranked([best.get(types, winner), winner])[0]

    # Roots show the dominant features, and logarithms the rarer ones.
    views = _axes(np.sqrt(proportions)), _axes(np.log1p(proportions * np.median(tally.depth)))
    for sweep, view in enumerate(views):
        for types in progress(range(2, most + 1), "Fitting mixtures"):
            starts = list(_splits(best[types - 1], view))
            for turn in range((restarts + 1 - sweep) // 2):
                starts.append(
                    (best[1].alpha.repeat(types, 1), _kmeans(views[turn % 2], types, rng))
                )
            enter(Fit.of(tally, tally.improve(alpha, z), z) for alpha, z in starts)
        for types in range(most, 2, -1):
            enter(_merges(best[types], tally))
        for types in range(2, most + 1):
            enter(_jolts(best[types], tally, rng))
    return list(best.values())


def finish(rough: Fit, tally: Tally) -> Fit:
    """A type too many lets EM crawl on for hundreds of steps, which gain far less than that type
    costs in evidence. So a larger table gets fewer."""
    steps = np.clip(MAX_STEPS * MAX_SAMPLES // len(tally.depth), MIN_STEPS, MAX_STEPS)
    return Fit.at(tally, rough.alpha, rough.weights).advanced(tally, FINE, steps)


def _race(tally: Tally, fits: list[Fit]) -> Fit:
    """Successive halving: only the promising starts are run to the end."""
    while len(fits) > 1:
        fits = _ranked([fit.advanced(tally, ROUGH, HEAT) for fit in fits])[: len(fits) // 2]
    return fits[0].advanced(tally, ROUGH)


def _ranked(fits: list[Fit]) -> list[Fit]:
    """By likelihood, because the prior would reward a fit for leaving a type empty."""
    return sorted(fits, key=lambda fit: -fit.log_likelihood)


def _splits(fit: Fit, points: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Each type in turn, cut across its longest axis."""
    for index, inside in enumerate(fit.memberships.T):
        centred = points - inside @ points / (inside.sum() + FLOOR)
        side = centred @ np.linalg.eigh(centred.T * inside @ centred)[1][:, -1] > 0
        memberships = np.c_[fit.memberships, inside * side]
        memberships[:, index] *= ~side
        yield np.c_[fit.alpha, fit.alpha[:, index]], memberships


def _merges(fit: Fit, tally: Tally) -> Iterator[Fit]:
    """Each type in turn, given up to the others."""
    for others in ~np.eye(len(fit.weights), dtype=bool):
        yield Fit.at(tally, fit.alpha[:, others], fit.weights[others])


def _jolts(fit: Fit, tally: Tally, rng: np.random.Generator) -> Iterator[Fit]:
    """Refits on random halves. A sample's own rare features hold it in its type; this frees it."""
    for twice in 2 * rng.integers(2, size=(JOLTS, len(fit.memberships), 1)):
        yield Fit.of(tally, fit.alpha, fit.memberships * twice)


def _kmeans(points: Floats, groups: int, rng: np.random.Generator) -> Floats:
    """From k-means++ seeds. scikit-learn's takes longer to set up than a start takes to run."""
    centres, squares = np.empty((groups, points.shape[1])), np.full(len(points), 1e100)
    for group in range(groups):
        centres[group] = points[rng.choice(len(points), p=squares / squares.sum())]
        squares = np.minimum(squares, ((points - centres[group]) ** 2).sum(axis=1) + FLOOR)
    for _ in range(KMEANS_ROUNDS):
        members = np.eye(groups)[(2 * points @ centres.T - (centres**2).sum(axis=1)).argmax(axis=1)]
        centres = members.T @ points / members.sum(axis=0).clip(1)[:, None]
    return members


def _axes(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    if len(centred) < centred.shape[1]:
        squares, axes = np.linalg.eigh(centred @ centred.T)
        return (axes * np.sqrt(squares.clip(0)))[:, -AXES:]
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, -AXES:]
