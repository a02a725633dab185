"""Gene symbols for probes, and genes for transcripts, from a chip file or another table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genehive.errors import InputError, counted, listing
from genehive.reading import names
from genehive.reading.joining import Columns, with_header
from genehive.reading.loading import text_table
from genehive.reading.matching import loosest, match_genes
from genehive.reading.tables import Matrix, named


def read_annotation(path: Any) -> dict[str, str]:
    """Return the symbol of each ID in a table's first column. Of "A /// B", A is kept."""
    table = text_table(path, "symbol")[0]
    key = next(iter(table))
    if len(table) == 2 and not any(names.is_a(names.ANNOTATION, name) for name in table):
        table = {name: [name, *cells] for name, cells in table.items()}
    symbols = _entries(table, key, _symbol_column(table, key))
    return {probe: each.split("///")[0].strip() for probe, each in symbols.items()}


def annotated(matrix: Matrix, annotation: Any) -> Matrix:
    """Give the genes their symbols. A quantifier's transcripts are summed to genes."""
    if annotation is None:
        note = "These are transcripts; --annotation with the gene of each sums them to genes."
        return replace(matrix, notes=(*matrix.notes, note)) if matrix.transcripts else matrix
    genes = list(map(names.unsuffixed, named(matrix.genes, np.shape(matrix.values)[1], "g")))
    table = text_table(annotation, "symbol")[0]
    headings = match_genes(table, genes).found
    table = with_header(table, [*genes, *np.array(list(table), object)[headings]])
    key = _id_column(table, genes)
    if not matrix.transcripts:
        return replace(matrix, symbols=_looked_up(genes, table, key, _symbol_column(table, key)))
    # After tximport, the genes are in the column that follows the transcripts.
    others = [name for name in table if name != key]
    gene = next((name for name in others if names.is_a(names.GENE_ID, name)), None)
    gene = gene or next((name for name in others if names.is_a(names.SYMBOL, name)), others[0])
    owners = _looked_up(genes, table, key, gene)
    by_gene = pd.DataFrame(matrix.values.T).groupby(np.array(owners, object))
    sums = by_gene.sum(min_count=1).drop(index="", errors="ignore")
    symbol = next((name for name in others if names.is_a(names.SYMBOL, name)), gene)
    note = f"{counted(sum(map(bool, owners)), 'transcript')} were summed to genes"
    if lost := owners.count(""):
        note += f"; the annotation lacks the other {lost:,}"
    return replace(
        matrix,
        values=sums.to_numpy().T,
        genes=sums.index,
        symbols=None if symbol == gene else _looked_up(list(sums.index), table, gene, symbol),
        notes=(*matrix.notes, f"{note}."),
        transcripts=False,
    )


def _id_column(table: Columns, genes: Sequence[str]) -> str:
    known = set(loosest(genes))
    counts = {name: len(known.intersection(loosest(cells))) for name, cells in table.items()}
    key = max(counts, key=counts.__getitem__)
    if not counts[key] or len(table) < 2:
        raise InputError(
            f"The annotation names none of the genes, such as {listing(genes, 3)}. "
            "Give the annotation of the platform that the data come from."
        )
    return key


def _symbol_column(table: Columns, key: str) -> str:
    others = [name for name in table if name != key and any(table[name])]
    found = (
        others if len(others) == 1 else [each for each in others if names.is_a(names.SYMBOL, each)]
    )
    if not found:
        raise InputError(
            f"None of the annotation's columns ({listing(table)}) is headed Gene Symbol. "
            "Rename one, or keep two columns only: the ID and the symbol."
        )
    return found[0]


def _entries(table: Columns, key: str, column: str) -> dict[str, str]:
    """Return the first entry that each ID has in a column."""
    entries: dict[str, str] = {}
    for name, entry in zip(table[key], table[column], strict=True):
        if entry.casefold() not in names.MISSING:
            entries.setdefault(name, entry)
    return entries


def _looked_up(genes: Sequence[str], table: Columns, key: str, column: str) -> list[str]:
    entries = _entries(table, key, column)
    found = [*entries.values(), ""]
    return [found[place] for place in match_genes(genes, entries).places.tolist()]
