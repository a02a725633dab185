"""Spreadsheets: xlsx, xls, xlsb and ods. A sheet is read as its text export would be."""

import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, load_workbook

from genehive.errors import InputError, listing
from genehive.reading import Grid, Source, check_size, names
from genehive.reading.roles import find
from genehive_plugins.readers import delimited
from genehive_plugins.readers.binary import decoding

Rows = list[list[Any]]


def read(source: Source) -> Grid | None:
    # Instruments and web sites often give a text table the suffix .xls.
    if not source.start.startswith((b"PK", b"\xd0\xcf")):
        return None
    with decoding("spreadsheet"):
        with source.open() as stream:
            content = io.BytesIO(stream.read())
        _check_declared_size(content)
        book = load_workbook(content)
        titles = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        if source.worksheet is not None:
            titles = [find("worksheet", source.worksheet, titles)]
        sheets = {title: _rows(book, title) for title in titles}
    rows = _names_sheet(sheets) if source.all_text else _values_sheet(sheets)
    lines = ("\t".join(map(_cell, row)) + "\n" for row in rows)
    return delimited.read_lines(lines, source, "\t")


def _rows(book: CalamineWorkbook, title: str) -> Rows:
    return book.get_sheet_by_name(title, load_merged_cells=False).to_python(preserve_errors=True)


def _check_declared_size(content: io.BytesIO) -> None:
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            check_size(unpacked_bytes=sum(member.file_size for member in archive.infolist()))
            for name in archive.namelist():
                with archive.open(name) as part:
                    extent = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d+)"', part.read(4096))
                if extent:
                    letters = enumerate(reversed(extent[1]))
                    width = sum((letter - ord("@")) * 26**power for power, letter in letters)
                    check_size(width * int(extent[2]))
    content.seek(0)


def _count(rows: Rows, kind: type) -> int:
    """Estimate how many cells are of this type."""
    step = len(rows) // 50 + 1
    return step * sum(isinstance(cell, kind) and cell != "" for row in rows[::step] for cell in row)


def _values_sheet(sheets: dict[str, Rows]) -> Rows:
    sizes = {title: _count(rows, float) or _count(rows, str) / 10 for title, rows in sheets.items()}
    large = [title for title, size in sizes.items() if size > max(sizes.values()) / 5]
    if len(large) > 1:
        raise InputError(
            f"Several sheets hold tables of numbers: {listing(map(names.tidy, large))}. "
            "Name one with --worksheet."
        )
    return sheets[large[0]] if large else []


def _names_sheet(sheets: dict[str, Rows]) -> Rows:
    """Return the largest table that is no matrix, so that one workbook can hold both."""
    tables = [rows for rows in sheets.values() if rows and len(rows[0]) > 1]
    wordy = [rows for rows in tables if _count(rows, str) >= _count(rows, float) / 2]
    return max(wordy or tables, key=len, default=[])


def _cell(value: Any) -> str:
    text = value.value if isinstance(value, CellError) else names.as_text(value)
    if isinstance(value, str) and re.search(r'["\t\r\n]', text):
        return '"' + names.tidy(text).replace('"', '""') + '"'
    return text
