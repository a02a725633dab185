"""What is logged. Every kind of run takes its parameter and metric names from here."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from genehive.errors import InputError, listing
from genehive.files import digest
from genehive.method import STAGES

_CURVE_POINTS = 60
_CHANGES_IN_A_NAME = 3
SHORT_DIGEST = 8


@dataclass(frozen=True)
class Run:
    """One MLflow run, as JSON values.

    Parameters
    ----------
    key
        Identifies the run for good, so that logging it again adds no second one.
    curves
        Pairs of step and value, by metric.
    parent
        The key of the run that this one is nested in.
    parent_id
        Or MLflow's ID of a finished run to nest it in, if the store has that one.
    """

    key: str
    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    parent: str | None = None
    failed: bool = False
    parent_id: str | None = None


def name_of(method: Mapping[str, Any]) -> str:
    """Name what ``Method.to_dict`` returns, with any changes, as in "hive (search=ga)"."""
    from genehive.pipeline.composing import compose  # the writer process needs no components
    from genehive.registry import registry

    name = str(method["name"])
    try:
        usual = _settings(compose(registry().get("method", name).name).to_dict())
    except InputError:  # the user's own method, or a tuned one
        return name
    changed = {key: value for key, value in _settings(method).items() if value != usual.get(key)}
    # A swapped component brings its own options, which are no further change.
    changes = [
        f"{key}={','.join(map(str, value)) if isinstance(value, list) else value}"
        for key, value in changed.items()
        if "." not in key or (key in usual and key.rpartition(".")[0] not in changed)
    ]
    return f"{name} ({listing(changes, _CHANGES_IN_A_NAME)})" if changes else name


def params_of(
    method: Mapping[str, Any],
    data: str,
    checksum: str,
    seed: Any,
    *,
    outcome: Mapping[str, Any] | None = None,
    tested: int | None = None,
    folds: str | None = None,
) -> dict[str, Any]:
    """Say what ran, and on what.

    Parameters
    ----------
    method
        What ``Method.to_dict`` returns.
    outcome, tested, folds
        A result's ``outcome``, ``held_out.samples`` and ``validation.identity``.
    """
    outcome = outcome or {}
    classes = listing(outcome.get("classes") or ()) or None
    params = {
        "method": method["name"],
        "data": data,
        "data_checksum": checksum,
        "seed": seed,
        "outcome": outcome.get("name") or classes or outcome.get("kind"),
        "classes": classes,
        "tested": tested,
        "folds": folds and folds[:SHORT_DIGEST],
    }
    return {name: value for name, value in params.items() if value is not None} | _settings(method)


def _settings(method: Mapping[str, Any]) -> dict[str, Any]:
    """Flatten a method. Options keep their keys for ``--set``."""
    settings = {}
    for kind in STAGES:
        chained = isinstance(method[kind], list)
        stages = method[kind] if chained else [method[kind]] if method[kind] else []
        settings[kind] = ",".join(stage["name"] for stage in stages) or "none"
        for stage in stages:
            prefix = f"{kind}.{stage['name']}" if chained else kind
            settings |= {f"{prefix}.{name}": value for name, value in stage["options"].items()}
    limits = method.keys() - {"name", "tuned_on", "tuned_folds", *STAGES}
    return settings | {name: method[name] for name in sorted(limits) if method[name]}


def metrics_of(figures: Mapping[str, Any]) -> dict[str, float]:
    """Name the figures of a result, which may lack any of them. A search's own say optimistic."""

    def part(name: str) -> Mapping[str, Any]:
        return figures.get(name) or {}

    low, high = part("held_out").get("interval") or (None, None)
    metrics = {
        **{f"held_out.{name}": value for name, value in part("held_out").items()},
        "held_out.low": low,
        "held_out.high": high,
        **{
            f"held_out.across_{name}": part(name).get("concordance")
            or part(name).get("balanced_accuracy")
            for name in ("batches", "cohorts")
        },
        **{name: figures.get(name) for name in ("genes", "stability")},
        **{f"optimistic.{name}": part("search").get(name) for name in ("score", "accuracy")},
        "candidates": part("search").get("candidates"),
        "seconds": figures.get("seconds", part("search").get("seconds")),
        **{f"controls.{name}": score for name, score in part("controls").items()},
        "p_value": part("permutation").get("p_value"),
    }
    return {
        name: value
        for name, value in metrics.items()
        if isinstance(value, int | float) and math.isfinite(value)
    }


def curves_of(trace: Sequence[Sequence[float]]) -> dict[str, list[tuple[int, float]]]:
    """Thin a search's trace of candidates, score and size. The last point always stays."""
    kept = trace[:: -max(1, math.ceil(len(trace) / _CURVE_POINTS))][::-1]
    return {
        "convergence.score": [(int(step), score) for step, score, _ in kept],
        "convergence.genes": [(int(step), size) for step, _, size in kept],
    }


def run_of(result: Mapping[str, Any]) -> Run:
    """Describe the selection whose ``result.json`` this is."""
    method, data, signal = result["method"], result["data"], result.get("signal")
    trace = [(step["candidates"], step["score"], step["size"]) for step in result["trace"] or ()]
    return Run(
        key=digest({**result, "mlflow_run_id": None}),
        name=f"{name_of(method)} on {data['name']}",
        params=params_of(
            method,
            data["name"],
            data["checksum"],
            result["seed"],
            outcome=result.get("outcome"),
            tested=(result.get("held_out") or {}).get("samples"),
            folds=(result.get("validation") or {}).get("identity"),
        ),
        metrics=metrics_of({**result, "genes": len(result["panel"])}),
        curves=curves_of(trace),
        tags={"genehive.kind": "select"} | ({"genehive.signal": signal} if signal else {}),
    )
