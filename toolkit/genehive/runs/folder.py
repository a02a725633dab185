"""Where results go, and the record that every result's folder holds."""

import json
import os
import re
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from genehive.errors import InputError
from genehive.files import write_json

FORMAT = 2


def home() -> Path:
    """Where run folders and the tracking store go by default."""
    return Path(os.environ.get("GENEHIVE_HOME") or "genehive-runs").expanduser().absolute()


def slug(label: str) -> str:
    """Make a label fit to name a folder."""
    return re.sub(r"[^\w.]+", "-", label).strip("-.")


def check_format(folder: Path, written_as: int, newest: int = FORMAT) -> None:
    """Refuse what a newer genehive wrote."""
    if written_as > newest:
        raise InputError(
            f"{folder} has format {written_as}, and this genehive reads up to {newest}. "
            "Upgrade genehive."
        )


def vacant_folder(out: str | os.PathLike[str] | None, label: str) -> Path:
    """Check a place for output, before any computing. Without ``out``, it is new in ``home``."""
    default = home() / f"{slug(label)[:80]}-{time.strftime('%Y%m%d-%H%M%S')}"
    path = default if out is None else Path(out).expanduser().resolve()
    try:
        taken = any(path.iterdir()) or path == Path.cwd() if path.is_dir() else path.exists()
        if out is not None and taken:
            raise InputError(f"{out} already exists. Give --out a new folder.")
        TemporaryFile(dir=next(parent for parent in path.parents if parent.exists())).close()
    except OSError as error:
        raise unwritable(path, error) from error
    return path


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {path}: {error.strerror}. Give --out another folder.")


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
