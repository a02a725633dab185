"""``genehive inspect``."""

import json
from typing import Any

import click

from genehive.cli.options import data_options
from genehive.cli.progress import status_line
from genehive.errors import listing, printable


@click.command("inspect")
@click.argument("data")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every name involved.")
@data_options
def command(data: str, as_json: bool, **read_options: Any) -> None:
    """Show what is read from a file, and what looks wrong with it.

    DATA is an expression file, or example:srbct.
    """
    with status_line() as status:
        from genehive.inspection import inspect
        from genehive.reading import read

        status("Reading the data")
        dataset = read(data, **read_options)
        found = inspect(dataset)
    if as_json:
        click.echo(json.dumps({**found.to_dict(), "notes": dataset.notes}, indent=2))
        return

    symbols = {} if dataset.symbols is None else dataset.symbols
    genes = [
        f"{gene} ({symbols[gene]})" if gene in symbols else gene for gene in dataset.X.columns[:3]
    ]
    facts = {
        "Samples": f"{found.samples:,}: {', '.join(dataset.X.index[:3])}{_more(found.samples)}",
        "Genes": f"{found.genes:,}: {', '.join(genes)}{_more(found.genes)}",
        "Classes": listing((f"{name} ({size:,})" for name, size in found.classes.items()), 30),
        "Groups": dataset.groups is not None and f"{dataset.groups.nunique():,}",
        "Batches": dataset.batches is not None and listing(dataset.batches.unique()),
        "Symbols": len(symbols) and f"for {len(symbols):,} genes",
        "Missing": f"{found.missing:,} values ({found.missing / dataset.X.size:.1%})",
        "Scale": found.scale + f" ({found.values})" * (found.values != found.scale),
    }
    lines = [dataset.name, *(f"  {name:<9}{fact}" for name, fact in facts.items() if fact)]
    findings = [finding.message for finding in found.findings] or ["Nothing looks wrong."]
    for title, sentences in (("How it was read", dataset.notes), ("Findings", findings)):
        if sentences:
            lines += ["", title, *(f"  {sentence}" for sentence in sentences)]
    click.echo("\n".join(map(printable, lines)))


def _more(count: int) -> str:
    return ", ..." if count > 3 else ""
