"""Builds a checked ``Dataset`` from a matrix, its sample sheet and the user's options."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genehive.contracts import Floats
from genehive.dataset import Asked, Dataset
from genehive.errors import InputError, listing
from genehive.reading import joining, names, roles
from genehive.reading.joining import Columns
from genehive.reading.source import check_size
from genehive.reading.tables import Matrix, named, texts_of


@dataclass(frozen=True)
class Request:
    """What the user adds to a matrix.

    Parameters
    ----------
    in_order
        Marks labels that have no IDs by design.
    usual_label
        The column that a model's classes came from. It is taken if it is there.
    taken
        Columns that have another role, and so are not guessed to be the classes.
    filtered
        Columns by which samples will be chosen.
    as_genes
        Columns that are genes, even if they were set aside.
    needs_classes
        Whether to refuse a sheet in which no column is plainly the class.
    """

    sheet: Columns | None = None
    in_order: bool = False
    label_column: str | None = None
    usual_label: str | None = None
    group_column: str | None = None
    batch_column: str | None = None
    taken: tuple[str, ...] = ()
    filtered: tuple[str, ...] = ()
    as_genes: tuple[str, ...] = ()
    may_have_classes: bool = True
    needs_classes: bool = True

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the user has named. None of them is a gene."""
        roles = (self.label_column, self.group_column, self.batch_column)
        named = (names.as_text(name) for name in roles if name is not None)
        return (*named, *self.taken, *self.filtered)


def assemble(matrix: Matrix, request: Request, name: str) -> Dataset:
    """Name the values, and attach what is known about the samples."""
    X, undetected = _named_values(matrix), matrix.undetected
    notes = list(matrix.notes)
    own: Columns = {
        names.tidy(str(key)): texts_of(each) for key, each in matrix.annotations.items()
    }
    own_genes = roles.chosen("column", request.as_genes, [*own, *X]) if request.as_genes else []
    if back := {name: _as_gene(name, own.pop(name)) for name in own_genes if name in own}:
        X = pd.concat([X, pd.DataFrame(back, X.index)], axis=1)
        undetected = None if undetected is None else np.pad(undetected, [(0, 0), (0, len(back))])
    joined = _join(None if matrix.samples is None else X.index.tolist(), len(X), own, request)
    columns = own | joined.columns
    notes += joined.notes
    label, group, batch = _choose_columns(matrix, request, own, joined, notes)
    for column in (label, group, batch, *_taken(request, columns)):
        if column in joined.conflicts:
            raise InputError(
                f"The labels list {joined.conflicts[column]} more than once, with different "
                f"entries for {column}. Keep one row for each sample."
            )
    if request.sheet is None:
        used = ("", label, group, batch, *_taken(request, own))
        spare = [key for key in own if key not in used]
        if spare := [key for key in spare if own[key] != X.index.tolist()]:
            notes.append(f"Annotations, which are not used as genes: {listing(spare)}.")

    def series(column: str | None, role: str) -> pd.Series | None:
        if column is None:
            return None
        return pd.Series(roles.unified(columns[column], notes), X.index, object, role)

    y, groups, batches = series(label, "class"), series(group, "group"), series(batch, "batch")
    return Dataset(
        X,
        y,
        None if groups is None else groups.fillna("sample " + X.index.to_series()),
        None if batches is None else batches.fillna("unknown"),
        _symbols(matrix, X.columns[: X.shape[1] - len(back)]),
        name=name,
        notes=tuple(dict.fromkeys(notes)),
        annotations=pd.DataFrame(columns, X.index, dtype=object),
        values_kind=matrix.unit,
        label_name=label,
        outcome_columns=() if label is None else (label,),
        asked=None if label is None else Asked(label),
        undetected=undetected,
        own_genes=tuple(own_genes),
    )


