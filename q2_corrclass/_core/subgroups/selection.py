"""Which of the distinct candidates add something to the rest."""

from collections.abc import Callable

import numpy as np

from ..arrays import Bools, Floats, Ints
from .distinct import Cloud
from .hierarchy import CONTAINED
from .neighbours import directions, mixing
from .patterns import pattern_numbers

MIXING_FLOOR = 0.01  # differences in mixing below this do not decide between candidates
STRAYS = 0.25  # of a set may be on the wrong side, and it still counts as inside or outside another
APART = 1 / 3  # of a set may be in others before they settle their boundaries, and no more
MIN_NOVELTY = 1 / 3  # of a membership's variance, left over by the patterns so far
CLEAN = 6.0  # standard deviations: no cut through a blurred cloud leaves its sides so far apart
LINKED = 0.55  # of the links that leave the parts of a whole: clearly most
SHARED = 0.15  # the cosine between the rises of two sets that are of one kind


def select(
    cloud: Cloud,
    members: Bools,
    rise: Floats,
    neighbours: Ints,
    known: Bools,
    bridges: Callable[[int], bool],
) -> list[int]:
    """The columns of `members` to keep, the largest first. None lies inside another: that is left
    to the search within it. `bridges` tells the columns that only lead to samples elsewhere."""
    tests = cloud.test(members)

    def merit(index: int) -> float:
        """Weighting fully by size would favour unions of unrelated subgroups."""
        inside = members[:, index]
        strength = inside.std() * tests[index].separation ** 2 * np.square(rise[:, index]).sum()
        return strength / (mixing(inside, neighbours) + MIXING_FLOOR)

    def fits(index: int, beside: Bools) -> bool:
        """A set that is merely what those beside it leave over has a place, to show its markers."""
        inside = members[:, index]
        apart = beside[inside].any(axis=1).mean() <= APART
        return (
            (apart or tests[index].separation >= CLEAN)
            and _is_new(inside, known if apart else np.c_[known, beside])
            and not bridges(index)
        )

    ranked = sorted(
        (i for i, test in enumerate(tests) if test.verdict == "yes"), key=merit, reverse=True
    )
    size, shared = members.sum(axis=0), members.T.astype(float) @ members
    holds = shared >= (1 - STRAYS) * size  # the row holds the column
    kept: list[int] = []
    for index in ranked:
        parts = members[:, [i for i in ranked if holds[index, i] and not holds[i, index]]]
        if (
            not (holds | holds.T)[index, kept].any()
            and fits(index, members[:, kept])
            and _is_one_kind(cloud.profiles, members[:, index], parts)
        ):
            kept.append(index)
    # A set may take the place of some that it holds, if they belong together. One of most of the
    # samples may not: it is often no more than "not the others".
    first = set(kept)
    for index in sorted((i for i in ranked if 2 * size[i] <= len(members)), key=size.__getitem__):
        held = [i for i in kept if holds[index, i]]
        beside, whole = [i for i in kept if i not in held], members[:, index]
        if (
            held
            and first.issuperset(held)
            and not holds[kept, index].any()
            and (shared[index, held] >= CONTAINED * size[held]).all()
            and fits(index, members[:, beside])
            and (
                _are_kin(cloud.profiles, members[:, held], whole)
                or _are_linked(neighbours, members[:, held], whole)
            )
        ):
            kept = [*beside, index]
    return sorted(kept, key=lambda index: -size[index])


def _is_new(inside: Bools, others: Bools) -> bool:
    pattern = pattern_numbers(others)
    expected = (np.bincount(pattern, inside) / np.bincount(pattern))[pattern]
    return bool((inside - expected).var() >= MIN_NOVELTY * inside.var())


def _is_one_kind(profiles: Floats, whole: Bools, parts: Bools) -> bool:
    """Whether few of its samples are in parts that have nothing in common with the rest of it."""
    if not parts.size:
        return True
    first, rest = np.split(_raised(profiles, np.c_[parts, whole[:, None] & ~parts], whole), 2)
    return bool(parts[whole][:, (first * rest).sum(axis=1) < SHARED].any(axis=1).mean() <= STRAYS)


def _are_linked(neighbours: Ints, parts: Bools, whole: Bools) -> bool:
    """Whether the samples' neighbours outside their own part are mostly in the same whole."""
    part = np.where(whole, pattern_numbers(parts), -1)
    leaving = part[neighbours[whole]][part[neighbours[whole]] != part[whole, None]]
    return bool(np.count_nonzero(leaving >= 0) > LINKED * len(leaving))


def _are_kin(profiles: Floats, parts: Bools, whole: Bools) -> bool:
    """Whether the parts of a whole, with what they leave of it, have the same features raised."""
    sides = np.c_[parts & (parts.sum(axis=1, keepdims=True) == 1), whole & ~parts.any(axis=1)]
    raised, sizes = _raised(profiles, sides, whole), sides.sum(axis=0)
    pairs = np.triu(np.outer(sizes, sizes), 1)
    return bool((raised @ raised.T * pairs).sum() >= SHARED * pairs.sum())


def _raised(profiles: Floats, parts: Bools, whole: Bools) -> Floats:
    """The direction in which each part rises above the samples outside, beyond its error."""
    sides = np.c_[parts, ~whole].T.astype(np.float32)
    sizes = sides.sum(axis=1, keepdims=True).clip(min=1)
    means, squares = (sides @ cells / sizes for cells in (profiles, np.square(profiles)))
    errors = np.sqrt((squares - means**2).clip(min=0) / sizes)
    return directions((means[:-1] - means[-1] - errors[:-1] - errors[-1]).clip(min=0))
