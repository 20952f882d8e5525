"""Weights that turn the kinds of evidence into probabilities for equally common classes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ..arrays import Floats, Ints
from ..schema import stored

EVIDENCE = ("similarity", "abundance", "structure", "distortion")

# A small study cannot settle four weights, so they start from what usually works and move as far
# as the held-out samples demand. Evidence is in units of two standard deviations.
USUAL_MIX = np.array([0.8, 0.6, 0.03, 0.01])
# Similar samples are mostly of one batch, which flatters similarity in the inner folds. Linear
# evidence carries over to a new batch better.
BATCHES_MIX = np.array([0.4, 1.0, 0.03, 0.01])
MIX_DEVIATION = np.array([0.15, 0.18, 0.35, 0.1])
# Only φ may count against a class: a sample that lies along a class's main axes moves them most.
LEAST_MIX = (0.05, 0.0, 0.0, None)
CONFIDENCE_DEVIATION = 0.3  # of the logarithm of the factor common to all weights
OFFSET_DEVIATION = 0.3
TAILS = 4  # degrees of freedom of these Student priors, so that clear evidence can overrule them
# Evidence that hardly varied when held out must not be magnified when it does vary later.
LEAST_DEVIATION = np.array([0.01, 0.01, 0.25, 0.01])
# Models of very few samples vary less than the final one will. So this much is added to that floor,
# about the usual deviation with two classes, and it has halved by `FEW` samples.
SMALL_DEVIATION, FEW = np.array([0.2, 0.0, 2.5, 0.0]), 10
# The fitted log-odds may deserve any of these factors, and none at all with the chance `NO_SIGNAL`.
TRUST, NO_SIGNAL = np.linspace(0, 1.5, 31), 0.3
# A held-out sample also helps to predict the others, which about doubles the variance of a score.
HELD_OUT_WORTH = 0.5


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
        return np.exp(log_softmax(standardised @ self.weights + self.offsets, axis=1))


def fit_combiner(
    evidence: Floats, labels: Ints, weights: Floats, held_out: bool, start: Floats
) -> Combiner:
    """Penalised multinomial regression. Evidence that was not `held_out` only sets the units."""
    weights = weights if held_out else np.full(len(labels), 1e-9)
    evidence, fractions = _relative(evidence), weights / weights.sum()
    centre = np.tensordot(fractions, evidence, 1)
    deviation = np.sqrt(np.tensordot(fractions, (evidence - centre) ** 2, 1).mean(axis=0))
    classes, kinds = centre.shape
    small = SMALL_DEVIATION * 2 / classes * FEW / (FEW + weights.sum())
    scale = 0.5 / np.maximum(deviation, LEAST_DEVIATION + small)
    standardised = (evidence - centre) * scale
    truth = np.eye(classes)[labels] * weights[:, None]
    usual = np.r_[0, start, np.zeros(classes)]
    deviations = np.r_[CONFIDENCE_DEVIATION, MIX_DEVIATION, np.full(classes, OFFSET_DEVIATION)]

    def unpack(parameters: Floats) -> tuple[float, Floats, Floats]:
        return np.exp(parameters[0]), parameters[1 : 1 + kinds], parameters[1 + kinds :]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        confidence, mix, offsets = unpack(parameters)
        logs = log_softmax(standardised @ (confidence * mix) + offsets, axis=1)
        errors = np.exp(logs) * weights[:, None] - truth
        slopes = confidence * np.tensordot(errors, standardised, 2)
        strain = (parameters - usual) / deviations
        gradient = np.concatenate([[slopes @ mix], slopes, errors.sum(axis=0)])
        gradient += (TAILS + 1) * strain / (TAILS + strain**2) / deviations
        return (TAILS + 1) / 2 * np.log1p(strain**2 / TAILS).sum() - np.vdot(truth, logs), gradient

    bounds = [(-5, 5), *((least, None) for least in LEAST_MIX), *[(None, None)] * classes]
    best = minimize(loss, usual, jac=True, bounds=bounds, options={"ftol": 1e-12, "gtol": 1e-7})
    confidence, mix, offsets = unpack(best.x)
    trust = _trust(standardised @ (confidence * mix) + offsets, truth) if held_out else 1.0
    return Combiner(centre, scale, trust * confidence * mix, trust * offsets)


def _trust(log_odds: Floats, truth: Floats) -> float:
    """The posterior mean of the factor on the log-odds. Its mode would stay near the prior's in a
    small study, whatever was held out. The last factor allows for the final model
    being bolder than the inner ones, which had fewer samples."""
    fits = np.array([np.vdot(truth, log_softmax(each * log_odds, axis=1)) for each in TRUST])
    prior = np.r_[NO_SIGNAL, np.full(len(TRUST) - 1, (1 - NO_SIGNAL) / (len(TRUST) - 1))]
    posterior = softmax(np.log(prior) + HELD_OUT_WORTH * fits)
    samples = truth.sum() / truth.shape[1]
    return max(float(posterior @ TRUST), TRUST[1]) * samples / (samples + 1)


def _relative(evidence: Floats) -> Floats:
    return evidence - evidence.mean(axis=1, keepdims=True)


def alone(evidence: Floats, kind: str) -> Floats:
    """By one kind of evidence alone, each class's lead over the best of the other classes."""
    return leads(evidence[..., EVIDENCE.index(kind)])


def leads(scores: Floats) -> Floats:
    """Samples × classes: each class's score less the best of the others'."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T[:, :, None]
    return scores - np.where(scores == first, second, first)
