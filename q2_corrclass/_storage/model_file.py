"""A tree of frozen dataclasses, kept as a JSON manifest and one archive of plain arrays.

Loading follows the annotations of the class that the caller names, so a file can only fill in
numbers and text: it never chooses what code runs. A field may be an array, a scalar, a `Literal`,
a dataclass, a `tuple[X, ...]`, or a union of dataclasses and None.

Arrays and tuples may name their sizes, as in `Annotated[Floats, "features", "classes"]`. A name
means one size throughout a dataclass and everything it holds. A name that first appears inside a
held dataclass is local to it. A number in place of a name fixes the size, and None leaves it free.
"""

import dataclasses
import json
import math
import types
import zipfile
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

Model = TypeVar("Model")

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
ARRAYS = "arrays.npz"


def save_model(model: Any, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, str):
            return value
        if dataclasses.is_dataclass(value):
            fields = {f.name: encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
            return {"kind": type(value).__name__, "fields": fields}
        if isinstance(value, np.ndarray):
            name = f"a{len(arrays)}"
            arrays[name] = value
            return {"array": name}
        if isinstance(value, tuple):
            return [encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    manifest = {"format_version": FORMAT_VERSION, "content": encode(model)}
    (folder / MANIFEST).write_text(json.dumps(manifest, allow_nan=False), encoding="utf-8")
    np.savez(folder / ARRAYS, **arrays)


def load_model(kind: type[Model], folder: Path) -> Model:
    """Read and check a stored `kind`. The ValueError says whether it is damaged or too new."""
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        version = manifest["format_version"]
        _expect(type(version) is int and version >= 1, "its format version is not valid")
        if version <= FORMAT_VERSION:
            with zipfile.ZipFile(folder / ARRAYS) as archive:
                reader = _Reader(archive, (folder / ARRAYS).stat().st_size)
                return reader.read(manifest["content"], kind, {}, "the content")
    except Exception as error:  # whatever a bad file trips, in any parser or check
        raise ValueError(
            f"This file is damaged and cannot be used: {error}. "
            "Restore it from a copy, or run the action that made it again."
        ) from error
    raise ValueError(
        f"This file has format version {version}, which is newer than this q2-corrclass reads "
        f"(version {FORMAT_VERSION}). Upgrade q2-corrclass."
    )


class MayBeMissing:
    """Marks a float array in which NaN means "no value": `Annotated[Floats, "n", MayBeMissing]`."""


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self.archive = archive
        self.unread = size  # arrays are stored uncompressed, so together they fit in the file

    def read(self, value: Any, hint: Any, sizes: dict[str, int], name: str) -> Any:
        origin, args = get_origin(hint), get_args(hint)
        if origin is Annotated:
            return self._sized(value, args[0], args[1:], sizes, name)
        if origin is np.ndarray:
            return self._sized(value, hint, (), sizes, name)
        if origin in (Union, types.UnionType):
            return self.read(value, _member(value, args, name), sizes, name)
        if origin is tuple:
            _expect(isinstance(value, list), f"{name} is not a list")
            if args[0] is str:  # IDs, which can be very many
                _expect(all(type(item) is str for item in value), f"{name} is not all text")
                return tuple(value)
            return tuple(self.read(item, args[0], sizes, name) for item in value)
        if dataclasses.is_dataclass(hint):
            return self._dataclass(value, hint, dict(sizes))
        if origin is Literal:
            _expect(value in args, f"{name} is not one of {args}")
        elif hint is float:
            _expect(type(value) in (int, float) and math.isfinite(value), f"{name} is not a number")
        else:
            _expect(type(value) is hint, f"{name} is of the wrong type")
        return value

    def _dataclass(self, value: Any, kind: Any, sizes: dict[str, int]) -> Any:
        hints = _hints(kind)
        names = [field.name for field in dataclasses.fields(kind)]
        _expect(value["kind"] == kind.__name__, f"it does not hold a {kind.__name__}")
        _expect(set(value["fields"]) == set(names), f"{kind.__name__} has the wrong fields")
        # A dataclass's own sizes come first, so that they bind the dataclasses it holds.
        names.sort(key=lambda name: _holds_dataclass(hints[name]))
        return kind(**{n: self.read(value["fields"][n], hints[n], sizes, n) for n in names})

    def _sized(self, value: Any, hint: Any, marks: tuple, sizes: dict[str, int], name: str) -> Any:
        axes = [mark for mark in marks if mark is not MayBeMissing]
        if get_origin(hint) is not np.ndarray:
            items = self.read(value, hint, sizes, name)
            _match((len(items),), axes, sizes, name)
            return items
        array = self._array(value["array"], name)
        scalar = get_args(get_args(hint)[1])[0]
        _expect(array.dtype.kind == np.dtype(scalar).kind, f"{name} is of the wrong type")
        if array.dtype.kind == "f":
            sound = ~np.isinf(array) if MayBeMissing in marks else np.isfinite(array)
            _expect(bool(sound.all()), f"{name} has values that are not finite")
        if axes:
            _match(array.shape, axes, sizes, name)
        return array

    def _array(self, key: str, name: str) -> np.ndarray:
        with self.archive.open(f"{key}.npy") as stream:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
            _expect(dtype.kind in "bif", f"{name} is not an array of plain numbers")
            self.unread -= abs(math.prod(shape)) * dtype.itemsize
            _expect(self.unread >= 0, f"{name} is declared larger than the file")
            stream.seek(0)
            return np.lib.format.read_array(stream, allow_pickle=False)


@cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def _member(value: Any, options: tuple, name: str) -> Any:
    """The member of a union that `value` claims to be."""
    if value is None and type(None) in options:
        return type(None)
    options = tuple(option for option in options if option is not type(None))
    if len(options) > 1:
        options = tuple(option for option in options if option.__name__ == value["kind"])
    _expect(len(options) == 1, f"{name} is of an unknown kind")
    return options[0]


def _holds_dataclass(hint: Any) -> bool:
    return dataclasses.is_dataclass(hint) or any(map(_holds_dataclass, get_args(hint)))


def _match(shape: tuple[int, ...], axes: list, sizes: dict[str, int], name: str) -> None:
    _expect(len(shape) == len(axes), f"{name} has the wrong shape")
    for size, axis in zip(shape, axes):
        wanted = sizes.setdefault(axis, size) if isinstance(axis, str) else axis
        _expect(wanted in (None, size), f"{name} has the wrong shape")


def _expect(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
