"""The process that writes to MLflow. It serves one ``Tracker`` at a time, over its pipes.

Requests and replies are lines of JSON in ASCII, which no system's encoding can spoil.
"""

import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from genehive.errors import InputError
from genehive.runs.tracking.location import is_server
from genehive.runs.tracking.runs import Run

# MLflow's timeout covers only silence, so a server that trickles bytes would never run into it.
_TIMEOUTS_FOR_A_REQUEST = 3
_SLOWEST_BYTES_A_SECOND = 100_000
_LONGEST_CAUSE = 200


class Requests:
    """Reads the pipe as it fills, so that the command never waits for a slow store."""

    def __init__(self) -> None:
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._orphaned = Event()
        Thread(target=self._read, daemon=True).start()

    def next(self) -> tuple[str, dict[str, Any]]:
        """Wait for a request. Once the command is dead, that is to close."""
        line = self._lines.get()
        # A killed command's backlog is left to the one that resumes, lest both log it.
        action, arguments = ("close", {}) if self._orphaned.is_set() else json.loads(line)
        return action, arguments

    def _read(self) -> None:
        with suppress(OSError):
            for line in sys.stdin.buffer:
                if line.endswith(b"\n"):
                    self._lines.put(line)
        self._orphaned.set()
        self._lines.put(b"")


class Connection:
    """A store until it first fails, and from then on the cause."""

    def __init__(self, uri: str, own: bool) -> None:
        from genehive.runs.tracking.store import Store

        self._remote = is_server(uri)
        self._store: Store | None = None
        self._cause: str | None = None
        self._store = self._attempt(lambda: Store(uri, own=own))

    def write(self, action: str, run: dict[str, Any], **files: list[str]) -> None:
        if store := self._store:
            size = sum(_size(Path(path)) for path in files.get("artifacts", ()))
            self._attempt(lambda: getattr(store, action)(Run(**run), **files), size)

    def report(self) -> dict[str, str | None]:
        return self._store.report() if self._store else {"cause": self._cause}

    def close(self, status: str) -> None:
        """End the runs that are still open, if the store still answers."""
        store, self._store = self._store, None
        if store:
            with suppress(Exception):
                self._in_time(lambda: store.close(status), 0)

    def _attempt(self, work: Callable[[], Any], size: int = 0) -> Any:
        try:
            return self._in_time(work, size)
        except Exception as error:
            self._cause = _cause(error)
            if isinstance(error, TimeoutError):
                self._store = None
            self.close("FAILED")
            return None

    def _in_time(self, work: Callable[[], Any], size: int) -> Any:
        if not self._remote:
            return work()
        timeout = float(os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"])
        seconds = _TIMEOUTS_FOR_A_REQUEST * timeout + size / _SLOWEST_BYTES_A_SECOND
        working = ThreadPoolExecutor(1).submit(work)
        if wait([working], seconds).not_done:
            raise TimeoutError(f"the server had not finished answering after {seconds:.0f} s")
        return working.result()


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def _cause(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    while inner := error.__cause__ or error.__context__:
        error = inner
    return (str(error).strip() or type(error).__name__).splitlines()[0][:_LONGEST_CAUSE]


def serve() -> None:
    """Carry out requests until the command says to close, or dies."""
    replies, sys.stdout = sys.stdout, sys.stderr
    # A console or a batch system signals every process of a job; this one ends after its command.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.SIG_IGN)
    # A kept connection would go on writing to a store that the user has since deleted.
    os.environ.setdefault("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
    gc.disable()  # collecting while MLflow loads finds nothing, and takes a fifth of the time
    requests = Requests()  # before MLflow loads, which takes a second
    from genehive.runs.tracking.database import rehearse

    connection = None
    while (request := requests.next())[0] != "close":
        action, arguments = request
        if action == "rehearse":
            rehearse(**arguments)
        elif action == "connect":
            connection = Connection(**arguments)
            gc.freeze()
            gc.enable()
        elif connection and action == "report":
            with suppress(OSError):
                print(json.dumps(connection.report()), file=replies, flush=True)
        elif connection:
            connection.write(action, **arguments)
    if connection:
        connection.close("KILLED")


if __name__ == "__main__":
    serve()
    os._exit(0)  # unloading MLflow takes as long as a fast search
