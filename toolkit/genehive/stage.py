"""One step of a method: a component with its options."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

from genehive.components import ClassifierSpec
from genehive.errors import InputError, unknown_name
from genehive.options import resolve_options
from genehive.registry import registry


class OwnEstimatorSpec(ClassifierSpec):
    """A user's scikit-learn classifier. Its options are its parameters, which it checks itself."""


@dataclass(frozen=True)
class Stage:
    """A component's record, and a value for each of its options."""

    spec: Any
    options: Mapping[str, Any]

    @classmethod
    def named(cls, kind: str, name: Any, options: Mapping[str, Any] | None = None) -> Stage:
        """Look a component up. A classifier may also be an import path or an estimator."""
        if kind == "classifier" and (not isinstance(name, str) or "." in name or ":" in name):
            stage = _own_estimator(name)
        else:
            stage = cls(registry().get(kind, name), {})
        return stage.with_options(options or {})

    @classmethod
    def from_record(cls, kind: str, record: Any) -> Stage:
        """Take a name, or what ``to_dict`` returns."""
        if isinstance(record, str):
            return cls.named(kind, record)
        if not isinstance(record, Mapping) or not {"name"} <= set(record) <= {"name", "options"}:
            raise InputError(f"A {kind} is a name, or a table of name and options; got {record!r}.")
        return cls.named(kind, record["name"], record.get("options"))

    @property
    def name(self) -> str:
        return str(self.spec.name)

    @property
    def key(self) -> str:
        """What comes before an option's name in ``--set``."""
        chained = self.spec.kind in ("preprocess", "prefilter")
        return f"{self.spec.kind}.{self.name}" if chained else str(self.spec.kind)

    def with_options(self, options: Mapping[str, Any]) -> Stage:
        """Return the stage with these options changed."""
        if not isinstance(self.spec, OwnEstimatorSpec):
            owner = f"{self.name} {self.spec.kind}"
            merged = {**self.options, **options}
            return Stage(self.spec, resolve_options(self.spec.all_options, merged, owner))
        known = self.spec.load()().get_params()
        values = dict(self.options)
        for name, value in options.items():
            if name not in known:
                raise unknown_name(f"{self.name} option", name, known)
            values[name] = _literal(value)
        return Stage(self.spec, values)

    def build(self, *arguments: Any) -> Any:
        """Call the component's code with these arguments, then its options."""
        return self.spec.load()(*arguments, **self.options)

    def to_dict(self) -> dict[str, Any]:
        """Return the stage as JSON values."""
        options = json.loads(json.dumps(dict(self.options), default=repr), parse_constant=str)
        return {"name": self.name, "options": options}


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
