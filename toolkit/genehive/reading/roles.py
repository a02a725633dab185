"""Chooses, among the samples' annotations, their classes, groups and batches."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext, suppress
from itertools import compress

import numpy as np
import pandas as pd

from genehive.arrays import Floats
from genehive.errors import InputError, listing, unknown_name
from genehive.reading import names
from genehive.reading.joining import Columns
from genehive.reading.names import folded

_NO_ENTRY = {
    *names.MISSING,
    *(
        "[not available]",
        "[not applicable]",
        "[not evaluated]",
        "[unknown]",
        "[discrepancy]",
        "'--",
    ),
}
UNKNOWN = {*_NO_ENTRY, "unknown", "not reported", "not available"}
"""These may name a class, but among numbers, events or covariates they are gaps."""
_DECIMAL_COMMA = re.compile(r"^(-?\d+),(\d+)$")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")


def is_a(kind: re.Pattern[str], name: str) -> bool:
    """Say whether a heading is of this kind, in either channel of a two-colour array."""
    return names.is_a(kind, name.removesuffix(" (ch2)"))


def find(what: str, name: object, known: Collection[str]) -> str:
    """Return the known name that the user means, whatever case they typed."""
    text = names.as_text(name)
    if text in known:
        return text
    for each in known:
        if folded(each) == folded(text):
            return each
    # Among Stage I, Stage II and so on, the word that most share may be left out.
    for word, count in Counter(folded(each).partition(" ")[0] for each in known).most_common(1):
        for each in known if 2 * count > len(known) else ():
            if folded(each) == f"{word} {folded(text)}":
                return each
    raise unknown_name(what, text, filter(None, known))


def no_entry(cells: Sequence[str]) -> set[str]:
    """Return the folded spellings that stand for no entry in this column.

    A dash is an entry beside a plus, and so is null (a genotype) unless it is a database's NULL
    or a single cell. Both are if the column would otherwise have just one entry.
    """
    others = set(map(folded, set(cells))) - _NO_ENTRY
    meant = {"-", "null"} if len(others) == 1 else set()
    if any("+" in entry for entry in others):
        meant |= {"-", "--", "---"}
    if others and sum(cell in ("null", "Null") for cell in cells) > 1:
        meant.add("null")
    return _NO_ENTRY - meant


def _entries(cells: Sequence[str]) -> list[str]:
    gaps = no_entry(cells)
    return [key for key in map(folded, cells) if key not in gaps]


def label_candidates(columns: Columns) -> list[str]:
    """Return the columns that divide the samples into a few classes."""

    def divides(cells: Sequence[str]) -> bool:
        entries = _entries(cells)
        return 2 <= len(set(entries)) <= max(2, min(50, 2 * len(entries) // 3))

    ids = (names.UNNAMED, names.SAMPLE_ID, names.PATIENT)
    return [
        name
        for name, cells in columns.items()
        if not any(is_a(kind, name) for kind in ids) and divides(cells)
    ]


def default_label(columns: Columns) -> str | None:
    """Return the column that is plainly the class, if one is."""
    named = [name for name in columns if is_a(names.LABEL, name)]
    if len(named) > 1:
        named = [name for name in named if names.heading(name) == "class"]
    if len(named) == 1:
        return named[0]
    candidates = [name for name in label_candidates(columns) if not is_a(names.COVARIATE, name)]
    likely = [name for name in candidates if is_a(names.LIKELY_LABEL, name)] or candidates
    return likely[0] if len(likely) == 1 else None


def dividing_column(kind: re.Pattern[str], columns: Columns) -> str | None:
    """Return a column of patients, say, with several of them and some of several samples."""
    for name, cells in columns.items():
        if is_a(kind, name):
            entries = _entries(cells)
            if 1 < len(set(entries)) < len(entries):
                return name
    return None


def unified(cells: Sequence[str], notes: list[str]) -> list[str | None]:
    """Give each entry its commonest spelling, and None to the cells that have no entry."""
    spellings, gaps = defaultdict(list), no_entry(cells)
    for cell, _ in sorted(Counter(cells).items(), key=lambda pair: (-pair[1], len(pair[0]))):
        if folded(cell) not in gaps:
            spellings[folded(cell)].append(cell)
    # Where case is all that differs, as in the genotypes AA, Aa and aa, it is meant.
    written = [each for forms in spellings.values() for each in forms]
    if len(spellings) == 1 and all(cells.count(each) > 1 for each in written):
        spellings = defaultdict(list, {each: [each] for each in written})
    usual = {each: forms[0] for forms in spellings.values() for each in forms}
    usual = {each: re.sub(r"^(-?\d+)\.0$", r"\1", form) for each, form in usual.items()}
    respelt = [f"{each} as {forms[0]}" for forms in spellings.values() for each in forms[1:]]
    if respelt:
        notes.append(f"Read {listing(respelt)}.")
    return [usual.get(cell) for cell in cells]


def chosen(
    what: str, asked: object, known: Collection[str], *, absent_ok: bool = False
) -> list[str]:
    """Resolve a list of names, or one text with commas between them."""
    parts = [part for part in parts_of(asked) if part.strip()]
    # A name may have a comma in it, so the longest run of parts that makes one wins.
    by_parts = {tuple(map(folded, name.split(","))): name for name in known if "," in name}
    found = []
    while parts:
        runs = [run for run in by_parts if tuple(map(folded, parts[: len(run)])) == run]
        run = max(runs, key=len, default=None)
        with suppress(InputError) if absent_ok else nullcontext():
            found.append(by_parts[run] if run else find(what, parts[0].strip(), known))
        del parts[: len(run) if run else 1]
    return found


def parts_of(asked: object) -> list[str]:
    """Split a text at its commas. Anything else is a list already, or one name."""
    if isinstance(asked, str):
        return asked.split(",")
    return list(map(names.as_text, asked if isinstance(asked, Iterable) else [asked]))


def numbers(cells: Sequence[str]) -> tuple[Floats, list[str]]:
    """Return a column's numbers, with NaN for the rest, and the entries that are not numbers."""
    pointed = pd.Series(
        [_DECIMAL_COMMA.sub(r"\1.\2", folded(cell)) for cell in cells], dtype=object
    )
    if any(_THOUSANDS.fullmatch(cell) for cell in cells) and all(
        _THOUSANDS.fullmatch(cell) for cell in cells if "," in cell
    ):
        pointed = pd.Series([folded(cell).replace(",", "") for cell in cells], dtype=object)
    values = pd.to_numeric(pointed, errors="coerce").to_numpy(np.float64)
    values = np.where(np.isfinite(values), values, np.nan)
    unread = compress(cells, np.isnan(values))
    return values, [cell for cell in dict.fromkeys(unread) if folded(cell) not in UNKNOWN]
