"""A sample's log-odds, split among its features by the fitted model's own terms.

Each kind of evidence is split exactly, as its change from the average training sample. Only the
distortion φ, which belongs to no single feature, is left over.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from ..arrays import Floats, Ints, Matrix, row_blocks, row_squares
from ..classifier.calibrated import Calibrated, Views
from ..classifier.importance import find_differences
from ..classifier.model import Classifier
from ..classifier.similarity import TINY, Kernel
from ..classifier.structure import Structure, strengths
from ..order import at_most
from ..resources import map_threads
from ..study import Study
from .panel import Panel

STEPS = 32  # of the quadrature that says how much each rival class counted
MOST_AVERAGED = 1000  # samples, for the mean size of each feature's contribution


@dataclass(frozen=True)
class Contributions:
    """For each sample: log-odds = baseline + the sum of its parts + remainder."""

    toward: Ints  # the predicted class, whose odds these are
    log_odds: Floats
    baseline: Floats  # the log-odds of that class for the average training sample
    parts: Floats  # samples × the model's kept features

    @property
    def remainder(self) -> Floats:
        return self.log_odds - self.baseline - self.parts.sum(axis=1)


def require_parts(model: Classifier | Panel) -> None:
    if model.settings.rule == "published":
        raise ValueError(
            "This classifier uses the published rule, which judges by the distortion φ alone. φ "
            "belongs to a whole correlation matrix, and cannot be split among features. Fit a "
            "classifier with the calibrated rule, or see compare-structure for the pairs of "
            "features whose correlations differ."
        )


def contributions(model: Classifier | Panel, x: Matrix, probabilities: Floats) -> Contributions:
    """Of matched samples, to which the model gave these probabilities."""
    require_parts(model)
    scores = np.log(np.maximum(probabilities, np.finfo(float).tiny))
    toward, parts = scores.argmax(axis=1), np.empty((len(scores), len(model.kept)))
    start = _average_scores(model)
    own = np.eye(len(start), dtype=bool)[toward]

    def split(rows: slice) -> None:
        mix = own[rows] - _rivals(start, scores[rows], own[rows])
        if isinstance(model, Panel):
            parts[rows] = (model.signals(x[rows]) - model.average) * (mix @ model.slopes.T)
        else:
            parts[rows] = _calibrated_parts(model, x[rows], mix)

    map_threads(split, list(row_blocks(len(scores), model.cells_per_sample)), "Explaining")
    return Contributions(toward, _log_odds(scores, own), _log_odds(start, own), parts)


def feature_importances(study: Study, model: Classifier | Panel) -> Floats:
    """Each feature's mean absolute contribution over the training samples, summing to 1. The
    published rule has no contributions, and gets the differences between the classes."""
    if model.settings.rule == "published":
        return find_differences(study, model.settings, skills=(1, 1)).importances(1, 1).sum(axis=1)
    order = study.scale.order(study.x)[0]
    x, found = study.x[at_most(order, MOST_AVERAGED, 0)], np.zeros(study.x.shape[1])
    parts = contributions(model, x, model.predict_matched(x, every=True).scores).parts
    found[model.kept] = np.abs(parts).mean(axis=0)
    return found / (found.sum() or 1)


def _log_odds(scores: Floats, own: np.ndarray) -> Floats:
    return (scores * own).sum(axis=1) - logsumexp(np.where(own, -np.inf, scores), axis=1)


def _rivals(start: Floats, scores: Floats, own: np.ndarray) -> Floats:
    """Each other class's part of the odds against, averaged over the way from `start` to `scores`.
    With these weights, a change in log-odds is a sum of changes in scores."""
    nodes, weights = np.polynomial.legendre.leggauss(STEPS)
    way = (np.where(own, -np.inf, start + (scores - start) * (node + 1) / 2) for node in nodes)
    return np.asarray(sum(softmax(at, axis=1) * weight / 2 for at, weight in zip(way, weights)))


def _average_scores(model: Classifier | Panel) -> Floats:
    """Of a sample with every feature at its mean rank, and no sign of any class's correlations."""
    if isinstance(model, Panel):
        return model.average @ model.slopes + model.intercepts
    rule = model.rule
    assert isinstance(rule, Calibrated)
    ranks, structure = np.zeros((1, len(model.kept))), rule.evidence.structure
    similar = rule.kernel(ranks, rule.kernel.roots_mean[None])
    evidence = rule.evidence(Views(similar, ranks, structure.classes[0].mean[None]))
    evidence[..., -1] = rule.combiner.centre[:, -1]
    return rule.combiner.standardise(evidence)[0] @ rule.combiner.weights + rule.combiner.offsets


def _calibrated_parts(model: Classifier, x: Matrix, mix: Floats) -> Floats:
    """`mix` (samples × classes) turns the classes' scores into each sample's log-odds."""
    rule, at = model.rule, model.coordinates(x)
    assert isinstance(rule, Calibrated)
    evidence, ranks, roots = rule.evidence, at.ranks, at.roots
    similarity, abundance, structure, _ = rule.combiner.scale * rule.combiner.weights
    by_rank, by_root = _kernel_slopes(
        rule.kernel, ranks, roots, similarity * mix @ evidence.ridge.T
    )
    parts = ranks * (by_rank + abundance * mix @ evidence.abundance.slopes.T)
    parts[:, rule.dominant] += (roots - rule.kernel.roots_mean) * by_root
    parts[:, model.compared] += _structure_parts(evidence.structure, at.log_ratios, structure * mix)
    return parts


def _kernel_slopes(
    kernel: Kernel, ranks: Floats, roots: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Secants of a weighted sum of kernels, from the origin to each sample z. For a landmark l,

    1 / (1 + |z - l|²) - 1 / (1 + |l|²) = z · (2l - z) / ((1 + |z - l|²)(1 + |l|²)).
    """
    points, landmarks = kernel.points(ranks, roots), kernel.landmarks.astype(float)
    at_origin = 1 + row_squares(landmarks)
    pulls = (
        weights / at_origin / (at_origin + row_squares(points)[:, None] - 2 * points @ landmarks.T)
    )
    slopes = (2 * pulls + kernel.linear_weight * weights) @ landmarks
    slopes -= pulls.sum(axis=1, keepdims=True) * points
    width, ranked = len(kernel.stretch), sum(kernel.stretch.shape)
    by_rank = slopes[:, :width] + slopes[:, width:ranked] @ kernel.stretch.T
    by_rank *= np.sqrt(row_squares(points[:, :width]) / (row_squares(ranks) + TINY))[:, None]
    return by_rank, slopes[:, ranked:] * kernel.roots_scale


def _structure_parts(structure: Structure, log_ratios: Floats, mix: Floats) -> Floats:
    """The evidence is a quadratic form, and the two features of each term take half of it each."""
    z, slopes = structure.residuals(log_ratios), np.zeros(log_ratios.shape)
    for group, samples, weight in zip(structure.classes, structure.sizes, mix.T):
        extra = strengths(group.values, structure.noise_fraction * z.shape[1], samples)
        gains = extra / (extra + structure.floor) / structure.floor / 2
        slopes += (z @ group.axes.T * gains * weight[:, None]) @ group.axes
    return z * slopes
