"""Which of the distinct candidates add something to the rest."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..statistics.agreement import pattern_numbers
from .distinct import Cloud, parted
from .hierarchy import CONTAINED
from .neighbours import directions, mixing

MIXING_FLOOR = 0.01  # differences in mixing below this do not decide between candidates
STRAYS = 0.25  # of a set may be on the wrong side, and it still counts as inside or outside another
APART = 1 / 3  # of a set may be in others before they settle their boundaries, and no more
MIN_NOVELTY = 1 / 3  # of a membership's variance, left over by the patterns so far
CLEAN = 6.0  # standard deviations: no cut through a blurred cloud leaves its sides so far apart
SHARED = 0.2  # the cosine between the rises of two sets that are of one kind


def select(
    cloud: Cloud, members: Bools, rise: Floats, level: Floats, neighbours: Ints, known: Bools
) -> list[int]:
    """The columns of `members` to keep, the largest first. None lies inside another: that is left
    to the search within it. `level` goes on with the samples that are outside the `cloud`."""
    tests, (own, outside) = cloud.test(members), np.split(level, [len(members)])

    def stands(index: int) -> bool:
        test, inside = tests[index], members[:, index]
        if test.verdict != "yes":
            return False
        on_the_way_out = np.count_nonzero(outside[:, index] > 1) >= inside.sum()
        return not on_the_way_out or parted(inside, ~inside, own[:, index])

    def merit(index: int) -> float:
        """Weighting fully by size would favour unions of unrelated subgroups."""
        inside = members[:, index]
        strength = inside.std() * tests[index].separation ** 2 * np.square(rise[:, index]).sum()
        return strength / (mixing(inside, neighbours) + MIXING_FLOOR)

    kept: list[int] = []
    ranked, size = (
        sorted(filter(stands, range(len(tests))), key=merit, reverse=True),
        members.sum(axis=0),
    )
    # A set may take the place of some that it holds, but only once all have had their turn. One of
    # most of the samples may not: it is often no more than "not the others".
    enclosing = sorted((i for i in ranked if 2 * size[i] <= len(members)), key=size.__getitem__)
    for turn, index in enumerate(ranked + enclosing):
        inside, others = members[:, index], members[:, kept]
        shared = others[inside].sum(axis=0)
        held = shared >= (1 - STRAYS) * size[kept]
        if (shared >= (1 - STRAYS) * size[index]).any() or held.any() != (turn >= len(ranked)):
            continue
        if (shared < CONTAINED * size[kept])[held].any():
            continue
        beside, markers = others[:, ~held], cloud.profiles[:, rise[:, index] > 0]
        # A set that is merely what those beside it leave over earns a place, to show its markers.
        apart = beside[inside].any(axis=1).mean() <= APART
        if (
            (apart or tests[index].separation >= CLEAN)
            and _is_new(inside, known if apart else np.c_[known, beside])
            and (
                _are_kin(markers, others[:, held], inside)
                if held.any()
                else _is_one_kind(markers, inside, members[:, ranked])
            )
        ):
            kept = [other for other, inner in zip(kept, held) if not inner] + [index]
    return sorted(kept, key=lambda index: -size[index])


def _is_new(inside: Bools, others: Bools) -> bool:
    pattern = pattern_numbers(others)
    expected = (np.bincount(pattern, inside) / np.bincount(pattern))[pattern]
    return bool((inside - expected).var() >= MIN_NOVELTY * inside.var())


def _is_one_kind(markers: Floats, whole: Bools, sets: Bools) -> bool:
    """Whether none of the sets cuts the whole into two large parts that have nothing in common."""
    shared, size = sets[whole].sum(axis=0), sets.sum(axis=0)
    parts = (shared >= (1 - STRAYS) * size) & (abs(shared / whole.sum() - 0.5) <= 0.5 - STRAYS)
    return all(_are_kin(markers, part[:, None], whole) for part in sets.T[parts])


def _are_kin(profiles: Floats, parts: Bools, whole: Bools) -> bool:
    """Whether the parts of a whole, with what they leave of it, have the same features raised."""
    sides = np.c_[
        parts & (parts.sum(axis=1, keepdims=True) == 1), whole & ~parts.any(axis=1), ~whole
    ].T.astype(np.float32)
    sizes = sides.sum(axis=1, keepdims=True)
    means = sides @ profiles / sizes.clip(min=1)
    raised = directions((means[:-1] - means[-1]).clip(min=0))
    pairs = np.triu(sizes[:-1] * sizes[:-1].T, 1)
    return bool((raised @ raised.T * pairs).sum() >= SHARED * pairs.sum())
