"""Settings among the parameters of an action or an estimator."""

from collections.abc import Mapping
from typing import Any


def settings_from(kind: Any, parameters: Mapping[str, Any]) -> Any:
    """A dataclass of settings, filled from the parameters of the same names."""
    return kind(**{name: parameters[name] for name in kind.__dataclass_fields__})
