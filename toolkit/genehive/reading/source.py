"""A file as readers receive it: unpacked, decoded and held to the size limits."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np

from genehive.errors import InputError, listing

MAX_VALUES = 300_000_000
MAX_BYTES = 6_000_000_000
MAX_EXTENT = 2_000_000
MAX_LINE = 50_000_000

_HEADER_BYTES = 1 << 21
_PROBE_BYTES = 1 << 27
_PACKED_SUFFIXES = (".gz", ".bgz", ".bz2", ".xz", ".zip")
_ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def check_size(values: float = 0, unpacked_bytes: float = 0, extent: int = 0) -> None:
    """Refuse data past the limits. A reader calls this before it allocates."""
    if values > MAX_VALUES or unpacked_bytes > MAX_BYTES:
        raise InputError(
            f"The data exceed the limit of {MAX_VALUES:,} values or {MAX_BYTES / 1e9:g} GB "
            "unpacked. Keep fewer samples or genes."
        )
    if extent > MAX_EXTENT:
        raise InputError(
            f"The table exceeds the limit of {MAX_EXTENT:,} rows or columns. "
            "Keep fewer samples or genes."
        )


@dataclass(frozen=True)
class Source:
    """A file to read, and what the user said about it.

    Parameters
    ----------
    columns
        The names given for the label, group and batch columns.
    all_text
        Whether the file is a sample sheet or an annotation, whose cells are all names.
    meaning
        What such a table is read for: "class" or "symbol".
    members
        The files that the user named, of the folder ``path``.
    """

    path: Path
    columns: tuple[str, ...] = ()
    samples_in: str | None = None
    decimal: str | None = None
    worksheet: str | None = None
    all_text: bool = False
    meaning: str = "class"
    layer: str | None = None
    members: tuple[Path, ...] = ()

    @cached_property
    def name(self) -> str:
        """The file's name once it is unpacked. A folder's ends in a slash."""
        if self.path.is_dir():
            return f"{self.path.resolve().name}/"
        if self._zip_member:
            return Path(self._zip_member.filename).name
        return self.path.stem if self.path.suffix.lower() in _PACKED_SUFFIXES else self.path.name

    @cached_property
    def start(self) -> bytes:
        """The first few thousand bytes, by which a reader can know its format."""
        with self.open() as stream:
            return stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        if self._zip_member:
            with zipfile.ZipFile(self.path) as archive, archive.open(self._zip_member) as stream:
                yield stream
        else:
            with (self._unpacker or open)(self.path, "rb") as stream:
                yield stream

    def lines(self, errors: str = "strict") -> Iterator[str]:
        """Yield the lines of a UTF-8 text. Each ends in a line feed."""
        total = 0
        with self.open() as stream, io.TextIOWrapper(stream, "utf-8-sig", errors) as text:
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"A line exceeds the limit of {MAX_LINE / 1e6:g} MB. "
                        "Check that the file is a table, with a line for each row."
                    )
                total += len(line)
                check_size(unpacked_bytes=total)
                yield line if line.endswith("\n") else line + "\n"

    def check_size(self) -> None:
        """Refuse at once a file that is on course to pass the limits.

        The file is unpacked for as long as its projected size is too large, which for an
        ordinary file is a hundredth. The readers' own counts catch what a projection misses.
        """
        member = self._zip_member
        size = member.file_size if member else self.path.stat().st_size
        check_size(unpacked_bytes=size)
        unpack = self._unpacker
        with _Trickle(self.path) as packed, unpack(packed) if unpack else self.open() as stream:
            # Names pack far less tightly than values can, so the header is no guide to the rest.
            stream.read(_HEADER_BYTES)
            packed.step = 64
            start, unpacked, cells = packed.tell(), 0, 0
            while piece := stream.read(1 << 18):
                unpacked += len(piece)
                cells += _count_cells(piece)
                used = max(1, packed.tell() - start) if unpack else unpacked
                scale = (size - start) / used
                projected = max(cells / MAX_VALUES, unpacked / MAX_BYTES) * scale
                if projected <= 1 and size / 100 < unpacked < 50 * used:
                    return
                if unpacked > _PROBE_BYTES:
                    check_size(cells * scale, unpacked * scale)
                    return

    @cached_property
    def _unpacker(self) -> Callable[..., Any] | None:
        with self.path.open("rb") as stream:
            magic = stream.read(8)
        return next((each for mark, each in _UNPACKERS.items() if magic.startswith(mark)), None)

    @cached_property
    def _zip_member(self) -> zipfile.ZipInfo | None:
        if self.path.suffix.lower() != ".zip":
            return None
        with zipfile.ZipFile(self.path) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not Path(member.filename).name.startswith(".")
            ]
        if len(members) != 1:
            raise InputError(
                f"The archive holds {len(members)} files "
                f"({listing(repr(member.filename) for member in members)}). "
                "Unpack it and name one."
            )
        if members[0].flag_bits & 1 or members[0].compress_type not in _ZIP_METHODS:
            raise InputError("The archive has a password or an unusual compression. Unpack it.")
        return members[0]


def _count_cells(text: bytes) -> int:
    """Count the commonest separator. A run of spaces is one."""
    characters = np.frombuffer(text, np.uint8)
    spaces = characters == ord(" ")
    counts = [np.count_nonzero(characters == mark) for mark in b"\t,;|\n"]
    return int(max(*counts, np.count_nonzero(spaces[1:] > spaces[:-1])))


class _Trickle(io.FileIO):
    """A file that gives out a little at a time, so that ``tell`` says how much was unpacked."""

    step = 2048

    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(min(size or 0, self.step))
