"""Progress, for the commands that take a while."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_SECONDS_BETWEEN_LINES = 10.0


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Show progress on stderr: a spinner in a terminal, and in a log a line now and then."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("Starting") as spinner:
            yield lambda message: spinner.update(Text(message))
    else:
        with _log() as show:
            yield show


@contextmanager
def _log() -> Iterator[Callable[[str], None]]:
    """Write a line as each stage begins, and the latest news whenever there has been a silence."""
    started = shown = time.monotonic()
    latest, finished = "", threading.Event()

    def write() -> None:
        nonlocal shown
        shown = time.monotonic()
        click.echo(f"[{shown - started:4.0f} s] {latest}", err=True)

    def show(message: str) -> None:
        nonlocal latest
        # The first reading stays silent, so that a refusal of the input is the only line.
        if latest or not message.startswith("Reading"):
            previous, latest = latest, message
            if message.partition(":")[0] != previous.partition(":")[0]:
                write()

    def keep_showing() -> None:
        while not finished.wait(_SECONDS_BETWEEN_LINES / 10):
            if latest and time.monotonic() - shown >= _SECONDS_BETWEEN_LINES:
                write()

    thread = threading.Thread(target=keep_showing, daemon=True)
    thread.start()
    try:
        yield show
    finally:
        finished.set()
        thread.join()
