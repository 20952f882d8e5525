"""A conclusion, as a page states it and as `findings.tsv` records it."""

from dataclasses import dataclass
from typing import Literal

from .._text import count, missing_terms, some

Verdict = Literal["yes", "no", "cannot tell"]


@dataclass(frozen=True)
class Finding:
    """A `conclusion` opens the page, with every `caveat` that could overturn it. A `detail` is
    told in its own section."""

    name: str
    verdict: Verdict
    text: str
    role: Literal["conclusion", "caveat", "detail"] = "detail"


def missing_features(missed: tuple[str, ...]) -> list[Finding]:
    """For a new table that lacks features which its model relies on."""
    text = (
        f"The table lacks {count(len(missed), 'feature')} that the model relies on most: "
        f"{some(missed, len(missed))}. They were taken as absent from every sample, which can push "
        "all the samples one way. If they have other IDs here, rename them and predict again."
    )
    return [Finding("missing features", "yes", text, "caveat")] if missed else []


def blank_classes(classes: tuple[str, ...]) -> list[Finding]:
    """For classes whose names say that the class is not known."""
    terms = missing_terms(classes)
    text = (
        f"Samples labelled {some(terms)} were taken as a class of their own. If that only means "
        "that their class is not known, blank those cells and run again."
    )
    return [Finding("blank classes", "yes", text, "caveat")] if terms else []
