"""The best mixture for each number of types: expectation-maximisation (EM) from many starts."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import BLOCK_CELLS, Floats, Matrix, row_blocks, row_sums
from ..order import at_most
from ..progress import progress
from ..subgroups.axes import principal_axes
from .likelihood import Tally, log_prior, posterior

MAX_SAMPLES = 1000  # the starts compete on this many, and the winner is finished on all
COUNT_BITS = 3  # they compete on counts of so many significant bits, which have few distinct values
AXES = 10  # principal components on which starts are drawn
KMEANS_ROUNDS = 5  # a start needs to be rough only
HEAT = 3  # steps of EM before the worse half of the starts drops out
JOLTS = 4  # of each best fit; more found nothing better on real tables
ROUGH, FINE = 3e-4, 1e-7  # gains in log posterior per sample at which EM stops
MAX_STEPS, MIN_STEPS = 500, 25  # the limit on EM's steps, in a small study and in a large one
MOMENTUM = 0.9  # the usual figure; it halves the steps of a slow fit
FLOOR = 1e-10  # samples' worth of weight that an empty type keeps

Start = tuple[Floats, Floats]  # alpha, and memberships


@dataclass(frozen=True)
class Fit:
    alpha: Floats
    weights: Floats
    memberships: Floats
    log_likelihood: float  # without the multinomial coefficients
    gain: float = np.inf  # in log posterior, by the step that led here

    @classmethod
    def at(cls, alpha: Floats, weights: Floats, cells: Floats, gain: float = np.inf) -> "Fit":
        """The E step, from the `cells` of samples × types that are alpha's log likelihoods."""
        return cls(alpha, weights / weights.sum(), *posterior(cells, weights / weights.sum()), gain)

    def laplace(self, tally: Tally) -> float:
        """Laplace's approximation to the negative log evidence: lower is better."""
        parameters = self.alpha.size + len(self.weights) - 1
        width = parameters * np.log(2 * np.pi) - tally.log_determinant(self.alpha, self.memberships)
        return -(self.log_likelihood + log_prior(self.alpha) + tally.log_coefficient + width / 2)


