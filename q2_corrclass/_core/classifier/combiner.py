"""Weights that turn the kinds of evidence into probabilities for equally common classes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.special import softmax

from ..arrays import Floats, Ints
from ..schema import stored

EVIDENCE = ("similarity", "abundance", "structure", "distortion")

# A small study cannot settle four weights, so they start from what usually works. That counts for
# so many held-out samples. Evidence and classes are both in standard deviations.
USUAL_MIX, USUAL_WORTH = np.array([0.3, 0.1, 0.0, 0.0]), 25
# The log-odds that one standard deviation of the mixed evidence may be worth. Before any sample is
# seen, every confidence that these give, from none to certainty, is as likely as any other.
SLOPES = np.geomspace(0.02, 8, 32)
NO_SIGNAL = 0.3  # the prior chance of the least of them
# A held-out sample also helps to predict the others, which about doubles the variance of a score.
HELD_OUT_WORTH = 0.5
BEND = 0.5  # standard deviations: evidence flattens out from here, lest a few samples set the mix
# Evidence that hardly varied when held out must not be magnified when it does vary later.
LEAST_DEVIATION = np.array([0.01, 0.01, 0.25, 0.01])
TINY = 1e-9


@stored("combiner")
@dataclass(frozen=True)
class Combiner:
    centre: Annotated[Floats, "classes", len(EVIDENCE)]
    scale: Annotated[Floats, len(EVIDENCE)]
    weights: Annotated[Floats, len(EVIDENCE)]
    offsets: Annotated[Floats, "classes"]

    def standardise(self, evidence: Floats) -> Floats:
        """Evidence (samples × classes × kinds) in common units, without bias toward any class."""
        return (_relative(evidence) - self.centre) * self.scale

    def probabilities(self, standardised: Floats) -> Floats:
        return softmax(standardised @ self.weights + self.offsets, axis=1)


def fit_combiner(
    evidence: Floats, labels: Ints, weights: Floats, kinds: int, held_out: bool
) -> Combiner:
    """Least squares mixes the first `kinds` of evidence, and the likelihood says how sure to be.

    Evidence that was not `held_out` only sets the units.
    """
    evidence, fractions = _relative(evidence), weights / weights.sum()
    centre = (fractions @ evidence.reshape(len(labels), -1)).reshape(evidence.shape[1:])
    evidence -= centre
    scale = 1 / np.maximum(_deviations(evidence, fractions), LEAST_DEVIATION)
    evidence *= scale
    samples = min(weights.sum(), 1 / (fractions @ fractions))  # fewer, if classes are uneven
    worth = fractions * samples * held_out
    mix = _mix(evidence, labels, fractions, samples * held_out, kinds)
    mix /= max(_deviations(evidence @ mix[:, None], fractions)[0], mix.max(), TINY)
    scores = evidence @ mix
    # Centring used up a sample of each class, so new samples will lie further out than these.
    slope = max(_slope(scores, labels, worth) * (1 - len(centre) / samples), SLOPES[0])
    return Combiner(centre, scale, slope * mix, _offsets(slope * scores, worth))


def _deviations(centred: Floats, fractions: Floats) -> Floats:
    return np.sqrt(fractions @ np.einsum("ick,ick->ik", centred, centred) / centred.shape[1])


def _mix(evidence: Floats, labels: Ints, fractions: Floats, samples: float, kinds: int) -> Floats:
    """Only φ may count against a class: a sample along a class's main axes moves them most."""
    bounded, classes = np.tanh(evidence / BEND), evidence.shape[1]
    bounded /= _deviations(bounded, fractions) + TINY
    cells = bounded.reshape(-1, len(EVIDENCE))
    gram = cells.T * (fractions.repeat(classes) * samples / classes) @ cells
    skills = fractions @ bounded[np.arange(len(labels)), labels] * samples / np.sqrt(classes - 1)
    gram, skills = gram + USUAL_WORTH * np.eye(len(gram)), skills + USUAL_WORTH * USUAL_MIX
    used = np.arange(kinds)
    while len(used):
        mix = np.zeros(len(EVIDENCE))
        mix[used] = np.linalg.solve(gram[used][:, used], skills[used])
        if mix[:-1].min() >= 0:
            return mix
        used = used[used != mix[:-1].argmin()]
    return USUAL_MIX.copy()


def _slope(scores: Floats, labels: Ints, weights: Floats) -> float:
    """The slope that gives the posterior mean confidence at one standard deviation."""
    below = (scores - scores.max(axis=1, keepdims=True)).T
    fits = SLOPES * (below[labels, np.arange(len(labels))] @ weights)
    fits -= [np.log(np.exp(slope * below).sum(axis=0)) @ weights for slope in SLOPES]
    confidence = np.tanh(SLOPES)
    prior = (1 - NO_SIGNAL) * np.diff(confidence, prepend=0)
    prior[0] += NO_SIGNAL
    posterior = prior * np.exp(HELD_OUT_WORTH * (fits - fits.max()))
    return float(np.arctanh(posterior @ confidence / posterior.sum()))


def _offsets(log_odds: Floats, weights: Floats) -> Floats:
    """A class that would be called less often than the others is raised by as much."""
    called = weights @ softmax(log_odds, axis=1) + USUAL_WORTH / log_odds.shape[1]
    return -np.log(called / called.mean())


def _relative(evidence: Floats) -> Floats:
    return evidence - evidence.mean(axis=1, keepdims=True)


def alone(evidence: Floats, kind: str) -> Floats:
    """By one kind of evidence alone, each class's lead over the best of the other classes."""
    return leads(evidence[..., EVIDENCE.index(kind)])


def leads(scores: Floats) -> Floats:
    """Samples × classes: each class's score less the best of the others'."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
    return scores - np.where(scores == first, second, first)
