"""A model on disk: ``model.json`` for its structure, and ``arrays.npz`` for its numbers.

Loading builds only the toolkit's own records and installed preprocessors, by name, so a file
cannot bring code with it. Anything else, such as a user's estimator, goes through skops.
"""

import json
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from genehive import __version__
from genehive.errors import InputError
from genehive.files import write_json
from genehive.models.migrations import FORMER_TYPES
from genehive.models.schema import FORMAT, SCHEMA
from genehive.models.steps import Step
from genehive.registry import registry

RECORD_FILE = "model.json"
_ARRAYS_FILE = "arrays.npz"
_FIRST_WITH_CHECKSUM = 3
_BY_TYPE = {kind: (name, fields.split()) for name, (kind, fields) in SCHEMA.items()}


def write_model(parts: Mapping[str, Any], folder: Path) -> None:
    """Store a model's parts, as the schema and the preprocessors lay them out."""
    arrays: dict[str, Any] = {}

    def encode_all(values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: encode(value) for name, value in values.items()}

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
            return {"preprocess": value.name, "fields": encode_all(value.transform.state())}
        if type(value) in _BY_TYPE:
            name, fields = _BY_TYPE[type(value)]
            return {
                "type": name,
                "fields": encode_all({each: getattr(value, each) for each in fields}),
            }
        import skops.io

        return {"skops": keep(np.frombuffer(skops.io.dumps(value), np.uint8))}

    model = {"fields": encode_all(parts)}
    np.savez_compressed(folder / _ARRAYS_FILE, **arrays)
    record = {"format": FORMAT, "genehive": __version__, "arrays_sha256": _checksum(folder)}
    write_json(record | {"model": model}, folder / RECORD_FILE)


def read_model(folder: Path, trust: Collection[str]) -> dict[str, Any]:
    """Return the parts of a model of any format. ``trust`` names types that skops may load."""
    record = json.loads((folder / RECORD_FILE).read_text(encoding="utf-8"))
    if record["format"] > FORMAT:
        raise InputError(
            f"The model in {folder} has format {record['format']}, and this genehive reads up to "
            f"{FORMAT}. Upgrade genehive."
        )
    if record["format"] >= _FIRST_WITH_CHECKSUM and record["arrays_sha256"] != _checksum(folder):
        raise ValueError(f"its {_ARRAYS_FILE} is not the one that was saved with it")
    named = {name: kind for name, (kind, _) in SCHEMA.items()} | FORMER_TYPES

    def decode_fields(entry: Mapping[str, Any]) -> dict[str, Any]:
        return {name: decode(value) for name, value in entry["fields"].items()}

    def decode(entry: Any) -> Any:
        match entry:
            case list():
                return tuple(map(decode, entry))
            case {"array": key}:
                return arrays[key]
            case {"preprocess": name}:
                return Step(
                    name, registry().get("preprocess", name).load().restore(decode_fields(entry))
                )
            case {"skops": key}:
                return _load_outside(arrays[key].tobytes(), trust)
            case {"type": name}:
                return named[name](**decode_fields(entry))
            case dict():
                return decode_fields(entry)
        return entry

    with (folder / _ARRAYS_FILE).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return decode(record["model"])


def _checksum(folder: Path) -> str:
    return sha256((folder / _ARRAYS_FILE).read_bytes()).hexdigest()


def _load_outside(data: bytes, trust: Collection[str]) -> Any:
    import skops.io

    unvetted = skops.io.get_untrusted_types(data=data)
    if set(unvetted) - set(trust):
        raise InputError(
            "This model holds types that could run code as they load. If you trust them and "
            f"the model's source, add --trust {','.join(unvetted)} (in Python, trust=[...])."
        )
    return skops.io.loads(data, trusted=unvetted)
