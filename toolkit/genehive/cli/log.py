"""``genehive log``."""

from pathlib import Path

import click

from genehive.errors import printable


@click.command("log")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--tracking-uri", metavar="URI", help="MLflow server or store.")
def command(folders: tuple[Path, ...], tracking_uri: str | None) -> None:
    """Send finished results to MLflow, such as those made while the server was down.

    FOLDERS come from select, compare, tune or predict --report. Nothing is added twice.
    """
    from genehive.runs.folder import read_record
    from genehive.runs.tracking import Tracker

    for folder in folders:
        read_record(folder)
    with Tracker(tracking_uri) as tracker:
        for folder in folders:
            run_id = tracker.log_run(folder)
            if run_id is None:
                raise click.ClickException(f"Cannot log to {tracker.uri}: {tracker.cause}")
            click.echo(printable(f"{folder}: MLflow run {tracker.whereabouts(run_id)}"))
