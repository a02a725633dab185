"""``genehive inspect``."""

import json
from typing import Any

import click

from genehive.cli.options import data_options
from genehive.cli.progress import status_line
from genehive.errors import listing, printable


@click.command("inspect")
@click.argument("data", nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every name involved.")
@data_options
def command(data: tuple[str, ...], as_json: bool, **read_options: Any) -> None:
    """Show what is read from a file, what can be asked of it, and what looks wrong.

    DATA is an expression file or folder, or example:srbct. Several are several cohorts.
    """
    with status_line() as status:
        from genehive.inspection import inspect
        from genehive.reading import read
        from genehive.reading.doubts import doubts
        from genehive.reading.overview import column_lines, column_overview

        status("Reading the data")
        dataset = read(data if len(data) > 1 else data[0], needs_labels=False, **read_options)
        found = inspect(dataset)
        stops = list(doubts(dataset))
        columns = column_overview(dataset)
    if as_json:
        more = {"notes": dataset.notes, "columns": columns, "stops": stops}
        click.echo(json.dumps(found.to_dict() | more, indent=2))
        return

    symbols = {} if dataset.symbols is None else dataset.symbols
    genes = [
        f"{gene} ({symbols[gene]})" if gene in symbols else gene for gene in dataset.X.columns[:3]
    ]
    facts = {
        "Samples": f"{found.samples:,}: {', '.join(dataset.X.index[:3])}{_more(found.samples)}",
        "Genes": f"{found.genes:,}: {', '.join(genes)}{_more(found.genes)}",
        "Classes": listing((f"{name} ({size:,})" for name, size in found.classes.items()), 30),
        "Events": dataset.survival is not None
        and f"{dataset.survival['event'][dataset.labelled].sum():,.0f}",
        "Cohorts": dataset.cohorts is not None and listing(dataset.cohorts.unique(), 30),
        "Groups": dataset.groups is not None and f"{dataset.groups.nunique():,}",
        "Batches": dataset.batches is not None and listing(dataset.batches.unique()),
        "Symbols": len(symbols) and f"for {len(symbols):,} genes",
        "Missing": f"{found.missing:,} values ({found.missing / dataset.X.size:.1%})",
        "Scale": found.scale if found.values == found.scale else f"{found.scale} ({found.values})",
    }
    lines = [dataset.name, *(f"  {name:<9}{fact}" for name, fact in facts.items() if fact)]
    findings = [*stops, *(finding.message for finding in found.findings)]
    only_classes = list(columns) == [dataset.label_name]
    sections = {
        "Columns, for --label-column, --where and --covariates": []
        if only_classes
        else column_lines(columns),
        "How it was read": dataset.notes,
        "Findings": findings or ["Nothing looks wrong."],
    }
    for title, sentences in sections.items():
        if sentences:
            lines += ["", title, *(f"  {sentence}" for sentence in sentences)]
    click.echo("\n".join(map(printable, lines)))


def _more(count: int) -> str:
    return ", ..." if count > 3 else ""
