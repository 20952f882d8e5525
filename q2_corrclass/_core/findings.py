"""A conclusion, as a page states it and as `findings.tsv` records it."""

from dataclasses import dataclass
from typing import Literal

from .._text import count, some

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
