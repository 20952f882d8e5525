"""Stored models as scikit-learn estimators, and back."""

from typing import Any

from qiime2.plugin import Plugin

from .._estimators.classifier import CorrelationClassifier
from .._estimators.mixture import CommunityTypes
from .._estimators.subgroups import SubgroupDiscovery
from .._storage.model_file import load_model, save_model
from .records import CorrelationClassifierDirFmt, SubgroupModelDirFmt


def register_estimators(plugin: Plugin) -> None:
    _register(plugin, CorrelationClassifier, CorrelationClassifierDirFmt)
    _register(plugin, SubgroupDiscovery, SubgroupModelDirFmt)
    _register(plugin, CommunityTypes, SubgroupModelDirFmt)


def _register(plugin: Plugin, estimator: Any, fmt: Any) -> None:
    def write(fitted: Any) -> Any:
        from sklearn.utils.validation import check_is_fitted

        check_is_fitted(fitted)
        folder = fmt()
        save_model(fitted._to_record(), folder.path)
        return folder

    def read(folder: Any) -> Any:
        return estimator._from_record(load_model(fmt.record, folder.path))

    for source, target, function in ((estimator, fmt, write), (fmt, estimator, read)):
        function.__annotations__ = {"data": source, "return": target}
        plugin.register_transformer(function)
