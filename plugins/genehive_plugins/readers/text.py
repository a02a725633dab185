"""Finds the table in a text file, or in a worksheet, and tells which kind of table it is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

from genehive.errors import InputError
from genehive.reading import Grid, Matrix, Source, check_size, names
from genehive_plugins.readers import dialect, measures, qpcr
from genehive_plugins.readers.delimited import read_rows

_NO_TABLES = {
    rb"(?i)<(!doctype|html|table|\?xml)": (
        "This is a web page or XML, not a text table. Download the file itself, "
        "or open this one in a spreadsheet and save it as xlsx."
    ),
    rb"version https://git-lfs": "This is a Git LFS pointer. Fetch the file with git lfs pull.",
    rb'(\[\s*)?\{\s*"': "This is JSON, not a text table. Save the table as CSV UTF-8.",
    rb"%%MatrixMarket": "This is the matrix.mtx of a 10x folder. Name the folder.",
    rb"\x89HDF": "This is an HDF5 file, as from 10x, kallisto or loom. Give h5ad or a text table.",
    rb"RD[XA]\d\n|X\n\0": "This is an R data file. Give it the suffix .RData or .rds.",
}
_SECTION = re.compile(r'"?[\[<]/?([A-Za-z_ ]+)[\]>]"?[\s,;]*')
_LONGEST_PREAMBLE = 50_000_000
_TABLE_SECTIONS = ("Code_Summary", "Results", "Data")
"""Where the table is: of NanoString's RCC, a qPCR export, and an Illumina sample sheet."""


def read(source: Source) -> Grid | Matrix | None:
    for start, message in _NO_TABLES.items():
        if re.match(start, source.start):
            raise InputError(message)
    return None if source.start.count(0) > 10 else read_lines(source.lines(), source)


def read_lines(lines: Iterator[str], source: Source, separator: str | None = None) -> Grid | Matrix:
    """Read a table that may have titles and comments above its header."""
    head = dialect.first_lines(lines)
    if any(map(_SECTION.fullmatch, head)):
        lines = _table_section(chain(head, lines))
        head = dialect.first_lines(lines)
    separator = separator or dialect.find_separator(head)
    if separator == " ":
        head = [line.strip() + "\n" for line in head]
        lines = (line.strip() + "\n" for line in lines)
    check_size(extent=max((line.count(separator) for line in head), default=0))
    header, end = dialect.find_header(head, separator)
    if source.all_text:
        return read_rows(header, chain(head[end:], lines), source, separator)

    for at, row in enumerate(next(dialect.records([line[:5000]], separator)) for line in head):
        if places := qpcr.find(row):
            as_text = replace(source, all_text=True)
            wells = read_rows(names.headings(row), chain(head[at + 1 :], lines), as_text, separator)
            return qpcr.matrix_of(wells, places, source)
    headed = not dialect.holds_values(header, dialect.records(head[end:], separator))
    if not headed:
        header, end = _made_up_header(header), end - 1
    rows = chain(head[end:], lines)
    if not (found := measures.find(header)):
        return replace(read_rows(header, rows, source, separator), headed=headed)
    # MaxQuant ends a row at its last filled cell.
    needed = max(found[measures.chosen(found, source)].values()) + 1
    grid = read_rows(header, rows, source, separator, needed=needed)
    return measures.matrix_of(grid, found, source) if len(grid.numbers) else grid


def _table_section(lines: Iterator[str]) -> Iterator[str]:
    """Return the lines of the section that holds the table, or all if there is no such section."""
    passed, size = [], 0
    while size < _LONGEST_PREAMBLE and (line := next(lines, "")):
        if (title := _SECTION.fullmatch(line)) and title[1] in _TABLE_SECTIONS:
            return takewhile(lambda line: not _SECTION.fullmatch(line), lines)
        passed.append(line)
        size += len(line)
    return chain(passed, lines)


def _made_up_header(row: list[str]) -> list[str]:
    """Head the columns of a counter's output, which starts with its first gene."""
    if len(row) == 4 and row[0] == "N_unmapped" and len(set(row[1:])) == 1:
        return measures.STAR_HEADER
    ids = ["gene_id", *["symbol"] * (not dialect.is_number(row[1]))]
    if len(row) == len(ids) + 1:
        return [*ids, "value"]
    return ["", *ids[1:], *(f"s{at + 1}" for at in range(len(row) - len(ids)))]
