"""The plugin's entry point. Importing a family of actions registers it."""

from ._registration import classifier, comparison, composition, subgroups  # noqa: F401
from ._registration.plugin import plugin

__all__ = ["plugin"]
