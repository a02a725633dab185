"""Works out, from the first lines of a text table, its separator and where its header is."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from genehive.errors import InputError
from genehive.reading import names
from genehive.reading.layout import NO_HEADER

_QUOTED = re.compile(r'"[^"]*"')
_COMMENT = re.compile(r'"?(#(?![\t,;"]|$)|[!^]\w|```)')
_NUMBER = re.compile(r"\s*[-+]?\d*[.,]?\d+([eE][-+]?\d+)?\s*")


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def first_lines(lines: Iterator[str]) -> list[str]:
    """Take enough lines to judge a table by."""
    head: list[str] = []
    size = count = 0
    for line in islice(lines, 100_000):
        if head or line.strip():
            head.append(line)
        if line.strip() and not is_comment(line):
            size, count = size + len(line), count + 1
        if count >= 200 or (count >= 8 and size > 1 << 16):
            break
    return head


def find_separator(head: list[str]) -> str:
    """Return the separator on whose count most lines agree."""
    if head and (stated := re.fullmatch(r'"?sep=(.)"?[\t,;]*\s*', head[0])):
        return stated[1]
    text = _QUOTED.sub("q", "".join(line for line in head if not is_comment(line)))
    lines = [line for line in text.split("\n") if line.strip()]

    def agreement(separator: str) -> float:
        counts = Counter(line.count(separator) for line in lines)
        counts.pop(0, None)
        # A line that merely holds the separator counts for half: it may be a short header.
        return (max(counts.values(), default=0) + counts.total()) / 2

    best = max("\t;,|", key=agreement)
    return best if agreement(best) >= agreement(" ") / 2 else " "


def records(lines: Iterator[str] | list[str], separator: str, quote: str = '"') -> Any:
    """Split lines into cells, as a spreadsheet would."""
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def find_header(head: list[str], separator: str) -> tuple[list[str], int]:
    """Return the column names, and the number of lines up to and including them."""
    comments = next((at for at, line in enumerate(head) if not is_comment(line)), len(head))
    reader = records(head[comments:], separator)
    rows = [(row, comments + reader.line_num) for row in reader if not (row and is_comment(row[0]))]
    if all(_filled(row) < 2 for row, _ in rows):
        raise InputError(
            "There is no table here: no line has two cells. "
            "Give names and their entries side by side, between commas, tabs or semicolons."
        )
    place = _header_place([row for row, _ in rows])
    if _heads_groups(*(row for row, _ in rows[place : place + 3])):
        place += 1
    header, end = rows[place]
    if comments and not place:
        commented = next(records([head[comments - 1].lstrip("# ")], separator))
        heads = _mostly_numbers(header) or (_heads_ids(commented) and not _heads_ids(header))
        spans = len(commented) == len(header) and extent(commented) >= extent(header)
        if spans and heads:
            header, end, place = commented, comments, -1
    if _lacks_corner(header, [row for row, _ in rows[place + 1 :] if _filled(row) > 1]):
        header = ["", *header][: max(len(row) for row, _ in rows[place + 1 :])]
    return names.headings(header), end


def holds_values(first: list[str], rows: Iterator[list[str]]) -> bool:
    """Say whether a table's first row is one of values. Whole or rising numbers can be names."""
    first = first[: extent(first)]
    if len(first) < 2 or not first[0] or not _mostly_numbers(first[1 + (len(first) == 3) :]):
        return False
    if names.annotation_places(first[:2] + first[-1:]):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in first if is_number(cell)]
    if len(numbers) > 9 and all(one < other for one, other in pairwise(numbers)):
        return False
    column = [first[0], *(row[0] for row in rows if row)]
    if is_number(first[0]):  # only rising whole numbers pass for IDs, such as Entrez's
        ids = [int(cell) for cell in column if cell.isdecimal() and len(cell) < 20]
        is_gene = first[0].isdecimal() and all(one < other for one, other in pairwise(ids))
    else:
        is_gene = _shape(first[0]) in map(_shape, column[1:]) or first[0] == "N_unmapped"
    like_ids = all(each.is_integer() and each >= 0 for each in numbers)
    counts_up = len(numbers) > 2 and all(one + 1 == other for one, other in pairwise(numbers))
    if like_ids and len(set(numbers)) > 0.9 * len(numbers) and (counts_up or not is_gene):
        return False
    if not is_gene:
        raise InputError(NO_HEADER)
    return True


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _shape(name: str) -> tuple[bool, ...]:
    """Tell names of one kind, as A1BG and A2M or ENSG01 and ENSG02, from a heading above them."""
    return name.isupper(), name.islower(), name.isdigit(), name.isalpha() and not name.isupper()


