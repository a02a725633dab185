"""Finds in a cohort the genes that a user names, one by one or in a file."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genehive.arrays import Ints
from genehive.dataset import Dataset
from genehive.errors import InputError, counted, listing, unknown_name
from genehive.reading import names
from genehive.reading.loading import load, locate
from genehive.reading.matching import Matches, match_genes
from genehive.reading.source import Source
from genehive.reading.tables import Grid, named, texts_of

_LINES_TRIED = 12
"""Names lie in a table's header, or in one of its first columns of text."""
_LIST_SUFFIXES = ("", ".txt", ".csv", ".tsv", ".grp", ".gmt", ".list", ".lst", ".genes")
_CELL, _NAME = re.compile(r'[^\t\n,;"]+'), re.compile(r'[^\s,;"]+')
_NUMBER = re.compile(r"[-+]?[\d.]+([eE][-+]?\d+)?")
_CHANCE_OVERLAP = 0.02
"""Two platforms' own IDs agree no further than this, in their control probes."""


def find_genes(given: Any, dataset: Dataset, option: str, *, absent_ok: bool = False) -> list[str]:
    """Return the columns meant by some names, files of names, or both. A symbol is all its probes.

    Genes that the cohort lacks are refused together, unless ``absent_ok``.
    """
    matches = _matches(given, dataset, option)
    if matches.absent and not absent_ok:
        if len(matches.wanted) == 1 and not matches.why_absent():
            symbols = () if dataset.symbols is None else dataset.symbols
            raise unknown_name("gene", matches.absent[0], [*dataset.X.columns, *symbols])
        raise InputError(
            f"The data lack {len(matches.absent):,} of the {counted(len(matches.wanted), 'gene')} "
            f"of {option}: {listing(matches.absent, 200)}.{matches.why_absent()} "
            + _remedy(matches, dataset)
        )
    return dataset.X.columns[matches.all_places].tolist()


def among_candidates(dataset: Dataset, candidates: Any) -> Dataset:
    """Keep only these genes, in the cohort's own order."""
    matches = _matches(candidates, dataset, "--candidates")
    columns: Ints = np.sort(matches.all_places)
    if len(columns) <= _CHANCE_OVERLAP * min(len(matches.wanted), dataset.X.shape[1]):
        raise InputError(
            f"The data have {len(columns) or 'none'} of the {len(matches.wanted):,} candidates. "
            f"Their genes are named like {dataset.X.columns[-1]}, and the candidates like "
            f"{matches.wanted[-1]}. Give the candidates as symbols or a chip file, and the data's "
            "symbols with --annotation."
        )
    note = f"Kept the {len(columns):,} of {dataset.X.shape[1]:,} genes that are candidates."
    if absent := matches.absent:
        note += (
            f" {len(absent):,} of the {len(matches.wanted):,} candidates were not found: "
            f"{listing(absent, 5)}.{matches.why_absent()}"
        )
    return replace(dataset.take_genes(columns), notes=(*dataset.notes, note))


def _remedy(matches: Matches, dataset: Dataset) -> str:
    if matches.found.any():
        return "Correct their names, or take them off the list."
    return (
        f"The data's genes have names such as {listing(dataset.X.columns[:3], 3)}: use those, "
        "or give their symbols with --annotation."
    )


def _matches(given: Any, dataset: Dataset, option: str) -> Matches:
    several = isinstance(given, Iterable) and not isinstance(given, str | pd.DataFrame)
    wanted = []
    for each in given if several else [given]:
        if isinstance(each, os.PathLike | Dataset | pd.DataFrame):
            wanted += _genes_in(each, dataset) or [""]
        elif (text := names.tidy(names.as_text(each))) in dataset.X.columns:
            wanted.append(text)
        elif _is_path(text):
            wanted += _genes_in(each, dataset) or [""]
        else:
            wanted += map(str.strip, text.split(","))
    matches = _match(wanted, dataset)
    if not matches.wanted and (wanted or option == "--candidates"):
        raise InputError(f"{option} names no genes. Give names, or a file with one on each line.")
    return matches


def _match(wanted: Iterable[str], dataset: Dataset) -> Matches:
    distinct = [gene for gene in dict.fromkeys(wanted) if gene.casefold() not in names.MISSING]
    return match_genes(distinct, dataset.X.columns, offered_symbols=dataset.symbols, any_probe=True)


def _is_path(text: str) -> bool:
    """A file that is not there is reported as a file, if it is named like one."""
    named_so = text.startswith("example:") or names.is_file(text)
    return bool(text) and (named_so or os.path.isfile(os.path.expanduser(text)))


def _genes_in(given: Any, dataset: Dataset) -> list[str]:
    """Return the line of a table, across or down, that names most of the cohort's genes."""
    if isinstance(given, Dataset):
        symbols = [] if given.symbols is None else [texts_of(given.symbols)]
        lines = [texts_of(given.X.columns), *symbols]
    elif isinstance(given, pd.DataFrame):
        lines = _lines_of(Grid.from_frame(given), dataset)
    elif (listed := _plain_list(source := _source(given))) is not None:
        return _without_heading(listed, dataset)
    elif isinstance(table := load(source), Grid):
        lines = _lines_of(table, dataset)
    else:
        genes = named(table.genes, np.shape(table.values)[1], "g")
        lines = [
            names.made_unique(genes) if len(table.values) else _without_heading(genes, dataset)
        ]
        lines += [] if table.symbols is None else [texts_of(table.symbols)]
    return max(lines, key=lambda line: (_match(line, dataset).found.sum(), len(set(line))))


def _source(path: Any) -> Source:
    return Source(locate(path), meaning="gene", labelled=True)


def _without_heading(listed: list[str], dataset: Dataset) -> list[str]:
    headed = listed and (" " in listed[0] or names.annotation_places(listed[:1]))
    return listed[1:] if headed and not _match(listed[:1], dataset).found.any() else listed


def _plain_list(source: Source) -> list[str] | None:
    """Return the names in a file of text that holds nothing else, or in a GMT file's sets."""
    suffix = Path(source.name).suffix.lower()
    if not source.path.is_file() or suffix not in _LIST_SUFFIXES:
        return None
    source.check_size()
    lines = (line for line in source.lines("replace") if line.strip() and line[0] != "#")
    if suffix == ".gmt":
        return [names.tidy(gene) for line in lines for gene in line.split("\t")[2:]]
    head = list(islice(lines, _LINES_TRIED))
    rows = [row for row in map(_NAME.findall, head) if len(row) > 1]
    if len(rows) > 1 and (
        names.annotation_places(rows[0]) or any(map(_NUMBER.fullmatch, chain(*rows[1:])))
    ):
        return None
    cells = _NAME if rows and len(rows) == len(head) else _CELL
    return [names.tidy(cell) for line in chain(head, lines) for cell in cells.findall(line)]


def _lines_of(grid: Grid, dataset: Dataset) -> list[list[str]]:
    wordy = set(np.unique(grid.word_columns[grid.is_text]).tolist())
    headings = set(names.annotation_places(grid.header))
    lines = []
    for place in sorted({0, *wordy, *headings})[:_LINES_TRIED]:
        first = grid.header[place]
        is_heading = (
            not grid.headed
            or place in headings
            or (len(grid.header) > 1 and not _match([first], dataset).found.any())
        )
        lines.append(([] if is_heading else [first]) + grid.column(place))
    across = [
        name
        for place, name in enumerate(grid.header)
        if name in dataset.X.columns or (place not in headings and place not in wordy)
    ]
    return [*lines, across]
