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
_ARTIFACT_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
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
        _follow_move(file)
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


def _follow_move(file: Path) -> None:
    """Point our experiments at the artifacts beside the database: MLflow keeps absolute paths."""
    with closing(sqlite3.connect(file)) as database, database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
            return
        ours = database.execute(
            "SELECT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id) "
            "WHERE key = ? AND artifact_location LIKE 'file:%-artifacts'",
            [VIEW_TAG],
        )
        for name in {location.rpartition("/")[2] for (location,) in ours}:
            root = f"{file.parent.as_uri().removesuffix('/')}/{name}"
            for table, column in _ARTIFACT_COLUMNS:
                strays = database.execute(
                    f"SELECT rowid, {column} FROM {table} WHERE {column} LIKE 'file:%' "
                    f"AND instr({column} || '/', ?) AND instr({column} || '/', ?) != 1",
                    [f"/{name}/", f"{root}/"],
                )
                for row, old in strays.fetchall():
                    new = f"{root}/{f'{old}/'.rpartition(f'/{name}/')[2]}".removesuffix("/")
                    # Artifacts that were left behind stay within reach, but no new ones go there.
                    if table == "experiments" or _exists(new) or not _exists(old):
                        update = f"UPDATE {table} SET {column} = ? WHERE rowid = ?"
                        database.execute(update, [new, row])


def _exists(file_uri: str) -> bool:
    return os.path.exists(url2pathname(urlsplit(file_uri).path))
