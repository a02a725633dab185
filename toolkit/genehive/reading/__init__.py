"""From a file, or a frame, to a ``Dataset``.

A reader is a function ``target(source)``. It returns a ``Matrix`` if it knows which way its
samples lie, or else the table as it stands: a data frame or a ``Grid``, whose layout is then
worked out here. It returns None for a file that is not in its format. Readers are tried in the
order of the longest matching suffix; the suffix "" matches every file.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.reading import joining, names
from genehive.reading.annotation import annotated
from genehive.reading.assembly import Request, assemble, has_infinity
from genehive.reading.inputs import is_anndata, read_matrix
from genehive.reading.joining import Columns
from genehive.reading.layout import arrange
from genehive.reading.loading import text_table
from genehive.reading.orientation import Clues
from genehive.reading.source import Source, check_size
from genehive.reading.tables import Grid, Matrix, texts_of

__all__ = ["Clues", "Grid", "Matrix", "Source", "arrange", "as_dataset", "check_size", "read"]


def read(
    path: Any,
    labels: Any = None,
    label_column: str | None = None,
    *,
    group_column: str | None = None,
    batch_column: str | None = None,
    classes: str | Iterable[object] | None = None,
    positive_class: object = None,
    samples_in: str | None = None,
    annotation: Any = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    layer: str | None = None,
    known_genes: Collection[str] = (),
) -> Dataset:
    """Read expression values, with their labels if there are any.

    Parameters
    ----------
    path
        A file, a folder or a list of files of one sample each, or ``example:srbct``; or a frame
        of samples by genes, an AnnData or a ``Dataset``.
    labels
        A sample sheet (a file or a frame), or a series or mapping, joined by sample ID. Beside
        a frame it may also be an array with a label for each row.
    label_column, group_column, batch_column
        The columns, of the data or the sheet, that give each sample's class, its patient (or
        other unit that must stay in one fold) and its batch.
    classes
        Keep only the samples of these classes.
    positive_class
        Of two classes, the one that sensitivity is about.
    samples_in
        "rows" or "columns", where the table does not show it.
    annotation
        A table (a file or a frame), series or mapping that gives gene symbols for the IDs, or
        genes for transcripts.
    decimal
        "point" or "comma", where the numbers do not show it.
    worksheet
        The sheet to read, of a workbook with several tables.
    layer
        The layer of an AnnData, or the measure to take where a file has several of each sample.
    known_genes
        Genes that the file should hold, such as a model's. They show which way it lies.

    Returns
    -------
    Dataset
        Its ``y`` is None if there are no labels, and has None for a sample without one.
    """
    roles = (label_column, group_column, batch_column)
    asked = tuple(names.as_text(name) for name in roles if name is not None)
    sheet, in_order = _sample_sheet(labels, path, asked)
    if isinstance(path, Dataset):
        matrix, name = _as_matrix(path), path.name
        group_column = group_column or (None if path.groups is None else _OWN_GROUPS)
        batch_column = batch_column or (None if path.batches is None else _OWN_BATCHES)
    else:
        ids = [] if sheet is None or in_order else joining.id_columns(sheet)
        clues = Clues(asked, {cell for each in ids if sheet for cell in sheet[each]}, known_genes)
        matrix, name = read_matrix(
            path, clues, samples_in=samples_in, decimal=decimal, worksheet=worksheet, layer=layer
        )
    by_row = isinstance(path, pd.DataFrame) and samples_in != "columns" and not known_genes
    if sheet and in_order and by_row and len(labels) == len(path):
        # A row with no values is no sample, so its label goes with it.
        sheet = {"class": list(compress(sheet["class"], path.notna().any(axis=1)))}
    request = Request(
        sheet, in_order, label_column, group_column, batch_column, classes, positive_class
    )
    dataset = assemble(annotated(matrix, annotation), request, names.tidy(name))
    if isinstance(path, Dataset) and path.positive_class in dataset.classes:
        return replace(dataset, positive_class=dataset.positive_class or path.positive_class)
    return dataset


def as_dataset(data: Any, **read_options: Any) -> Dataset:
    """Take a path, a frame or a ``Dataset``, with the options of ``read``.

    A sound ``Dataset`` that no option changes is returned as it is.
    """
    changes = {key for key, value in read_options.items() if value is not None} - {"known_genes"}
    if isinstance(data, Dataset) and not changes and _is_sound(data):
        return data
    return read(data, **read_options)


_OWN_GROUPS, _OWN_BATCHES = "groups of the dataset", "batches of the dataset"


def _is_sound(dataset: Dataset) -> bool:
    X = dataset.X
    facts = [each for each in (dataset.y, dataset.groups, dataset.batches) if each is not None]
    return (
        set(X.dtypes) == {np.dtype(float)}
        and all(axis.is_unique and axis.inferred_type == "string" for axis in X.axes)
        and all(each.index.equals(X.index) for each in facts)
        and all(pd.api.types.infer_dtype(each) == "string" for each in facts)
        and all(each.notna().all() for each in facts if each is not dataset.y)
        and dataset.positive_class in (None, *dataset.classes)
        and X.size > 0
        and not has_infinity(X.to_numpy())
    )


def _as_matrix(dataset: Dataset) -> Matrix:
    X = dataset.X
    if not all(dtype.kind in "fiu" for dtype in X.dtypes):
        raise InputError("A Dataset's X holds numbers only. Pass the frame itself to have it read.")
    facts = {} if dataset.annotations is None else dict(dataset.annotations.items())
    given = {"class": dataset.y, _OWN_GROUPS: dataset.groups, _OWN_BATCHES: dataset.batches}
    for name, each in given.items():
        if each is not None:
            facts[name] = each if each.index.equals(X.index) else each.reindex(X.index)
    return Matrix(
        X.to_numpy(float, na_value=np.nan),
        X.index,
        X.columns,
        facts,
        None if dataset.y is None else "class",
        None if dataset.symbols is None else dataset.symbols.reindex(X.columns),
        dataset.notes,
    )


def _sample_sheet(labels: Any, data: Any, asked: tuple[str, ...]) -> tuple[Columns | None, bool]:
    """Return the labels as columns of text, and whether they follow the order of the samples."""
    if labels is None:
        return None, False
    frame = data.X if isinstance(data, Dataset) else data.obs if is_anndata(data) else data
    in_memory = isinstance(frame, pd.DataFrame)
    same_rows = in_memory and isinstance(labels, pd.Series) and labels.index.equals(frame.index)
    if not same_rows and isinstance(labels, str | PathLike | pd.DataFrame | pd.Series | Mapping):
        return text_table(labels, "class", asked)
    if not in_memory or np.ndim(labels) != 1:
        raise InputError(
            "These labels cannot be matched to the samples. "
            "Give a sample sheet, or a pandas Series whose index holds the sample IDs."
        )
    return {"class": texts_of(labels)}, True
