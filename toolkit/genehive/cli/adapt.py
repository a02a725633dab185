"""``genehive adapt``."""

from typing import Any

import click

from genehive.cli.options import data_options, one_or_several
from genehive.cli.progress import status_line


@click.command("adapt")
@click.argument("run_dir")
@click.argument("data", nargs=-1, required=True, callback=one_or_several)
@click.option("--out", metavar="DIR", help="Output folder.  [default: a new one in genehive-runs]")
@data_options
@click.option("--trust", default="", metavar="TYPE,..", help="Load these types of an estimator.")
def command(run_dir: str, data: Any, **options: Any) -> None:
    """Freeze a model for another laboratory, platform or unit, from ten or more of its samples.

    RUN_DIR is a folder that select wrote. DATA is an expression file; any labels are used. Give the
    new folder to predict, which then calls that laboratory's samples one by one.
    """
    with status_line() as status:
        from genehive.workflows.predicting import adapt

        status("Reading the samples and adapting")
        called, folder = adapt(run_dir, data, **options)
    click.echo(called.summary(f"The adapted model is in {folder}"))
