"""The names under which records are stored, which stay when the code's own names change."""

from collections.abc import Callable
from typing import TypeVar

Record = TypeVar("Record", bound=type)

RECORDS: dict[str, type] = {}
NAMES: dict[type, tuple[str, dict[str, str]]] = {}


def stored(name: str, /, **renamed: str) -> Callable[[Record], Record]:
    """Lets a frozen dataclass be stored as the record `name`.

    After renaming a field, give its stored name here, as `new_name="stored_name"`. A field with a
    default may be absent from a file, so adding one needs no migration.
    """

    def register(record: Record) -> Record:
        RECORDS[name], NAMES[record] = record, (name, renamed)
        return record

    return register


class MayBeMissing:
    """Marks a float array in which NaN means "no value": `Annotated[Floats, "n", MayBeMissing]`."""


def check_names(names: tuple[str, ...], what: str, least: int = 1, most: float = 2**63) -> None:
    if not least <= len(set(names)) == len(names) <= most:
        raise ValueError(f"its {what} are too few, too many or repeated")
