"""A file as readers receive it: unpacked, decoded and held to the size limits."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from charset_normalizer import from_bytes

from genehive.errors import InputError

MAX_VALUES = 300_000_000
MAX_BYTES = 6_000_000_000
MAX_EXTENT = 2_000_000
MAX_LINE = 50_000_000

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""What Excel writes, surest first: other text is hardly ever valid UTF-8 by chance."""

_ENCODING_BYTES = 1 << 24
_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_HEADER_BYTES = 1 << 21
_PROBE_BYTES = 1 << 27
_PACKED_SUFFIXES = (".gz", ".bgz", ".bz2", ".xz")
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
    labelled
        Whether the classes come from elsewhere, or are not needed.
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
    labelled: bool = False

    @cached_property
    def name(self) -> str:
        """The file's name once it is unpacked. A folder's ends in a slash."""
        if self.path.is_dir():
            return f"{self.path.resolve().name}/"
        if self._member:
            return Path(self._member[0]).name
        return self.path.stem if self.path.suffix.lower() in _PACKED_SUFFIXES else self.path.name

    @cached_property
    def start(self) -> bytes:
        """The first few thousand bytes, by which a reader can know its format."""
        with self.open() as stream:
            start = stream.read(4096)
        if start.startswith((b"\xff\xfe", b"\xfe\xff")):
            start = start.decode("utf-16", "ignore").encode()
        return start.removeprefix(b"\xef\xbb\xbf").lstrip()

    @cached_property
    def encoding(self) -> str:
        """The first of Excel's encodings in which the file's beginning is text."""
        with self.open() as stream:
            fits = from_bytes(stream.read(_ENCODING_BYTES), cp_isolation=_ENCODINGS, threshold=1e9)
        found = [name for fit in fits for name in fit.could_be_from_charset]
        return min(found, key=_ENCODINGS.index, default="utf_8").replace("utf_8", "utf_8_sig")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes."""
        if not self._member:
            with (self._unpacker or open)(self.path, "rb") as stream:
                yield stream
        elif self.path.suffix.lower() == ".zip":
            with zipfile.ZipFile(self.path) as zipped, zipped.open(self._member[0]) as stream:
                yield stream
        else:
            with tarfile.open(self.path) as archive:
                member = next(each for each in archive if each.name == self._member[0])
                yield cast(IO[bytes], archive.extractfile(member))

    def lines(self, errors: str = "strict") -> Iterator[str]:
        """Yield the lines of a text. Each ends in a line feed."""
        total = 0
        with self.open() as stream, io.TextIOWrapper(stream, self.encoding, errors) as text:
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"A line exceeds the limit of {MAX_LINE / 1e6:g} MB. "
                        "Check that the file is a table, with a line for each row."
                    )
                if (total := total + len(line)) > MAX_BYTES:
                    check_size(unpacked_bytes=total)
                yield line if line[-1] == "\n" else line + "\n"

    def check_size(self) -> None:
        """Refuse at once a file that is on course to pass the limits.

        The file is unpacked for as long as its projected size is too large, which for an
        ordinary file is a hundredth. The readers' own counts catch what a projection misses.
        """
        size = self._member[1] if self._member else self.path.stat().st_size
        check_size(unpacked_bytes=size)
        unpack = None if self._member else self._unpacker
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
    def _member(self) -> tuple[str, int] | None:
        """The name and the size of the one file in an archive."""
        if not self.path.name.lower().endswith((".zip", *_TAR_SUFFIXES)):
            return None
        shown = (each for each in _archived(self.path) if Path(each[0]).name[:1] != ".")
        members = list(islice(shown, 2))
        if len(members) != 1:
            raise InputError(
                f"The archive holds {'several files' if members else 'no file'}. "
                "Unpack it, and name one file or the folder."
            )
        return members[0]


def _archived(path: Path) -> Iterator[tuple[str, int]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for entry in zipped.infolist():
                if entry.flag_bits & 1 or entry.compress_type not in _ZIP_METHODS:
                    raise InputError("The archive has a password or a rare compression. Unpack it.")
                if not entry.is_dir():
                    yield entry.filename, entry.file_size
        return
    with tarfile.open(path) as archive:
        for member in archive:
            check_size(unpacked_bytes=member.size)  # the next is found by unpacking this one
            if member.isfile():
                yield member.name, member.size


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
