"""Readable names for features."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from .._text import some
from .labels import numbered

SEPARATOR = re.compile(r"[|;]")
PREFIX = re.compile(r"^([a-z]{1,2}|D_\d+)__")
CONFIDENCE = re.compile(r"\(\d+(\.\d+)?\)\s*$")  # as mothur appends it
UNINFORMATIVE = re.compile(
    r"^(_*|na|nan|none|other|root|bacterium|ambiguous_taxa|incertae[ _]sedis)$"
    r"|^(un(cultured|identified|known|classified|assigned))|(_unclassified|metagenome)$",
    re.IGNORECASE,
)
HASH_LENGTH, HASH_SHOWN = 20, 6  # an ID this long is a hash or a sequence, and is cut


def require_taxa(features: Sequence[str], taxonomy: pd.DataFrame | None) -> None:
    if taxonomy is not None and len(features) and not taxonomy.index.isin(features).any():
        raise ValueError(
            f"The taxonomy has none of these features: {some(features, 3)}. "
            "Give the taxonomy of this table, or none."
        )


def taxon_names(features: Sequence[str], taxonomy: pd.DataFrame | None) -> list[str]:
    """Each feature's lowest informative taxon, or "" if neither the taxonomy nor its ID has one."""
    lineages = [feature if SEPARATOR.search(feature) else "" for feature in features]
    if taxonomy is not None:
        given = taxonomy["Taxon"].reindex(list(features)).fillna("")
        lineages = [lineage or own for lineage, own in zip(given, lineages)]
    return [_lowest_taxon(lineage) for lineage in lineages]


def short_names(features: Sequence[str], taxonomy: pd.DataFrame | None) -> list[str]:
    """Labels for a figure or a table: the taxon, with enough of the ID to tell features apart."""
    distinct = list(dict.fromkeys(features))
    taxa = taxon_names(distinct, taxonomy)
    repeats, labels = Counter(taxa), []
    for feature, taxon in zip(distinct, taxa):
        if taxon and not SEPARATOR.search(feature):
            short = _hashed(feature)[:HASH_SHOWN] if len(feature) >= HASH_LENGTH else feature
            labels.append(taxon if feature in taxon else f"{taxon} ({short})")
        elif taxon and feature.endswith("_unclassified"):  # not the whole taxon, but its remainder
            labels.append(f"{taxon} (unclassified)")
        elif taxon and repeats[taxon] > 1:
            last = SEPARATOR.split(feature.strip("|; "))[-1].strip()
            labels.append(taxon if last in taxon else f"{taxon} ({last})")
        else:
            labels.append(taxon or feature)
    unique = dict(zip(distinct, numbered(labels)))
    return [unique[feature] for feature in features]


def _hashed(feature: str) -> str:
    """Sequences all start alike, so one stands as the ID that QIIME 2's denoisers would give it."""
    if set(feature.upper()) - set("ACGTN"):
        return feature
    return hashlib.md5(feature.encode(), usedforsecurity=False).hexdigest()


def _lowest_taxon(lineage: str) -> str:
    ranks = [CONFIDENCE.sub("", rank).strip() for rank in SEPARATOR.split(lineage)]
    if len(ranks) == 2 and "|" in lineage and not PREFIX.match(ranks[0]):
        return lineage  # a function and the taxon that carries it, of which neither can go
    names = [(rank, PREFIX.sub("", rank)) for rank in ranks if not rank.startswith(("sh__", "t__"))]
    named = [(rank, name) for rank, name in names if not UNINFORMATIVE.search(name)]
    if not named:
        return ""
    (above, genus), (rank, name) = ([("", "")] + named)[-2:]
    epithet = rank.startswith("s__") and name[0].islower() and genus not in name
    return f"{above} {rank}" if epithet else rank  # an epithet says little without its genus
