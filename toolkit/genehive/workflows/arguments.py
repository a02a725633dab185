"""Sorts the options that ``select``, ``compare`` and ``tune`` share."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from genehive.arrays import row_blocks
from genehive.dataset import Dataset
from genehive.errors import unknown_name
from genehive.method import LIMITS, STAGES, Stage
from genehive.outcomes import Classes, Survival
from genehive.reading import as_dataset, read
from genehive.reading.doubts import check_question
from genehive.runs.session import Setting
from genehive.validation.plan import Plan

METHOD_ARGUMENTS = (*STAGES, "options", "trust", *(limit.name for limit in LIMITS))
READ_ARGUMENTS = tuple(
    name
    for name in inspect.signature(read).parameters
    if name not in ("path", "asked", "needs_labels")
)
PLAN_ARGUMENTS = tuple(field.name for field in fields(Plan))
_SETTING_ARGUMENTS = tuple(field.name for field in fields(Setting))


@dataclass(frozen=True)
class Arguments:
    """``method`` is for ``compose``, and ``reading`` for ``read``."""

    method: dict[str, Any]
    reading: dict[str, Any]
    knowledge: Any
    plan: Plan
    setting: Setting


def sort_arguments(data: Any, options: Mapping[str, Any]) -> Arguments:
    """Hand each option to the part that it is for."""
    known = (*METHOD_ARGUMENTS, *READ_ARGUMENTS, *PLAN_ARGUMENTS, *_SETTING_ARGUMENTS, "knowledge")
    for name in options:
        if name not in known:
            raise unknown_name("argument", name, known)

    def part(names: tuple[str, ...]) -> dict[str, Any]:
        return {name: options[name] for name in names if options.get(name) is not None}

    return Arguments(
        part(METHOD_ARGUMENTS) | {"outcome": outcome_kind(data, options)},
        part(READ_ARGUMENTS),
        options.get("knowledge"),
        Plan(**part(PLAN_ARGUMENTS)),
        Setting(**part(_SETTING_ARGUMENTS)),
    )


def outcome_kind(data: Any, options: Mapping[str, Any]) -> str:
    """Tell it before any file is read, so that a slip in the method is refused at once."""
    if isinstance(data, list | tuple) and data:
        return outcome_kind(data[0], options)
    if options.get("time_column"):
        return Survival.kind
    return data.outcome.kind if isinstance(data, Dataset) else Classes.kind


def read_data(data: Any, arguments: Arguments) -> Dataset:
    """Read a data set, and stop if the question asked of it is plainly a slip."""
    arguments.setting.show("Reading the data")
    dataset = as_dataset(data, **arguments.reading)
    check_question(dataset)
    return _sharing(dataset, data) if isinstance(data, pd.DataFrame) else dataset


def _sharing(dataset: Dataset, frame: pd.DataFrame) -> Dataset:
    """Let go of our copy of the values if the caller's will do, as nothing writes to them."""
    X = dataset.X
    if frame.shape != X.shape or (frame.dtypes != np.float64).any():
        return dataset
    theirs, ours = frame.to_numpy(), X.to_numpy()
    same = (theirs[rows].tobytes() == ours[rows].tobytes() for rows in row_blocks(ours))
    if theirs.flags.c_contiguous and all(same):
        return replace(dataset, X=pd.DataFrame(theirs, X.index, X.columns, copy=False))
    return dataset


def spellings(stage: Stage, option: str) -> tuple[str, str]:
    """The short and the full key under which ``--set`` reaches an option of a stage."""
    return f"{stage.spec.kind}.{option}", f"{stage.spec.kind}.{stage.name}.{option}"
