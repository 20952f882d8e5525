"""The plugin's entry point. Every module of `_registration` registers a family of actions."""

from importlib import import_module
from pkgutil import iter_modules

from . import _registration
from ._registration import predicting
from ._registration.plugin import plugin
from ._types.upstream import CAN_PREDICT

for _package in (_registration, predicting) if CAN_PREDICT else (_registration,):
    for _module in iter_modules(_package.__path__):
        import_module(f"{_package.__name__}.{_module.name}")

__all__ = ["plugin"]
