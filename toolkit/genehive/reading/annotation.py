"""Gene symbols for probe IDs, from a chip file, a GEO platform table or two columns."""

from collections.abc import Sequence
from typing import Any

from genehive.errors import InputError, listing
from genehive.reading import names
from genehive.reading.joining import Columns, with_header
from genehive.reading.loading import text_table


def read_annotation(path: Any) -> dict[str, str]:
    """Return the symbol of each ID in a table's first column. Of "A /// B", A is kept."""
    table = text_table(path, "symbol")[0]
    key = next(iter(table))
    if len(table) == 2 and not any(names.is_a(names.ANNOTATION, name) for name in table):
        table = {name: [name, *cells] for name, cells in table.items()}
    return {probe: each.split("///")[0].strip() for probe, each in _symbols(table, key).items()}


def symbols_for(genes: Sequence[str], table: Columns) -> list[str]:
    """Return each gene's symbol, or "", from whichever column of the table holds the genes."""
    wanted = {*genes, *map(_bare, genes)}
    table = with_header(table, genes)
    matches = {name: len(wanted.intersection(map(_bare, cells))) for name, cells in table.items()}
    key = max(matches, key=matches.__getitem__)
    if not matches[key]:
        raise InputError(
            f"The annotation names none of the genes, such as {listing(genes, 3)}. "
            "Give the annotation of the platform that the data come from."
        )
    symbols = _symbols(table, key)
    by_bare_id = {_bare(probe): symbol for probe, symbol in symbols.items()}
    return [symbols.get(gene) or by_bare_id.get(_bare(gene), "") for gene in genes]


def _bare(gene: str) -> str:
    """Return an ID without our suffix for repeats, an Ensembl version or the X that R adds."""
    gene = names.unsuffixed(gene)
    if gene.startswith("ENS"):
        return gene.partition(".")[0]
    return gene[1:] if gene.startswith("X") and gene[1:2].isdigit() and "_" in gene else gene


def _symbols(table: Columns, key: str) -> dict[str, str]:
    others = [name for name in table if name != key and any(table[name])]
    found = (
        others if len(others) == 1 else [each for each in others if names.is_a(names.SYMBOL, each)]
    )
    if not found:
        raise InputError(
            f"None of the annotation's columns ({listing(table)}) is headed Gene Symbol. "
            "Rename one, or keep two columns only: the ID and the symbol."
        )
    symbols: dict[str, str] = {}
    for probe, symbol in zip(table[key], table[found[0]], strict=True):
        if symbol.casefold() not in names.MISSING:
            symbols.setdefault(probe, symbol)
    return symbols
