"""Builds a method from names, files and options, and refuses one that cannot work."""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from genehive.components import MethodSpec
from genehive.errors import InputError, listing, unknown_name
from genehive.method import (
    CHAINED,
    DECISION_RULES,
    DEFAULT_METHOD,
    LIMITS,
    STAGES,
    Method,
    Stage,
    TunedFold,
)
from genehive.options import resolve_options, split_names
from genehive.pipeline.stages import check_trusted, named_stage, recorded_stage
from genehive.registry import registry

Names = str | Sequence[str] | None


def compose(
    method: str | os.PathLike[str] | Mapping[str, Any] | Method | None = None,
    *,
    preprocess: Names = None,
    prefilter: Names = None,
    search: str | None = None,
    fitness: str | None = None,
    classifier: Any = None,
    options: Mapping[str, Any] | None = None,
    trust: Names = None,
    outcome: str = "classes",
    **limits: Any,
) -> Method:
    """Build a method from a named one, swapping any stage, and refuse it if it cannot work.

    Parameters
    ----------
    method
        A method's name, a method file (JSON or TOML), or what ``Method.to_dict`` returns.
    preprocess, prefilter, search, fitness, classifier
        Names that replace the method's own. A component that the method already has keeps its
        options. ``classifier`` may also be an import path or a scikit-learn classifier.
    options
        Such as ``{"search.colony_size": 40, "prefilter.kruskal.share": 0.03}``.
    trust
        Import paths that a method file may name, besides scikit-learn's classifiers.
    outcome
        For ``"survival"``, a method's name means its counterpart for that, if it has one.
    **limits
        ``max_genes``, ``include``, ``exclude``, ``signature``, ``max_evaluations``, ``time_limit``,
        ``panel_only``, ``sensitivity``, ``specificity``, ``threshold`` and ``prevalence``.
        None keeps the method's own.
    """
    method = DEFAULT_METHOD if method is None else method
    method = _counterpart(method, outcome) if isinstance(method, str) else method
    composed = _starting_point(method, split_names(trust))

    stages = {
        "preprocess": preprocess,
        "prefilter": prefilter,
        "search": search,
        "fitness": fitness,
        "classifier": classifier,
    }

    def changed(start: Method) -> Method:
        return _with_options(_with_stages(start, stages), options or {})

    folds = []
    for fold in composed.tuned_folds:
        # One that chose other components may lack an option. Its samples then go untested.
        with suppress(InputError):
            folds.append(replace(fold, method=changed(fold.method)))
    composed = _with_limits(replace(changed(composed), tuned_folds=tuple(folds)), limits)
    _check(composed)
    return composed


def _counterpart(name: str, outcome: str) -> str:
    for spec in registry().components("method"):
        if (spec.stands_for, spec.outcome) == (name, outcome):
            return str(spec.name)
    return name


def _starting_point(method: Any, trust: Sequence[str]) -> Method:
    if isinstance(method, Method):
        return method
    if isinstance(method, Mapping):
        return _from_dict(method)
    if not isinstance(method, str | os.PathLike):
        raise InputError(
            f"A method is a name or a file; got a {type(method).__name__}. Pass classes as labels=."
        )
    if isinstance(method, os.PathLike) or str(method).endswith((".json", ".toml")):
        return _from_file(Path(method), trust)
    spec: MethodSpec = registry().get("method", str(method))
    record = {kind: getattr(spec, kind) for kind in STAGES}
    return _from_dict({"name": spec.name, **record, "options": spec.options})


def _from_file(path: Path, trust: Sequence[str]) -> Method:
    try:
        text = path.read_text(encoding="utf-8-sig")
        record = dict(tomllib.loads(text) if path.suffix == ".toml" else json.loads(text))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read the method file {path}: {error}") from error
    # A run's result.json holds its method, so it serves as a method file.
    record = record["method"] if isinstance(record.get("method"), dict) else record
    check_trusted(record, trust, path)
    return _from_dict(record)


def _from_dict(record: Mapping[str, Any]) -> Method:
    limit_names = [option.name for option in LIMITS]
    for key in record:
        if key not in (known := ("name", "options", "tuned_folds", *STAGES, *limit_names)):
            raise unknown_name("part of a method", key, known)
    if not (record.get("search") and record.get("classifier")):
        raise InputError("A method must name at least a search and a classifier.")
    stages: dict[str, Any] = {}
    for kind in STAGES:
        entry = record.get(kind)
        if kind in CHAINED:
            entries = entry if isinstance(entry, list | tuple) else [entry] if entry else []
            stages[kind] = tuple(recorded_stage(kind, each) for each in entries)
        else:
            stages[kind] = recorded_stage(kind, entry) if entry else None
    method = Method(str(record.get("name", "custom")), **stages)
    if method.fitness is None:
        method = replace(method, fitness=_suitable_fitness(method))
    folds = [
        TunedFold(tuple(each["unseen"]), _from_dict({kind: each[kind] for kind in STAGES}))
        for each in record.get("tuned_folds", ())
    ]
    method = replace(_with_options(method, record.get("options", {})), tuned_folds=tuple(folds))
    return _with_limits(method, {name: record.get(name) for name in limit_names})


