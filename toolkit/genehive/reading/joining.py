"""Joins a sample sheet to a matrix, by ID and never by position."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from genehive.errors import InputError, listing
from genehive.reading import names
from genehive.reading.names import heads_ids, is_a

Columns = dict[str, Sequence[str]]
_MOST_WORDS = 16


@dataclass(frozen=True)
class Joined:
    """A sheet's columns in the order of the samples, with "" for a sample that it lacks.

    ``conflicts`` names, for a column, a sample that the sheet lists twice with different entries.
    """

    columns: Columns
    conflicts: dict[str, str]
    notes: tuple[str, ...] = ()


def id_columns(sheet: Columns) -> list[str]:
    """Return the columns of a sample sheet that could hold IDs, since few of their cells repeat."""
    return [
        name
        for place, (name, cells) in enumerate(sheet.items())
        if not place or heads_ids(name) or len(set(cells)) > len(cells) / 2
    ]


def join_samples(samples: Sequence[str] | None, own: Columns, sheet: Columns) -> Joined:
    """Look each sample up in a sheet: by its ID, or else by another ID that its file gives it."""
    if not any(map(any, sheet.values())):
        raise InputError("The labels have a header but no rows. Check that they were saved whole.")
    keys = [] if samples is None else [samples]
    keys += [
        cells
        for name, cells in own.items()
        if is_a(names.PATIENT, name) or (len(set(cells)) == len(cells) and not _numbered(cells))
    ]
    if not keys:
        raise InputError(
            "The data have no sample IDs, and labels are never matched by position. "
            "Add a sample column to the data, or put the class column there."
        )
    for ours in keys:
        headed = with_header(sheet, ours)
        if match := _best_match(ours, headed):
            return _gather(ours, headed, *match)
    ordered = sorted(sheet, key=lambda name: not heads_ids(name))
    for name in sorted(id_columns(sheet), key=ordered.index):
        if joined := _join_by_part(keys[0], sheet, name):
            return joined
    theirs = next(sheet[name] for name in ordered if any(sheet[name]))
    raise InputError(
        f"The labels name none of the samples: the data have {listing(keys[0], 3)}, the labels "
        f"{listing(filter(None, theirs), 3)}. Use the same sample IDs in both."
    )


def _join_by_part(samples: Sequence[str], sheet: Columns, key: str) -> Joined | None:
    """Find IDs as whole words of longer names, such as an instrument's files or TCGA's barcodes."""
    ids = {_words(name): name for name in sheet[key] if re.search(r"[^\W\d]", name)}
    if len(ids) < len(set(sheet[key]) - {""}):
        return None  # A number may be a lane or a date, and IDs must differ in their words.

    def inside(sample: str) -> str:
        words = _words(sample)[-_MOST_WORDS:]
        runs = [words[start:end] for start, end in combinations(range(len(words) + 1), 2)]
        found = {run for run in runs if run in ids}
        longest = max(found, key=len, default=())
        return ids[longest] if found and all(set(run) <= set(longest) for run in found) else ""

    found = list(map(inside, samples))
    if 2 * sum(map(bool, found)) < min(len(samples), len(ids)) or not any(found):
        return None
    sample, name = next(pair for pair in zip(samples, found, strict=True) if pair[1])
    note = f"Samples were found in the labels by part of their names, as {sample} by {name}."
    return replace(_gather(found, sheet, key, str), notes=(note,))


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name.casefold()))


def _numbered(cells: Sequence[str]) -> bool:
    return all(cell.isdigit() for cell in cells if cell)


def with_header(table: Columns, ids: Sequence[str]) -> Columns:
    """Mend a table whose first row holds IDs: it has no header, or it lies on its side."""
    known = set(ids) - {""}
    if known.isdisjoint(table):
        return table
    columns = [[names.unsuffixed(name), *cells] for name, cells in table.items()]
    if len(known.intersection(table)) > max(len(known.intersection(each)) for each in columns):
        headings, *rows = columns
        return dict(zip(names.made_unique(headings), zip(*rows, strict=True), strict=True))
    return {f"column {place + 1}": cells for place, cells in enumerate(columns)}


def _best_match(ours: Sequence[str], sheet: Columns) -> tuple[str, Callable[[str], str]] | None:
    """Return the sheet's ID column, and the spelling under which it matches ours best."""
    candidates = id_columns(sheet)
    if _numbered(ours):
        # Any column of numbers matches some numbered samples: ages do, and row numbers.
        named = [name for name in candidates if heads_ids(name)]
        first = [name for name in sheet if not is_a(names.UNNAMED, name)][:1]
        candidates = named or (first if first and _numbered(sheet[first[0]]) else candidates[:1])
    best, most = None, 0
    for spell in (str, names.loosely):
        spelt = [spell(name) for name in ours if name]
        if len(set(spelt)) < len(set(ours) - {""}) or most == len(spelt):
            break
        for name in sorted(candidates, key=lambda name: not is_a(names.SAMPLE_ID, name)):
            theirs = set(map(spell, sheet[name]))
            if (count := sum(each in theirs for each in spelt)) > most:
                best, most = (name, spell), count
    return best


def _gather(ours: Sequence[str], sheet: Columns, key: str, spell: Callable[[str], str]) -> Joined:
    rows_of = defaultdict(list)
    for row, name in enumerate(sheet[key]):
        if name:
            rows_of[spell(name)].append(row)
    rows = [rows_of.get(spell(name), []) for name in ours]
    repeated = [(sample, found) for sample, found in zip(ours, rows, strict=True) if len(found) > 1]
    return Joined(
        {name: [cells[at[0]] if at else "" for at in rows] for name, cells in sheet.items()},
        {
            name: sample
            for name, cells in sheet.items()
            for sample, found in repeated
            if len({names.folded(cells[row]) for row in found}) > 1
        },
    )
