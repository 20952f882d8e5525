"""The one test of whether a set of samples is distinct, or only one end of a gradient."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ..arrays import Bools, Floats
from ..findings import Verdict
from ..schema import stored
from ..study import Study
from .profiles import make_profiles

FEATURES = 2000
LEAST_SAMPLES = 5
NEEDED = 3.0


@stored("distinctness")
@dataclass(frozen=True)
class Distinctness:
    """`statistic` is the evidence of a gap between a set and the rest, and is distinct from
    `needed` up. `separation` is Ashman's D: their distance in standard deviations."""

    verdict: Verdict
    statistic: float
    separation: float
    needed: float = NEEDED


def distinctness(
    study: Study, members: Bools, within: Bools | None = None
) -> tuple[Distinctness, ...]:
    """A verdict on each column of samples × sets, against the other samples of the same column of
    `within`, or against all the others."""
    training = make_profiles(study, FEATURES)
    rows = training.examined
    x = training(rows)
    if study.scale.relative:
        x = np.arcsinh(x * np.sqrt(training.profiler.depth))
        x -= x.mean(axis=1, keepdims=True)
    within = np.ones_like(members) if within is None else within
    return tuple(
        _test(x[among], inside[among]) for inside, among in zip(members[rows].T, within[rows].T)
    )


def _test(x: Floats, members: Bools) -> Distinctness:
    size, rest = members.sum(), (~members).sum()
    if min(size, rest) < LEAST_SAMPLES:
        return Distinctness("cannot tell", 0.0, 0.0)
    inside, outside = x[members].mean(axis=0), x[~members].mean(axis=0)
    own = np.where(members[:, None], (x - inside) / (size - 1), (outside - x) / (rest - 1))
    score = ((x - (inside + outside) / 2) * (inside - outside - own)).sum(axis=1)
    low, high = np.median(score[~members]), np.median(score[members])
    deviation = np.sqrt((score[members].var() + score[~members].var()) / 2) + 1e-12
    boundary = np.sort(score)[rest - 1 : rest + 1].mean()
    valley, *peaks = (np.sum(abs(score - at) < (high - low) / 6) for at in (boundary, low, high))
    pair = np.array([valley, max(min(peaks), valley)]) + 1e-12
    statistic = float(np.sqrt(2 * abs(special.xlogy(pair, pair / pair.mean()).sum())))
    verdict: Verdict = "yes" if statistic >= NEEDED else "no"
    return Distinctness(verdict, statistic, float((high - low) / deviation))
