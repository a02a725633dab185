"""Turns cells of text into numbers, a block at a time."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genehive.contracts import Bools, Floats, Ints
from genehive.errors import InputError
from genehive.reading.names import MISSING

_MARKS = {"point": (".", ","), "comma": (",", ".")}
_SWAP_MARKS = bytes.maketrans(b".,", b",.")
_MAYBE_CLASSES = ("null", "-", "--", "---")
"""These are missing values among numbers, but may be meant in a column or row of classes."""

_MISSING = pa.array(sorted({*MISSING} - {*_MAYBE_CLASSES}), pa.large_string())
_UNDETECTED = (
    r"undet(ermined|ected|ectable|\.)?|n[./]? ?d\.?|not? ?(detected|c[tqp]|amp(lification)?)"
    r"|(<|below|b) ?(l?lo[dq]|dl|detection( limit)?)|> ?[345]\d([.,]0+)?"
)


def _spelling(decimal: str | None) -> str:
    """Return the pattern of a number. One mark groups thousands if the other is the decimal."""
    mark, grouper = _MARKS[decimal or "point"]
    whole = rf"(\d+|[1-9]\d?\d?([{grouper if decimal else ''} ']\d\d\d)+)"
    return rf"^[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?$|^[-+]?inf(inity)?$"


def _matching(cells: pa.Array, pattern: str) -> Bools:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _plain(cells: pa.Array) -> pa.Array:
    """Undo typography: wide digits, odd spaces, the minus sign, capitals."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\u2212", "-")
    return pc.ascii_lower(pc.ascii_trim_whitespace(cells))


def say_undetected(words: Sequence[str]) -> Bools:
    """Mark the words which say that nothing was detected, as Undetermined and <LOD do."""
    return _matching(_plain(pa.array(words, pa.large_string())), f"^({_UNDETECTED})$")


def are_text(words: Sequence[str]) -> Bools:
    """Mark the words that stand neither for a missing nor for an undetected value."""
    no_value = "|".join((_UNDETECTED, *_MAYBE_CLASSES))
    return ~_matching(_plain(pa.array(words, pa.large_string())), f"^({no_value})$")


def decimal_mark(sample: list[str], separator: str) -> str | None:
    """Tell from some cells whether decimals follow a "point" or a "comma". None if none shows."""
    cells = _plain(pa.array(sample, pa.large_string()))
    point, comma = (_matching(cells, _spelling(mark)) for mark in _MARKS)
    if lead := int(point.sum()) - int(comma.sum()):
        return "point" if lead > 0 else "comma"
    unclear = np.flatnonzero(point & comma & _matching(cells, "[.,]"))
    if not len(unclear):
        return None
    example = sample[unclear[0]].strip()
    shown = "point" if "." in example else "comma"
    if separator == ",":
        return "point"
    if separator == ";" and shown == "comma":
        return "comma"
    # Grouped thousands come with plenty of smaller whole numbers; three decimals do not. A point
    # beside semicolons stays unclear, and so does a comma beside tabs, unless these are logs.
    few_whole = _matching(cells, r"^-?[1-9]\d?\d?$").sum() < len(unclear) / 10
    like_logs = not _matching(cells, r"^-?([3-9]\d|\d\d\d)[.,]").any()
    if few_whole and separator != ";" and (shown == "point" or like_logs):
        return shown
    raise InputError(
        f"The {shown} in {example!r} could mark decimals or thousands. "
        "Say which mark decimals have, with --decimal point or --decimal comma."
    )


def to_numbers(
    cells: pa.LargeStringArray, decimal: str | None, skip: Ints | None = None
) -> tuple[Floats, Ints, list[str]]:
    """Return the cells' numbers (NaN for none), then the places and the text of the words.

    A word is a cell that is neither a number nor plainly missing.
    Cells in ``skip`` are not looked at.
    """
    _, offsets, data = cells.buffers()
    if not data:
        return np.full(len(cells), np.nan), np.empty(0, np.int64), []
    # Arrow's cast is fast but all or nothing, so it gets only the cells that end in a digit.
    bounds = np.frombuffer(offsets, np.int64, len(cells) + 1)
    last = np.frombuffer(data, np.uint8).take(bounds[1:] - 1)
    easy = (last - np.uint8(ord("0")) < 10) & (bounds[1:] != bounds[:-1])
    if skip is not None:
        easy[skip] = False
    if decimal == "comma":
        data = pa.py_buffer(data.to_pybytes().translate(_SWAP_MARKS))
    valid = pa.py_buffer(np.packbits(easy, bitorder="little"))
    try:
        cast = pa.Array.from_buffers(cells.type, len(cells), [valid, offsets, data]).cast("float64")
        numbers = np.frombuffer(cast.buffers()[1], np.float64, len(cells))
    except pa.ArrowInvalid:
        numbers, easy = np.empty(len(cells)), np.zeros(len(cells), bool)
    if skip is not None:
        numbers[skip], easy[skip] = np.nan, True
    rest = np.flatnonzero(~easy)
    if not len(rest):
        return numbers, rest, []
    distinct = cells.take(rest).dictionary_encode()
    values, is_word = _spelt_otherwise(distinct.dictionary, decimal)
    codes = distinct.indices.to_numpy()
    numbers[rest] = values[codes]
    words = is_word[codes]
    texts = distinct.dictionary.to_numpy(zero_copy_only=False)
    return numbers, rest[words], texts[codes[words]].tolist()


def _spelt_otherwise(cells: pa.Array, decimal: str | None) -> tuple[Floats, Bools]:
    cells = _plain(cells)
    values = np.full(len(cells), np.nan)
    is_word = ~pc.is_in(cells, _MISSING).to_numpy(zero_copy_only=False)
    if is_word.any() and (is_number := _matching(cells, _spelling(decimal))).any():
        mark, grouper = _MARKS[decimal or "point"]
        bare = pc.replace_substring_regex(cells.filter(is_number), rf"^\+|[{grouper} ']", "")
        values[is_number] = pc.replace_substring(bare, mark, ".").cast("float64").to_numpy()
        is_word &= ~is_number
    return values, is_word
