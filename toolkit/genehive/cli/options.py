"""Options that several commands share. Each arrives under its name in the Python API."""

from collections.abc import Callable
from typing import Any

import click
from click import option

from genehive.options import split_names


def _together(*decorators: Any) -> Callable[[Any], Any]:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _settings(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"write KEY=VALUE, as in search.colony_size=40; got {pair!r}.")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}


def _names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> tuple[str, ...] | None:
    return split_names(",".join(lists)) if lists else None


def _list_option(flag: str, metavar: str, help: str) -> Any:
    return option(flag, metavar=metavar, multiple=True, callback=_names, help=help)


data_options = _together(
    option("--labels", metavar="FILE", help="Sample sheet or CLS file with the classes."),
    option("--label-column", metavar="NAME", help="Column that holds the classes."),
    option("--group-column", metavar="NAME", help="Column of patients, never split by a fold."),
    option("--batch-column", metavar="NAME", help="Column of batches."),
    _list_option("--classes", "A,B", "Keep only these classes."),
    option("--positive-class", metavar="A", help="The class that sensitivity is about."),
    option("--samples-in", type=click.Choice(["rows", "columns"]), help="The file's orientation."),
    option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark."),
    option("--worksheet", metavar="NAME", help="The sheet to read, of a workbook with several."),
    option("--annotation", metavar="FILE", help="Chip file, or two columns: probe and symbol."),
)

method_options = _together(
    _list_option("--preprocess", "A,B", "Replace the method's preprocessors."),
    _list_option("--prefilter", "A,B", "Replace the method's prefilters."),
    option("--search", metavar="NAME", help="Replace the method's search."),
    option("--fitness", metavar="NAME", help="Replace the method's fitness."),
    option("--classifier", metavar="NAME", help="Replace its classifier: a name or import path."),
    option(
        "--set",
        "options",
        metavar="KEY=VALUE",
        multiple=True,
        callback=_settings,
        help="Set an option, such as search.colony_size=40.",
    ),
    option("--max-genes", type=int, metavar="K", help="The most genes in the panel."),
    _list_option("--include", "G,..", "Genes that the panel must hold."),
    _list_option("--exclude", "G,..", "Genes that it must not."),
    option("--max-evaluations", type=int, metavar="N", help="The most candidates in each fit."),
    option("--time-limit", type=float, metavar="S", help="The most seconds for each search."),
    option("--panel-only", is_flag=True, default=None, help="Use no gene outside the panel."),
    _list_option("--trust", "PATH,..", "Import paths that a method file may name."),
    option(
        "--knowledge", metavar="DIR", help="Folder from genehive knowledge, if the method needs it."
    ),
)

validation_options = _together(
    option("--folds", default="5", metavar="N|loo", show_default=True, help="Outer folds."),
    option("--repeats", default=2, metavar="N", show_default=True, help="Times to split anew."),
    option("--test-size", type=float, metavar="F", help="Hold out this share, instead of folds."),
)

run_options = _together(
    option("--seed", "random_state", default=0, show_default=True, help="Seed of all randomness."),
    option("--jobs", type=int, metavar="N", help="Worker processes.  [default: as they pay off]"),
    option("--scheduler", metavar="ADDRESS", help="Run the fits on this Dask scheduler."),
    option("--out", metavar="DIR", help="Output folder.  [default: a new one in genehive-runs]"),
    option("--tracking-uri", metavar="URI", help="MLflow server or store."),
    option("--no-track", "track", flag_value=False, default=True, help="Skip MLflow."),
)