def _with_stages(method: Method, names: Mapping[str, Any]) -> Method:
    """Swap in the stages that are named. A new search brings a fitness, unless one is named too."""
    for kind in (*CHAINED, "classifier", "search", "fitness"):
        if (given := names[kind]) is None:
            continue
        update: dict[str, Any]
        if kind in CHAINED:
            chain = dict.fromkeys(name for name in split_names(given) if name != "none")
            update = {kind: tuple(_swap(method, kind, name) for name in chain)}
        else:
            update = {kind: _swap(method, kind, given)}
        method = replace(method, **update)
        if kind == "search":
            method = replace(method, fitness=_suitable_fitness(method))
    return method


def _swap(method: Method, kind: str, name: Any) -> Stage:
    present = (stage for stage in method.stages(kind) if stage.name == name)
    return next(present, None) or named_stage(kind, name)


def _suitable_fitness(method: Method) -> Stage | None:
    search = method.search.spec
    if search.fitness is None:
        return None
    if method.fitness and method.fitness.spec.multi_objective == search.multi_objective:
        return method.fitness
    return named_stage("fitness", (method.fitness and method.fitness.spec.twin) or search.fitness)


def _with_options(method: Method, options: Mapping[str, Any]) -> Method:
    for key, value in options.items():
        kind, _, rest = key.partition(".")
        if kind not in STAGES or not rest:
            raise unknown_name("option", key, method.settings())
        owner, _, option = rest.rpartition(".")
        stages = method.stages(kind)
        targets = [stage for stage in stages if owner in ("", stage.name)]
        if len(targets) != 1:
            raise InputError(
                f"{key} must name one {kind} of this method, as {kind}.NAME.{option}; "
                f"it has {listing(stage.name for stage in stages) or 'none'}."
            )
        changed = tuple(
            stage.with_options({option: value}) if stage is targets[0] else stage
            for stage in stages
        )
        update: dict[str, Any] = {kind: changed if kind in CHAINED else changed[0]}
        method = replace(method, **update)
    return method


def _with_limits(method: Method, limits: Mapping[str, Any]) -> Method:
    given = {name: value for name, value in limits.items() if value is not None}
    checked = resolve_options(LIMITS, given, "method")
    for name in ("include", "exclude"):
        checked[name] = tuple(dict.fromkeys(checked[name]))
    return replace(method, **{name: checked[name] for name in given})


def _check(method: Method) -> None:
    search, fitness = method.search.spec, method.fitness
    if fitness and search.fitness is None:
        raise InputError(
            f"The search {search.name} selects by itself and takes no fitness. "
            f"Leave out the fitness {fitness.name}, or choose another search."
        )
    if fitness and fitness.spec.multi_objective != search.multi_objective:
        needed = "several objectives" if search.multi_objective else "a single objective"
        raise InputError(
            f"The search {search.name} needs a fitness with {needed}, which {fitness.name} is "
            f"not. Use the fitness {search.fitness}, or another search."
        )
    if fitness and method.classifier.spec.selects_genes:
        raise InputError(
            f"The classifier {method.classifier.name} chooses its own genes, so it cannot run "
            "inside a fitness. Use it with the search none."
        )
    if method.signature and method.include:
        raise InputError(
            "A signature is the whole panel. Drop --include, or add its genes to the list."
        )
    if both := sorted(set(method.include) & set(method.exclude)):
        raise InputError(f"{listing(both)} cannot be both included and excluded. Drop one of them.")
    if method.max_genes is not None and len(method.include) > method.max_genes:
        raise InputError(
            f"{len(method.include)} included genes do not fit in a panel of at most "
            f"{method.max_genes}. Raise max_genes, or include fewer."
        )
    if len(rules := [name for name in DECISION_RULES if getattr(method, name) is not None]) > 1:
        raise InputError(f"A test has one cut-off, so give only one of {' and '.join(rules)}.")
    for stage in method.stages():
        if stage.spec.check:
            stage.spec.check(method)
