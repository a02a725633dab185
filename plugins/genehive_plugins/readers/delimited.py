"""CSV, TSV and their kin, which are also the body of most other text formats.

General readers build an array for each column, which is slow when there are 60,000 of them.
Here a block of lines becomes one Arrow array of cells and is cast to numbers in one call, so
the speed is the same whichever way the table lies.
"""

import csv
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from genehive.errors import InputError, listing
from genehive.reading import Grid, Source, check_size, names
from genehive.reading.cells import are_text, decimal_mark, to_numbers
from genehive.reading.source import MAX_LINE
from genehive_plugins.readers import dialect

_BLOCK_CHARACTERS = 1 << 18
_LARGE_FILE_BYTES = 100_000_000
"""From about this size on, the compiled sieve repays the time to load numba."""

csv.field_size_limit(MAX_LINE)  # MaxQuant lists thousands of IDs in one cell


def read_rows(
    header: list[str],
    lines: Iterator[str],
    source: Source,
    separator: str,
    quote: str = '"',
    text_columns: Collection[str] = (),
    needed: int | None = None,
) -> Grid:
    """Read the rows under a header. They may end after ``needed`` cells, if that is given."""
    width = len(header)
    splitter = _Splitter(header, separator, quote, 1 if source.all_text else needed)
    large = not source.all_text and source.path.stat().st_size > _LARGE_FILE_BYTES
    numbers = bytearray()  # grows in place, where joining arrays would need twice the memory
    height = line_count = 0
    places, words, kept = [np.empty(0, np.int64)], [], []
    decimal, is_verbatim = source.decimal, np.ones(width, bool)
    verbatim = np.arange(width)
    while batch := _take(lines):
        line_count += len(batch)
        # Before splitting, which pads short rows.
        check_size((height + len(batch) - batch.count("\n")) * width, extent=line_count)
        data = splitter.unquoted(batch)
        sifted = None
        if large and height and data and len(data) >= len(batch) * width:
            from genehive_plugins.readers.sieve import sift  # loads numba

            sifted = sift(data, len(batch), is_verbatim, separator, decimal)
        if sifted:
            block, left, cells = sifted
            skip = np.flatnonzero(is_verbatim[left % width])
            block[left], at, found = to_numbers(cells, decimal, skip)
            at = left[at]
            large = len(left) < 0.7 * len(block)  # long decimals pass through, and gain nothing
        elif len(cells := splitter.split(batch, data, lines)):
            if not height and not source.all_text:
                verbatim = _name_columns(header, cells, [*source.columns, *text_columns])
                is_verbatim = np.isin(np.arange(width), verbatim)
                decimal = decimal or decimal_mark(_some_values(cells, is_verbatim), separator)
            skip = (np.arange(0, len(cells), width)[:, None] + verbatim).ravel()
            block, at, found = to_numbers(cells, decimal, skip)
        else:
            continue
        numbers += block.data
        places.append(at + height * width)
        words += found
        kept += cells.take(skip).to_numpy(zero_copy_only=False).tolist()
        height += len(block) // width

    table = np.frombuffer(numbers).reshape(height, width)
    rows, columns = np.divmod(np.concatenate(places), width)
    texts = {place: kept[at :: len(verbatim)] for at, place in enumerate(verbatim.tolist())}
    grid = Grid(header, table, rows, columns, words, notes=splitter.notes)
    return grid.with_verbatim(texts, decimal)


