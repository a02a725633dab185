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


def one_or_several(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> Any:
    return list(given) if len(given) > 1 else next(iter(given), None)


def start_tracking(options: dict[str, Any]) -> None:
    """Have MLflow load while the command's own libraries do."""
    if options["track"]:
        from genehive.runs.tracking import warm_up

        warm_up(options["tracking_uri"])


def _repeatable(flag: str, metavar: str, help: str) -> Any:
    return option(flag, metavar=metavar, multiple=True, callback=one_or_several, help=help)


def _list_option(flag: str, metavar: str, help: str) -> Any:
    return option(flag, metavar=metavar, multiple=True, callback=_names, help=help)


figures_option = _list_option("--figures", "png,pdf", "Save the figures in these formats too.")
data_options = _together(
    _repeatable("--labels", "FILE", "Sample sheet or CLS file; once, or once for each cohort."),
    _repeatable("--label-column", "NAME", "Column that holds the classes."),
    option("--time-column", metavar="NAME", help="For survival: the column of follow-up times."),
    option("--event-column", metavar="NAME", help="For survival: the column of events."),
    _repeatable("--where", "COLUMN=A,B", "Keep these samples; also COLUMN!=A or COLUMN>=60."),
    _repeatable("--merge", "NAME=A,B", "Make one class of several."),
    _list_option("--covariates", "A,B", "Clinical columns to use beside the genes."),
    option("--group-column", metavar="NAME", help="Column of patients, never split by a fold."),
    option("--batch-column", metavar="NAME", help="Column of batches."),
    _list_option("--classes", "A,B", "Keep only these classes."),
    option("--positive-class", metavar="A", help="The class that sensitivity is about."),
    option("--samples-in", type=click.Choice(["rows", "columns"]), help="The file's orientation."),
    option("--decimal", type=click.Choice(["point", "comma"]), help="The file's decimal mark."),
    option("--worksheet", metavar="NAME", help="The sheet to read, of a workbook with several."),
    option("--layer", metavar="NAME", help="Layer of an AnnData, or one of a file's measures."),
    option(
        "--values",
        multiple=True,
        callback=one_or_several,
        type=click.Choice(["counts", "tpm", "intensity", "log", "ct"]),
        help="What the values are, if they were taken for something else.",
    ),
    option("--candidates", metavar="FILE", help="Keep only the genes of this list, chip or table."),
    option("--gaps", type=click.Choice(["undetected", "unmeasured"]), help="What blanks mean."),
    _list_option("--as-genes", "A,B", "Take back columns that were set aside as no genes."),
    _repeatable("--annotation", "FILE", "Chip file, or two columns: probe and symbol."),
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
    _list_option("--include", "G,..|FILE", "Genes that the panel must hold."),
    _list_option("--exclude", "G,..|FILE", "Genes that it must not."),
    _list_option("--signature", "FILE", "Validate this list of genes as the panel."),
    option("--sensitivity", type=float, metavar="P", help="Set the cut-off for this sensitivity."),
    option("--specificity", type=float, metavar="P", help="Set the cut-off for this specificity."),
    option(
        "--threshold",
        type=float,
        metavar="P",
        help="Call the positive class from this probability.",
    ),
    option("--prevalence", metavar="P|A=P,..", help="Class shares in the population to be tested."),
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
    figures_option,
    option("--tracking-uri", metavar="URI", help="MLflow server or store."),
    option("--no-track", "track", flag_value=False, default=True, help="Skip MLflow."),
)
