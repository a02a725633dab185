"""Spreadsheets: xlsx, xls, xlsb and ods. A sheet is read as its text export would be."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import python_calamine as calamine

from genehive.errors import InputError, listing
from genehive.reading import Grid, Matrix, Source, check_size, names
from genehive.reading.roles import find
from genehive_plugins.readers import dialect, geo, qpcr, text
from genehive_plugins.readers.binary import decoding

Rows = list[list[Any]]

MAX_CELLS = 100_000_000
"""calamine's own limit for a sheet, which it notices only once it holds every cell."""

_PROBE_BYTES = 1 << 22
_EMPTY_CELLS = 2_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>(?!</)')
_TOO_LARGE = (
    f"A sheet exceeds the limit of {MAX_CELLS:,} cells. "
    "Clear any stray cell far from the table, or save the table as CSV UTF-8."
)


def read(source: Source) -> Grid | Matrix | None:
    # Instruments and web sites often give a text table the suffix .xls.
    if not source.start.startswith((b"PK", b"\xd0\xcf")):
        return None
    with decoding("spreadsheet"):
        filled = _sheets(source)
    sheets = {title: rows for title, rows in filled.items() if len(rows[0]) > 1}
    if filled and not sheets and source.meaning == "gene":
        genes = [row[0] for row in next(iter(filled.values())) if row[0] != ""]
        return Matrix(np.empty((0, len(genes))), genes=genes)
    if not sheets:
        raise InputError("No visible sheet holds a table. Check that the workbook was saved whole.")
    rows = _names_sheet(sheets, source) if source.all_text else _values_sheet(sheets)
    lines = _lines(rows, source.decimal)
    if str(rows[0][0]).startswith(("!Series_", "!Sample_")):
        return geo.series_matrix(lines, source, "\t")
    return text.read_lines(lines, source, "\t")


def _sheets(source: Source) -> dict[str, Rows]:
    """Return the sheet that the user named, or else the visible ones that are not empty."""
    try:
        book = _open(source)
        shown = {
            each.name: each.visible == calamine.SheetVisibleEnum.Visible
            for each in book.sheets_metadata
            if each.typ == calamine.SheetTypeEnum.WorkSheet
        }
        if source.worksheet is not None:
            shown = {find("worksheet", source.worksheet, shown): True}
        sheets = {title: _rows(book, title) for title in shown if shown[title]}
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    except calamine.CalamineError as error:
        if "limit exceeded" in str(error):
            raise InputError(_TOO_LARGE) from error
        raise
    return {title: rows for title, rows in sheets.items() if rows and rows[0]}


def _open(source: Source) -> calamine.CalamineWorkbook:
    with source.open() as stream:
        content = io.BytesIO(stream.read())
    _check_size(content)
    try:
        return calamine.load_workbook(content)
    except calamine.CalamineError:
        # Only when it has a suffix to go by does calamine say what is wrong.
        return calamine.load_workbook(source.path)