def _name_columns(header: list[str], cells: pa.Array, asked: list[str]) -> np.ndarray:
    """Return the columns to keep as written: the first, the annotations, those that hold text."""
    rows = len(cells) // len(header)
    middle = cells.take(np.arange(len(header)) + rows // 2 * len(header))
    _, places, words = to_numbers(middle, "point")
    wordy = np.intersect1d(places[are_text(words)], to_numbers(middle, "comma")[1])
    if len(wordy) > 0.6 * len(header):
        wordy = wordy[:0]
    return np.union1d(wordy, [0, *names.annotation_places(header, asked)])


def _some_values(cells: pa.Array, is_verbatim: np.ndarray) -> list[str]:
    places = np.flatnonzero(np.tile(~is_verbatim, len(cells) // len(is_verbatim)))
    # A prime step, which does not fall on the same few columns in every row.
    return cells.take(places if len(places) < 5000 else places[::13]).to_pylist()


class _Splitter:
    """Splits lines into blocks of cells, each block a whole number of full rows."""

    def __init__(self, header: list[str], separator: str, quote: str, needed: int | None) -> None:
        self.width = len(header)
        self.needed = needed or dialect.extent(header) or 1
        self.separator, self.quote = separator, quote
        self.skipped: list[str] = []

    @property
    def notes(self) -> tuple[str, ...]:
        skipped = listing((repr(text[:40]) for text in self.skipped), 3)
        return (f"Left out, as lines that are no rows of the table: {skipped}.",) if skipped else ()

    def unquoted(self, block: list[str]) -> bytes | None:
        """Return lines as bytes in which each separator ends a cell, unless they need parsing."""
        separator, text = self.separator, "".join(block)
        if separator == " " or not separator.isascii():
            return None
        if any(line[0] in (separator, " ") and not line.strip(separator + " \n") for line in block):
            return None
        if self.quote in text:
            parts = f"\n{text}".split(self.quote)
            quoted = "".join(parts[1::2])
            opens_cells = all(part.endswith((separator, "\n")) for part in parts[::2])
            if len(parts) % 2 == 0 or separator in quoted or "\n" in quoted or not opens_cells:
                return None
            text = "".join(parts)[1:]
        if f"{separator} " in block[0][:200]:
            text = text.replace(f"{separator} ", separator)
        return text.encode()

    def split(self, block: list[str], data: bytes | None, rest: Iterator[str]) -> pa.Array:
        """Return the cells of a block, of which ``data`` is the unquoted form."""
        cells = self._split_regular(data, len(block)) if data else None
        return pa.array(self._split_any(block, rest), pa.large_string()) if cells is None else cells

    def _split_regular(self, data: bytes, rows: int) -> pa.Array | None:
        """Split in NumPy, if every line has every cell."""
        characters = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero((characters == ord(self.separator)) | (characters == ord("\n")))
        if len(ends) != rows * self.width:
            return None
        if (characters[ends[self.width - 1 :: self.width]] != ord("\n")).any():
            return None
        offsets = np.arange(1, -len(ends), -1)
        offsets[0] = 0
        offsets[1:] += ends
        packed = data.translate(None, f"{self.separator}\n".encode())
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(packed)]
        return pa.Array.from_buffers(pa.large_string(), len(ends), buffers)

    def _split_any(self, block: list[str], rest: Iterator[str]) -> list[str]:
        # A quoted cell may run on past the block's last line.
        reader = dialect.records(chain(block, rest), self.separator, self.quote)
        cells: list[str] = []
        line = 0
        for row in reader:
            if reader.line_num > line + 1:
                self._refuse_swallowed_rows(row)
            cells += self._fitted(row)
            line = reader.line_num
            if line >= len(block):
                break
        return cells

    def _refuse_swallowed_rows(self, row: list[str]) -> None:
        """Refuse a cell of several lines if those are whole rows, between two stray quotes."""
        lines = [line.split(self.separator) for line in self.separator.join(row).splitlines()]
        if self.width > 2 and all(len(line) == self.width and all(line[:2]) for line in lines):
            raise InputError(
                f"The row that starts with {lines[0][0][:40]!r} has a quote that is never closed, "
                "or only in a later row. Remove it."
            )

    def _fitted(self, row: list[str]) -> list[str]:
        """Return a row at the header's width, or nothing for an empty line or a remark."""
        if not any(map(str.strip, row)):
            return []
        if len(row) != self.width and dialect.is_comment(row[0]):
            return []
        if len(row) == 1 < self.needed and "\n" not in row[0]:
            self.skipped.append(row[0])
            return []
        unclosed = len(row) < self.width and "\n" in row[-1]
        if unclosed or len(row) < self.needed or any(map(str.strip, row[self.width :])):
            cause = "a quote that is never closed" if unclosed else "a missing or stray separator"
            raise InputError(
                f"The row that starts with {row[0][:40]!r} has {len(row):,} cells, but the header "
                f"has {self.width:,}. Look there for {cause}, or a file that was cut short."
            )
        return row[: self.width] + [""] * (self.width - len(row))


def _take(lines: Iterator[str]) -> list[str]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line)
        if size >= _BLOCK_CHARACTERS:
            break
    return block
