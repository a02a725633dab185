"""Progress, for the commands that take a while."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Show progress on stderr: a spinner in a terminal, and in a log a line now and then."""
    from rich.console import Console
    from rich.text import Text

    console = Console(stderr=True)
    if console.is_terminal:
        with console.status("Starting") as spinner:
            yield lambda message: spinner.update(Text(message))
        return
    started = shown = time.monotonic()
    stage = ""

    def log(message: str) -> None:
        nonlocal shown, stage
        now, doing = time.monotonic(), message.partition(":")[0]
        # Reading stays silent, so that a refusal of the input is the only line.
        if (doing != stage and not doing.startswith("Reading")) or now - shown > 10:
            shown, stage = now, doing
            click.echo(f"[{now - started:4.0f} s] {message}", err=True)

    yield log
