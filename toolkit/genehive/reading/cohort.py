"""Reads each cohort by itself: its values, and whatever its sample sheet says."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import InputError, counted
from genehive.reading import joining, names, roles
from genehive.reading.annotation import annotated
from genehive.reading.assembly import Request, assemble
from genehive.reading.gaps import GAPS, as_undetected
from genehive.reading.inputs import are_samples, is_anndata, read_matrix
from genehive.reading.joining import Columns
from genehive.reading.loading import text_table
from genehive.reading.orientation import Clues
from genehive.reading.tables import Matrix, texts_of
from genehive.values import VALUE_KINDS

_OWN_GROUPS, _OWN_BATCHES = "groups of the dataset", "batches of the dataset"


def cohorts_in(data: Any) -> list[Any]:
    """Return what stands for each cohort. Files of one sample each are together one cohort."""
    if not isinstance(data, list | tuple) or not data or not all(map(_is_table, data)):
        return [data]
    # A list of one file is asked in the same way, by naming it twice.
    return [data] if are_samples([*data, data[0]]) else list(data)


def read_cohorts(
    sources: list[Any], request: Request, *, known_genes: Collection[str], **options: Any
) -> list[Dataset]:
    """Read each, under a name of its own. An option of ``read`` is for all, or a list."""
    own = {name: _for_each(name, given, sources) for name, given in options.items()}
    cohorts, titles = [], _titles(sources)
    for at, source in enumerate(sources):
        mine = {name: each[at] for name, each in own.items()}
        asked = replace(request, label_column=mine.pop("label_column"))
        try:
            cohorts.append(_read_cohort(source, asked, known_genes=known_genes, **mine))
        except InputError as error:
            if len(sources) == 1 or titles[at] in str(error).partition(": ")[0]:
                raise
            raise InputError(f"{titles[at]}: {error}") from error
    given = options["labels"]
    if given is not None and (not isinstance(given, list | tuple) or len(given) == 1):
        _refuse_shared_names(cohorts)
    if len(cohorts) == 1 or len({each.name for each in cohorts} - {"data"}) == len(cohorts):
        return cohorts
    return [replace(each, name=title) for each, title in zip(cohorts, titles, strict=True)]


def _refuse_shared_names(cohorts: list[Dataset]) -> None:
    samples = pd.Index([sample for each in cohorts for sample in each.X.index])
    if samples.has_duplicates:
        raise InputError(
            f"Several cohorts have a sample {samples[samples.duplicated()][0]}, so one sheet "
            "cannot label them all. Give --labels once for each cohort."
        )


def _is_table(data: Any) -> bool:
    return isinstance(data, str | PathLike | pd.DataFrame | Dataset) or is_anndata(data)


def _titles(sources: list[Any]) -> list[str]:
    """Name the cohorts apart: files by the last part of their paths that differs."""
    if all(isinstance(each, str | PathLike) for each in sources):
        paths = [str(each) for each in sources]
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise InputError("The same file is given twice. Give each cohort once.")
        return list(map(names.tidy, names.sample_names(paths)))
    return [f"cohort {at}" for at in range(1, len(sources) + 1)]


def _for_each(option: str, given: Any, sources: list[Any]) -> list[Any]:
    if not isinstance(given, list | tuple):
        return [given] * len(sources)
    if option == "labels" and len(sources) == 1 and _are_labels(given, _frame_of(sources[0])):
        return [given]
    if len(given) <= 1:
        return [given[0] if given else None] * len(sources)
    if len(given) != len(sources):
        raise InputError(
            f"--{option.replace('_', '-')} is given {len(given)} times, for "
            f"{counted(len(sources), 'cohort')}. Give it once, or once for each."
        )
    return list(given)


def _are_labels(given: Sequence[Any], frame: pd.DataFrame | None) -> bool:
    """Tell a label for each sample from a list of sample sheets."""
    if len(given) == 1:
        return frame is not None and len(frame) == 1
    are_files = frame is None and any(os.path.isfile(str(each)) for each in given)
    return bool(given) and not are_files


def _frame_of(data: Any) -> pd.DataFrame | None:
    """Return a frame with a row for each sample, of data that are in memory."""
    frame = data.X if isinstance(data, Dataset) else data.obs if is_anndata(data) else data
    return frame if isinstance(frame, pd.DataFrame) else None


def _read_cohort(
    data: Any,
    request: Request,
    *,
    labels: Any,
    annotation: Any,
    values: str | None,
    gaps: str | None,
    known_genes: Collection[str],
    **layout: str | None,
) -> Dataset:
    """Read a file, a frame or a ``Dataset``. The options are those of ``read``."""
    sheet, in_order = _sample_sheet(labels, data, request.columns)
    by_row = isinstance(data, pd.DataFrame) and layout["samples_in"] != "columns"
    may_have_empty_rows = by_row and data.iloc[:, :1].isna().any(axis=None)
    if sheet and in_order and may_have_empty_rows and not known_genes and len(labels) == len(data):
        # A row with no values is no sample, so its label goes with it.
        sheet = {"class": list(compress(sheet["class"], data.notna().any(axis=1)))}
    request = replace(request, sheet=sheet, in_order=in_order)
    if isinstance(data, Dataset):
        dataset = _read_again(data, request, annotation)
    else:
        ids = [] if sheet is None or in_order else joining.id_columns(sheet)
        samples = {cell for each in ids if sheet for cell in sheet[each]}
        clues = Clues(request.columns, samples, known_genes, labelled=labels is not None)
        matrix, name = read_matrix(data, clues, **layout)
        dataset = assemble(annotated(matrix, annotation), request, names.tidy(name))
        dataset = replace(dataset, values_told=dataset.values_kind is not None)
    if values is not None:
        kind = roles.find("kind of values", values, VALUE_KINDS)
        dataset = replace(dataset, values_kind=kind, values_told=True)
    if gaps is not None:
        dataset = replace(dataset, gaps=roles.find("meaning of gaps", gaps, GAPS))
    if dataset.gaps == "undetected":
        return as_undetected(dataset)
    return dataset if dataset.undetected is None else as_undetected(dataset, dataset.undetected)


def _read_again(old: Dataset, request: Request, annotation: Any) -> Dataset:
    """Keep whatever the request does not replace."""
    keeps_outcome = request.sheet is None and request.label_column is None
    request = replace(
        request,
        usual_label=None if keeps_outcome and old.has_outcome else request.usual_label,
        group_column=request.group_column or (None if old.groups is None else _OWN_GROUPS),
        batch_column=request.batch_column or (None if old.batches is None else _OWN_BATCHES),
        may_have_classes=request.may_have_classes
        and not (keeps_outcome and old.y is None and old.has_outcome),
    )
    new = assemble(annotated(_as_matrix(old), annotation), request, names.tidy(old.name))
    carried = ("covariates", "cohorts", *(["survival"] if new.y is None else []))
    parts = {name: part for name in carried if (part := getattr(old, name)) is not None}
    # What was lent to the sheet, to be read again, is no annotation.
    lent = {"class", _OWN_GROUPS, _OWN_BATCHES} - set(request.sheet or ())
    sheet = {
        name: cells for name, cells in pd.DataFrame(new.annotations).items() if name not in lent
    }
    if "class" in lent and old.annotations is not None and "class" in old.annotations:
        sheet["class"] = pd.Series(texts_of(old.annotations["class"]), new.X.index, object)
    return replace(
        new,
        annotations=pd.DataFrame(sheet, new.X.index),
        outcome_columns=(old if keeps_outcome and old.has_outcome else new).outcome_columns,
        **{name: part.reindex(old.X.index).set_axis(new.X.index) for name, part in parts.items()},
        positive_class=old.positive_class if old.positive_class in new.classes else None,
        label_name=old.label_name if keeps_outcome and old.has_outcome else new.label_name,
        asked=(old if keeps_outcome and old.has_outcome else new).asked,
        values_kind=old.values_kind,
        values_told=old.values_told,
        encoding=old.encoding,
        cohort_values=old.cohort_values,
        gaps=old.gaps,
        own_genes=(*old.own_genes, *new.own_genes),
        settled=old.settled,
        criteria=old.criteria,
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
        undetected=dataset.undetected,
    )


def _sample_sheet(labels: Any, data: Any, asked: tuple[str, ...]) -> tuple[Columns | None, bool]:
    """Return the labels as columns of text, and whether they follow the order of the samples."""
    if labels is None:
        return None, False
    frame = _frame_of(data)
    same_rows = (
        frame is not None and isinstance(labels, pd.Series) and labels.index.equals(frame.index)
    )
    if not same_rows and isinstance(labels, str | PathLike | pd.DataFrame | pd.Series | Mapping):
        return text_table(labels, "class", asked)
    if frame is None or np.ndim(labels) != 1:
        raise InputError(
            "These labels cannot be matched to the samples. "
            "Give a sample sheet, or a pandas Series whose index holds the sample IDs."
        )
    return {"class": texts_of(labels)}, True
