"""Orange's tab format: names, then types, then flags, then a row for each sample."""

import re
from dataclasses import replace
from itertools import islice

from genehive.reading import Clues, Matrix, Source, arrange, names
from genehive_plugins.readers import delimited, dialect

_NUMERIC = ("c", "continuous")
_TYPES = re.compile(r"\b(c|continuous)\b")
_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=(\\ |\S)*)( +|$))*")


def read(source: Source) -> Matrix | None:
    lines = source.lines()
    first = list(islice(lines, 3))
    if len(first) < 3 or not _TYPES.search(first[1][:1000] + first[1][-1000:]):
        return None
    top = [names.tidied(row) for row in dialect.records(first, "\t")]
    if len(top) < 3 or not top[0] or sum(map(top[1].count, _NUMERIC)) < len(top[0]) / 4:
        return None
    header, kinds, flags = (row + [""] * (len(top[0]) - len(row)) for row in top)
    if not all(map(_FLAGS.fullmatch, flags)):
        return None
    marks = [{word for word in flag.split() if "=" not in word} for flag in flags]
    label = next(
        (name for name, mark in zip(header, marks, strict=False) if mark & {"class", "c"}), None
    )
    facts = [
        name
        for name, kind, mark in zip(header, kinds, marks, strict=False)
        if mark or kind not in (*_NUMERIC, "")
    ]
    grid = delimited.read_rows(header, lines, source, "\t", text_columns=facts)
    # Orange's own gene tables may have genes in rows; a class column shows that they do not.
    samples_in = source.samples_in or ("rows" if label else None)
    matrix = arrange(
        grid, samples_in, Clues((*facts, *source.columns) if label else source.columns)
    )
    return replace(matrix, label_column=label if label in matrix.annotations else None)
