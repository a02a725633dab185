"""Finds in a table its values, its IDs and its annotations."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from genehive.contracts import Bools, Floats
from genehive.errors import InputError, listing
from genehive.reading import names, orientation
from genehive.reading.names import is_a
from genehive.reading.orientation import Clues
from genehive.reading.tables import Grid, Matrix

_SPOILT_NUMBER = re.compile(r"[<>(~$]?\s?-?\d+([.,]\d+\s?[^\d.,]*|[%)])$")
_ID_HEADING = re.compile(r"(?i)(?<!^b)id$|name|identifier|number|code$|#$")  # BID is a gene
_IDENTIFYING_SHARE = 0.9
NO_HEADER = "The first row holds values, not names. Add a header row that names the columns."


def arrange(grid: Grid, samples_in: str | None = None, clues: Clues | None = None) -> Matrix:
    """Split a table into a ``Matrix``, working out ``samples_in`` if it is not given."""
    clues = clues or Clues()
    if not len(grid.numbers):
        raise InputError("The table has a header but no rows. Check that it was saved whole.")
    aside = _annotation_columns(grid, clues)
    _refuse_results_table(grid, aside)
    _refuse_long_table(grid, aside)
    if aside.all():
        raise InputError(
            "The table has no column of expression values. "
            "If it is a sample sheet, give it with --labels, beside the file of values."
        )
    guessed = None
    if samples_in is None:
        samples_in, guessed = orientation.samples_in(grid, np.flatnonzero(aside).tolist(), clues)
    notes = [*grid.notes, *filter(None, [guessed])]
    if samples_in == "rows" and not grid.headed:
        raise InputError(NO_HEADER)
    if samples_in == "rows":
        return _samples_in_rows(grid, aside, clues, notes)
    return _samples_in_columns(grid, aside, clues, notes)


def is_gene(rows: Sequence[str]) -> Bools:
    """Mark all the rows but those in which HTSeq and STAR count the reads of no gene."""
    marks = np.ones(len(rows), bool)
    marks[[at for at, row in enumerate(rows) if row in names.COUNTER_SUMMARIES]] = False
    return marks


def _samples_in_rows(grid: Grid, aside: Bools, clues: Clues, notes: list[str]) -> Matrix:
    columns = {place: grid.column(place) for place in np.flatnonzero(aside).tolist()}
    key = _sample_id_column(grid, columns, clues)
    row_names = [f"row {row + 1}" for row in range(len(grid.numbers))]
    if key is not None:
        row_names = [name or row for name, row in zip(columns[key], row_names, strict=True)]
    rows = ~_without_numbers(grid.numbers, ~aside)
    if (undetected := grid.undetected(columns=~aside)) is not None:
        rows |= undetected.any(axis=1)
    if clues.genes and key is not None:
        # In a new cohort every sample is owed an answer, even one that has no values.
        rows |= [bool(name) for name in columns[key]]
    for row in reversed(np.flatnonzero(rows).tolist()):
        named = [columns[key]] if key is not None and columns[key][row] else columns.values()
        # An entry that repeats is a class, such as SD for stable disease.
        if not any(is_a(names.SUMMARY, each[row]) and each.count(each[row]) == 1 for each in named):
            break
        rows[row] = False
    if not rows.all():
        notes.append(f"Left out, as rows that are no samples: {listing(_pick(row_names, ~rows))}.")
    refuse_words(grid, rows, ~aside, row_names)
    headings = names.made_unique([grid.header[place] for place in columns])
    return Matrix(
        _cut(grid.numbers, rows, ~aside),
        None if key is None else _pick(columns[key], rows),
        _pick(grid.header, ~aside),
        {name: _pick(cells, rows) for name, cells in zip(headings, columns.values(), strict=True)},
        notes=tuple(notes),
        undetected=None if undetected is None else undetected[rows],
    )


def _samples_in_columns(grid: Grid, aside: Bools, clues: Clues, notes: list[str]) -> Matrix:
    aside = aside.copy()
    # A sample may be called "Mean" or "Case"; being on the sample sheet settles it.
    for place in np.flatnonzero(aside)[1:]:
        name = grid.header[place]
        aside[place] = not (name and name in clues.samples)
    aside[[place for place, name in enumerate(grid.header) if name == "GC"]] = True
    places = np.flatnonzero(aside).tolist()
    ids = _gene_id_columns(grid, places)
    genes = grid.column(ids[0]) if ids else [""] * len(grid.numbers)
    for spare in ids[1:] if "" in genes else ():
        genes = [gene or other for gene, other in zip(genes, grid.column(spare), strict=True)]

    is_fact = np.zeros(len(genes), bool)
    is_fact[grid.word_rows[~aside[grid.word_columns] & grid.is_text]] = True
    is_fact &= _without_numbers(grid.numbers, ~aside)
    for row in names.annotation_places(genes, clues.columns):
        is_fact[row] = genes[row] not in clues.genes
    rows = ~is_fact & is_gene(genes)
    if "" in genes:
        rows &= np.array(list(map(bool, genes))) | ~_without_numbers(grid.numbers, ~aside)
    refuse_words(grid, rows, ~aside, [gene or f"row {row + 1}" for row, gene in enumerate(genes)])

    empty = _without_numbers(grid.numbers.T, rows) & ~aside
    if (undetected := grid.undetected(rows=rows)) is not None:
        empty &= ~undetected.any(axis=0)
    samples = ~aside if clues.genes else ~aside & ~empty
    unused = [grid.header[place] for place in np.flatnonzero(~samples) if place not in ids[:1]]
    if any(unused):
        notes.append(
            f"Columns that are not samples: {listing(dict.fromkeys(filter(None, unused)))}."
        )
    if any(others := _pick(genes, ~rows)):
        notes.append(f"Rows that are not genes: {listing(filter(None, others))}.")
    facts: dict[str, Sequence[str]] = {
        genes[row] or "row": _pick(grid.row(row), samples)
        for row in np.flatnonzero(is_fact).tolist()
    }
    short = headings = _pick(grid.header, samples)
    if all(map(names.is_file, headings)):
        short = names.sample_names(headings)
        if short != list(map(names.without_file_parts, headings)):
            facts["file"] = headings  # by which a sample sheet may know them
    symbols = [place for place in places if is_a(names.SYMBOL, grid.header[place])]
    return Matrix(
        _cut(grid.numbers, rows, samples).T,
        short if grid.headed else None,
        _pick(genes, rows),
        facts,
        symbols=_pick(grid.column(symbols[0]), rows) if symbols and symbols[0] != ids[0] else None,
        notes=tuple(notes),
        undetected=None if undetected is None else undetected[:, samples].T,
    )


def _annotation_columns(grid: Grid, clues: Clues) -> Bools:
    """Mark the columns that hold no expression values, by their names or else their cells."""
    height, width = grid.numbers.shape
    aside = np.zeros(width, bool)
    aside[names.annotation_places(grid.header, clues.columns)] = True
    for place in (place for place, name in enumerate(grid.header) if not name):
        column = grid.numbers[:, place]
        jottings = np.isnan(column).mean() > 0.5
        aside[place] = not any(grid.header[:place]) or jottings or _counts_rows(column)
    words = np.bincount(grid.word_columns[grid.is_text], minlength=width)
    wordy = np.flatnonzero((words > 0) & ~aside)
    numbers = np.full(width, height)
    numbers[wordy] = [np.count_nonzero(~np.isnan(grid.numbers[:, place])) for place in wordy]
    # Among the values only pure text is an annotation, so that a spoilt column is refused.
    inner = np.flatnonzero((numbers >= words) & ~aside)
    for place in wordy[numbers[wordy] < words[wordy]]:
        outside = not len(inner) or not inner[0] < place < inner[-1]
        some = [grid.words[word] for word in np.flatnonzero(grid.word_columns == place)[:20]]
        spoilt = (
            place > 0 and sum(bool(_SPOILT_NUMBER.match(word)) for word in some) > len(some) / 2
        )
        aside[place] = (outside or not numbers[place]) and not spoilt
    for place in {0, width - 1}:
        aside[place] |= _counts_rows(grid.numbers[:, place])
    first = int(aside.argmin())
    leading = "" if any(grid.header[:first]) else grid.header[first]
    aside[first] |= _numbers_are_ids(leading, grid.numbers[:, first:])
    if clues.genes:
        genes = set(clues.genes)
        aside &= [name not in genes for name in grid.header]
    return aside


def _counts_rows(column: Floats) -> bool:
    return len(column) > 5 and column[0] in (0, 1) and bool((np.diff(column) == 1).all())


def _numbers_are_ids(name: str, numbers: Floats) -> bool:
    """Say whether a first column of distinct whole numbers is headed like IDs, or stands out."""
    first, rest = numbers[:, 0], numbers[:50, 1:50]
    if not rest.size or (first != first.round()).any() or len(np.unique(first)) < len(first):
        return False
    if _ID_HEADING.search(name):
        return True
    rest = rest[~np.isnan(rest)]
    return len(first) >= 8 and int((rest != rest.round()).sum()) > 0.8 * rest.size


def _refuse_results_table(grid: Grid, aside: Bools) -> None:
    headings = _pick(grid.header, aside)
    statistics = [name for name in headings if is_a(names.STATISTIC, name)]
    if len(statistics) >= 2 and (~aside).sum() < 6:
        raise InputError(
            f"This is a table of results ({listing(statistics)}), not an expression matrix. "
            "Give the file that has a value for each gene in each sample."
        )


def _refuse_long_table(grid: Grid, aside: Bools) -> None:
    """Refuse a table with a row for each pair of a sample and a gene."""

    def repeating(heads: Callable[[str], bool]) -> list[str]:
        places = [at for at in np.flatnonzero(aside).tolist() if heads(grid.header[at])]
        most = len(grid.numbers) / 2
        return [grid.header[at] for at in places if 1 < len(set(grid.column(at))) <= most]

    if (
        (~aside).sum() < 6
        and (samples := repeating(names.heads_ids))
        and (genes := repeating(names.heads_genes))
    ):
        raise InputError(
            f"This is a long table, with a row for each {samples[0]} and {genes[0]}. "
            "Pivot it, so that it has a row for each sample and a column for each gene."
        )


def refuse_words(grid: Grid, rows: Bools, columns: Bools, row_names: Sequence[str]) -> None:
    stray = np.flatnonzero(rows[grid.word_rows] & columns[grid.word_columns] & grid.is_text)
    if not len(stray):
        return
    word = grid.words[stray[0]]
    row, column = row_names[grid.word_rows[stray[0]]], grid.header[grid.word_columns[stray[0]]]
    more = f", and {len(stray) - 1:,} more" if len(stray) > 1 else ""
    remedy = "Correct it; write NA if it was not measured, or ND if nothing was detected"
    if re.fullmatch(r"\s*-?[\d.,]+\s*", word):
        remedy = "Use one decimal mark throughout, and name it with --decimal point or comma"
    raise InputError(
        f"There is text among the numbers: {word[:40]!r} at {row}, column {column}{more}. {remedy}."
    )


def _sample_id_column(grid: Grid, columns: dict[int, list[str]], clues: Clues) -> int | None:
    """Choose the column that names the samples, if one does."""

    def rank(place: int) -> int | None:
        name, cells = grid.header[place], [cell for cell in columns[place] if cell]
        distinct = 0 < len(set(cells)) == len(cells)
        if not cells:
            return None
        if is_a(names.SAMPLE_ID, name):
            # Where the user groups by it, its repeats are meant.
            meant = name.casefold() in map(str.casefold, clues.columns)
            return 0 if distinct else None if meant else 4
        if _counts_rows(grid.numbers[:, place]) and not is_a(names.PATIENT, name):
            return 5
        if is_a(names.UNNAMED, name):
            return 1 if distinct and place in grid.word_columns else 4
        if is_a(names.PATIENT, name):
            return 2 if distinct else None
        named = is_a(names.ANNOTATION, name) or name in clues.columns
        return 3 if distinct and not named and len(cells) > len(columns[place]) / 2 else None

    ranks = {place: found for place in columns if (found := rank(place)) is not None}
    return min(ranks, key=ranks.__getitem__, default=None)


def _gene_id_columns(grid: Grid, places: list[int]) -> list[int]:
    """Return the columns that could name the genes, best first."""

    def rank(place: int) -> int | None:
        name = grid.header[place]
        if is_a(names.PROBE_ID, name) or is_a(names.SAMPLE_ID, name):
            return 0
        if is_a(names.UNNAMED, name) or not is_a(names.ANNOTATION, name):
            if _counts_rows(grid.numbers[:, place]):
                return 5
            return 1 if place == 0 else 4
        kinds = {names.SYMBOL: 2, names.ENTREZ: 3, names.DESCRIPTION: 6}
        return next((found for kind, found in kinds.items() if is_a(kind, name)), None)

    ranks = {place: found for place in places if (found := rank(place)) is not None}
    ranked = sorted(ranks, key=ranks.__getitem__)
    # Where names repeat, their genes could be told apart only by position.
    for place in ranked if len(ranked) > 1 else ():
        cells = list(filter(None, grid.column(place)))
        identifies = len(set(cells)) > _IDENTIFYING_SHARE * max(len(cells), len(grid.numbers) / 2)
        if identifies and ranks[place] < 5:
            return [place, *(other for other in ranked if other != place)]
    return ranked


def _without_numbers(numbers: Floats, columns: Bools) -> Bools:
    """Mark the rows that have no number in these columns. Most are cleared by their first cell."""
    places = np.flatnonzero(columns)
    rows = np.arange(len(numbers))
    start = 0
    while len(rows) and start < len(places):
        rows = rows[np.isnan(numbers[np.ix_(rows, places[start : 2 * start + 1])]).all(axis=1)]
        start = 2 * start + 1
    empty = np.zeros(len(numbers), bool)
    empty[rows] = True
    return empty


def _cut(numbers: Floats, rows: Bools, columns: Bools) -> Floats:
    """Keep these rows and columns, without a copy where they lie side by side."""
    for axis, keep in enumerate((rows, columns)):
        places = np.flatnonzero(keep)
        if len(places) and places[-1] - places[0] + 1 == len(places):
            numbers = numbers[(slice(None),) * axis + (slice(places[0], places[-1] + 1),)]
        else:
            numbers = numbers.take(places, axis)
    return numbers


def _pick(cells: Sequence[str], keep: Bools) -> list[str]:
    return [cell for cell, kept in zip(cells, keep.tolist(), strict=True) if kept]
