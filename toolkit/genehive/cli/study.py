"""``genehive study``."""

from typing import Any

import click

from genehive.cli.options import run_options, start_tracking
from genehive.cli.progress import status_line


@click.command("study")
@click.argument("file")
@click.option(
    "--data-folder", metavar="DIR", help="Where the data sets are.  [default: beside the file]"
)
@click.option(
    "--knowledge", metavar="DIR", help="Folder from genehive knowledge, if a method needs it."
)
@click.option("--trust", metavar="PATH,..", help="Import paths that the file may name.")
@run_options
@click.pass_context
def command(context: click.Context, file: str, **options: Any) -> int:
    """Run the tuning and the comparison that a TOML file declares.

    All of it is checked first. Run again, the same command does only what is missing.
    """
    if context.get_parameter_source("random_state") is click.core.ParameterSource.DEFAULT:
        options["random_state"] = None  # so that the file's seed stands
    start_tracking(options)
    with status_line() as status:
        from genehive.workflows.study import run_study

        results = run_study(file, status=status, **options)
    click.echo("\n\n".join(map(repr, results.values())))
    return int(any(result.failed for result in results.values()))
