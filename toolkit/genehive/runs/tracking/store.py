"""Writes runs through MLflow's client. Only the writer process imports this."""

import json
import os
import platform
import re
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any

import mlflow
import requests
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from genehive import __version__
from genehive.errors import InputError
from genehive.runs.tracking.database import make_ready
from genehive.runs.tracking.location import database_file, is_server
from genehive.runs.tracking.runs import SHORT_DIGEST, Run
from genehive.runs.tracking.view import VIEW_TAG, experiment_tags, report_link

_KEY = "genehive.key"
_PARENT = "mlflow.parentRunId"
_DESCRIPTION = "mlflow.note.content"
_NOT_IN_NAMES = re.compile(r"[^\w\-./ ]")
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"
_USUAL_RETRIES = os.environ[_RETRIES]
_PAUSES = (0, 2, 4, 8)  # in seconds, as between MLflow's own retries


class Store:
    """One experiment of one store. Writing a run again completes it, and repeats nothing."""

    def __init__(self, uri: str, *, own: bool) -> None:
        self._backup = None if is_server(uri) else make_ready(uri, own=own)
        mlflow.set_tracking_uri(uri)  # a server's artifact addresses are relative to this
        self._client = mlflow.MlflowClient(uri)
        file = database_file(uri)
        artifacts = file.with_name(f"{file.stem}-artifacts").as_uri() if file else None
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
        if "data_checksum" in run.params:
            _once(lambda: self._client.log_inputs(info.run_id, [_dataset(run)]))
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
        backup = str(self._backup) if self._backup else None
        return {"experiment": self._experiment, "run": self._last_id, "backup": backup}

    def close(self, status: str) -> None:
        """End the runs that are still open."""
        while self._open:
            self._client.set_terminated(self._open.popitem()[1].run_id, status)

    def _find_experiment(self, artifacts: str | None) -> str:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "genehive"
        tags = experiment_tags()
        experiment = self._first_look(name) or _once(
            lambda: self._client.get_experiment(
                self._client.create_experiment(name, artifacts, tags)
            ),
            lambda: self._client.get_experiment_by_name(name),
        )
        number = str(experiment.experiment_id)
        if experiment.lifecycle_stage == "deleted":
            raise InputError(
                f"the experiment {name} was deleted. Set MLFLOW_EXPERIMENT_NAME to a new name, or "
                f"set MLFLOW_TRACKING_URI to this store and run `mlflow experiments restore -x "
                f"{number}`"
            )
        if experiment.tags.get(VIEW_TAG, tags[VIEW_TAG]) != tags[VIEW_TAG]:  # an older release's
            with suppress(mlflow.MlflowException):  # a server may forbid it
                self._client.set_experiment_tag(number, VIEW_TAG, tags[VIEW_TAG])
        return number

    def _first_look(self, name: str) -> Any:
        """Give up at once on a server that is down or silent. One that is busy is asked again."""
        os.environ[_RETRIES] = "0"
        try:
            return self._client.get_experiment_by_name(name)
        except mlflow.MlflowException as error:
            if isinstance(error.__context__, requests.ConnectionError | requests.Timeout):
                raise
        finally:
            os.environ[_RETRIES] = _USUAL_RETRIES
        return self._client.get_experiment_by_name(name)

    def _create(self, run: Run) -> Any:
        tags = {_KEY: run.key, "genehive.version": __version__, **run.tags}
        if run.parent:
            tags[_PARENT] = self._open[run.parent].run_id
            tags[_DESCRIPTION] = report_link(self._experiment, tags[_PARENT])
        elif run.parent_id and self._holds(run.parent_id):
            tags[_PARENT] = run.parent_id
        return _once(
            lambda: self._client.create_run(self._experiment, tags=tags, run_name=run.name),
            lambda: next(iter(self._search(_KEY, run.key)), None),
        ).info

    def _holds(self, run_id: str) -> bool:
        try:
            return bool(self._client.get_run(run_id).info.lifecycle_stage == "active")
        except mlflow.MlflowException:
            return False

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
        model = mlflow.models.Model(artifact_path="model", run_id=run_id).add_flavor(
            "python_function",
            loader_module="genehive.models.pyfunc",
            python_version=platform.python_version(),
        )
        self._client.log_text(run_id, model.to_yaml(), "model/MLmodel")
        self._client.log_text(run_id, f"genehive=={__version__}\n", "model/requirements.txt")


def _once(create: Callable[[], Any], find: Callable[[], Any] = lambda: None) -> Any:
    """Create something, unless a failed attempt, or another command, turns out to have done so.

    MLflow never repeats such a request after a 503, since it cannot tell.
    """
    for pause in _PAUSES:
        try:
            return create()
        except mlflow.MlflowException as error:
            if found := find():
                return found
            if error.get_http_status_code() < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
        time.sleep(pause)
    return create()


def _legal(name: str) -> str:
    return _NOT_IN_NAMES.sub("_", name)


def _dataset(run: Run) -> DatasetInput:
    """Name the data. Their path is left out, since it means nothing on another machine."""
    checksum = run.params["data_checksum"]
    source = json.dumps({"tags": {"checksum": checksum}})
    dataset = Dataset(run.params["data"], checksum[:SHORT_DIGEST], "code", source)
    context = "prediction" if run.tags.get("genehive.kind") == "predict" else "training"
    return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])
