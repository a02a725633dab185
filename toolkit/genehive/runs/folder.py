"""Output folders: each appears whole or not at all, and never replaces another."""

import json
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from genehive.errors import InputError
from genehive.files import write_json

FORMAT = 1


def home() -> Path:
    """Where run folders and the tracking store go by default."""
    return Path(os.environ.get("GENEHIVE_HOME") or "genehive-runs").expanduser().absolute()


def slug(label: str) -> str:
    """Make a label fit to name a folder."""
    return re.sub(r"[^\w.]+", "-", label).strip("-.")


def check_format(folder: Path, written_as: int) -> None:
    """Refuse what a newer genehive wrote."""
    if written_as > FORMAT:
        raise InputError(
            f"{folder} has format {written_as}, and this genehive reads up to {FORMAT}. "
            "Upgrade genehive."
        )


class NewFolder:
    """A place for output, checked before any computing. Without ``out``, a new one in ``home``."""

    def __init__(self, out: str | os.PathLike[str] | None, label: str) -> None:
        default = home() / f"{slug(label)[:80]}-{time.strftime('%Y%m%d-%H%M%S')}"
        self.path = default if out is None else Path(out).expanduser().resolve()
        try:
            if out is not None and self._taken():
                raise InputError(f"{out} already exists. Give --out a new folder.")
            nearest = next(parent for parent in self.path.parents if parent.exists())
            TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(
                f"Cannot write to {self.path}: {error.strerror}. Give --out another folder."
            ) from error

    @contextmanager
    def filling(self) -> Iterator[Path]:
        """Yield a hidden folder to write in, which then takes the place of ``path``.

        If something else has taken that meanwhile, ``path`` moves on to a numbered name.
        """
        staging = self.path.with_name(f".genehive-{uuid.uuid4().hex}")
        staging.mkdir(parents=True)
        try:
            yield staging
            name = self.path.name
            for attempt in count(2):
                try:
                    staging.rename(self.path)
                    break
                except OSError:
                    if not self.path.exists():
                        raise
                    self.path = self.path.with_name(f"{name}-{attempt}")
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _taken(self) -> bool:
        if not self.path.is_dir():
            return self.path.exists()
        return any(self.path.iterdir()) or self.path == Path.cwd()


def read_record(folder: Path) -> dict[str, Any]:
    """Return a run folder's ``result.json``."""
    try:
        record = json.loads((folder / "result.json").read_text(encoding="utf-8"))
        written_as = int(record["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder} is not a whole run folder ({error}). Give one that genehive select wrote."
        ) from error
    check_format(folder, written_as)
    return record


def record_run_id(folder: Path, run_id: str) -> None:
    """Note in a run folder which MLflow run holds it."""
    write_json(read_record(folder) | {"mlflow_run_id": run_id}, folder / "result.json")
