"""``genehive predict``."""

import sys
from pathlib import Path
from typing import Any

import click

from genehive.cli.options import data_options
from genehive.cli.progress import status_line
from genehive.errors import InputError, printable

_HEADER = b"sample,call,reason,"


@click.command("predict")
@click.argument("run_dir")
@click.argument("data")
@click.option("--out", metavar="FILE", help="CSV file for the calls.  [default: standard output]")
@data_options
@click.option("--trust", default="", metavar="TYPE,..", help="Load these types of an estimator.")
def command(run_dir: str, data: str, out: str | None, trust: str, **read_options: Any) -> None:
    """Call new samples with a saved model, and score them if they have labels.

    RUN_DIR is a folder that select wrote. DATA is an expression file.
    """
    destination = None if out is None else _checked(Path(out).expanduser())
    with status_line() as status:
        from genehive.files import csv_text, write_csv
        from genehive.models.evaluation import known_labels
        from genehive.models.model import load

        model = load(run_dir, trust=trust)
        status("Reading and calling the samples")
        cohort = model.read_cohort(data, **read_options)
        calls, notes = model.call_cohort(cohort)
    table = calls.reset_index()
    if destination:
        destination.parent.mkdir(parents=True, exist_ok=True)
        write_csv(table, destination)
    elif sys.stdout.isatty():
        sys.stdout.write(csv_text(table.rename(columns=printable).map(_shown)))
    else:
        sys.stdout.write(csv_text(table))

    reasons = calls.loc[calls["call"] == "", "reason"].str.partition(":")
    withheld = reasons[0].value_counts().items() if len(reasons) else ()
    lines = [
        *cohort.notes,
        *notes,
        f"Called {len(calls) - len(reasons)} of {len(calls)} samples.",
        *(f"Withheld {count}: {reason}." for reason, count in withheld),
        *([f"The calls are in {destination}"] if destination else []),
    ]
    summary = "\n".join(map(printable, lines))
    if len(labels := known_labels(cohort, model.classes)):
        scored = labels.isin(model.classes).any()
        unscored = "No label is one of the model's classes, so nothing was scored."
        evaluation = scored and model.evaluate(cohort, calls)
        summary += f"\n\n{evaluation or unscored}"
    click.echo(summary, err=not destination)


def _checked(path: Path) -> Path:
    """Only earlier calls are written over, so that a slip of the hand costs no data."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --out the name of a file, such as calls.csv.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_HEADER)) not in (_HEADER, b""):
                raise InputError(f"{path} exists, and does not hold calls. Give --out a new file.")
    return path


def _shown(cell: Any) -> Any:
    return printable(cell) if isinstance(cell, str) else cell
