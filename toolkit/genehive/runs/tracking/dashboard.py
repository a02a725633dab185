"""Serves MLflow's dashboard, on loopback only."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from genehive.errors import InputError
from genehive.runs.tracking.location import database_file, mlflow_environment, without_password
from genehive.runs.tracking.tracker import Tracker

_HOST = "127.0.0.1"


@contextmanager
def dashboard(uri: str, port: int) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Serve a database, and yield the address of its table of runs, with the server."""
    if (file := database_file(uri)) and not file.is_file():
        raise InputError(
            f"Nothing is tracked in {uri} yet. Run this where you ran genehive select, "
            "or give --tracking-uri."
        )
    port = _free_port(port)
    with Tracker(uri) as tracker:  # first, since the server would migrate any database it is given
        experiment = tracker.experiment()
    if experiment is None:
        raise ConnectionError(f"Cannot open {tracker.uri}: {tracker.cause}")
    options = ("--no-serve-artifacts", "--app-name", "genehive")
    with (
        TemporaryDirectory() as scratch,
        mlflow_server(uri, port, Path(scratch), *options) as server,
    ):
        wait_for(server, port, Path(scratch))
        yield f"http://{_HOST}:{port}/genehive/{experiment}", server


@contextmanager
def mlflow_server(
    uri: str, port: int, folder: Path, *options: str
) -> Iterator[subprocess.Popen[bytes]]:
    """Start ``mlflow server`` in a folder, which receives its log, and stop it afterwards."""
    environment = mlflow_environment() | {
        "MLFLOW_BACKEND_STORE_URI": uri,  # not an argument, since it may hold a password
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PATH": os.devnull,  # if it finds docker, the server goes and removes containers
    }
    address = ["--host", _HOST, "--port", str(port), "--workers", "1"]
    command = [sys.executable, "-m", "mlflow", "server", *address, *options]
    with (
        (folder / "server.log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder, env=environment) as server,
    ):
        try:
            yield server
        finally:
            server.terminate()


def wait_for(server: subprocess.Popen[bytes], port: int, folder: Path) -> None:
    """Return once the server takes connections."""
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex((_HOST, port)) == 0:
                return
        time.sleep(0.1)
    last_words = (folder / "server.log").read_text(errors="replace").strip().rpartition("\n")[2]
    raise ChildProcessError(f"MLflow's server stopped: {without_password(last_words)}")


def _free_port(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as trial:
            return int(trial.getsockname()[1])
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}. Give --port another.") from error
