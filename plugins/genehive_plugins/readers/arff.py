"""Weka's ARFF, dense or sparse.

SciPy's reader refuses repeated attribute names and string attributes, which expression files have.
"""

import re
from dataclasses import replace
from itertools import chain

from genehive.errors import InputError
from genehive.reading import Clues, Matrix, Source, arrange, check_size, names
from genehive_plugins.readers import delimited, dialect

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+('(?:\\.|[^'\\])*'|"[^"]*"|[^\s{]+)\s*(\S.*)""")
_SPARSE_ENTRY = re.compile(r"""(\d{1,9})\s+((?:'[^']*')+|(?:"[^"]*")+|[^,}]+)""")


def read(source: Source) -> Matrix:
    stripped = (line.strip() for line in source.lines())
    lines = (line for line in stripped if line and not line.startswith("%"))
    header, kinds = [], []
    for line in lines:
        if attribute := _ATTRIBUTE.match(line):
            header.append(names.tidy(re.sub(r"""^['"]|['"]$|\\(?=')""", "", attribute[1])))
            kinds.append(attribute[2])
        elif line.lower().startswith("@data"):
            break
        elif not line.lower().startswith("@relation"):
            raise InputError(f"The line {line[:40]!r} is no ARFF declaration. Correct it.")
    first = next(lines, None)
    if not header or first is None:
        raise InputError(
            "The ARFF file lacks @attribute lines or @data rows. Check that it is whole."
        )

    if first[0] == "{":
        # A small sparse file can stand for a vast table.
        check_size(len(header) * sum(line.lstrip().startswith("{") for line in source.lines()))

    separator = "\t" if "\t" in first and "," not in first else ","
    quote = '"' if '"' in "".join([first, *kinds]) and "'" not in first else "'"

    def unescaped(text: str) -> str:
        """Weka puts a backslash before a quote, where CSV doubles it."""
        return re.sub(r"""\\(['"%\\])""", lambda mark: mark[1] * (1 + (mark[1] == quote)), text)

    levels = [
        next(dialect.records([unescaped(kind.strip("{}"))], ",", quote)) if kind[0] == "{" else None
        for kind in kinds
    ]
    zeros = [quote + each[0].replace(quote, 2 * quote) + quote if each else "0" for each in levels]
    rows = (
        (_dense(line, zeros, separator) if line[0] == "{" else line) + "\n"
        for line in map(unescaped, chain([first], lines))
    )
    # Discretised genes are nominal too, but with numbers for levels. The last is the class.
    nominal = [name for name, each in zip(header, levels, strict=True) if each]
    label = next((name for name in nominal if names.is_a(names.LABEL, name)), None)
    label = label or (header[-1] if levels[-1] else None)
    text = [
        name
        for name, kind in zip(header, kinds, strict=True)
        if kind.lower().startswith(("string", "date"))
    ]
    facts = (*text, *filter(None, [label]), *source.columns)
    grid = delimited.read_rows(
        header, rows, replace(source, decimal="point"), separator, quote, facts
    )
    return replace(arrange(grid, "rows", Clues(facts)), label_column=label)


def _dense(line: str, zeros: list[str], separator: str) -> str:
    cells = zeros.copy()
    for place, value in _SPARSE_ENTRY.findall(line):
        if int(place) >= len(cells):
            raise InputError(f"A row sets attribute {place}, which is not declared. Correct it.")
        cells[int(place)] = value
    return separator.join(cells)
