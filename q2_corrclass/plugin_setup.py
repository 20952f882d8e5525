"""The plugin's entry point. Importing a family of actions registers it."""

from ._registration import classifier, comparison, composition, subgroups  # noqa: F401
from ._registration.plugin import plugin
from ._types.upstream import CAN_PREDICT

if CAN_PREDICT:
    from ._registration import predictions  # noqa: F401

__all__ = ["plugin"]
