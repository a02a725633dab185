"""The folder that a command works in, with every finished job under ``state``.

``state`` holds an empty file, ``format-1.ID``, and ``units/KEY.json``. A job has a file to itself
and is written in one step, so a kill, a full disk or a damaged file can cost no other.

A study keeps its results beside its state. A selection works in a hidden folder, and its results
appear elsewhere, whole or not at all.
"""

import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from genehive.errors import InputError
from genehive.files import digest, move_folder, write_json, write_text
from genehive.runs.folder import check_format, home, read_record, slug, unwritable, vacant_folder

_STATE_FORMAT = 1
_MARKER = re.compile(r"format-(\d+)\.([0-9a-f]{32})")


class Workspace:
    """A folder that one command at a time works in. Without ``out``, ``label`` names it."""

    def __init__(self, out: str | os.PathLike[str] | None, label: str) -> None:
        self.path = home() / slug(label)[-100:] if out is None else Path(out).expanduser().resolve()
        self._chosen = out is not None
        self._destination: Path | None = None
        self._check()

    @classmethod
    def hidden(cls, out: str | os.PathLike[str] | None, label: str, key: str) -> Self:
        """Work for a new folder. The same ``out`` and ``key`` find what an interruption left."""
        destination = vacant_folder(out, label)
        name = f".genehive-{digest(out and destination.name, key)[:16]}"
        workspace = cls(destination.with_name(name), label)
        workspace._chosen, workspace._destination = False, destination
        return workspace

    def _check(self) -> None:
        """Refuse a folder that holds other things, or the state of a newer genehive."""
        marker = self._marker()
        if marker:
            check_format(self.path, int(marker[1]), _STATE_FORMAT)
        begun = (self._state, self._state / "lock")
        foreign = self.path.is_file() or any(path not in begun for path in self.path.rglob("*"))
        if foreign and not marker:
            raise InputError(f"{self.path} exists, and holds no study. Give --out another folder.")

    def __enter__(self) -> Self:
        try:
            self._take_lock()
            if not self._marker():
                (self._state / f"format-{_STATE_FORMAT}.{uuid.uuid4().hex}").touch()
            (self._state / "units").mkdir(exist_ok=True)
        except OSError as error:
            raise unwritable(self.path, error) from error
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._lock.release()
        if self._destination and not (failure and any(self._state.glob("units/*"))):
            shutil.rmtree(self.path, ignore_errors=True)

    @property
    def identity(self) -> str:
        """Stays the same from one command to the next, and differs between folders."""
        marker = self._marker()
        assert marker
        return marker[2]

    def load(self, key: str) -> dict[str, Any] | None:
        """Return a job's record, or None if it is missing or damaged."""
        with suppress(FileNotFoundError, ValueError):
            return dict(json.loads(self._file(key).read_bytes()))
        return None

    def save(self, key: str, record: Mapping[str, Any]) -> None:
        try:
            write_text(json.dumps(record, separators=(",", ":")), self._file(key))
        except OSError as error:
            raise OSError(
                f"Cannot store a finished fit in {self.path}: {error.strerror}. The earlier ones "
                "are safe; make room, and run the same command again."
            ) from error

    def publish(self, record: dict[str, Any], write: Callable[[Path], None]) -> Path:
        """Put the files that ``write`` makes in place, and then the record, which lists them.

        Results of a different ``design`` are first moved to a folder of their own.
        """
        staging = self._state / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        write(staging)
        record["files"] = [*sorted(path.name for path in staging.iterdir()), "result.json"]
        write_json(record, staging / "result.json")
        if self._destination:
            return _settle(staging, self._destination)
        with suppress(InputError):
            self._clear(read_record(self.path), record["design"])
        for name in record["files"]:
            shutil.rmtree(self.path / name, ignore_errors=True)
            (staging / name).replace(self.path / name)
        staging.rmdir()
        return self.path

    @property
    def _state(self) -> Path:
        return self.path / "state"

    def _file(self, key: str) -> Path:
        return self._state / "units" / f"{key}.json"

    def _marker(self) -> re.Match[str] | None:
        found = (_MARKER.fullmatch(path.name) for path in self._state.glob("format-*"))
        return next(filter(None, found), None)

    def _take_lock(self) -> None:
        name = self.path.name
        for attempt in count(2):
            self._state.mkdir(parents=True, exist_ok=True)
            self._lock = FileLock(self._state / "lock")
            with suppress(Timeout):
                self._lock.acquire(timeout=0)
                return
            if self._chosen:
                raise InputError(
                    f"Another command is using {self.path}. Wait, or give --out another folder."
                )
            self.path = self.path.with_name(f"{name}-{attempt}")
            self._check()

    def _clear(self, earlier: Mapping[str, Any], design: str) -> None:
        """Move the earlier results away, for good only if they are about to be made again."""
        kept = self.path / f"earlier-{uuid.uuid4().hex[:8]}"
        kept.mkdir()
        for path in sorted(self.path.iterdir(), key=lambda path: path.name == "result.json"):
            if path.name in earlier["files"]:
                path.replace(kept / path.name)
        if earlier["design"] == design:
            shutil.rmtree(kept)


def _settle(results: Path, destination: Path) -> Path:
    """Move results into place, or under a numbered name if something has taken that meanwhile."""
    path, numbers = destination, count(2)
    while True:
        try:
            move_folder(results, path)
            return path
        except OSError:
            if not path.exists():
                raise
            path = destination.with_name(f"{destination.name}-{next(numbers)}")
