"""Reads one cohort: its values, and whatever its sample sheet says."""

from collections.abc import Collection, Mapping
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
from genehive.reading.assembly import Request, assemble
from genehive.reading.inputs import is_anndata, read_matrix
from genehive.reading.joining import Columns
from genehive.reading.loading import text_table
from genehive.reading.orientation import Clues
from genehive.reading.tables import Matrix, texts_of

_OWN_GROUPS, _OWN_BATCHES = "groups of the dataset", "batches of the dataset"


def read_cohort(
    data: Any,
    labels: Any,
    request: Request,
    *,
    annotation: Any,
    known_genes: Collection[str],
    **layout: str | None,
) -> Dataset:
    """Read a file, a frame or a ``Dataset``. The options are those of ``read``."""
    sheet, in_order = _sample_sheet(labels, data, request.columns)
    by_row = isinstance(data, pd.DataFrame) and layout["samples_in"] != "columns"
    if sheet and in_order and by_row and not known_genes and len(labels) == len(data):
        # A row with no values is no sample, so its label goes with it.
        sheet = {"class": list(compress(sheet["class"], data.notna().any(axis=1)))}
    request = replace(request, sheet=sheet, in_order=in_order)
    if isinstance(data, Dataset):
        return _read_again(data, request, annotation)
    ids = [] if sheet is None or in_order else joining.id_columns(sheet)
    samples = {cell for each in ids if sheet for cell in sheet[each]}
    clues = Clues(request.columns, samples, known_genes, labelled=labels is not None)
    matrix, name = read_matrix(data, clues, **layout)
    return assemble(annotated(matrix, annotation), request, names.tidy(name))


def _read_again(old: Dataset, request: Request, annotation: Any) -> Dataset:
    """Keep whatever the request does not replace."""
    keeps_outcome = request.sheet is None and request.label_column is None
    request = replace(
        request,
        group_column=request.group_column or (None if old.groups is None else _OWN_GROUPS),
        batch_column=request.batch_column or (None if old.batches is None else _OWN_BATCHES),
        has_classes=False if keeps_outcome and old.survival is not None else request.has_classes,
    )
    new = assemble(annotated(_as_matrix(old), annotation), request, names.tidy(old.name))
    carried = ("covariates", "cohorts", *(["survival"] if new.y is None else []))
    parts = {name: part for name in carried if (part := getattr(old, name)) is not None}
    return replace(
        new,
        **{name: part.reindex(old.X.index).set_axis(new.X.index) for name, part in parts.items()},
        positive_class=old.positive_class if old.positive_class in new.classes else None,
        label_name=old.label_name if keeps_outcome and old.has_outcome else new.label_name,
        values_kind=old.values_kind,
        encoding=old.encoding,
        cohort_values=old.cohort_values,
        settled=old.settled,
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