def _check_size(content: io.BytesIO) -> None:
    """Project a sheet's values from its start. The range that it declares counts formatting too."""
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(content) as archive:
        check_size(unpacked_bytes=sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            if member.file_size > MAX_CELLS:
                with archive.open(member) as part:
                    start = part.read(_PROBE_BYTES)
                values = start.count(b"</c>") + start.count(b"office:value-type")
                if values / len(start) * member.file_size > MAX_CELLS:
                    raise InputError(_TOO_LARGE)
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", member.filename):
                _refuse_stray_cell(archive, member)
    content.seek(0)


def _refuse_stray_cell(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo) -> None:
    """calamine takes 32 bytes for every cell up to the farthest, however few are filled."""

    def area(cells: list[tuple[bytes, bytes]]) -> int:
        letters = max((column for column, _ in cells), key=lambda name: (len(name), name))
        width = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
        return width * max(int(row) for _, row in cells)

    allowed = _EMPTY_CELLS + sheet.file_size
    with archive.open(sheet) as part:
        xml = part.read(_PROBE_BYTES)
        declared = re.findall(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml[:2000])
        if declared and area(declared) <= allowed and sheet.file_size > _PROBE_BYTES:
            return
        while xml:
            if (filled := _FILLED_CELL.findall(xml)) and area(filled) > allowed:
                far = b"".join(max(filled, key=lambda cell: area([cell]))).decode()
                raise InputError(f"A stray cell at {far} lies far from the table. Clear it.")
            xml = part.read(_PROBE_BYTES)


def _rows(book: calamine.CalamineWorkbook, title: str) -> Rows:
    """Return a sheet's cells. A merged cell stands for every sample that it spans."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # ods
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows: Rows = sheet.to_python(preserve_errors=True)
    above, before = sheet.start or (0, 0)
    for (top, left), (bottom, right) in merged:
        down = range(len(rows))[top - above : bottom - above + 1]
        across = range(sheet.width)[left - before : right - before + 1]
        if top < above or left < before or not down or not across:
            continue
        # Elsewhere a cell that spans columns is a title, a remark or the name of a group of them.
        head = names.as_text(next((cell for cell in rows[down[0]][: across[0]] if cell), ""))
        of_samples = down[0] > 0 and (names.heads_classes(head) or names.is_a(names.PATIENT, head))
        if len(across) == 1 or of_samples:
            for row, column in product(down, across):
                rows[row][column] = rows[down[0]][across[0]]
    return rows


def _count(rows: Rows, *kinds: type) -> int:
    """Estimate how many cells are of these types."""
    step = len(rows) // 50 + 1
    return step * sum(type(cell) in kinds and cell != "" for row in rows[::step] for cell in row)


def _values_sheet(sheets: dict[str, Rows]) -> Rows:
    if "Results" in sheets and any(
        qpcr.find(list(map(str, row))) for row in sheets["Results"][:200]
    ):
        return sheets["Results"]
    sizes = {
        title: _count(rows, float, int) or _count(rows, str) / 10 for title, rows in sheets.items()
    }
    large = [title for title, size in sizes.items() if size >= max(sizes.values()) / 5]
    if len(large) > 1:
        raise InputError(
            f"Several sheets hold tables of numbers: {listing(map(names.tidy, large))}. "
            "Name one with --worksheet."
        )
    return sheets[large[0]]


def _names_sheet(sheets: dict[str, Rows], source: Source) -> Rows:
    """Return the sheet with the columns that are wanted, so that one workbook can hold it all."""
    headers = {title: _header(rows) for title, rows in sheets.items()}
    numbers = {title: _count(rows, float, int) for title, rows in sheets.items()}
    asked, meaning = list(map(names.heading, source.columns)), source.meaning

    def fit(title: str) -> tuple[bool, ...]:
        header = headers[title]
        is_matrix = max(numbers.values()) == numbers[title] > 2 * _count(sheets[title], str)
        has_symbols = any(names.is_a(names.SYMBOL, name) for name in header)
        meant = has_symbols if meaning == "symbol" else any(map(names.heads_classes, header))
        has_ids = meaning == "class" and any(map(names.heads_ids, header)) and not is_matrix
        return not header.isdisjoint(asked), has_ids, meant and not is_matrix, not is_matrix

    best = max(sheets, key=lambda title: (fit(title), len(sheets[title])))
    alike = [each for each in sheets if fit(each) == fit(best) and headers[each] & headers[best]]
    alike = [each for each in alike if len(sheets[each]) > len(sheets[best]) / 4]
    if len(alike) > 1:
        raise InputError(
            f"Several sheets could hold the {meaning} column: {listing(map(names.tidy, alike))}. "
            "Hide the others, or save that sheet as a file of its own."
        )
    return sheets[best]


def _header(rows: Rows) -> set[str]:
    with suppress(InputError):
        header, _ = dialect.find_header(dialect.first_lines(_lines(rows)), "\t")
        return set(filter(None, map(names.heading, header)))
    return set()


def _lines(rows: Rows, decimal: str | None = None) -> Iterator[str]:
    def spelt(value: Any) -> str:
        cell = value.value if isinstance(value, calamine.CellError) else names.as_text(value)
        if isinstance(value, str) and re.search(r'["\t\r\n]', cell):
            return '"' + names.tidy(cell).replace('"', '""') + '"'
        # The option is about numbers that were stored as text; true ones have to match them.
        return cell.replace(".", ",") if decimal == "comma" and isinstance(value, float) else cell

    return ("\t".join(map(spelt, row)) + "\n" for row in rows)
