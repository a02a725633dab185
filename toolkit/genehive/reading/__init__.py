"""From a file, or a frame, to a ``Dataset``.

A reader is a function ``target(source)``. It returns a ``Matrix`` if it knows which way its
samples lie, or else the table as it stands: a data frame or a ``Grid``, whose layout is then
worked out here. It returns None for a file that is not in its format. Readers are tried in the
order of the longest matching suffix; the suffix "" matches every file.
"""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pandas as pd

from genehive.dataset import Asked, Dataset
from genehive.errors import InputError
from genehive.reading import roles
from genehive.reading.assembly import Request, has_infinity
from genehive.reading.cohort import cohorts_in, read_cohorts
from genehive.reading.conditions import conditions
from genehive.reading.gene_lists import among_candidates
from genehive.reading.layout import arrange
from genehive.reading.orientation import Clues
from genehive.reading.pooling import pool
from genehive.reading.question import Question
from genehive.reading.source import Source, check_size
from genehive.reading.tables import Grid, Matrix

__all__ = ["Clues", "Grid", "Matrix", "Source", "arrange", "as_dataset", "check_size", "read"]


def read(
    path: Any,
    labels: Any = None,
    label_column: Any = None,
    *,
    group_column: str | None = None,
    batch_column: str | None = None,
    classes: str | Iterable[object] | None = None,
    positive_class: object = None,
    where: Any = None,
    merge: Any = None,
    covariates: Any = None,
    time_column: str | None = None,
    event_column: str | None = None,
    values: Any = None,
    gaps: str | None = None,
    candidates: Any = None,
    as_genes: Any = None,
    samples_in: str | None = None,
    annotation: Any = None,
    decimal: str | None = None,
    worksheet: str | None = None,
    layer: str | None = None,
    known_genes: Collection[str] = (),
    asked: Asked | None = None,
    needs_labels: bool = True,
) -> Dataset:
    """Read expression values, with their labels if there are any.

    Parameters
    ----------
    path
        A file, a folder or a list of files of one sample each, or ``example:srbct``; or a frame
        of samples by genes, an AnnData or a ``Dataset``. A list of these is several cohorts,
        for which ``labels``, ``label_column``, ``annotation``, ``values`` and the options of the
        layout may each be a list too.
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
    where
        Keep only some samples: ``{"stage": ["I", "II"]}``, or a list of conditions such as
        ``"stage=I,II"``, ``"site!=liver"`` and ``"age>=60"``.
    merge
        Make one class of several: ``{"early": ["I", "II"]}``, or a list such as ``["early=I,II"]``.
    covariates
        The clinical columns that a model uses beside the genes, or a model's encoding of them.
    time_column, event_column
        Survival, in place of classes. ``"status=2"`` says which entries are the event.
    values
        "counts", "tpm", "intensity", "log" or "ct", where that cannot be told from the numbers.
    gaps
        What an empty cell means: "undetected" or "unmeasured".
    as_genes
        Columns that are genes, though they would be set aside.
    candidates
        Keep only these genes: names, or a gene list, a chip file or a data file.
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
    asked
        How a model's outcome was read. This one is read alike, where the options are silent.
    needs_labels
        False if a sample sheet need not show which of its columns holds the classes.

    Returns
    -------
    Dataset
        Its ``y`` is None if there are no labels, and has None for a sample without one.
    """
    if time_column is not None and _is_given(label_column):
        raise InputError(
            "The outcome is either classes or survival. Leave out --label-column, or "
            "--time-column and --event-column."
        )
    sources = cohorts_in(path)
    question = Question(
        where=conditions(where, "--where", "'stage=I,II', 'site!=liver' or 'age>=60'"),
        merge=conditions(merge, "--merge", "'early=I,II'"),
        classes=classes,
        positive_class=positive_class,
        covariates=_covariates(covariates, sources),
        time_column=time_column,
        event_column=event_column,
        every_class=needs_labels,
        usual=asked,
    )
    request = Request(
        usual_label=asked.column if asked else None,
        group_column=group_column,
        batch_column=batch_column,
        taken=question.inputs,
        filtered=tuple(each.column for each in question.where),
        as_genes=() if as_genes is None else tuple(roles.parts_of(as_genes)),
        may_have_classes=time_column is None and not (asked and asked.time_column),
        needs_classes=needs_labels and not question.encoding,
    )
    cohorts = read_cohorts(
        sources,
        request,
        labels=labels,
        label_column=label_column,
        annotation=annotation,
        values=values,
        gaps=gaps,
        known_genes=known_genes,
        samples_in=samples_in,
        decimal=decimal,
        worksheet=worksheet,
        layer=layer,
    )
    dataset = question.put_to(pool(cohorts) if len(cohorts) > 1 else cohorts[0])
    return dataset if candidates is None else among_candidates(dataset, candidates)


def as_dataset(data: Any, **read_options: Any) -> Dataset:
    """Take a path, a frame or a ``Dataset``, with the options of ``read``.

    A sound ``Dataset`` that no option changes is returned as it is.
    """
    given = {key for key, value in read_options.items() if _is_given(value)}
    changes = given - {"known_genes", "asked", "needs_labels"}
    if isinstance(data, Dataset) and not changes and _is_sound(data):
        return data
    return read(data, **read_options)


def _covariates(given: Any, sources: list[Any]) -> str | list[Any]:
    """Cohorts that come with covariates are encoded anew, all in the same way."""
    if _is_given(given):
        return given if isinstance(given, str) else list(given)
    pooled = [each for each in sources if isinstance(each, Dataset) and len(sources) > 1]
    return [covariate.name for each in pooled for covariate in each.encoding]


def _is_given(option: object) -> bool:
    return option is not None and not (isinstance(option, tuple | list) and not option)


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
