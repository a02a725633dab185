"""Study files: a tuning, a comparison, or a tuning and then a comparison, declared in TOML."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from genehive.errors import InputError, unknown_name
from genehive.method import DEFAULT_METHOD, Method
from genehive.options import split_names
from genehive.pipeline.composing import compose
from genehive.pipeline.stages import check_trusted
from genehive.results.study import StudyRecord
from genehive.runs.folder import home
from genehive.runs.workspace import Workspace
from genehive.workflows.arguments import (
    METHOD_ARGUMENTS,
    PLAN_ARGUMENTS,
    READ_ARGUMENTS,
    outcome_kind,
)
from genehive.workflows.comparison.design import design_comparison
from genehive.workflows.tuning.design import design_tuning

TUNED = "tuned"
"""In a comparison, the method that the same file's tuning arrives at."""

_COMMON = ("data", "seed", "knowledge", *METHOD_ARGUMENTS, *READ_ARGUMENTS, *PLAN_ARGUMENTS)
# A file cannot vouch for itself, and the others are for models and tuned methods to give.
_NOT_IN_FILES = {"trust", "known_genes", "tuned_on"}
_KEYS = {
    "tune": (*_COMMON, "method", "trials", "objective", "space", "holdout", "prune", "storage"),
    "compare": (*_COMMON, "methods", "seeds", "validate", "pool"),
}
_FILE_KEYS = ("labels", "annotation", "knowledge")
# These name files or genes.
_LIST_KEYS = ("include", "exclude", "signature", "candidates")
_NAMES_KEYS = (
    "preprocess",
    "prefilter",
    "objective",
    "methods",
    "classes",
    "label_column",
    "covariates",
    "as_genes",
)


def run_study(
    file: str | os.PathLike[str],
    data_folder: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> dict[str, StudyRecord]:
    """Check a study file, and run whatever of it is missing.

    Parameters
    ----------
    data_folder
        Where the files that it names are. By default, beside it.
    out
        The study's folder. The results go to ``tune`` and ``compare`` inside it.
    **options
        Such as ``jobs``, ``scheduler`` and ``tracking_uri``. They override the file's.
    """
    path = Path(file)
    folder = path.parent if data_folder is None else Path(data_folder)
    root = home() / path.stem if out is None else Path(out)
    given = {name: value for name, value in options.items() if value is not None}
    tables, trust = _read(path), split_names(given.get("trust"))
    check_trusted(tables, trust, path)
    parts: dict[str, dict[str, Any]] = {
        kind: _arguments(kind, table, folder, path.parent) | given | {"out": root / kind}
        for kind, table in tables.items()
    }
    for arguments in parts.values():
        Workspace(arguments["out"], "")  # refuses a folder that is not a study's

    def comparison(tuned: Method | None) -> Any:
        arguments = dict(parts["compare"])
        outcome = outcome_kind(None, arguments)
        arguments["methods"] = _methods(arguments["methods"], tuned, path.parent, trust, outcome)
        return design_comparison(**arguments)

    results: dict[str, StudyRecord] = {}
    tuned = None
    if "tune" in parts:
        design, setting = design_tuning(**parts["tune"])
        if "compare" in parts:
            # A slip should cost no tuning. The stand-in has no tuned folds, so it has seen nothing.
            comparison(replace(design.tuned(design.final.space.base), tuned_on=()))
        results["tune"] = tuning = design.run(setting)
        tuned = tuning.method
    if "compare" in parts:
        design, setting = comparison(tuned)
        results["compare"] = design.run(setting)
    return results


def _read(path: Path) -> dict[str, dict[str, Any]]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the study file {path}: {error}") from error
    for kind, table in tables.items():
        if kind not in _KEYS:
            raise unknown_name("part of a study", kind, _KEYS)
        _require(table, dict, kind, f"a table, under [{kind}]")
    if not tables:
        raise InputError(f"{path} declares nothing. Add a [compare] or a [tune] table.")
    return tables


def _arguments(kind: str, table: Mapping[str, Any], folder: Path, beside: Path) -> dict[str, Any]:
    """Turn a table into the arguments of ``compare`` or ``tune``."""
    arguments = _checked(table, _KEYS[kind], f"[{kind}]")
    for key in ("data", "methods"):
        if key in _KEYS[kind] and key not in table:
            raise InputError(f"The study's [{kind}] has no {key}. Add a line {key} = ...")
    arguments |= {
        key: _located(table[key], folder) for key in ("data", *_FILE_KEYS) if key in table
    }
    arguments |= _gene_lists(table, folder)
    if isinstance(entries := table.get("methods"), list):
        arguments["methods"] = [
            each | _gene_lists(each, folder) if isinstance(each, dict) else each for each in entries
        ]
    if "method" in table:
        arguments["method"] = _method_source(table["method"], beside)
    if "seed" in table:
        arguments["random_state"] = arguments.pop("seed")
    return arguments


def _gene_lists(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    lists = {}
    for key in set(_LIST_KEYS) & set(table):
        names = split_names(_require(table[key], str | list, key, "a name or a list"))
        found = [str(folder / name) if (folder / name).is_file() else name for name in names]
        lists[key] = found[0] if len(found) == 1 else found
    return lists


def _checked(table: Mapping[str, Any], known: tuple[str, ...], where: str) -> dict[str, Any]:
    checked = {}
    for key, value in table.items():
        if key not in known or key in _NOT_IN_FILES:
            raise unknown_name(f"key of {where}", key, set(known) - _NOT_IN_FILES)
        if key in ("options", "space"):
            value = _flattened(_require(value, dict, key, "a table"))
        elif key in _NAMES_KEYS:
            _require(value, str | list, key, "a name or a list")
        elif key in ("search", "fitness", "classifier", "method", "name") or "_column" in key:
            _require(value, str, key, "a name in quotes")
        elif key == "pool":
            _require(value, bool, key, "true or false")
        checked[key] = value
    return checked


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads ``search.limit = 9`` as a table in a table; put the dots back."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, dict) and key != "class_weight"
        flat |= _flattened(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def _methods(
    entries: Any, tuned: Method | None, beside: Path, trust: Sequence[str], outcome: str
) -> list[Any]:
    def source(name: Any) -> Any:
        return tuned if tuned and name == TUNED else _method_source(name, beside)

    methods = []
    for entry in split_names(entries) if isinstance(entries, str) else entries:
        if isinstance(entry, dict):
            arguments = _checked(entry, ("name", "method", *METHOD_ARGUMENTS), "a method")
            name, start = arguments.pop("name", None), arguments.pop("method", DEFAULT_METHOD)
            method = compose(source(start), **arguments, trust=trust, outcome=outcome)
            methods.append(replace(method, name=name or method.name))
        else:
            methods.append(source(entry))
    return methods


def _method_source(name: Any, beside: Path) -> Any:
    text = _require(name, str, "A method", "a name, a file or a table")
    return beside / text if text.endswith((".json", ".toml")) else text


def _located(name: Any, folder: Path) -> Any:
    if isinstance(name, list):
        return [_located(each, folder) for each in name]
    text = _require(name, str, "A file", "a name in quotes")
    return text if text.startswith("example:") else str(folder / Path(text).expanduser())


def _require(value: Any, kind: Any, what: str, rule: str) -> Any:
    if not isinstance(value, kind):
        raise InputError(f"{what} in the study file must be {rule}; got {value!r}.")
    return value
