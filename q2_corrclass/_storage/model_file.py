"""A tree of records, kept as a JSON manifest and one archive of plain arrays.

Loading follows the annotations of the class that the caller names, so a file can only fill in
numbers and text: it never chooses what code runs. A field may be an array, a scalar, a `Literal`,
a `tuple[X, ...]`, a record, the base class of some records, or a union of records and None.

Arrays and tuples may name their sizes, as in `Annotated[Floats, "features", "classes"]`. A name
means one size throughout a record and everything it holds. A name that first appears inside a
held record is local to it. A number in place of a name fixes the size, and None leaves it free.
"""

import json
import math
import types
import zipfile
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import numpy as np

from .._core.schema import NAMES, RECORDS, MayBeMissing
from .._core.settings import hints, number_limits
from . import version_1

Record = TypeVar("Record")

MIGRATIONS = (version_1.upgrade,)  # each takes a version's content to the next version's
FORMAT_VERSION = len(MIGRATIONS) + 1
MANIFEST = "manifest.json"
ARRAYS = "arrays.npz"


def encode(value: Any, arrays: dict[str, Any]) -> Any:
    """A record as JSON's own types. Its arrays go into `arrays`."""
    if isinstance(value, str):
        return value
    if type(value) in NAMES:
        kind, renamed = NAMES[type(value)]
        fields = {renamed.get(n, n): encode(getattr(value, n), arrays) for n in hints(type(value))}
        return {"kind": kind, "fields": fields}
    if isinstance(value, np.ndarray):
        arrays[name := f"a{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def decode(record: type[Record], content: Any) -> Record:
    """The reverse, once its arrays are back in their places. Everything is checked."""
    return _read(content, record, {}, "the content")


def save_model(model: Any, folder: Path) -> None:
    arrays: dict[str, Any] = {}
    manifest = {"format_version": FORMAT_VERSION, "content": encode(model, arrays)}
    (folder / MANIFEST).write_text(json.dumps(manifest, allow_nan=False), encoding="utf-8")
    np.savez(folder / ARRAYS, **arrays)


def load_model(record: type[Record], folder: Path) -> Record:
    """Read a record of any version so far. The ValueError says whether it is damaged or too new."""
    try:
        text = (folder / MANIFEST).read_text(encoding="utf-8")
        version = json.loads(text)["format_version"]
        _expect(type(version) is int and version >= 1, "its format version is not valid")
        if version <= FORMAT_VERSION:
            with zipfile.ZipFile(folder / ARRAYS) as archive:
                arrays = _Arrays(archive, (folder / ARRAYS).stat().st_size)
                content = json.loads(text, object_hook=arrays)["content"]
            for upgrade in MIGRATIONS[version - 1 :]:
                content = upgrade(content)
            return decode(record, content)
    except Exception as error:  # whatever a bad file trips, in any parser or check
        raise ValueError(
            f"This file is damaged and cannot be used: {error}. "
            "Restore it from a copy, or run the action that made it again."
        ) from error
    raise ValueError(
        f"This file has format version {version}, which is newer than this q2-corrclass reads "
        f"(version {FORMAT_VERSION}). Upgrade q2-corrclass."
    )


class _Arrays:
    """Puts each array in the place of its name."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self.archive = archive
        self.unread = size  # arrays are stored uncompressed, so together they fit in the file

    def __call__(self, node: dict[str, Any]) -> Any:
        if node.keys() != {"array"}:
            return node
        with self.archive.open(f"{node['array']}.npy") as stream:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            _expect(dtype.kind in "bif", "an array is not of plain numbers")
            self.unread -= abs(math.prod(shape)) * dtype.itemsize
            _expect(self.unread >= 0, "an array is declared larger than the file")
            stream.seek(0)
            return np.lib.format.read_array(stream, allow_pickle=False)


def _read(value: Any, hint: Any, sizes: dict[str, int], name: str) -> Any:
    hint, limits = number_limits(hint)
    origin, args = get_origin(hint), get_args(hint)
    _expect(limits is None or value is None or limits.holds(value), f"{name} is out of range")
    if origin is Annotated:
        return _sized(value, args[0], args[1:], sizes, name)
    if origin in (Union, types.UnionType):
        options = tuple(option for option in args if option is not type(None))
        if value is None and len(options) < len(args):
            return None
        if len(options) == 1:
            return _read(value, options[0], sizes, name)
        return _record(value, options, dict(sizes), name)
    if origin is tuple:
        _expect(isinstance(value, list), f"{name} is not a list")
        if args[0] is str:  # IDs, which can be very many
            _expect(all(type(item) is str for item in value), f"{name} is not all text")
            return tuple(value)
        return tuple(_read(item, args[0], sizes, name) for item in value)
    if origin is Literal:
        _expect(value in args, f"{name} is not one of {args}")
    elif hint is float:
        _expect(type(value) in (int, float) and math.isfinite(value), f"{name} is not a number")
    elif hint in (int, bool, str):
        _expect(type(value) is hint, f"{name} is of the wrong type")
    else:
        return _record(value, (hint,), dict(sizes), name)
    return value


def _record(value: Any, allowed: tuple[type, ...], sizes: dict[str, int], name: str) -> Any:
    record = RECORDS.get(value["kind"], object)
    _expect(issubclass(record, allowed), f"{name} is of the wrong kind")
    fields, renamed = hints(record), NAMES[record][1]
    own = {renamed.get(field, field): field for field in fields}
    _expect(value["fields"].keys() <= own.keys(), f"{name} has fields that are not known")
    # A record's own sizes come first, so that they bind the records that it holds.
    given = sorted(value["fields"].items(), key=lambda item: _holds_record(item[1]))
    return record(**{own[key]: _read(item, fields[own[key]], sizes, key) for key, item in given})


def _holds_record(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)


def _sized(value: Any, hint: Any, marks: tuple, sizes: dict[str, int], name: str) -> Any:
    axes = [mark for mark in marks if mark is not MayBeMissing]
    if get_origin(hint) is not np.ndarray:
        _match((len(value),), axes, sizes, name)
        return _read(value, hint, sizes, name)
    scalar = get_args(get_args(hint)[1])[0]
    _expect(value.dtype.kind == np.dtype(scalar).kind, f"{name} is of the wrong type")
    if value.dtype.kind == "f":
        sound = ~np.isinf(value) if MayBeMissing in marks else np.isfinite(value)
        _expect(bool(sound.all()), f"{name} has values that are not finite")
    _match(value.shape, axes, sizes, name)
    return value


def _match(shape: tuple[int, ...], axes: list, sizes: dict[str, int], name: str) -> None:
    _expect(len(shape) == len(axes), f"{name} has the wrong shape")
    for size, axis in zip(shape, axes):
        wanted = sizes.setdefault(axis, size) if isinstance(axis, str) else axis
        _expect(wanted in (None, size), f"{name} has the wrong shape")


def _expect(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
