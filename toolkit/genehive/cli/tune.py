"""``genehive tune``."""

from typing import Any

import click

from genehive.cli.options import (
    data_options,
    method_options,
    one_or_several,
    run_options,
    start_tracking,
    validation_options,
)
from genehive.cli.progress import status_line
from genehive.method import DEFAULT_METHOD


def _space(_: click.Context, __: click.Parameter, entries: tuple[str, ...]) -> dict[str, str]:
    return {key.strip(): values for key, _, values in (entry.partition("=") for entry in entries)}


@click.command("tune")
@click.argument("data", nargs=-1, required=True, callback=one_or_several)
@click.option("--method", metavar="NAME|FILE", help=f"The method.  [default: {DEFAULT_METHOD}]")
@click.option("--trials", default=30, metavar="N", show_default=True, help="Settings to try.")
@click.option(
    "--objective",
    metavar="A,B",
    default="accuracy",
    show_default=True,
    help="One or more of accuracy, fitness, size, stability and time.",
)
@click.option(
    "--space",
    metavar="KEY[=VALUES]",
    multiple=True,
    callback=_space,
    help="Tune only this: search.limit, search.colony_size=10..40, search.* or classifier=svm,knn.",
)
@click.option(
    "--holdout",
    type=float,
    metavar="F",
    help="Judge it on this share only: cheaper, but less sure.",
)
@click.option("--no-prune", "prune", flag_value=False, default=True, help="Finish every trial.")
@click.option("--storage", metavar="URL", help="Database that several commands take trials from.")
@method_options
@data_options
@validation_options
@run_options
def command(data: Any, **options: Any) -> int:
    """Tune a method's options, and test the outcome on samples that the tuning never saw.

    It writes method.json, for select --method. Run again, the same command resumes.
    """
    start_tracking(options)
    with status_line() as status:
        from genehive.workflows.tuning import tune

        result = tune(data, status=status, **options)
    click.echo(repr(result))
    return int(result.failed)
