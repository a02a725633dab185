"""``genehive select``."""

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


@click.command("select")
@click.argument("data", nargs=-1, required=True, callback=one_or_several)
@click.option("--method", metavar="NAME|FILE", help=f"The method.  [default: {DEFAULT_METHOD}]")
@method_options
@data_options
@validation_options
@click.option("--no-validate", "validate", flag_value=False, default=True, help="Skip validation.")
@click.option(
    "--permutations", default=0, metavar="N", help="Shuffles of the labels, for a p-value."
)
@run_options
def command(data: Any, **options: Any) -> None:
    """Choose a gene panel, and estimate how well it will do.

    DATA is an expression file, a folder with a file for each sample, or example:srbct (Khan et al.
    2001). Several files are several cohorts, and each is left out in turn.
    """
    start_tracking(options)
    with status_line() as status:
        from genehive.workflows.selection import select

        result = select(data, status=status, **options)
    click.echo(repr(result))
