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
    wanted = {*genes, *map(names.unsuffixed, genes)}
    table = with_header(table, genes)
    key = max(table, key=lambda name: len(wanted.intersection(table[name])))
    if wanted.isdisjoint(table[key]):
        raise InputError(
            f"The annotation names none of the genes, such as {listing(genes, 3)}. "
            "Give the annotation of the platform that the data come from."
        )
    symbols = _symbols(table, key)
    return [symbols.get(gene) or symbols.get(names.unsuffixed(gene), "") for gene in genes]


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
