"""Settings whose limits are declared once, for the core, the estimators and QIIME 2's forms."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from numbers import Integral, Real
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints


@dataclass(frozen=True)
class Between:
    """Marks a number's range. Its ends are allowed unless it is `strict`."""

    low: float
    high: float = math.inf
    strict: bool = False

    def holds(self, value: float) -> bool:
        return self.low < value < self.high if self.strict else self.low <= value <= self.high

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"of {self.low} or more"
        return f"{'strictly ' * self.strict}between {self.low} and {self.high}"


Seed = Annotated[int, Between(0, 2**32 - 1)]
Fraction = Annotated[float, Between(0, 1)]


class Settings:
    """The base of frozen dataclasses whose `Literal` and `Between` fields are checked."""

    def __post_init__(self) -> None:
        for name, hint in hints(type(self)).items():
            value = getattr(self, name)
            if get_origin(hint) is Literal and value not in get_args(hint):
                raise ValueError(f"{name} must be one of {get_args(hint)}, not {value!r}.")
            kind, limits = number_limits(hint)
            if limits is None or (value is None and type(None) in get_args(kind)):
                continue
            noun, number = ("number", Real) if is_real(kind) else ("whole number", Integral)
            if not (isinstance(value, number) and limits.holds(value)):  # type: ignore[arg-type]
                raise ValueError(f"{name} must be a {noun} {limits}, not {value!r}.")


def is_real(kind: Any) -> bool:
    return float in (kind, *get_args(kind))


def number_limits(hint: Any) -> tuple[Any, Between | None]:
    if get_origin(hint) is Annotated and isinstance(get_args(hint)[-1], Between):
        return get_args(hint)[0], get_args(hint)[-1]
    return hint, None


def _hints(record: Any) -> dict[str, Any]:
    found = get_type_hints(record, include_extras=True)
    return {field.name: found[field.name] for field in fields(record)}


hints: Callable[[Any], dict[str, Any]] = cache(_hints)  # the annotations of a dataclass's fields
