"""Sort microbiome samples into groups: a QIIME 2 plugin and scikit-learn estimators."""

from importlib import import_module

__version__ = "0.2.0"

# Estimators load on first use, because every `qiime` command imports this package.
_ESTIMATORS = {
    "CLRTransformer": "transformer",
    "CommunityTypes": "mixture",
    "CorrelationClassifier": "classifier",
    "SubgroupDiscovery": "subgroups",
}
__all__ = list(_ESTIMATORS)


def __getattr__(name: str) -> type:
    if name not in _ESTIMATORS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"._estimators.{_ESTIMATORS[name]}", __name__), name)
