"""A conclusion, as a page states it and as `findings.tsv` records it."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["yes", "no", "cannot tell"]


@dataclass(frozen=True)
class Finding:
    """A `conclusion` opens the page, with every `caveat` that could overturn it. A `detail` is
    told in its own section."""

    name: str
    verdict: Verdict
    text: str
    role: Literal["conclusion", "caveat", "detail"] = "detail"
