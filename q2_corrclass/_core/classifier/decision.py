"""From probabilities for equally common classes to a class, at a prevalence or a cut-off."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ..._text import some
from ..arrays import Floats, Ints
from ..schema import stored
from ..settings import Between

ROUNDING = 0.011  # by which prevalences may miss a sum of 1, as three times 0.33 do


@stored("decision")
@dataclass(frozen=True)
class Decision:
    """By default, the likeliest class."""

    prevalences: Annotated[Floats, None] | None = None
    cutoff: Annotated[float | None, Between(0, 1, strict=True)] = None
    positive: int = 0  # the one of two classes that is called at the cut-off or above

    def check(self, classes: int) -> None:
        given = self.prevalences
        if given is not None and (len(given) != classes or (given <= 0).any()):
            raise ValueError("its prevalences do not fit its classes")
        if self.cutoff is not None and (classes != 2 or self.positive not in (0, 1)):
            raise ValueError("its cut-off does not fit its classes")

    def probabilities(self, scores: Floats) -> Floats:
        if self.prevalences is None:
            return scores
        return scores * self.prevalences / (scores @ self.prevalences)[:, None]

    def boundary(self) -> float:
        """Of two classes: the log-odds of the first, for equal classes, at which the call turns."""
        if self.cutoff is not None:
            return float(np.log(self.cutoff / (1 - self.cutoff)) * (1 - 2 * self.positive))
        return 0.0 if self.prevalences is None else float(np.diff(np.log(self.prevalences))[0])

    def choose(self, scores: Floats) -> Ints:
        if self.cutoff is None:
            return self.probabilities(scores).argmax(axis=1)
        return np.where(scores[:, self.positive] >= self.cutoff, self.positive, 1 - self.positive)


def decide(
    classes: tuple[str, ...],
    calibrated: bool,
    prevalences: list[str] | None,
    cutoff: float | None,
    positive_class: str | None,
) -> Decision:
    """`prevalences` are written as 'class=0.1'. One class may be left to take the rest."""
    if (cutoff is None) != (positive_class is None):
        raise ValueError(
            "Give cutoff and positive_class together: a sample is called positive_class when its "
            f"probability of that class reaches the cutoff. The classes are {some(classes)}."
        )
    if positive_class is not None:
        if prevalences or len(classes) != 2:
            raise ValueError(
                "A cutoff needs a classifier of two classes, and no prevalences. This one has "
                f"{some(classes)}. Give either prevalences or a cutoff; with more than two "
                "classes, give prevalences."
            )
        return Decision(None, cutoff, _position(positive_class, classes))
    if prevalences and not calibrated:
        raise ValueError(
            "The published rule's probabilities are not calibrated, so prevalences cannot be "
            "applied to them. Give a cutoff, or fit with the calibrated rule."
        )
    return Decision(_read_prevalences(prevalences, classes) if prevalences else None)


def _read_prevalences(entries: list[str], classes: tuple[str, ...]) -> Floats:
    found = np.full(len(classes), np.nan)
    for entry in entries:
        name, equals, number = entry.rpartition("=")
        try:
            value = float(number)
        except ValueError:
            value = np.nan
        if not (equals and 0 < value < 1 and np.isnan(found[_position(name.strip(), classes)])):
            raise ValueError(
                f"The prevalence '{entry}' cannot be used. Name each class once, with a fraction "
                f"above 0 and below 1, as in '{classes[0]}=0.1'."
            )
        found[classes.index(name.strip())] = value
    unnamed, total = np.isnan(found), np.nansum(found)
    if unnamed.sum() > 1 or (total >= 1 if unnamed.any() else abs(total - 1) > ROUNDING):
        raise ValueError(
            f"The prevalences add up to {total:g} over {(~unnamed).sum()} of the {len(classes)} "
            "classes. Give all so that they add up to 1, or all but one, which takes the rest."
        )
    found[unnamed] = 1 - total
    return found / found.sum()


def _position(name: str, classes: tuple[str, ...]) -> int:
    if name not in classes:
        raise ValueError(f"The classifier has no class '{name}'. Choose among {some(classes, 20)}.")
    return classes.index(name)