def search(reads: Matrix, tried: range, restarts: int, seed: int) -> list[Fit]:
    """Rough fits of each number of types, on some of the samples, for `finish` to complete."""
    rng, fewest, most = np.random.default_rng(seed), tried[0], tried[-1]
    reads = reads[at_most(np.arange(reads.shape[0]), MAX_SAMPLES, seed)]
    proportions = (sparse.diags(1 / row_sums(reads).clip(1)) @ reads).toarray()
    digits, exponents = np.frexp(reads.data)
    reads.data = np.ldexp(np.rint(digits * 2**COUNT_BITS), exponents - COUNT_BITS)
    tally, (samples, features) = Tally(reads), reads.shape
    alpha = (proportions.mean(axis=0)[:, None] + 1 / features) * np.sqrt(features)
    best = {1: _race(tally, _step(tally, [(alpha, np.ones((samples, 1)))]))}

    def enter(fits: list[Fit]) -> None:
        winner = _race(tally, fits)
        types = len(winner.weights)
        best[types] = _ranked([best.get(types, winner), winner])[0]

    # Roots show the dominant features, and logarithms the rarer ones.
    views = _axes(np.sqrt(proportions)), _axes(np.log1p(proportions * np.median(tally.depth)))
    for sweep, view in enumerate(views):
        for types in progress(range(max(2, fewest * sweep), most + 1), "Fitting mixtures"):
            turns = range((restarts + 1 - sweep) // 2 if types >= fewest else 0)
            drawn = (_kmeans(views[turn % 2], types, rng) for turn in turns)
            starts = _splits(best[types - 1], view)
            starts += [(best[1].alpha.repeat(types, 1), memberships) for memberships in drawn]
            enter(_step(tally, starts, newton=2))
        for types in range(most, max(2, fewest), -1):
            enter(_merges(best[types], tally))
        for types in range(max(2, fewest), most + 1):
            enter(_step(tally, _jolts(best[types], rng)))
    return [best[types] for types in tried]


def finish(fits: list[Fit], tally: Tally) -> list[Fit]:
    """On all the samples, with their exact counts. A type too many lets EM crawl on for hundreds
    of steps, which gain far less than that type costs in evidence. So a larger table gets fewer."""
    steps = np.clip(MAX_STEPS * MAX_SAMPLES // len(tally.depth), MIN_STEPS, MAX_STEPS)
    fits = [Fit.at(fit.alpha, fit.weights, tally.rough_log_likelihood(fit.alpha)) for fit in fits]
    fits = _advance(tally, fits, FINE, steps, MOMENTUM)
    return [Fit.at(fit.alpha, fit.weights, tally.log_likelihood(fit.alpha)) for fit in fits]


def _step(tally: Tally, starts: list[Start], newton: int = 1) -> list[Fit]:
    """An M step and an E step. Many fits go side by side, which spares passes over the table."""
    fits = []
    cells = max(tally.has.shape) * sum(alpha.shape[1] for alpha, _ in starts) // len(starts)
    for block in row_blocks(len(starts), cells, max(BLOCK_CELLS, tally.has.nnz)):
        alpha, memberships = map(np.hstack, zip(*starts[block]))
        for _ in range(newton):
            alpha, gains = tally.improve(alpha, memberships)
        weights, found, end = memberships.sum(axis=0) + FLOOR, tally.rough_log_likelihood(alpha), 0
        for own, _ in starts[block]:
            types = slice(end, end := end + own.shape[1])
            fits.append(
                Fit.at(alpha[:, types], weights[types], found[:, types], gains[types].sum())
            )
    return fits


def _advance(
    tally: Tally, fits: list[Fit], tolerance: float, steps: int = MAX_STEPS, momentum: float = 0
) -> list[Fit]:
    """EM, each fit until it gains too little. Memberships keep some `momentum` while that pays."""
    fits, going, ahead = list(fits), list(range(len(fits))), [fit.memberships for fit in fits]
    for _ in range(steps):
        for index, fit in zip(going, _step(tally, [(fits[i].alpha, ahead[i]) for i in going])):
            last, fits[index], ahead[index] = fits[index], fit, fit.memberships
            if momentum and fit.log_likelihood > last.log_likelihood:
                moved = (fit.memberships + momentum * (fit.memberships - last.memberships)).clip(0)
                ahead[index] = moved / moved.sum(axis=1, keepdims=True)
        if not (going := [i for i in going if fits[i].gain > tolerance * len(tally.depth)]):
            break
    return fits


def _race(tally: Tally, fits: list[Fit]) -> Fit:
    """Successive halving: only the promising starts are run to the end."""
    while len(fits) > 1:
        fits = _ranked(_advance(tally, fits, ROUGH, HEAT))[: len(fits) // 2]
    return _advance(tally, fits, ROUGH)[0]


def _ranked(fits: list[Fit]) -> list[Fit]:
    """By likelihood, because the prior would reward a fit for leaving a type empty."""
    return sorted(fits, key=lambda fit: -fit.log_likelihood)


def _splits(fit: Fit, points: Floats) -> list[Start]:
    """Each type in turn, cut across its longest axis."""
    starts = []
    for index, inside in enumerate(fit.memberships.T):
        centred = points - inside @ points / (inside.sum() + FLOOR)
        side = centred @ np.linalg.eigh(centred.T * inside @ centred)[1][:, -1] > 0
        memberships = np.c_[fit.memberships, inside * side]
        memberships[:, index] *= ~side
        starts.append((np.c_[fit.alpha, fit.alpha[:, index]], memberships))
    return starts


def _merges(fit: Fit, tally: Tally) -> list[Fit]:
    """Each type in turn, given up to the others."""
    cells, kept = tally.rough_log_likelihood(fit.alpha), ~np.eye(len(fit.weights), dtype=bool)
    return [Fit.at(fit.alpha[:, each], fit.weights[each], cells[:, each]) for each in kept]


def _jolts(fit: Fit, rng: np.random.Generator) -> list[Start]:
    """Random halves. A sample's own rare features hold it in its type; a refit frees it."""
    halves = 2 * rng.integers(2, size=(JOLTS, len(fit.memberships), 1))
    return [(fit.alpha, fit.memberships * twice) for twice in halves]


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
    """Identical samples have no axis, and get one of zeros."""
    points = principal_axes((values - values.mean(axis=0)).astype(np.float32))[0]
    return points[:, :AXES] if points.size else values[:, :1] * 0
