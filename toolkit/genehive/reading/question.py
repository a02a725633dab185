"""Puts the user's question to a cohort: which samples, which outcome and which covariates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from genehive.dataset import Asked, Covariate, Dataset
from genehive.errors import InputError, listing
from genehive.reading import names, roles
from genehive.reading.conditions import Condition, condition, conditions
from genehive.reading.covariates import describe_covariate, encode_covariates
from genehive.reading.events import read_events, read_times
from genehive.reading.tables import texts_of
from genehive.reading.tissues import BARCODE_TYPE, barcode_types


@dataclass(frozen=True)
class Question:
    """The options of ``read`` that apply once the samples have their annotations.

    A cohort that is only to be called need not have ``every_class`` that a merge names. Where the
    options are silent, its outcome is read in the ``usual`` way, which is the model's.
    """

    where: Sequence[Condition] = ()
    merge: Sequence[Condition] = ()
    classes: Any = None
    positive_class: object = None
    covariates: Any = ()
    time_column: str | None = None
    event_column: str | None = None
    every_class: bool = True
    usual: Asked | None = None

    def __post_init__(self) -> None:
        if self.time_column is not None and self.event_column is None:
            raise InputError(
                f"{self.time_column} alone does not tell an event from the end of follow-up. "
                "Name the column that says who had the event with --event-column."
            )
        if self.time_column is None and self.event_column is not None:
            raise InputError(
                f"{self.event_column} alone does not say when the event happened, or for how long "
                "the others were followed. Name that column with --time-column."
            )

    @property
    def encoding(self) -> tuple[Covariate, ...]:
        """The covariates, if they are given as a model has them."""
        return tuple(each for each in self.covariates if isinstance(each, Covariate))

    @property
    def inputs(self) -> tuple[str, ...]:
        """Every name that may be meant as a covariate's, the time's or the event's column."""
        given = [each.name for each in self.encoding] or roles.parts_of(self.covariates)
        if isinstance(self.covariates, str):
            given.append(self.covariates)
        if self.time_column is not None and self.event_column is not None:
            given += [self.time_column, *roles.parts_of(self.time_column), self.event_column]
            given += [meant.column] if (meant := condition(self.event_column)) else []
        return tuple(filter(None, map(names.tidy, given)))

    def put_to(self, dataset: Dataset) -> Dataset:
        """Return the samples that it is about, with their outcome and covariates."""
        for each in self.where:
            dataset = _meeting(each, dataset)
        if self.time_column is not None and self.event_column is not None:
            dataset = _with_survival(dataset, self.time_column, self.event_column)
        elif self.usual and self.usual.time_column and dataset.survival is None:
            dataset = _with_usual_survival(dataset, self.usual.time_column, self.usual.column)
        if self.merge:
            dataset = _merged(dataset, self.merge, self.every_class)
        elif self.usual and self.usual.merge:
            with suppress(InputError):  # no labels, or words where a number was cut
                dataset = _merged(dataset, conditions(self.usual.merge, "", ""), every_class=False)
        if self.classes:
            y = _labels(dataset, "--classes")
            kept = roles.chosen("class", self.classes, dataset.classes) or dataset.classes
            dataset = dataset.take_samples(y.isin(kept).to_numpy())
        if (self.merge or self.classes) and dataset.label_name:
            dataset = replace(dataset, settled=(*dataset.settled, dataset.label_name))
        if self.positive_class is not None:
            dataset = replace(dataset, positive_class=_positive(self.positive_class, dataset))
        if self.encoding:
            covariates = encode_covariates(self.encoding, _sheet(dataset))
            return replace(dataset, covariates=covariates, encoding=self.encoding)
        return self._with_covariates(dataset) if len(self.covariates) else dataset

    def _with_covariates(self, dataset: Dataset) -> Dataset:
        sheet = _sheet(dataset)
        columns = dict.fromkeys(roles.chosen("column", self.covariates, list(sheet)))
        if leaks := [name for name in columns if name in dataset.outcome_columns]:
            raise InputError(
                f"{leaks[0]} is the outcome, so it cannot be a covariate. Leave it out."
            )
        labelled = dataset.labelled
        encoding = [describe_covariate(name, texts_of(sheet[name]), labelled) for name in columns]
        if not encoding:
            return dataset
        covariates = encode_covariates(encoding, sheet, labelled)
        said = (f"{each.name} ({listing(each.levels) or 'a number'})" for each in encoding)
        notes = (*dataset.notes, f"Covariates: {'; '.join(said)}.")
        return replace(dataset, covariates=covariates, encoding=tuple(encoding), notes=notes)


