"""MATLAB files: a matrix beside its labels, or with the labels as its first or last column."""

import math
import re
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.sparse import issparse

from genehive.errors import InputError, import_extra, listing
from genehive.reading import Matrix, Source, check_size, names
from genehive_plugins.readers.binary import decoding

_LABELS = re.compile("y|gnd|labels?|class(es|labels?)?|targets?|gro?u?ps?")


def read(source: Source) -> Matrix:
    with decoding("MATLAB"):
        variables = _variables(source)
    matrices = {
        name: each
        for name, each in variables.items()
        if each.ndim == 2 and min(each.shape) > 1 and each.dtype.kind in "fiub"
    }
    largest = max((each.size for each in matrices.values()), default=0)
    large = [name for name, each in matrices.items() if each.size > largest / 10]
    large = [name for name in large if name.lower() in ("x", "data", "fea")] or large
    if len(large) != 1:
        raise InputError(
            f"The file has {len(large)} matrices of values among its variables "
            f"({listing(map(names.tidy, variables))}). Save one as X, with its labels as Y."
        )
    values = matrices[large[0]]
    vectors = {name: each.ravel() for name, each in variables.items() if each.size in each.shape}
    labels = [name for name in vectors if _LABELS.fullmatch(name.lower()) or name in source.columns]
    by_sample = labels or [name for name in vectors if re.search("sample|patient", name.lower())]
    count = next((len(vectors[name]) for name in by_sample), len(values))
    if source.samples_in == "columns" or (
        not source.samples_in and len(values) != count == values.shape[1]
    ):
        values = values.T
    if labels and count != len(values):
        raise InputError(
            f"{labels[0]} has {count} labels for {len(values)} samples. Give one for each."
        )
    facts: dict[str, Any] = {
        name: each for name, each in vectors.items() if len(each) == len(values)
    }
    samples = _names(vectors, len(values), "sample|patient|^ids?$")
    label, notes = labels[0] if labels else None, []
    labelled = label or any(map(_look_like_labels, facts.values()))
    if not labelled and (label := _label_end(values, source.columns)):
        facts[label], values = (
            (values[:, 0], values[:, 1:]) if label == "first" else (values[:, -1], values[:, :-1])
        )
        notes.append(f"The classes are the matrix's {label} column.")
    genes = _names(vectors, values.shape[1], "gene|probe|feat|name")
    return Matrix(values, samples, genes, facts, label, notes=tuple(notes))


def _variables(source: Source) -> dict[str, np.ndarray]:
    with source.open() as stream:
        if source.start.startswith(b"MATLAB 7.3"):
            h5py = import_extra("h5py", "h5ad")
            with h5py.File(stream) as file:
                arrays = {
                    name: each for name, each in file.items() if isinstance(each, h5py.Dataset)
                }
                check_size(sum(each.size for each in arrays.values()))
                return {
                    name: _texts(each[()].T) if _is_char(each) else each[()].T
                    for name, each in arrays.items()
                    if each.dtype.kind in "fiu"
                }
        check_size(sum(math.prod(map(int, shape)) for _, shape, _ in whosmat(stream)))
        stream.seek(0)
        found = loadmat(stream, simplify_cells=True, spmatrix=False)
    fields = {name: each for name, each in found.items() if not name.startswith("__")}
    for struct in [each for each in fields.values() if isinstance(each, dict)]:
        fields |= struct
    arrays = {
        name: np.array(list(each), object) if isinstance(each, str) else each
        for name, each in fields.items()
        if issparse(each)
        or isinstance(each, np.ndarray)
        or (_LABELS.fullmatch(name.lower()) and isinstance(each, str))
    }
    # The listing above does not look inside a struct.
    check_size(sum(math.prod(map(int, each.shape)) for each in arrays.values()))
    return {name: each.toarray() if issparse(each) else each for name, each in arrays.items()}


def _is_char(variable: Any) -> bool:
    return bool(variable.attrs.get("MATLAB_class") in (b"char", "char"))


def _texts(codes: np.ndarray) -> np.ndarray:
    """A char matrix has a text in each row; a single row has a letter for each sample."""
    rows = codes.reshape(-1, 1) if codes.size in codes.shape else codes
    return np.array(["".join(map(chr, row)) for row in rows.tolist()], object)


def _names(vectors: dict[str, np.ndarray], count: int, pattern: str) -> list[Any] | None:
    for name, each in vectors.items():
        if (
            len(each) == count
            and re.search(pattern, name.lower())
            and len(set(map(str, each))) > count / 2
        ):
            return each.tolist()
    return None


def _look_like_labels(column: np.ndarray) -> bool:
    """Say whether a column holds a few codes: -1 and 1, or whole numbers that count from 0 or 1."""
    if column.dtype.kind not in "fiub":
        return 2 <= len(set(map(str, column))) <= len(column) / 2
    codes = np.unique(column[~np.isnan(column)]).tolist()
    runs = [list(range(start, start + len(codes))) for start in (0, 1)]
    return 2 <= len(codes) <= len(column) / 2 and codes in ([-1, 1], *runs)


def _label_end(values: np.ndarray, asked: tuple[str, ...]) -> str | None:
    ends = {"first": values[:, 0], "last": values[:, -1]}
    found = [end for end in ends if end in asked]
    found = found or [end for end, column in ends.items() if _look_like_labels(column)]
    if len(found) > 1:
        raise InputError(
            "Both the first and the last column could be the labels. "
            "Add --label-column first or --label-column last."
        )
    return found[0] if found else None
