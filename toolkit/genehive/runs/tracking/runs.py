"""What is logged. Every kind of run takes its parameter and metric names from here."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from genehive.method import STAGES

_CURVE_POINTS = 60
_HELD_OUT = ("balanced_accuracy", "accuracy", "mcc", "auc")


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
    """

    key: str
    name: str
    params: Mapping[str, Any] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    curves: Mapping[str, Sequence[Sequence[float]]] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    parent: str | None = None
    failed: bool = False


def digest(*values: Any) -> str:
    """Return a key that depends on these JSON values alone."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def params_of(method: Mapping[str, Any], data: str, checksum: str, seed: Any) -> dict[str, Any]:
    """Flatten what ``Method.to_dict`` returns. Options keep their keys for ``--set``."""
    params = {"method": method["name"], "data": data, "data_checksum": checksum, "seed": seed}
    for kind in STAGES:
        chained = isinstance(method[kind], list)
        stages = method[kind] if chained else [method[kind]] if method[kind] else []
        params[kind] = ",".join(stage["name"] for stage in stages) or "none"
        for stage in stages:
            prefix = f"{kind}.{stage['name']}" if chained else kind
            params |= {f"{prefix}.{name}": value for name, value in stage["options"].items()}
    limits = method.keys() - {"name", "tuned_on", *STAGES}
    return params | {name: method[name] for name in sorted(limits) if method[name]}


def metrics_of(figures: Mapping[str, Any]) -> dict[str, float]:
    """Name the figures of a result, which may lack any of them. A search's own say optimistic."""

    def part(name: str) -> Mapping[str, Any]:
        return figures.get(name) or {}

    low, high = part("held_out").get("interval") or (None, None)
    metrics = {
        **{f"held_out.{name}": part("held_out").get(name) for name in _HELD_OUT},
        "held_out.low": low,
        "held_out.high": high,
        "held_out.across_batches": part("batches").get("balanced_accuracy"),
        **{name: figures.get(name) for name in ("genes", "stability")},
        **{f"optimistic.{name}": part("search").get(name) for name in ("score", "accuracy")},
        "candidates": part("search").get("candidates"),
        "seconds": figures.get("seconds", part("search").get("seconds")),
        **{f"controls.{name}": score for name, score in part("controls").items()},
        "p_value": part("permutation").get("p_value"),
    }
    return {
        name: value for name, value in metrics.items() if value is not None and math.isfinite(value)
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
    method, data = result["method"], result["data"]
    trace = [(step["candidates"], step["score"], step["size"]) for step in result["trace"] or ()]
    return Run(
        key=digest({**result, "mlflow_run_id": None}),
        name=f"{method['name']} on {data['name']}",
        params=params_of(method, data["name"], data["checksum"], result["seed"]),
        metrics=metrics_of({**result, "genes": len(result["panel"])}),
        curves=curves_of(trace),
        tags={"genehive.kind": "select"},
    )
