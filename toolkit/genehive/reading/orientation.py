"""Decides whether a table has its samples in rows or in columns."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from genehive.errors import InputError
from genehive.reading import names
from genehive.reading.matching import loosest
from genehive.reading.names import is_a
from genehive.reading.tables import Grid


@dataclass(frozen=True)
class Clues:
    """What is known from outside a table: the columns asked for, and IDs that it should hold.

    ``labelled`` says that labels were given beside it.
    """

    columns: tuple[str, ...] = ()
    samples: Collection[str] = ()
    genes: Collection[str] = ()
    labelled: bool = False


def samples_in(grid: Grid, side_columns: Sequence[int], clues: Clues) -> tuple[str, str | None]:
    """Return "rows" or "columns", and a note if only the table's shape spoke for it."""
    for for_rows, for_columns in _evidence(grid, side_columns, clues):
        if for_rows != for_columns:
            return "rows" if for_rows else "columns", None
    rows, columns = grid.numbers.shape
    if max(rows, columns) < max(1000, 4 * min(rows, columns)):
        raise InputError(
            "Nothing in the table says whether its rows or its columns are the samples. "
            "Add --samples-in rows or --samples-in columns."
        )
    choice, other = ("rows", "columns") if rows < columns else ("columns", "rows")
    return choice, (
        f"The {choice} were taken for the samples, since the {other} are far more; "
        f"--samples-in {other} says otherwise."
    )


def _evidence(grid: Grid, side_columns: Sequence[int], clues: Clues) -> Iterator[tuple[bool, bool]]:
    """Yield, strongest first, whether a sign speaks for samples in rows, and in columns."""
    top = grid.header
    headings = [top[place] for place in side_columns]
    sides = [grid.column(place) for place in side_columns[:3]]

    def headed(*kinds: re.Pattern[str]) -> bool:
        return any(is_a(kind, name) for kind in kinds for name in headings)

    if clues.columns:
        asked = {name.casefold() for name in clues.columns}
        down = any(not asked.isdisjoint(map(str.casefold, side)) for side in sides)
        yield not asked.isdisjoint(map(str.casefold, top)), down
    for spell in (list, loosest) if clues.genes else ():
        genes = set(spell(clues.genes))
        across = len(genes.intersection(spell(top)))
        along = max((len(genes.intersection(spell(side))) for side in sides), default=0)
        yield across > 2 * along, along > 2 * across
    if clues.samples:
        known = set(map(names.loosely, clues.samples)) - {""}
        shares = [
            sum(names.loosely(name) in known for name in some) / len(some)
            for some in map(_spread, [top, *sides])
        ]
        yield max(shares[1:], default=0) > 0.5, shares[0] > 0.5
    yield _look_like_genes(top), any(map(_look_like_genes, sides))
    yield any(map(_look_like_samples, sides)), _look_like_samples(top)
    labelled_rows = any(is_a(names.LABEL, name) for side in sides for name in side[:5] + side[-5:])
    by_gene = headed(names.PROBE_ID, names.SYMBOL, names.ENTREZ)
    # Genes have classes too, and a table turned in a spreadsheet keeps its corner cell.
    yield headed(names.LABEL) and not (by_gene and len(grid.numbers) > len(top)), labelled_rows
    yield False, by_gene and len(top) < max(5000, len(grid.numbers))
    yield headed(names.LIKELY_LABEL, names.PATIENT), False
    # UCSC Xena writes "sample" above its column of genes, and "id" can head either.
    by_sample = any(is_a(names.SAMPLE_ID, name) and len(name) > 3 for name in headings)
    yield by_sample and len(grid.numbers) < max(1000, len(top)), False


def _spread(cells: Sequence[str]) -> Sequence[str]:
    return cells[:: len(cells) // 200 + 1]


def _look_like_genes(cells: Sequence[str]) -> bool:
    some = _spread(cells)
    if sum(names.GENE_LIKE.search(cell) is not None for cell in some) > max(2, len(some) / 2):
        return True
    return len(names.COMMON_GENES.intersection(map(str.upper, cells))) >= 2


def _look_like_samples(cells: Sequence[str]) -> bool:
    some = _spread(cells)
    return sum(names.SAMPLE_LIKE.search(cell) is not None for cell in some) >= len(some) / 2
