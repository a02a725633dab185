"""GenePattern and GSEA: GCT 1.2 and 1.3 for values, CLS for classes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from genehive.errors import InputError
from genehive.reading import Clues, Matrix, Source, arrange, check_size, names
from genehive_plugins.readers import delimited, dialect


def read_gct(source: Source) -> Matrix | None:
    if not re.match(rb'"?#1\.[23]"?\s', source.start):
        return None
    lines = source.lines()
    top = list(islice((line for line in lines if line.strip()), 3))
    sizes = [int(size) for size in re.findall(r"\d{1,12}", "".join(top[1:2]))]
    if len(top) < 3 or len(sizes) not in (2, 4):
        raise InputError("A GCT file gives its size on line 2 and a header on line 3. Add them.")
    genes, samples, gene_facts, sample_facts = [*sizes, 1, 0][:4]
    check_size(genes * samples)
    header = names.tidied(next(dialect.records(top[2:], "\t")))
    details = header[1 : 1 + gene_facts]
    grid = delimited.read_rows(["ID_REF", *header[1:]], lines, source, "\t", text_columns=details)
    facts = grid.column(0)[:sample_facts]
    matrix = arrange(grid, "columns", Clues((*details, *facts, *source.columns)))
    if (
        len(grid.numbers) != genes + sample_facts
        or len(list(filter(None, header[1 + gene_facts :]))) != samples
    ):
        raise InputError(
            f"Line 2 promises {genes:,} genes and {samples:,} samples, but the table has "
            f"{matrix.values.shape[1]:,} and {len(matrix.values):,}. "
            "Check that the file is whole, and correct the line."
        )
    if len(sizes) == 4:
        # GCT 1.3 writes -666 for whatever is missing.
        matrix.values[matrix.values == -666] = np.nan
        entries: dict[str, Sequence[str]] = {
            name: _without_666(cells) for name, cells in matrix.annotations.items()
        }
        symbols = matrix.symbols and _without_666(matrix.symbols)
        matrix = replace(matrix, annotations=entries, symbols=symbols)
    beside = source.path.with_name(f"{Path(source.name).stem}.cls")
    if not beside.is_file():
        return matrix
    shown = names.tidy(beside.name)
    try:
        classes = read_cls(Source(beside)).annotations["class"]
        if len(classes) != len(matrix.values):
            raise InputError(
                f"It has {len(classes)} labels for {len(matrix.values)} samples. "
                "Correct it, or give --labels."
            )
    except InputError as error:
        if source.labelled or set(source.columns) & set(matrix.annotations):
            return replace(matrix, notes=(*matrix.notes, f"{shown} is not used."))
        raise InputError(f"{shown}: {error}") from error
    note = f"The classes come from {shown}, unless others are named."
    annotations = {**matrix.annotations, "class": classes}
    return replace(matrix, annotations=annotations, notes=(*matrix.notes, note))


def _without_666(cells: Sequence[str]) -> list[str]:
    return ["" if cell in ("-666", "-666.0") else cell for cell in cells]


def read_cls(source: Source) -> Matrix:
    """Read a CLS file, which by its definition lists classes in the order of the samples."""
    lines = filter(None, map(str.strip, source.lines()))
    first, second = next(lines, ""), next(lines, "")
    if first.lower().startswith("#numeric"):
        raise InputError("This CLS file holds numbers, not classes. Give a sheet with --labels.")
    if not second or not (size := re.match(r"(\d{1,12})\s+\d+", first)):
        raise InputError(
            "A CLS file of classes starts with the numbers of samples and classes. "
            "Add that line, or give a sample sheet."
        )
    named = second.startswith("#")
    classes, labels = (second[1:].split(), []) if named else ([], second.split())
    for line in lines:
        labels += line.split()
        check_size(extent=len(labels))
    if len(labels) != int(size[1]):
        raise InputError(
            f"The CLS file promises {size[1]} labels but has {len(labels)}. Correct it."
        )
    codes = list(dict.fromkeys(labels))
    if named and not set(codes) <= set(classes):
        numbers = list(map(str, range(len(classes) + 1)))
        # GenePattern names the codes in their numeric order, GSEA as they first appear.
        numbered = set(codes) <= set(numbers[:-1]) or set(codes) == set(numbers[1:])
        if numbered and len(codes) < len(classes):
            codes = numbers[:-1]
        elif numbered and codes != sorted(codes, key=int):
            raise InputError(
                f"The CLS file is ambiguous: GSEA takes {names.tidy(classes[0])} for the code that "
                "comes first, GenePattern for the lowest, and here the two rules disagree. "
                "Write class names in place of the codes on its third line, or give --labels."
            )
        if len(codes) != len(classes):
            raise InputError(
                f"The CLS file names {len(classes)} classes but uses {len(codes)}. "
                "Name each class on its second line, in one word."
            )
        labels = [classes[codes.index(label)] for label in labels]
    return Matrix(np.empty((len(labels), 0)), annotations={"class": labels})