def _filled(row: list[str]) -> int:
    return len(row) - row.count("") if len(row) > 100 else sum(bool(cell.strip()) for cell in row)


def _header_place(rows: list[list[str]]) -> int:
    filled = list(map(_filled, rows))
    most = max(filled)
    if not _heads_ids(rows[filled.index(most)]):
        # The fullest row may be one of a few that have remarks beside them.
        extents = sorted(filter(None, map(extent, rows)))
        most = min(most, max(2, extents[len(extents) * 3 // 4]))
    first, *later = (
        at for at, row in enumerate(rows) if _could_be_header(row, filled[at : at + 2], most)
    )
    if _heads_ids(rows[first]):
        return first
    # Details of an export are as wide as a short sample sheet, but an empty line follows them.
    after_gaps = (at for at in later if not filled[at - 1] and max(filled[:at]) <= 2)
    return next((at for at in after_gaps if _heads_ids(rows[at])), first)


def _could_be_header(row: list[str], filled: list[int], most: int) -> bool:
    """Tell a header with a few empty cells from a title, or from details of the export."""
    if filled[0] >= most:
        return True
    if not filled[0] or row[0].rstrip().endswith(":"):
        return False
    if filled[0] == most - 1 and (most > 3 or not row[0].strip()):
        return True
    return filled[1:] != [0] and filled[0] > 0.6 * most


def _lacks_corner(header: list[str], body: list[list[str]]) -> bool:
    """Say whether the header is R's, which has no cell above the row names.

    A spreadsheet pads such a header at its end, so that only an unnamed last column shows it.
    """
    named = extent(header)
    extents = list(map(extent, body))
    if max(extents, default=0) != named + 1:
        return False
    if sum(len(row) > len(header) for row in body) > len(body) / 2:
        return True
    first = header[0].strip()
    heads_first = not first or _heads_ids(header) or names.heading(first) in ("name", "description")
    names_rows = not any(_NUMBER.fullmatch(row[0]) and not row[0].isdigit() for row in body)
    return not heads_first and names_rows and extents.count(named + 1) > 0.9 * len(body)


def extent(row: list[str]) -> int:
    """Count the cells up to the last that is filled."""
    return next((at + 1 for at in reversed(range(len(row))) if row[at].strip()), 0)


def _heads_ids(row: list[str]) -> bool:
    return any(names.heads_ids(cell) or names.heads_genes(cell) for cell in row[:1])


def _heads_groups(*rows: list[str]) -> bool:
    """Say whether the first of three rows has gaps, and the second is the real header."""
    if len(rows) < 3 or not all(rows) or not rows[0][0] or _filled(rows[0]) >= _filled(rows[1]):
        return False
    if names.is_a(names.LABEL, rows[1][0]):
        return False
    has_numbers = [any(map(_NUMBER.fullmatch, row)) for row in rows]
    return len(rows[0]) == len(rows[1]) and has_numbers == [False, False, True]


def _mostly_numbers(row: list[str]) -> bool:
    some = row[:: len(row) // 50 + 1]
    return sum(_NUMBER.fullmatch(cell) is not None for cell in some) > len(some) / 2
