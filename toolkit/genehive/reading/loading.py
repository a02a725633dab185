"""Hands a file to the reader that knows its format."""

import csv
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.errors import InputError, unknown_name
from genehive.reading import names
from genehive.reading.joining import Columns
from genehive.reading.source import Source
from genehive.reading.tables import Grid, Matrix, texts_of
from genehive.registry import registry

# Khan et al. 2001, Nat Med 7:673: small round blue-cell tumours of childhood.
EXAMPLES = {"srbct": Path(__file__).parents[1] / "data" / "khan_srbct.csv.gz"}

DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
    csv.Error,
)


def locate(path: Any) -> Path:
    """Return the file that a path or ``example:NAME`` stands for."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Cannot read a {type(path).__name__}. Give a path or a DataFrame.")
    if str(path).startswith("example:"):
        name = str(path).removeprefix("example:")
        if name not in EXAMPLES:
            raise unknown_name("example", name, EXAMPLES)
        return EXAMPLES[name]
    return Path(path).expanduser()


def load(source: Source) -> Grid | Matrix:
    """Read a file, and put the file's name on any complaint."""
    shown = names.tidy(str(source.path))
    try:
        if source.path.is_file():
            source.check_size()
        elif not source.path.is_dir():
            raise InputError("No such file. Check the path.")
        elif source.all_text:
            raise InputError("A folder, not a file. Check the path.")
        fits = [
            (len(suffix), spec)
            for spec in registry().components("reader")
            for suffix in spec.suffixes
            if source.name.lower().endswith(suffix) and (suffix or source.path.is_file())
        ]
        for _, spec in sorted(fits, key=lambda fit: -fit[0]):
            defaults = {option.name: option.default for option in spec.all_options}
            if (table := spec.load()(source, **defaults)) is not None:
                return Grid.from_frame(table) if isinstance(table, pd.DataFrame) else table
        raise InputError(
            "No reader knows this format. Check the file's suffix, "
            "or save the table as CSV UTF-8 or xlsx."
        )
    except InputError as error:
        named = str(error).startswith(shown) and source.path.is_dir()  # by one of its files
        raise InputError(str(error) if named else f"{shown}: {error}") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{shown}: The text is in an unknown encoding, or a mix. Save it as CSV UTF-8 or xlsx."
        ) from error
    except DAMAGE as error:
        raise InputError(
            f"{shown}: The file cannot be read ({names.tidy(str(error))}). "
            "Check that it is whole and that you may read it."
        ) from error


def text_table(given: Any, meaning: str, asked: tuple[str, ...] = ()) -> tuple[Columns, bool]:
    """Return a table of names as columns of text, and whether its format has no IDs."""
    if isinstance(given, pd.Series | Mapping):
        pairs = pd.Series(given)
        return {"id": texts_of(pairs.index), meaning: texts_of(pairs)}, False
    if isinstance(given, pd.DataFrame):
        return Grid.from_frame(given).text_columns(), False
    table = load(Source(locate(given), asked, all_text=True, meaning=meaning))
    if isinstance(table, Grid):
        return table.text_columns(), False
    columns: Columns = {name: texts_of(cells) for name, cells in table.annotations.items()}
    if not columns:
        raise InputError(f"{names.tidy(str(given))}: It holds no {meaning} column. Give a table.")
    if table.samples is None:
        return columns, True
    return {"sample": texts_of(table.samples), **columns}, False
