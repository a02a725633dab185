"""The process that writes to MLflow. It serves one ``Tracker`` at a time, over its pipes."""

import gc
import json
import os
import re
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

from genehive import __version__
from genehive.runs.tracking.location import SQLITE, database_file
from genehive.runs.tracking.runs import Run
from genehive.runs.tracking.view import experiment_tags

_COMMAND = os.getppid()
gc.disable()  # collecting while MLflow loads finds nothing, and takes a fifth of the time

import mlflow  # noqa: E402
from mlflow.entities import Metric, Param, RunTag  # noqa: E402

_KEY = "genehive.key"
_PARENT = "mlflow.parentRunId"
_BLANK = "file:genehive-blank?mode=memory&cache=shared"
_NOT_IN_NAMES = re.compile(r"[^\w\-./ ]")


class Store:
    """One experiment of one store. Writing a run again completes it, and repeats nothing."""

    def __init__(self, uri: str) -> None:
        artifacts = None
        if database := database_file(uri):
            _create_database(database)
            artifacts = database.with_name(f"{database.stem}-artifacts").as_uri()
        if not uri.startswith(("http", "databricks")):
            _probe_database(uri)
        mlflow.set_tracking_uri(uri)  # a server's artifact addresses are relative to this
        self._client = mlflow.MlflowClient(uri)
        self._experiment = self._find_experiment(artifacts)
        self._open: dict[str, Any] = {}
        self._unfinished: dict[str, Any] = {}
        self._finished: set[str] = set()
        self._last_id: str | None = None

    def start(self, run: Run) -> None:
        """Open a run. Any of its children that a killed command left open are closed."""
        if run.key in self._open:
            self._last_id = self._open[run.key].run_id
            return
        known = self._search(_KEY, run.key)
        info = known[0].info if known else self._create(run)
        self._open[run.key], self._last_id = info, info.run_id
        if known:
            self._client.update_run(info.run_id, status="RUNNING")
            for child in self._search(_PARENT, info.run_id):
                if child.info.status == "FINISHED":
                    self._finished.add(child.data.tags.get(_KEY))
                else:
                    self._unfinished[child.data.tags.get(_KEY)] = child.info
                if child.info.status == "RUNNING":
                    self._client.set_terminated(child.info.run_id, "KILLED")

    def log(self, run: Run, artifacts: list[str]) -> None:
        """Write a run that is open, or a child of one, and close it."""
        if run.parent and run.key in self._finished:
            return
        info = self._open.get(run.key) or self._unfinished.get(run.key)
        info = self._open[run.key] = info or self._create(run)
        # With one time stamp, a value logged twice is stored once. Only a study's own can change.
        stamp = info.start_time if run.params else int(time.time() * 1000)
        points = {name: [(0, value)] for name, value in run.metrics.items()} | dict(run.curves)
        self._client.log_batch(
            info.run_id,
            [
                Metric(_legal(name), value, stamp, int(step))
                for name, curve in points.items()
                for step, value in curve
            ],
            [Param(_legal(name), str(value)) for name, value in run.params.items()],
            [RunTag(name, value) for name, value in run.tags.items()],
        )
        for path in map(Path, artifacts):
            if path.is_dir():
                self._client.log_artifacts(info.run_id, str(path), path.name)
            else:
                self._client.log_artifact(info.run_id, str(path))
            if path.name == "model":
                self._describe_model(info.run_id)
        self._client.set_terminated(info.run_id, "FAILED" if run.failed else "FINISHED")
        self._finished.add(run.key)
        self._last_id = self._open.pop(run.key).run_id

    def report(self) -> dict[str, str | None]:
        return {"experiment": self._experiment, "run": self._last_id}

    def close(self, status: str = "KILLED") -> None:
        """End the runs that are still open, if the store still answers."""
        with suppress(Exception):
            while self._open:
                self._client.set_terminated(self._open.popitem()[1].run_id, status)

    def _find_experiment(self, artifacts: str | None) -> str:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "genehive"
        if experiment := self._client.get_experiment_by_name(name):
            return str(experiment.experiment_id)
        try:
            return str(self._client.create_experiment(name, artifacts, experiment_tags()))
        except mlflow.MlflowException:
            if experiment := self._client.get_experiment_by_name(name):  # another command won
                return str(experiment.experiment_id)
            raise

    def _create(self, run: Run) -> Any:
        tags = {_KEY: run.key, "genehive.version": __version__, **run.tags}
        if run.parent:
            tags[_PARENT] = self._open[run.parent].run_id
        return self._client.create_run(self._experiment, tags=tags, run_name=run.name).info

    def _search(self, tag: str, hexadecimal: str) -> list[Any]:
        query = f"tags.`{tag}` = '{hexadecimal}'"
        page = self._client.search_runs([self._experiment], query)
        found = list(page)
        while page.token:
            page = self._client.search_runs([self._experiment], query, page_token=page.token)
            found += page
        return found

    def _describe_model(self, run_id: str) -> None:
        """Make the artifact folder ``model`` one that ``mlflow.pyfunc.load_model`` opens."""
        model = mlflow.models.Model(artifact_path="model", run_id=run_id)
        mlflow.pyfunc.add_to_model(model, loader_module="genehive.models.pyfunc")
        self._client.log_text(run_id, model.to_yaml(), "model/MLmodel")
        self._client.log_text(run_id, f"genehive=={__version__}\n", "model/requirements.txt")


def _legal(name: str) -> str:
    return _NOT_IN_NAMES.sub("_", name)


def _create_database(path: Path) -> None:
    """Put a new store in place whole, so that neither a kill nor a second command can harm it."""
    from filelock import FileLock

    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    blank = _blank_database()
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        if not path.exists():
            with closing(sqlite3.connect(Path(scratch, "new.db"))) as copy:
                blank.backup(copy)
            Path(scratch, "new.db").replace(path)


@cache
def _blank_database() -> sqlite3.Connection:
    """Have MLflow build its tables in memory: on disk, its many commits can take ten seconds."""
    connection = sqlite3.connect(_BLANK, uri=True)
    mlflow.MlflowClient(f"{SQLITE}{_BLANK}&uri=true")
    return connection


def _probe_database(uri: str) -> None:
    """Fail at once on a database that is down, which MLflow would retry for 100 seconds."""
    import sqlalchemy

    sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect().close()


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


def serve() -> None:
    """Carry out requests until the pipe closes, however that comes about."""
    replies, sys.stdout = sys.stdout, sys.stderr
    # A batch system signals every process of a job; this one ends when its command has.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # A kept connection would go on writing to a store that the user has since deleted.
    os.environ.setdefault("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
    store, cause = None, None
    with suppress(BrokenPipeError, json.JSONDecodeError):
        for line in sys.stdin:
            if os.getppid() != _COMMAND:
                break  # killed: its backlog is left to the command that resumes, lest both log it
            action, arguments = json.loads(line)
            if action == "report":
                report = store.report() if store else {"cause": cause}
                print(json.dumps(report), file=replies, flush=True)
                continue
            try:
                if action == "connect":
                    store = None
                    store = Store(**arguments)
                    gc.freeze()
                    gc.enable()
                elif store:
                    getattr(store, action)(Run(**arguments.pop("run")), **arguments)
            except Exception as error:
                if store:
                    store.close("FAILED")
                store, cause = None, _cause(error)
    if store:
        store.close()


if __name__ == "__main__":
    serve()
    os._exit(0)  # unloading MLflow takes as long as a fast search
