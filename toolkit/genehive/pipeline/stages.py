"""Finds the component of a stage: in the registry, or as a user's own classifier."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any

from genehive.components import ClassifierSpec
from genehive.errors import InputError, unknown_name
from genehive.method import Stage
from genehive.options import split_names
from genehive.registry import registry


class OwnEstimatorSpec(ClassifierSpec):
    """A user's scikit-learn classifier. Its options are its parameters, which it checks itself."""

    def resolve(self, given: Mapping[str, Any]) -> dict[str, Any]:
        known = self.load()().get_params()
        for name in given:
            if name not in known:
                raise unknown_name(f"{self.name} option", name, known)
        return {name: _literal(value) for name, value in given.items()}


def named_stage(kind: str, name: Any, options: Mapping[str, Any] | None = None) -> Stage:
    """Look a component up. A classifier may also be an import path or an estimator."""
    if kind == "classifier" and (not isinstance(name, str) or _is_import_path(name)):
        stage = _own_estimator(name)
    else:
        stage = Stage(registry().get(kind, name), {})
    return stage.with_options(options or {})


def recorded_stage(kind: str, record: Any) -> Stage:
    """Take a name, or what ``Stage.to_dict`` returns."""
    if isinstance(record, str):
        return named_stage(kind, record)
    if not isinstance(record, Mapping) or not {"name"} <= set(record) <= {"name", "options"}:
        raise InputError(f"A {kind} is a name, or a table of name and options; got {record!r}.")
    stage = named_stage(kind, record["name"])
    options = dict(record.get("options") or {})
    return stage.with_options(
        {key: options[key] for key in options if key not in stage.spec.retired}
    )


def check_trusted(contents: Any, trust: Collection[str], file: object) -> None:
    """Refuse a file that names an import path, as importing runs code. scikit-learn's are safe."""
    for name in _classifiers(contents):
        if _is_import_path(name) and name not in trust and not _in_scikit_learn(name):
            raise InputError(
                f"{file} names the classifier {name}, and importing that runs its code. If you "
                f"trust it and the file's source, add --trust {name} (in Python, trust=[...])."
            )


def _classifiers(entry: Any, named: bool = False) -> Iterator[str]:
    """Yield every classifier that a file's contents name, at any depth."""
    if isinstance(entry, Mapping):
        for key, value in entry.items():
            yield from _classifiers(value, key == "classifier" or (named and key == "name"))
    elif isinstance(entry, list):
        for value in entry:
            yield from _classifiers(value, named)
    elif named and isinstance(entry, str):
        yield from split_names(entry)


def _in_scikit_learn(name: str) -> bool:
    module, _, attribute = name.replace(":", ".").rpartition(".")
    if not module.startswith("sklearn."):
        return False
    from sklearn.utils import all_estimators

    known = dict(all_estimators("classifier")).get(attribute)
    return bool(known and f"{known.__module__}.".startswith(f"{module}."))


def _is_import_path(name: str) -> bool:
    return "." in name or ":" in name


def _own_estimator(given: Any) -> Stage:
    from sklearn.base import is_classifier

    try:
        estimator = resolve_name(given) if isinstance(given, str) else given
        estimator = estimator() if isinstance(estimator, type) else estimator
        usable = is_classifier(estimator)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot use {given!r} as a classifier ({error}). Give a name from `genehive plugins`, "
            "or an import path such as sklearn.ensemble:RandomForestClassifier."
        ) from error
    if not usable:
        raise InputError(f"{given!r} is not a scikit-learn classifier. Give one that is.")
    kind = type(estimator)
    name = given if isinstance(given, str) else f"{kind.__module__}:{kind.__qualname__}"
    spec = OwnEstimatorSpec(name, "Your own classifier", partial(_configured, estimator))
    return Stage(spec, estimator.get_params(deep=False))


def _configured(estimator: Any, /, **options: Any) -> Any:
    from sklearn.base import clone

    # Cloned after the options are set too, since they may hold estimators of their own.
    return clone(clone(estimator).set_params(**clone(options, safe=False)))


def _literal(value: Any) -> Any:
    """Read ``100``, ``0.5``, ``True`` or ``None`` typed on a command line; other text stays."""
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value
