"""The kinds of feature table that the actions take."""

import q2_types.feature_table as upstream
from q2_types.feature_table import (
    Composition,
    FeatureTable,
    Frequency,
    PresenceAbsence,
    RelativeFrequency,
)
from qiime2.plugin import Plugin, SemanticType

# q2-types has this type from 2026 on, and registering a type twice is an error.
Unconstrained = getattr(upstream, "Unconstrained", None) or SemanticType(
    "Unconstrained", variant_of=FeatureTable.field["content"]
)

AnyTable = FeatureTable[
    Frequency | RelativeFrequency | Composition | PresenceAbsence | Unconstrained
]


def register_unconstrained(plugin: Plugin) -> None:
    if not hasattr(upstream, "Unconstrained"):
        plugin.register_semantic_types(Unconstrained)
        plugin.register_artifact_class(
            FeatureTable[Unconstrained],
            upstream.BIOMV210DirFmt,
            description="A feature table of any real values, such as centred log-ratios.",
        )
