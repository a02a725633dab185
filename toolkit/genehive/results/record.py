"""Builds ``result.json``, where columns and codes get their names back."""

import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from genehive.dataset import Dataset
from genehive.method import Method
from genehive.pipeline.fitting import Fit
from genehive.runs.folder import FORMAT

_LIBRARIES = ("genehive", "numpy", "scipy", "scikit-learn", "numba", "pymoo", "deap")
_VALIDATION_KEYS = (
    "held_out",
    "stability",
    "controls",
    "gain_over_controls",
    "size_curve",
    "batches",
    "permutation",
    "validation",
)


def versions() -> dict[str, str]:
    """The versions that a result depends on."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def build_record(
    method: Method,
    seed: int,
    dataset: Dataset,
    inspection: Mapping[str, Any],
    fitted: Fit,
    figures: Mapping[str, Any],
) -> dict[str, Any]:
    """Put a selection on record. ``figures`` are the validation's, if there was one."""
    genes, search = dataset.X.columns, fitted.search
    return {
        "format": FORMAT,
        "panel": genes[fitted.panel].tolist(),
        "search": search
        and {
            "score": search.score,
            "accuracy": search.accuracy,
            "candidates": search.candidates,
            "seconds": search.seconds,
        },
        **{key: figures.get(key) for key in _VALIDATION_KEYS},
        "cut_short": fitted.cut_short,
        "trace": search
        and [
            dict(zip(("candidates", "score", "size"), step, strict=True)) for step in search.trace
        ],
        "front": [
            objectives | {"panel": genes[columns].tolist()}
            for columns, objectives in (search.front if search else ())
        ]
        or None,
        "details": dict(fitted.details),
        "method": method.to_dict(),
        "preprocessing": fitted.describe_steps(),
        "seed": seed,
        "data": {
            "name": dataset.name,
            "checksum": dataset.checksum,
            **inspection,
            "positive_class": dataset.positive_class,
            "notes": list(dataset.notes),
        },
        "versions": versions(),
        "mlflow_run_id": None,
    }
