"""Readable names for features."""

from collections.abc import Sequence

import pandas as pd

from .._text import count, some
from .page import Page


def add_missed(page: Page, missed: tuple[str, ...]) -> None:
    if missed:
        page.text(
            f"The table lacks {count(len(missed), 'feature')} that the model relies on most: "
            f"{some(missed, len(missed))}. They were taken as absent from every sample, which can "
            "push all the samples one way. If they have other IDs here, rename them and predict "
            "again.",
            "warning",
        )


def require_taxa(features: Sequence[str], taxonomy: pd.DataFrame | None) -> None:
    if taxonomy is not None and len(features) and not taxonomy.index.isin(features).any():
        raise ValueError(
            f"The taxonomy has none of these features: {some(features, 3)}. "
            "Give the taxonomy of this table, or none."
        )


def taxon_names(features: Sequence[str], taxonomy: pd.DataFrame | None) -> list[str]:
    """Each feature's most specific named rank, or "" if the taxonomy gives it none."""
    if taxonomy is None:
        return [""] * len(features)
    return [_lowest_rank(found) for found in taxonomy["Taxon"].reindex(list(features)).fillna("")]


def short_names(features: Sequence[str], taxonomy: pd.DataFrame | None) -> list[str]:
    """For an axis: the taxon, or else the ID, which in a collapsed table is itself a lineage."""
    taxa = taxon_names(features, taxonomy)
    return [taxon or _lowest_rank(feature) or feature for taxon, feature in zip(taxa, features)]


def _lowest_rank(lineage: str) -> str:
    ranks = [rank.strip() for rank in lineage.split(";")]
    named = [rank for rank in ranks if rank and not rank.endswith("__")]
    if len(named) > 1 and named[-1].startswith("s__") and named[-2][3:] not in named[-1]:
        return " ".join(named[-2:])  # a species epithet says little without its genus
    return named[-1] if named else ""
