"""The tracker that commands use. It hands runs to a writer process, which talks to MLflow.

With a process of its own, MLflow loads on another core while the search runs, its settings and
its use of ``random`` stay out of the user's interpreter, and whatever ends the command, even
SIGKILL, something is left to close the open runs.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from genehive.runs.folder import read_record, record_run_id
from genehive.runs.tracking.location import (
    embedded_uri,
    mlflow_environment,
    resolve_uri,
    without_password,
)
from genehive.runs.tracking.runs import Run, run_of

_CLOSING_SECONDS = 15


class _Writer:
    """A writer process, which reads a request a line and answers only ``report``."""

    def __init__(self) -> None:
        self.owner = os.getpid()
        self.settings = _settings()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "genehive.runs.tracking.writer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=mlflow_environment(),
            encoding="utf-8",
            # Away from the terminal, on POSIX and on Windows, so that closing that spares it.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    @property
    def reusable(self) -> bool:
        unchanged = self.owner == os.getpid() and self.settings == _settings()
        return unchanged and self._process.poll() is None

    def send(self, action: str, **arguments: Any) -> None:
        with suppress(OSError):  # if it has died, the next report says so
            print(json.dumps([action, arguments]), file=self._process.stdin, flush=True)

    def report(self) -> dict[str, str]:
        """Wait for all that was sent. Return the experiment and the last run, or a cause."""
        self.send("report")
        assert self._process.stdout
        line = self._process.stdout.readline()
        return json.loads(line) if line else {"cause": "MLflow's process ended"}

    def stop(self, patience: float = 0) -> None:
        """End the process, after giving it some seconds to close its runs."""
        if self.owner == os.getpid():
            self.send("close")
            with suppress(OSError, subprocess.TimeoutExpired), self._process:
                try:
                    self._process.wait(patience)
                finally:
                    self._process.kill()


# Kept between calls, so that a script or a notebook loads MLflow once.
_idle: list[_Writer] = []


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


def _take_writer() -> _Writer:
    if _idle and not _idle[-1].reusable:
        _stop_idle()
    return _idle.pop() if _idle else _Writer()


def warm_up(uri: str | None = None) -> None:
    """Have MLflow load while the caller does. Nothing is written or sent before a ``Tracker``."""
    uri, writer = resolve_uri(uri), _take_writer()
    writer.send("rehearse", uri=uri)
    _idle.append(writer)


def _settings() -> dict[str, str]:
    prefixes = ("MLFLOW_", "DATABRICKS_", "AWS_", "AZURE_", "GOOGLE_", "PG")
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}


class Tracker:
    """Logs runs to one store. Entering returns at once, while the store starts up.

    A store that fails never raises: ``problem`` then says why, and nothing more is sent to it.

    Parameters
    ----------
    uri
        A server or a database. By default MLFLOW_TRACKING_URI, or else the embedded store.
    """

    def __init__(self, uri: str | None = None) -> None:
        self._uri = resolve_uri(uri)
        self.uri = without_password(self._uri)
        self.cause: str | None = None
        self._backup: str | None = None
        self._has_runs = False

    @property
    def problem(self) -> str | None:
        """Why nothing was tracked, in a sentence."""
        return self.cause and (
            f"Tracking in {self.uri} failed: {self.cause.rstrip('.')}. The results are on disk, "
            "and `genehive log FOLDER` sends them once that is mended."
        )

    def whereabouts(self, run_id: str | None) -> str:
        """Say where the run that ``log_run`` returned is, or why there is none."""
        if run_id is None:
            return f"none. {self.problem}"
        migrated = f", migrated for this MLflow (backup: {self._backup})" if self._backup else ""
        return f"{run_id} in {self.uri}{migrated}"

    def __enter__(self) -> Self:
        self._writer = _take_writer()
        self._writer.send("connect", uri=self._uri, own=self._uri == embedded_uri())
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None and self.cause is None:
            _idle.append(self._writer)
        else:  # after a timeout, it may still be listening to the server
            self._writer.stop(_CLOSING_SECONDS if self._has_runs else 0)

    def start(self, run: Run) -> None:
        """Open a run, or reopen it, so that others can be nested in it."""
        self._has_runs = True
        self._writer.send("start", run=asdict(run))

    def log(self, run: Run, artifacts: Iterable[Path] = ()) -> None:
        """Log and close an open run, or a child of one unless that is finished already."""
        paths = [str(path.absolute()) for path in artifacts]
        self._writer.send("log", run=asdict(run), artifacts=paths)

    def experiment(self) -> str | None:
        """Wait for the store, and return the ID of the experiment that runs go to."""
        return self._wait().get("experiment")

    def log_run(self, folder: str | os.PathLike[str]) -> str | None:
        """Log a result folder, note the run's ID in it, and return the ID."""
        folder = Path(folder)
        record = read_record(folder)
        if "runs" in record:
            run, *children = (Run(**fields) for fields in record["runs"])
        else:
            run, children = run_of(record), []
        # Nothing that the user has put there since, as far as the record can tell.
        names = record.get("files") or os.listdir(folder)
        artifacts = [path for path in sorted(folder.iterdir()) if path.name in names]
        self.start(run)
        run_id = self._wait().get("run")
        if run_id is None:
            return None
        record_run_id(folder, run_id)
        for child in children:
            self.log(child)
        self.log(run, artifacts)
        return self._wait().get("run")

    def _wait(self) -> dict[str, str]:
        report = self._writer.report()
        if "cause" in report:
            self.cause = without_password(report["cause"])
        self._backup = report.get("backup")
        return report
