"""The directory format of everything that `_storage.model_file` keeps."""

from typing import Any

import pandas as pd
from qiime2 import Metadata
from qiime2.plugin import Plugin, ValidationError, model

from .._storage.model_file import ARRAYS, MANIFEST, load_model, save_model
from .._tsv import write_tsv

SAMPLES = "samples.tsv"


class CorrclassManifestFormat(model.TextFileFormat):
    """A JSON manifest with a format version. It is checked together with its arrays."""

    def _validate_(self, level: str) -> None:
        if self.path.stat().st_size == 0:
            raise ValidationError("This file is damaged: its manifest is empty.")


class CorrclassArraysFormat(model.BinaryFileFormat):
    """An uncompressed NumPy archive of plain arrays."""

    def _validate_(self, level: str) -> None:
        if self.path.stat().st_size == 0:
            raise ValidationError("This file is damaged: its archive of arrays is empty.")


class CorrclassSamplesFormat(model.TextFileFormat):
    """A record's samples as a TSV file, for people to read. Nothing is loaded from it."""

    def _validate_(self, level: str) -> None:
        if self.path.stat().st_size == 0:
            raise ValidationError("This file is damaged: its table of samples is empty.")


def stored_format(name: str, record: type, doc: str) -> Any:
    """A directory format that holds one `record`. Assign it to `name`, in `records.py`."""

    def validate(self: Any, level: str) -> None:
        if level == "max":  # every view checks all of it again as it loads
            try:
                load_model(record, self.path)
            except ValueError as error:
                raise ValidationError(str(error)) from error

    members = {
        "__doc__": doc,
        "__module__": f"{__package__}.records",
        "record": record,
        "manifest": model.File(MANIFEST, format=CorrclassManifestFormat),
        "arrays": model.File(ARRAYS, format=CorrclassArraysFormat),
        "samples": model.File(SAMPLES, format=CorrclassSamplesFormat, optional=True),
        "_validate_": validate,
    }
    return type(model.DirectoryFormat)(name, (model.DirectoryFormat,), members)


def register_stored(plugin: Plugin, artifact_class: Any, fmt: Any, frame: Any = None) -> None:
    """Register a stored format for a semantic type, with transformers to and from its record.

    With `frame`, which makes a DataFrame of a record, it exports a TSV and is metadata too.
    """

    def write(record: Any) -> Any:
        folder = fmt()
        save_model(record, folder.path)
        if frame:
            save_samples(record, folder.path / SAMPLES)
        return folder

    def save_samples(record: Any, path: Any) -> None:
        write_tsv(frame(record).reset_index(), path)

    def samples(folder: Any) -> Any:
        file = CorrclassSamplesFormat()
        save_samples(read(folder), file.path)
        return file

    def read(folder: Any) -> Any:
        return load_model(fmt.record, folder.path)

    transformers = [(fmt.record, fmt, write), (fmt, fmt.record, read)]
    if frame:
        transformers.append((fmt, CorrclassSamplesFormat, samples))
        transformers.append((fmt, pd.DataFrame, lambda data: frame(read(data))))
        transformers.append((fmt, Metadata, lambda data: Metadata(frame(read(data)))))
    plugin.register_formats(fmt)
    plugin.register_artifact_class(artifact_class, fmt, description=fmt.__doc__)
    for source, target, function in transformers:
        function.__annotations__ = {"data": source, "return": target}
        plugin.register_transformer(function)