def _with_usual_survival(dataset: Dataset, time_column: str, event_column: str) -> Dataset:
    """A cohort is called even if its outcome cannot be read as the training one's was."""
    spellings = map(names.folded, [time_column, *roles.parts_of(time_column)])
    if set(spellings).isdisjoint(map(names.folded, _sheet(dataset))):
        return dataset
    try:
        return _with_survival(dataset, time_column, event_column)
    except InputError as error:
        return replace(dataset, notes=(*dataset.notes, f"The outcome was not read. {error}"))


def _sheet(dataset: Dataset) -> pd.DataFrame:
    return dataset.X.iloc[:, :0] if dataset.annotations is None else dataset.annotations


def _column(dataset: Dataset, name: str) -> tuple[str, list[str]]:
    """Return a column's name as the sheet spells it, and its cells."""
    sheet = _sheet(dataset)
    if name == BARCODE_TYPE and name not in sheet:
        return name, barcode_types(sheet.index)
    name = roles.find("column", name, list(sheet))
    return name, texts_of(sheet[name])


def _labels(dataset: Dataset, option: str) -> pd.Series:
    if dataset.survival is not None:
        raise InputError(f"{option} is for classes, and the outcome is survival. Leave it out.")
    if dataset.y is None:
        raise InputError(f"{option} needs labels. Give them with --label-column or --labels.")
    return dataset.y


def _meeting(wanted: Condition, dataset: Dataset) -> Dataset:
    name, cells = _column(dataset, wanted.column)
    keep = wanted.holds(cells)
    if not keep.any():
        raise InputError(
            f"No sample is left by --where {wanted}. `genehive inspect` lists the entries."
        )
    note = f"Kept the {keep.sum():,} of {len(keep):,} samples with {wanted}."
    settled = (*dataset.settled, name) if wanted.sign == "=" else dataset.settled
    return replace(
        dataset.take_samples(keep),
        notes=(*dataset.notes, note),
        settled=settled,
        criteria=(*dataset.criteria, str(wanted)),
    )


def _with_survival(dataset: Dataset, time_column: str, event_column: str) -> Dataset:
    meant = None if event_column in _sheet(dataset) else condition(event_column)
    # GDC has the times of the dead in one column, and those of the living in another.
    columns = roles.chosen("column", time_column, list(_sheet(dataset)))
    time, times = ",".join(columns), pd.Series(np.nan, dataset.X.index)
    for name in columns:
        given = read_times(*_column(dataset, name), dataset.X.index.tolist())
        times = times.where(times.notna(), given)
    event, events = _column(dataset, meant.column if meant else event_column)
    if event in columns:
        raise InputError(f"{event} cannot be both the time and the event. Name two columns.")
    survival = pd.DataFrame({"event": read_events(event, events, meant), "time": times})
    known = survival.notna().all(axis=1).to_numpy()

    def entries(code: int) -> str:
        cells = np.array(events, object)[known & (survival["event"] == code)]
        return f"{len(cells):,} ({listing(sorted(set(cells)), 4)})" if len(cells) else "none"

    note = f"Events in {event}: {entries(1)}. Censored: {entries(0)}."
    notes = (*dataset.notes, note)
    return replace(
        dataset,
        y=None,
        survival=survival,
        label_name=event,
        outcome_columns=(event, *columns),
        asked=Asked(event_column, time),
        notes=notes,
    )


def _merged(dataset: Dataset, merges: Sequence[Condition], every_class: bool) -> Dataset:
    y, notes = _labels(dataset, "--merge"), list(dataset.notes)
    new_name: dict[str, str] = {}
    for merge in merges:
        held = merge.holds(dataset.classes, "class", absent_ok=not every_class)
        members = list(compress(dataset.classes, held))
        if not members and every_class:
            raise InputError(f"--merge {merge} names no class. Write it as in early=I,II.")
        for member in members:
            if new_name.setdefault(member, merge.column) != merge.column:
                raise InputError(
                    f"--merge puts {member} in both {new_name[member]} and {merge.column}. "
                    "Name each class once."
                )
        if members:
            notes.append(f"The class {merge.column} is {listing(members)}.")
    merged = pd.Series([new_name.get(name, name) for name in y], y.index, object, y.name)
    asked = dataset.asked and replace(
        dataset.asked, merge=(*dataset.asked.merge, *map(str, merges))
    )
    return replace(dataset, y=merged, asked=asked, notes=tuple(notes))


def _positive(name: object, dataset: Dataset) -> str:
    _labels(dataset, "--positive-class")
    if len(dataset.classes) > 2:
        raise InputError(
            f"--positive-class needs two classes, and there are {len(dataset.classes)}. "
            "Leave it out, or keep two with --classes."
        )
    return roles.find("class", name, dataset.classes)
