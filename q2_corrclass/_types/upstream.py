"""Types of other plugins, some of which not every QIIME 2 has."""

from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from operator import or_
from typing import Any

import q2_types.feature_table as tables
from q2_types.feature_data import FeatureData
from q2_types.feature_table import FeatureTable
from qiime2.plugin import Plugin, SemanticType

# q2-types has this type from 2026 on, and registering a type twice is an error.
Unconstrained = getattr(tables, "Unconstrained", None) or SemanticType(
    "Unconstrained", variant_of=FeatureTable.field["content"]
)
_CONTENTS = (
    "Frequency RelativeFrequency Composition PresenceAbsence PercentileNormalized Normalized"
)
_contents = [getattr(tables, name) for name in _CONTENTS.split() if hasattr(tables, name)]
AnyTable = FeatureTable[reduce(or_, _contents) | Unconstrained]


def _find(name: str) -> Any:
    """A type that began in q2-sample-classifier, wherever it lives now, or None."""
    homes = ("q2_types.feature_data", "q2_types.sample_data", "q2_sample_classifier")
    found = (getattr(import_module(home), name, None) for home in homes if find_spec(home))
    return next(filter(None, found), None)


Importance, ClassifierPredictions, Probabilities = map(
    _find, ("Importance", "ClassifierPredictions", "Probabilities")
)
CAN_PREDICT = all((Importance, ClassifierPredictions, Probabilities))
# Where it is missing, an optional input can still name it: no artifact will have that type.
Importance = Importance or SemanticType("Importance", variant_of=FeatureData.field["type"])


def register_unconstrained(plugin: Plugin) -> None:
    if not hasattr(tables, "Unconstrained"):
        plugin.register_semantic_types(Unconstrained)
        plugin.register_artifact_class(
            FeatureTable[Unconstrained],
            tables.BIOMV210DirFmt,
            description="A feature table of any real values, such as centred log-ratios.",
        )
