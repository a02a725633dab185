"""What every result shares: it is a typed record, whose fields are the keys of ``result.json``."""

import os
from dataclasses import MISSING, Field, dataclass, field, fields
from pathlib import Path
from typing import Any, ClassVar, Self

from genehive.errors import InputError
from genehive.outcomes import Outcome, outcome_from
from genehive.results.migrations import migrated
from genehive.runs.code import versions
from genehive.runs.folder import FORMAT, read_record


def stored_as(key: str) -> Any:
    """Declare a field whose key in ``result.json`` is the name of a richer attribute."""
    return field(metadata={"key": key})


def unstored(default: Any = MISSING) -> Any:
    """Declare a field that is no part of ``result.json``."""
    return field(default=default, metadata={"key": None})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Record:
    """A finished command. ``tracking`` says where its MLflow run is, or why there is none."""

    kind: ClassVar[str]
    outcome: Outcome
    format: int = FORMAT
    versions: dict[str, str] = field(default_factory=versions)
    mlflow_run_id: str | None = None
    files: list[str] = field(default_factory=list)
    folder: Path = field(default=Path(), metadata={"key": None})
    tracking: str | None = unstored(None)

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Read the folder of a finished command, from this release or an earlier one."""
        path = Path(folder)
        record = read_record(path)
        if record.get("kind", "select") != cls.kind:
            raise InputError(f"{folder} is not from genehive {cls.kind}. Give a folder that is.")
        try:
            record = migrated(record)
            record["outcome"] = outcome_from(record["outcome"])
            known = {
                each.name: record[key] for each in fields(cls) if (key := _key(each)) in record
            }
            return cls(**known, **cls._beside_record(path, record), folder=path)
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{folder} is damaged ({error}). Restore it, or run it again."
            ) from error

    @property
    def record(self) -> dict[str, Any]:
        """The contents of ``result.json``."""
        values = {key: getattr(self, each.name) for each in fields(self) if (key := _key(each))}
        return {
            "format": self.format,
            "kind": self.kind,
            **values,
            "outcome": self.outcome.to_dict(),
        }

    @classmethod
    def _beside_record(cls, folder: Path, record: dict[str, Any]) -> dict[str, Any]:
        """Read the fields that have files of their own."""
        return {}


def _key(each: Field[Any]) -> Any:
    return each.metadata.get("key", each.name)
