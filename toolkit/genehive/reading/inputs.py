"""Gets a ``Matrix`` from whatever a user gives: a file, a folder, files, a frame or an AnnData."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genehive.errors import InputError, unknown_name
from genehive.reading import names
from genehive.reading.layout import arrange
from genehive.reading.loading import EXAMPLES, load, locate
from genehive.reading.orientation import Clues
from genehive.reading.source import Source
from genehive.reading.tables import Grid, Matrix, named

_LARGEST_PANEL = 20
_LARGEST_SAMPLE_BYTES = 60_000_000
"""A quarter of a million transcripts under GENCODE's long names take 40 MB."""


def read_matrix(
    data: Any,
    clues: Clues,
    *,
    samples_in: str | None = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    layer: str | None = None,
) -> tuple[Matrix, str]:
    """Return the values, and a name for them. The options are those of ``read``."""
    for option, value, choices in (
        ("--samples-in", samples_in, ("rows", "columns")),
        ("--decimal", decimal, ("point", "comma")),
    ):
        if value is not None and value not in choices:
            raise unknown_name(f"value for {option}", str(value), choices)
    if isinstance(data, pd.DataFrame):
        matrix = arrange(Grid.from_frame(data), samples_in or "rows", clues)
        if matrix.samples is None:
            matrix = replace(matrix, samples=range(len(matrix.values)))
        return _without_layers(matrix, layer), "data"
    if is_anndata(data):
        return Matrix.from_anndata(data, layer), "data"
    path, members = _located(data)
    source = Source(
        path,
        clues.columns,
        samples_in,
        decimal,
        worksheet,
        layer=layer,
        members=members,
        labelled=bool(clues.labelled or clues.samples or clues.genes),
    )
    table = load(source)
    example = next((name for name, each in EXAMPLES.items() if each == path), None)
    matrix = arrange(table, samples_in, clues) if isinstance(table, Grid) else table
    _refuse_shifted_genes(matrix, clues.genes)
    matrix = matrix if table.layered else _without_layers(matrix, layer)
    return matrix, names.tidy(example or Path(source.name).stem) or "data"


def is_anndata(data: Any) -> bool:
    return all(hasattr(type(data), part) for part in ("obs_names", "var_names", "layers"))


def are_samples(paths: Sequence[Any]) -> bool:
    """Say whether several paths are one sample each, rather than one cohort each."""
    if len(paths) < 2 or not all(isinstance(path, str | os.PathLike) for path in paths):
        return False
    try:
        smallest = min(map(locate, paths), key=lambda path: path.stat().st_size)
        if smallest.stat().st_size > _LARGEST_SAMPLE_BYTES:
            return False
        return len(read_matrix([smallest], Clues())[0].values) == 1
    except (InputError, OSError):
        return False  # reading them as cohorts says what is wrong


def _without_layers(matrix: Matrix, layer: str | None) -> Matrix:
    """A note and no refusal, since the option may be meant for another of the cohorts."""
    note = f"--layer {names.tidy(str(layer))} was not used: the data hold one table of values."
    return replace(matrix, notes=(*matrix.notes, note)) if layer else matrix


def _refuse_shifted_genes(matrix: Matrix, known: Collection[str]) -> None:
    """Genes without names are numbered, so they can stand only for as many numbered genes."""
    count = np.shape(matrix.values)[1]
    unnamed = matrix.genes is None or all(gene == "" for gene in matrix.genes)
    numbered = len(known) > _LARGEST_PANEL and set(known) == set(named(None, len(known), "g"))
    if unnamed and numbered and count != len(known):
        raise InputError(
            f"The file has {count:,} genes without names, where {len(known):,} are expected, so "
            "they cannot be matched. Give the same genes in the same order."
        )


def _located(data: Any) -> tuple[Path, tuple[Path, ...]]:
    """Return a path, or else the folder that several paths share, with those paths."""
    if not isinstance(data, list | tuple) or not data:
        return locate(data), ()
    members = tuple(locate(each).absolute() for each in data)
    return Path(os.path.commonpath([each.parent for each in members])), members
