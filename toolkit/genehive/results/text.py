"""Keeps users' names as text, in the CSV files that spreadsheets open."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_csv(table: pd.DataFrame, path: Any) -> None:
    """Write a table without its index. Text that would run as a formula gets an apostrophe."""
    safe = table.rename(columns=_defused)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_defused))
    safe.to_csv(path, index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: tuple[str, ...]) -> pd.DataFrame:
    """Read what ``write_csv`` wrote, with names as they were."""
    converters = dict.fromkeys(text_columns, _restored)
    gaps = {"fold_frequency": [""]}  # elsewhere, NA and the empty text are names
    table = pd.read_csv(path, converters=converters, keep_default_na=False, na_values=gaps)
    return table.rename(columns=_restored)


def _defused(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
