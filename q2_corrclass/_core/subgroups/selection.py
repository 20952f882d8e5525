"""Which candidate biclusters are real subgroups, and which of those add something to the rest."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..statistics.agreement import pattern_numbers
from .markers import precision, rises
from .neighbours import mixing

# Separations are Ashman's D: the gap between two means, in standard deviations.
BELL_SEPARATION = 2.7  # what cutting one bell curve in half gives
EVEN_SEPARATION = 3.5  # and what cutting an even gradient in half gives
CHANCE_SEPARATION = 5.0  # over the root of its size, what a set can gain by being searched for
SUBTYPE_SEPARATION = 6.0  # a division of a bicluster already kept must leave a real gap
CRISP_SEPARATION = 7.0  # so wide a gap counts even if the members differ in other ways
CRISP_FEATURES = 3  # but not on fewer features: any 0/1 feature has a perfect gap

MAX_MIXING = 0.25  # members must be one another's neighbours, not just share one trait
MIXING_FLOOR = 0.01  # differences in mixing below this do not decide between candidates
MAX_VALLEY = 0.85  # as many samples at the boundary as at the centres is a gradient, cut in two
VALLEY_ERRORS = 2.0  # standard errors by which a valley must dip, if a gradient is as likely
NEAR_HALF = 0.2  # a gradient is cut within this of its middle
VALLEY_WIDTH = 0.25  # of the distance between the two centres
MIN_PEAK = 10  # fewer samples than this at a centre cannot show that a valley is missing
MIN_NOVELTY = 0.25  # of a membership's variance, left over by the biclusters already kept
MIN_GAIN = 0.1  # of the strongest candidate's; weaker blocks only shatter the subgroups
STRAYS = 0.05  # of its members may be in other biclusters, and a set still counts as disjoint
UNMIXED = 0.002  # a subtype with next to no links outside is distinct, whatever its scores say
SUBTYPE_OVERLAP = 0.5  # of a subtype's members are in biclusters already kept


@dataclass(frozen=True)
class _Candidate:
    index: int
    members: Bools
    score: Floats
    crisp: bool
    mixing: float
    merit: float


def select(
    centred: Floats, variance: Floats, members: Bools, rise: Floats, neighbours: Ints
) -> list[int]:
    """The columns of `members` to keep, the largest bicluster first."""
    candidates = []
    for index, inside in enumerate(members.T):
        features = np.flatnonzero(rise[:, index])
        score = _held_out_score(centred[:, features], inside, precision(variance)[features])
        gap, mixed = separation(score, inside), mixing(inside, neighbours)
        chance = CHANCE_SEPARATION / np.sqrt(min(inside.sum(), (~inside).sum()))
        crisp = gap >= CRISP_SEPARATION + 2 * chance and len(features) >= CRISP_FEATURES
        doubtful = gap < EVEN_SEPARATION + chance
        apart = not doubtful or gap >= BELL_SEPARATION + chance and _has_valley(score, inside)
        if apart and (crisp or mixed <= MAX_MIXING):
            # Weighting fully by size would favour unions of unrelated subgroups.
            merit = inside.std() * np.square(rise[:, index]).sum() / (mixed + MIXING_FLOOR)
            candidates.append(_Candidate(index, inside, score, crisp, mixed, merit))
    if not candidates:
        return []
    sound = members[:, [candidate.index for candidate in candidates]]
    strongest = (sound.var(axis=0) * np.square(rises(centred, sound)).sum(axis=0)).max()
    kept: list[int] = []
    for candidate in sorted(candidates, key=lambda c: (not c.crisp, -c.merit)):
        if _adds(candidate, members[:, kept], centred, MIN_GAIN * strongest):
            kept.append(candidate.index)
    return sorted(kept, key=lambda index: -members[:, index].sum())


def separation(score: Floats, members: Bools, weights: Floats | None = None) -> float:
    """Ashman's D between the members and the other samples, which may be weighted."""
    others = None if weights is None else weights[~members] + np.finfo(float).eps
    outside = np.average(score[~members], weights=others)
    variance = score[members].var() + np.average((score[~members] - outside) ** 2, weights=others)
    return float((score[members].mean() - outside) / np.sqrt(variance / 2 + np.finfo(float).tiny))


def _held_out_score(block: Floats, members: Bools, weights: Floats) -> Floats:
    """Each sample's score under rises that leave it out: its own noise must not vouch for it."""
    inside, outside = block[members].mean(axis=0), block[~members].mean(axis=0)
    size, rest = members.sum(), (~members).sum()
    own = np.where(members[:, None], (block - inside) / (size - 1), (outside - block) / (rest - 1))
    return ((block - (inside + outside) / 2) * (inside - outside - own)) @ weights


def _has_valley(score: Floats, members: Bools) -> bool:
    """Whether the scores fall into two heaps, rather than along an even gradient."""
    others = np.count_nonzero(~members)
    low, high = np.median(score[~members]), np.median(score[members])
    boundary = np.sort(score)[others - 1 : others + 1].mean()
    reach = VALLEY_WIDTH / 2 * (high - low)
    valley, *peaks = (np.count_nonzero(abs(score - at) < reach) for at in (boundary, low, high))
    if abs(members.mean() - 0.5) < NEAR_HALF:
        return min(peaks) - valley > VALLEY_ERRORS * np.sqrt(min(peaks) + valley)
    return bool(valley < MAX_VALLEY * max(float(min(peaks)), MIN_PEAK))


def _adds(candidate: _Candidate, kept: Bools, centred: Floats, min_gain: float) -> bool:
    """Whether the candidate says something that the biclusters already kept do not."""
    members = candidate.members
    overlap = kept[members].any(axis=1).mean()
    # A set that is merely what the others leave over still earns a place, to show its markers.
    known = np.column_stack([np.ones(len(members)), kept[:, : None if overlap > STRAYS else 0]])
    new = members - known @ np.linalg.lstsq(known, members, rcond=None)[0]
    if new.var() < MIN_NOVELTY * members.var():
        return False
    gain = np.square(new.astype(centred.dtype) @ centred).sum() / (new @ new) / len(new)
    if gain < min_gain and not candidate.crisp:
        return False
    if overlap < SUBTYPE_OVERLAP or candidate.mixing <= UNMIXED:
        return True
    # Compare the members with the samples that share their patterns, not with the whole table.
    pattern = pattern_numbers(kept)
    fraction = np.bincount(pattern, members) / np.bincount(pattern)
    return separation(candidate.score, members, fraction[pattern]) >= SUBTYPE_SEPARATION
