"""From a file, or a frame, to a ``Dataset``."""

from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import InputError, listing, unknown_name


def read(
    path: str | PathLike[str],
    labels: Any = None,
    label_column: str | None = None,
    *,
    group_column: str | None = None,
    batch_column: str | None = None,
    classes: Any = None,
    positive_class: str | None = None,
    samples_in: str | None = None,
    annotation: Any = None,
) -> Dataset:
    """Read expression values, with their labels if there are any."""
    if path == "example:srbct":
        path = str(files("genehive") / "data" / "khan_srbct.csv.gz")
    if not Path(path).is_file():
        raise InputError(f"There is no file {str(path)!r}. Check the path.")
    frame = pd.read_csv(path, sep="\t" if ".tsv" in Path(path).suffixes else ",", index_col=0)
    name = Path(path).name.split(".")[0]
    return _from_frame(
        frame, name, labels, label_column, group_column, batch_column, classes, positive_class
    )


def as_dataset(data: Any, **read_options: Any) -> Dataset:
    """Take a path, a ``Dataset`` or a frame of samples by genes, with the options of ``read``."""
    if isinstance(data, Dataset):
        return data
    if isinstance(data, pd.DataFrame):
        return _from_frame(data, "data", **read_options)
    return read(data, **read_options)


def _from_frame(
    frame: pd.DataFrame,
    name: str,
    labels: Any = None,
    label_column: str | None = None,
    group_column: str | None = None,
    batch_column: str | None = None,
    classes: Any = None,
    positive_class: str | None = None,
    samples_in: str | None = None,
    annotation: Any = None,
) -> Dataset:
    if labels is not None:
        frame, label_column = frame.assign(**{"class": labels}), "class"
    frame = frame.rename(index=str, columns=str).rename_axis("sample")
    label_column = label_column or ("class" if "class" in frame else None)
    roles = [label_column, group_column, batch_column]
    for column in filter(None, roles):
        if column not in frame:
            raise unknown_name("column", column, frame.columns)
    if classes:
        wanted = classes.split(",") if isinstance(classes, str) else classes
        frame = frame[frame[label_column].astype(str).isin(wanted)]
    y, groups, batches = (frame[column].astype(str) if column else None for column in roles)
    X = frame.drop(columns=list(filter(None, roles)))
    if text := list(X.select_dtypes(exclude="number")):
        raise InputError(f"There is text among the numbers in {listing(text)}. Correct it.")
    values = X.to_numpy(np.float64)
    if np.isinf(values).any():
        raise InputError("There are infinite values. Replace them, or leave the cells empty.")
    X = pd.DataFrame(values, X.index, X.columns)
    return Dataset(X, y, groups, batches, positive_class=positive_class, name=name)
