"""``genehive compare``."""

from typing import Any

import click

from genehive.cli.options import (
    data_options,
    method_options,
    run_options,
    start_tracking,
    validation_options,
)
from genehive.cli.progress import status_line


@click.command("compare")
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--methods", metavar="A,B,C", multiple=True, required=True, help="Names, or method files."
)
@click.option("--seeds", default=1, metavar="N", help="Run this many seeds, from --seed on.")
@click.option("--pool", is_flag=True, help="Take the files as cohorts, and leave out each.")
@method_options
@data_options
@validation_options
@click.option("--no-validate", "validate", flag_value=False, default=True, help="Skip the folds.")
@run_options
def command(data: tuple[str, ...], methods: tuple[str, ...], **options: Any) -> int:
    """Compare methods on identical folds of one or more data sets.

    Options apply to every method; --max-evaluations gives them equal budgets. Run again, the same
    command does only what is missing.
    """
    start_tracking(options)
    with status_line() as status:
        from genehive.workflows.comparison import compare

        result = compare(data, ",".join(methods), status=status, **options)
    click.echo(repr(result))
    return int(result.failed)
