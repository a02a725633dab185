"""A store through ordinary life: moved, copied, outgrown, emptied, and given to Optuna as well."""

import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import alembic.command
import mlflow
import optuna
import pytest
from mlflow.store.db.utils import _get_alembic_config

import genehive
from genehive.errors import InputError
from genehive.runs.tracking import Run, Tracker
from genehive.runs.tracking.dashboard import dashboard
from genehive.runs.tracking.location import database_file, resolve_uri


@pytest.fixture(autouse=True)
def _no_kept_connections(monkeypatch):
    monkeypatch.setenv("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")


def log(name, uri=None):
    """Log a run with one artifact, and return the tracker."""
    Path("samples.txt").write_text(name)
    with Tracker(uri) as tracker:
        tracker.start(run := Run(name * 32, name))
        tracker.log(run, [Path("samples.txt")])
        tracker.experiment()
    return tracker


def artifacts(uri):
    runs = mlflow.MlflowClient(uri).search_runs(["1"])
    read = mlflow.artifacts.load_text
    return {run.info.run_name: read(f"{run.info.artifact_uri}/samples.txt") for run in runs}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_project_keeps_to_its_own_folder(relocate, tmp_path, monkeypatch):
    old, new = tmp_path / "old 100%", tmp_path / "new é"
    monkeypatch.setenv("GENEHIVE_HOME", str(old))
    log("a")
    relocate(old, new)
    left = old.exists(), contents(old)
    monkeypatch.setenv("GENEHIVE_HOME", str(new))
    tracker = log("b")
    assert (old.exists(), contents(old)) == left
    shutil.rmtree(old, ignore_errors=True)
    assert artifacts(tracker.uri) == {"a": "a", "b": "b"}


def test_a_database_that_moves_alone_still_finds_its_artifacts(tmp_path):
    log("a", "sqlite:///old/runs.db")
    Path("new").mkdir()
    Path("old/runs.db").rename("new/renamed.db")
    left = contents(tmp_path / "old")
    assert artifacts(log("b", "sqlite:///new/renamed.db").uri) == {"a": "a", "b": "b"}
    assert contents(tmp_path / "old") == left


def test_a_users_own_experiment_keeps_its_artifacts_where_they_are(tmp_path):
    client = mlflow.MlflowClient(uri := log("a", "sqlite:///runs.db").uri)
    elsewhere = (tmp_path / "archive" / "runs-artifacts").as_uri()
    theirs = client.create_experiment("theirs", elsewhere)
    assert log("b", uri).problem is None
    assert client.get_experiment(theirs).artifact_location == elsewhere


def set_back(uri):
    """Give a store the schema of an earlier MLflow, and return its rows."""
    alembic.command.downgrade(_get_alembic_config(uri), "-2")
    return dump(database_file(uri))


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        return list(database.iterdump())


def test_our_own_store_is_backed_up_and_migrated():
    uri = log("a").uri
    before = set_back(uri)
    tracker = log("b")
    assert artifacts(uri) == {"a": "a", "b": "b"}
    (backup,) = database_file(uri).parent.glob("*.backup")
    assert dump(backup) == before
    assert str(backup) in tracker.whereabouts("run")


def test_a_users_database_is_never_migrated():
    uri = log("a", "sqlite:///theirs.db").uri
    before = set_back(uri)
    assert "mlflow db upgrade" in log("b", uri).problem
    with pytest.raises(ConnectionError, match="mlflow db upgrade"), dashboard(uri, 0):
        pass
    assert dump("theirs.db") == before


def test_a_newer_mlflows_store_is_left_alone():
    file = database_file(log("a").uri)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'ffffffffffff'")
    before = dump(file)
    assert "Upgrade MLflow" in log("b").problem
    assert dump(file) == before


def test_the_remedy_for_a_deleted_experiment_works():
    uri = log("a").uri
    mlflow.MlflowClient(uri).delete_experiment("1")
    remedy = re.search("`(mlflow .*?)`", log("b").problem)[1]
    environment = os.environ | {"MLFLOW_TRACKING_URI": uri}
    subprocess.run([sys.executable, "-m", *shlex.split(remedy)], env=environment, check=True)
    assert log("b").problem is None
    assert artifacts(uri) == {"a": "a", "b": "b"}


def test_optunas_database_is_not_tracked_in():
    optuna.create_study(storage="sqlite:///trials.db")
    before = dump("trials.db")
    assert "Optuna's" in log("a", "sqlite:///trials.db").problem
    assert dump("trials.db") == before


def test_mlflows_database_is_no_storage_for_trials(planted):
    log("a")
    uri = resolve_uri(None)
    before = dump(database_file(uri))
    with pytest.raises(InputError, match="is MLflow's database"):
        genehive.tune(planted(), "f-test", storage=uri, track=False)
    assert dump(database_file(uri)) == before
