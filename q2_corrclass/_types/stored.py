"""The directory format of everything that `_storage.model_file` keeps."""

from typing import Any

from qiime2.plugin import Plugin, ValidationError, model

from .._storage.model_file import ARRAYS, MANIFEST, load_model, save_model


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


def stored_format(name: str, record: type, doc: str) -> Any:
    """A directory format that holds one `record`. Assign it to `name`, beside the record."""

    def validate(self: Any, level: str) -> None:
        if level == "max":  # every view checks all of it again as it loads
            try:
                load_model(record, self.path)
            except ValueError as error:
                raise ValidationError(str(error)) from error

    members = {
        "__doc__": doc,
        "__module__": record.__module__,
        "record": record,
        "manifest": model.File(MANIFEST, format=CorrclassManifestFormat),
        "arrays": model.File(ARRAYS, format=CorrclassArraysFormat),
        "_validate_": validate,
    }
    return type(model.DirectoryFormat)(name, (model.DirectoryFormat,), members)


def register_stored(plugin: Plugin, artifact_class: Any, fmt: Any) -> None:
    """Register a stored format for a semantic type, with transformers to and from its record."""

    def write(record: Any) -> Any:
        folder = fmt()
        save_model(record, folder.path)
        return folder

    def read(folder: Any) -> Any:
        return load_model(fmt.record, folder.path)

    write.__annotations__ = {"record": fmt.record, "return": fmt}
    read.__annotations__ = {"folder": fmt, "return": fmt.record}
    plugin.register_formats(fmt)
    plugin.register_artifact_class(artifact_class, fmt, description=fmt.__doc__)
    plugin.register_transformer(write)
    plugin.register_transformer(read)
