"""Readies a database before MLflow opens it, since MLflow would migrate or fill any it is given."""

import os
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mlflow
import sqlalchemy
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from mlflow.store import db_migrations

from genehive.errors import InputError
from genehive.files import replacing
from genehive.runs.tracking.location import SQLITE, database_file, database_uri
from genehive.runs.tracking.view import VIEW_TAG

_BLANK = "file:genehive-blank?mode=memory&cache=shared"
_IN_EXPERIMENT = "experiment_id = ?"
_OF_ITS_RUNS = "run_id IN (SELECT run_uuid FROM runs WHERE experiment_id = ?)"
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location", _IN_EXPERIMENT),
    ("runs", "artifact_uri", _IN_EXPERIMENT),
    ("logged_models", "artifact_location", _IN_EXPERIMENT),
    ("model_versions", "source", _OF_ITS_RUNS),
    ("model_versions", "storage_location", _OF_ITS_RUNS),
)


def rehearse(uri: str) -> None:
    """Do the slow part of making a new store, without touching the disk."""
    if (file := database_file(uri)) and not file.exists():
        _blank_database()


def make_ready(uri: str, *, own: bool) -> Path | None:
    """Create, check and mend a store. Only our ``own`` is migrated; return its backup if so."""
    file, backup = database_file(uri), None
    if file and not file.exists():
        _create(file)
    elif revision := _outdated_revision(uri):
        if not (own and file):
            raise InputError(
                f"the database is older than MLflow {mlflow.__version__}. Back it up, then run "
                "`mlflow db upgrade` with its URI"
            )
        backup = _migrate(file, revision)
    if file:
        _follow_move(file, own)
    return backup


def _create(file: Path) -> None:
    """Put a new store in place whole, so that neither a kill nor a second command can harm it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    blank = _blank_database()
    with FileLock(f"{file}.lock"):
        if not file.exists():
            with replacing(file) as new, closing(sqlite3.connect(new)) as copy:
                blank.backup(copy)


@cache
def _blank_database() -> sqlite3.Connection:
    """Have MLflow build its tables in memory: on disk, its many commits can take ten seconds."""
    connection = sqlite3.connect(_BLANK, uri=True)
    mlflow.MlflowClient(f"{SQLITE}{_BLANK}&uri=true")
    return connection


def _outdated_revision(uri: str) -> str | None:
    """Return the revision of a schema that needs migrating, and refuse one that MLflow lacks.

    This also fails at once on a database that is down, which MLflow would retry for 100 seconds.
    """
    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        optunas = sqlalchemy.inspect(connection).has_table("study_directions")
    head, *older = _revisions()
    if revision in (None, head):
        return None
    if revision in older:
        return revision
    if optunas:
        raise InputError("the database is Optuna's, and cannot be shared. Give MLflow another")
    raise InputError(
        f"the database was written by an MLflow newer than {mlflow.__version__}, or by another "
        "program. Upgrade MLflow, or give another database"
    )


@cache
def _revisions() -> list[str]:
    """Return the schemas that this MLflow knows, the newest first."""
    scripts = ScriptDirectory(Path(db_migrations.__file__).parent)
    return [script.revision for script in scripts.walk_revisions()]


def _migrate(file: Path, revision: str) -> Path | None:
    """Back the store up, and migrate a copy, since a migration that stops halfway ruins it."""
    from mlflow.db import upgrade

    backup = file.with_name(f"{file.name}.{revision}.backup")
    with FileLock(f"{file}.lock"), TemporaryDirectory() as scratch:
        if not _outdated_revision(database_uri(file)):  # another command was first
            return None
        with replacing(backup) as new:
            _copy(file, new)
        copy = Path(scratch, file.name)
        _copy(file, copy)
        upgrade.main([database_uri(copy)], standalone_mode=False)
        _copy(copy, file)
    return backup


def _copy(source: Path, target: Path) -> None:
    """Copy in one transaction, whoever else has either file open."""
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def _follow_move(file: Path, own: bool) -> None:
    """Point our experiments at the artifacts beside the database: MLflow keeps absolute paths."""
    with closing(sqlite3.connect(file)) as database, database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            return
        ours = database.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "WHERE artifact_location LIKE 'file:%-artifacts' "
            "AND (? OR experiment_id IN (SELECT experiment_id FROM experiment_tags WHERE key = ?))",
            [own, VIEW_TAG],
        )
        for experiment, location in ours.fetchall():
            _repoint(database, experiment, file.parent.as_uri(), location.rpartition("/")[2])


def _repoint(database: sqlite3.Connection, experiment: int, folder: str, artifacts: str) -> None:
    """Rewrite an experiment's addresses, so that its folder of artifacts lies in this folder."""
    for table, column, belongs in _ARTIFACT_COLUMNS:
        query = f"SELECT rowid, {column} FROM {table} WHERE {belongs} AND {column} LIKE 'file:%'"
        for row, old in database.execute(query, [experiment]).fetchall():
            _, found, rest = old.rpartition(f"/{artifacts}")
            new = folder.removesuffix("/") + found + rest
            # Artifacts that were left behind stay within reach, but no new run's go there.
            if found and new != old and (not rest or _exists(new) or not _exists(old)):
                database.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [new, row])


def _exists(file_uri: str) -> bool:
    return os.path.exists(url2pathname(urlsplit(file_uri).path))
