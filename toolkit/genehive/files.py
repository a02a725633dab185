"""Writes files whole or not at all, and keeps users' names as text in tables."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def digest(*values: Any) -> str:
    """Return a key that depends on these JSON values alone."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which then takes the place of ``path`` in one step."""
    if path.exists() and not path.is_file():  # a pipe or a device, with nothing to lose
        yield path
        return
    path = path.resolve()
    partial = path.with_name(f".genehive-{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which then appears as ``path``. That must be absent or empty."""
    staging = path.with_name(f".genehive-{uuid.uuid4().hex}")
    staging.mkdir(parents=True)
    try:
        yield staging
        move_folder(staging, path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def move_folder(folder: Path, path: Path) -> None:
    if path.is_dir():
        path.rmdir()  # which fails unless it is empty; only POSIX renames onto an empty folder
    folder.rename(path)


def write_text(text: str, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(record: Mapping[str, Any], path: Path) -> None:
    write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", path)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    write_text(csv_text(table), path)


def csv_text(table: pd.DataFrame) -> str:
    """Lay out a table without its index. Text that would run as a formula gets an apostrophe."""
    safe = table.rename(columns=_defused)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(position, safe.iloc[:, position].map(_defused))
    return safe.to_csv(index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: tuple[str, ...]) -> pd.DataFrame:
    """Read what ``write_csv`` wrote. In ``text_columns``, NA and the empty text are names."""
    import pandas as pd

    converters = dict.fromkeys(text_columns, _restored)
    numbers = [name for name in pd.read_csv(path, nrows=0) if name not in text_columns]
    gaps = {name: [""] for name in numbers}
    table = pd.read_csv(path, converters=converters, keep_default_na=False, na_values=gaps)
    return table.rename(columns=_restored)


def _defused(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
