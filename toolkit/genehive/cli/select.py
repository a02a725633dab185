"""``genehive select``."""

from typing import Any

import click

from genehive.cli.options import data_options, method_options, run_options, validation_options
from genehive.cli.progress import status_line
from genehive.method import DEFAULT_METHOD


@click.command("select")
@click.argument("data")
@click.option("--method", metavar="NAME|FILE", help=f"The method.  [default: {DEFAULT_METHOD}]")
@method_options
@data_options
@validation_options
@click.option("--no-validate", "validate", flag_value=False, default=True, help="Skip validation.")
@click.option(
    "--permutations", default=0, metavar="N", help="Shuffles of the labels, for a p-value."
)
@run_options
def command(data: str, **options: Any) -> None:
    """Choose a gene panel, and estimate how well it will do.

    DATA is an expression file, or example:srbct (Khan et al. 2001).
    """
    with status_line() as status:
        from genehive.workflows.selection import select

        result = select(data, status=status, **options)
    click.echo(repr(result))
