"""A model on disk: ``model.json`` for its structure, and ``arrays.npz`` for its numbers.

Loading builds only the toolkit's own records and installed preprocessors, by name, so a file
cannot bring code with it. Anything else, such as a user's estimator, goes through skops.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from genehive import __version__
from genehive.errors import InputError
from genehive.files import write_json
from genehive.models.steps import Step
from genehive.registry import registry

FORMAT = 2
RECORD_FILE = "model.json"
_ARRAYS_FILE = "arrays.npz"


def write_records(root: Any, folder: Path, types: Collection[type]) -> None:
    """Store a dataclass. Only ``types`` are taken apart, and the transforms of steps."""
    arrays: dict[str, Any] = {}

    def encode_fields(record: Any) -> dict[str, Any]:
        return {field.name: encode(getattr(record, field.name)) for field in fields(record)}

    def keep(array: np.ndarray) -> str:
        arrays[key := str(len(arrays))] = array
        return key

    def encode(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, str | int | float):
            return value
        if type(value) is tuple:
            return [encode(each) for each in value]
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return {"array": keep(value)}
        if isinstance(value, Step):
            return {"preprocess": value.name, "fields": encode_fields(value.transform)}
        if type(value) in types:
            return {"type": type(value).__name__, "fields": encode_fields(value)}
        import skops.io

        return {"skops": keep(np.frombuffer(skops.io.dumps(value), np.uint8))}

    record = {"format": FORMAT, "genehive": __version__, "model": encode(root)}
    np.savez_compressed(folder / _ARRAYS_FILE, **arrays)
    write_json(record, folder / RECORD_FILE)


def read_records(folder: Path, types: Collection[type], trust: Collection[str]) -> Any:
    """Read what ``write_records`` wrote. ``trust`` names types that skops may load besides."""
    record = json.loads((folder / RECORD_FILE).read_text(encoding="utf-8"))
    if record["format"] > FORMAT:
        raise InputError(
            f"The model in {folder} has format {record['format']}, and this genehive reads up to "
            f"{FORMAT}. Upgrade genehive."
        )
    named = {kind.__name__: kind for kind in types}

    def decode_fields(entry: Mapping[str, Any]) -> dict[str, Any]:
        return {name: decode(value) for name, value in entry["fields"].items()}

    def decode(entry: Any) -> Any:
        match entry:
            case list():
                return tuple(map(decode, entry))
            case {"array": key}:
                return arrays[key]
            case {"preprocess": name}:
                return Step(name, registry().get("preprocess", name).load()(**decode_fields(entry)))
            case {"skops": key}:
                return _load_outside(arrays[key].tobytes(), trust)
            case dict():
                return named[entry["type"]](**decode_fields(entry))
        return entry

    with (folder / _ARRAYS_FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return decode(record["model"])


def _load_outside(data: bytes, trust: Collection[str]) -> Any:
    import skops.io

    unvetted = skops.io.get_untrusted_types(data=data)
    if set(unvetted) - set(trust):
        raise InputError(
            "This model holds types that could run code as they load. If you trust them and "
            f"the model's source, add --trust {','.join(unvetted)} (in Python, trust=[...])."
        )
    return skops.io.loads(data, trusted=unvetted)
