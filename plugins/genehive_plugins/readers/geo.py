"""The Gene Expression Omnibus: series matrices, curated data sets (GDS) and family SOFT files."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from genehive.errors import InputError, listing
from genehive.reading import Grid, Matrix, Source, arrange, check_size, names
from genehive_plugins.readers import delimited, dialect

Facts = dict[str, str]

_SAMPLE_FIELDS = ("title", "source_name_ch1", "source_name_ch2", "description", "platform_id")


def read(source: Source) -> Matrix | Grid | None:
    # Submitters' free text is in all sorts of encodings, and users cannot be asked to mend it.
    lines = source.lines(errors="replace")
    # A spreadsheet may have saved a series matrix with another separator.
    if first := re.match(rb'"?!(Series|Sample)_\w+"?([,;]?)', source.start):
        return series_matrix(lines, source, first[2].decode() or "\t")
    if source.start.upper().startswith((b"^DATA", b"^SERIES", b"^PLATFORM", b"^SAMPLE", b"^ANNOT")):
        return _soft(lines, source)
    return None


def series_matrix(lines: Iterator[str], source: Source, separator: str) -> Matrix:
    fields, grid = [], None
    for line in lines:
        if line.lstrip('"').startswith("!Sample_"):
            key, *cells = names.tidied(next(dialect.records([line], separator)))
            fields.append((key.removeprefix("!Sample_"), cells))
        elif line.lstrip('"').startswith("!series_matrix_table_begin"):
            grid = _table(lines, source, separator)
    accessions = dict(fields).get("geo_accession", [])
    facts = {
        sample: _facts((key, cells[place]) for key, cells in fields if place < len(cells))
        for place, sample in enumerate(accessions)
        if sample
    }
    if grid is None or not len(grid.numbers):
        return _annotations_only(facts, source)
    return _annotated(arrange(grid, "columns"), facts)


def _soft(lines: Iterator[str], source: Source) -> Matrix | Grid:
    entities: list[tuple[str, str, list[tuple[str, str]]]] = []
    platforms: list[Grid] = []
    values: dict[str, pd.Series] = {}
    dataset = None
    for line in lines:
        key, _, value = (part.strip() for part in line.partition("="))
        key = key.lower()
        if key.startswith("^"):
            entities.append((key[1:], names.tidy(value), []))
        elif key == "!dataset_table_begin":
            dataset = _table(lines, source)
        elif key == "!platform_table_begin":
            platforms.append(_table(lines, replace(source, all_text=True)))
        elif key == "!sample_table_begin" and entities:
            sample = entities[-1][1]
            values[sample] = _sample_values(_table(lines, source), sample, values)
        elif key.startswith("!") and entities:
            entities[-1][2].append((key.partition("_")[2], value))

    facts = defaultdict(
        dict, {name: _facts(each) for kind, name, each in entities if kind == "sample"}
    )
    for subset in (dict(fields) for kind, _, fields in entities if kind == "subset"):
        for sample in subset.get("sample_id", "").split(","):
            facts[sample.strip()][subset.get("type", "subset")] = subset.get("description", "")
    if dataset is not None:
        return _curated(dataset, facts)
    if platforms and not facts:
        return platforms[0]
    if not values:
        return _annotations_only(facts, source)
    return _annotated(_family(values, platforms, facts), facts)


def _table(lines: Iterator[str], source: Source, separator: str = "\t") -> Grid:
    def rows() -> Iterator[str]:
        for line in lines:
            if line[0] in '!"' and line.rstrip('"\t,; \n').lower().endswith("_table_end"):
                return
            yield line
        raise InputError("The file ends inside a table. Download it again.")

    body = rows()
    header = next(dialect.records(chain(body, ["\n"]), separator)) or [""]
    return delimited.read_rows(names.headings(header), body, source, separator)


def _facts(fields: Iterable[tuple[str, str]]) -> Facts:
    """Collect a sample's characteristics by their own tags, whose order differs among samples."""
    facts: Facts = {}
    for key, value in fields:
        if key.startswith("characteristics"):
            tag, colon, entry = value.partition(":")
            channel = " (ch2)" if key.endswith("2") else ""
            key, value = (tag.strip() + channel, entry) if colon else (key, value)
        elif key not in _SAMPLE_FIELDS:
            continue
        if value := value.strip():
            facts[key] = f"{facts[key]}; {value}" if key in facts else value
    return facts


def _annotated(matrix: Matrix, facts: dict[str, Facts]) -> Matrix:
    keys = dict.fromkeys(key for each in facts.values() for key in each)
    known = [facts.get(sample, {}) for sample in matrix.samples or ()]
    return replace(matrix, annotations={key: [each.get(key, "") for each in known] for key in keys})


def _annotations_only(facts: dict[str, Facts], source: Source) -> Matrix:
    if not source.all_text:
        raise InputError(
            "This GEO file describes samples but holds no values, as is usual for RNA-seq. "
            "Read the series' supplementary table of counts, and give this file with --labels."
        )
    return _annotated(Matrix(np.empty((len(facts), 0)), list(facts)), facts)


def _curated(grid: Grid, facts: dict[str, Facts]) -> Matrix:
    # The full form of a GDS adds columns about the genes, some of them numbers.
    header = [
        "symbol" if name == "IDENTIFIER" else name if not at or name.startswith("GSM") else "title"
        for at, name in enumerate(grid.header)
    ]
    return _annotated(replace(arrange(replace(grid, header=header), "columns"), notes=()), facts)


def _sample_values(grid: Grid, sample: str, earlier: dict[str, pd.Series]) -> pd.Series:
    check_size(len(grid.numbers) * (len(earlier) + 1))
    if "VALUE" not in grid.header[1:]:
        raise InputError(f"The table of {sample} has no VALUE column. Use the series matrix.")
    column = grid.header.index("VALUE")
    if len(stray := np.flatnonzero((grid.word_columns == column) & grid.is_text)):
        raise InputError(
            f"There is text among the numbers of {sample}: {grid.words[stray[0]][:40]!r}. "
            "Correct it, or write NA if it was not measured."
        )
    ids = pd.Index(names.made_unique(grid.column(0)), object)
    # Samples nearly always list the same probes; sharing one index saves most of the memory.
    first = next(iter(earlier.values())).index if earlier else ids
    return pd.Series(grid.numbers[:, column].copy(), first if first.equals(ids) else ids)


def _family(values: dict[str, pd.Series], platforms: list[Grid], facts: dict[str, Facts]) -> Matrix:
    used = {facts.get(sample, {}).get("platform_id", "") for sample in values}
    if len(used) > 1:
        raise InputError(
            f"The series spans several platforms ({listing(sorted(map(names.tidy, used)))}). "
            "Use the series matrix of one of them."
        )
    table = pd.concat(values, axis=1, sort=False)
    symbol_of: dict[str, str] = {}
    for platform in platforms:
        for place, name in enumerate(platform.header):
            if names.is_a(names.SYMBOL, name):
                symbol_of = (
                    dict(zip(platform.column(0), platform.column(place), strict=True)) | symbol_of
                )
    symbols = [symbol_of.get(gene, "") for gene in table.index] if symbol_of else None
    return Matrix(table.to_numpy().T, list(values), table.index, symbols=symbols)