def _named_values(matrix: Matrix) -> pd.DataFrame:
    check_size(np.size(matrix.values))
    values = np.asarray(matrix.values, np.float64)
    if not values.size:
        raise InputError(
            f"There are {values.shape[0]} samples and {values.shape[1]} genes. "
            "Give a table with a value for each gene in each sample."
        )
    samples = pd.Index(named(matrix.samples, len(values), "s"), object, name="sample")
    if samples.has_duplicates:
        raise InputError(
            f"Sample IDs are repeated: {listing(samples[samples.duplicated()].unique())}. Give "
            "each sample its own ID, and mark samples of one patient with --group-column."
        )
    genes = names.made_unique(named(matrix.genes, values.shape[1], "g"))
    if has_infinity(values):
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"The value of {genes[column]} in {samples[row]} is infinite, as the log of zero "
            "would be. Replace such values, or leave their cells empty."
        )
    return pd.DataFrame(values, samples, pd.Index(genes, object), copy=False)


def _as_gene(name: str, cells: Sequence[str]) -> Floats:
    values, words = roles.numbers(cells)
    if words:
        raise InputError(
            f"{name} holds text ({listing(words, 3)}), so it cannot be a gene. "
            "To use it beside the genes, name it with --covariates."
        )
    return values


def has_infinity(values: Floats) -> bool:
    return bool(np.isinf([np.fmin.reduce(values, None), np.fmax.reduce(values, None)]).any())


def _join(samples: list[str] | None, count: int, own: Columns, request: Request) -> joining.Joined:
    if request.sheet is None:
        return joining.Joined({}, {})
    if not request.in_order:
        return joining.join_samples(samples, own, request.sheet)
    if (given := len(next(iter(request.sheet.values())))) != count:
        raise InputError(f"There are {given} labels for {count} samples. Give one for each.")
    return joining.Joined(request.sheet, {})


def _taken(request: Request, columns: Columns) -> list[str]:
    taken = set(map(names.folded, request.taken))
    return [name for name in columns if names.folded(name) in taken]


def _choose_columns(
    matrix: Matrix, request: Request, own: Columns, joined: joining.Joined, notes: list[str]
) -> tuple[str | None, str | None, str | None]:
    """Return the columns of the classes, the groups and the batches."""
    sheet, conflicts = joined.columns, joined.conflicts
    columns = own | sheet
    label, group, batch = (
        None if name is None else roles.find("column", name, columns)
        for name in (request.label_column, request.group_column, request.batch_column)
    )
    if label is None and request.may_have_classes:
        others = [key for key in _taken(request, columns) if not names.is_a(names.LABEL, key)]
        taken = (group, batch, *others)
        free, free_own = (
            {key: cells for key, cells in each.items() if key not in taken} for each in (sheet, own)
        )
        usual = names.folded(request.usual_label or "")
        as_usual = (key for key in sheet or own if usual and names.folded(key) == usual)
        label = next(as_usual, None) or roles.default_label(free)
        choices = roles.label_candidates(free) if label is None else []
        if label is None and not choices:
            label = matrix.label_column or roles.default_label(free_own)
        if label is None and sheet and request.needs_classes:
            raise InputError(
                "It is not clear which column of the labels holds the classes. "
                f"Name one with --label-column: {listing(choices or filter(None, sheet), 20)}."
            )
        if label and label != matrix.label_column and not names.is_a(names.LABEL, label):
            notes.append(f"The classes come from {label}; --label-column names another column.")
    spare = {key: cells for key, cells in columns.items() if key != label}
    if group is None and (group := roles.dividing_column(names.PATIENT, spare)):
        notes.append(f"Samples with the same {group} stay in one fold.")
    spare = {key: cells for key, cells in spare.items() if key not in conflicts}
    if batch is None and (batch := roles.dividing_column(names.BATCH, spare)):
        notes.append(f"The batches come from {batch}.")
    if label is not None and label in (group, batch):
        raise InputError(
            f"The column {label} cannot be both the class and the group or batch. "
            "Name the classes with --label-column alone."
        )
    return label, group, batch


def _symbols(matrix: Matrix, genes: pd.Index) -> pd.Series | None:
    if matrix.symbols is None:
        return None
    symbols = texts_of(matrix.symbols)
    known = pd.Series(symbols, genes, object, "symbol")
    return known[[symbol.casefold() not in names.MISSING for symbol in symbols]]
