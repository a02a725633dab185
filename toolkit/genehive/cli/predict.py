"""``genehive predict``."""

import sys
from pathlib import Path
from typing import Any

import click

from genehive.cli.options import data_options, figures_option, one_or_several, start_tracking
from genehive.cli.progress import status_line
from genehive.errors import InputError, printable

_HEADERS = (b"sample,call,reason,", b"sample,risk,risk_group,reason")


@click.command("predict")
@click.argument("run_dir")
@click.argument("data", nargs=-1, required=True, callback=one_or_several)
@click.option("--out", metavar="FILE", help="CSV file for the calls.  [default: standard output]")
@click.option("--adapt", is_flag=True, help="First adapt the model to these samples' laboratory.")
@click.option("--prevalence", metavar="P|A=P,..", help="Class shares in the population tested.")
@click.option("--report", metavar="DIR", help="Write this cohort's page, figures and metrics here.")
@figures_option
@data_options
@click.option("--trust", default="", metavar="TYPE,..", help="Load these types of an estimator.")
@click.option("--tracking-uri", metavar="URI", help="MLflow server or store, for --report.")
@click.option("--no-track", "track", flag_value=False, default=True, help="Skip MLflow.")
def command(run_dir: str, data: Any, out: str | None, report: str | None, **options: Any) -> None:
    """Call new samples with a saved model, and score them if they have labels.

    RUN_DIR is a folder that select or adapt wrote. DATA is an expression file, or a file for each
    sample.
    """
    destination = None if out is None else _checked(Path(out).expanduser())
    tracking = {name: options.pop(name) for name in ("track", "tracking_uri", "figures")}
    places: list[str] = []
    if report:
        start_tracking(tracking)
    with status_line() as status:
        from genehive.files import csv_text, write_csv
        from genehive.runs.folder import vacant_folder
        from genehive.workflows.predicting import predict

        if report:
            vacant_folder(report, "")
        status("Reading and calling the samples")
        called = predict(run_dir, data, **options)
        if report:
            from genehive.workflows.external import report_cohort

            status("Writing the report")
            parts = (called.model, called.cohort, called.calls, called.notes)
            record = report_cohort(run_dir, *parts, out=report, **tracking)
            places.append(f"The report is in {record.folder}")
            if record.tracking:
                places.append(f"MLflow run: {record.tracking}")
    table = called.calls.reset_index()
    if destination:
        destination.parent.mkdir(parents=True, exist_ok=True)
        write_csv(table, destination)
        places.insert(0, f"The calls are in {destination}")
    elif sys.stdout.isatty():
        sys.stdout.write(csv_text(table.rename(columns=printable).map(_shown)))
    else:
        sys.stdout.write(csv_text(table))
    click.echo(called.summary(*places), err=not destination)


def _checked(path: Path) -> Path:
    """Only earlier calls are written over, so that a slip of the hand costs no data."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file, such as calls.csv.")
    if path.is_file():
        with path.open("rb") as file:
            if (start := file.read(100)) and not start.startswith(_HEADERS):
                raise InputError(f"{path} exists, and does not hold calls. Give --out a new file.")
    return path


def _shown(cell: Any) -> Any:
    return printable(cell) if isinstance(cell, str) else cell
