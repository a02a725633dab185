"""The methods of a comparison, with the settings that are given for all of them."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from genehive.errors import InputError, unknown_name
from genehive.method import Method
from genehive.options import split_names
from genehive.pipeline.composing import compose
from genehive.workflows.arguments import spellings


def entrants(methods: Any, shared: Mapping[str, Any]) -> list[Method]:
    """Compose and name each method. A shared option goes to those methods that have it."""
    stages = {name: value for name, value in shared.items() if name not in ("options", "signature")}
    context = {"trust": shared.get("trust"), "outcome": shared["outcome"]}
    composed = [
        replace(compose(each, **stages), name=name) for name, each in _named(methods, context)
    ]
    for file in split_names(shared.get("signature")):
        given: dict[str, Any] = {"signature": file, "include": None}
        published = compose(**stages | given)
        composed.append(replace(published, name=Path(file).stem))
    for key, value in (shared.get("options") or {}).items():
        if not any(key in _keys(method) for method in composed):
            raise unknown_name("option", key, {k for each in composed for k in each.settings()})
        composed = [
            compose(method, options={key: value}) if key in _keys(method) else method
            for method in composed
        ]
    return composed


def _named(methods: Any, context: Mapping[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(methods, Mapping):
        named = [(str(name), each) for name, each in methods.items()]
    else:
        alone = isinstance(methods, Method | os.PathLike)
        given = (
            [methods] if alone else split_names(methods) if isinstance(methods, str) else methods
        )
        named = [(compose(each, **context).name, each) for each in given]
    names = [name for name, _ in named]
    # Method files often hold the same name, and then go by their paths.
    named = [
        (str(each) if names.count(name) > 1 and isinstance(each, str | os.PathLike) else name, each)
        for name, each in named
    ]
    names = [name for name, _ in named]
    if not names:
        raise InputError("There is no method to compare. Name some, as in --methods mabc,f-test.")
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two methods are called {repeated}. Drop one, or name them apart.")
    return named


def _keys(method: Method) -> set[str]:
    return {
        key for stage in method.stages() for name in stage.options for key in spellings(stage, name)
    }
