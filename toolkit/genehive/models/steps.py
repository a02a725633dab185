"""A model's preprocessing, cut down to the genes that it must read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints, Transform
from genehive.pipeline.transforming import transformed

_TRIAL_SAMPLES = 20


@dataclass(frozen=True)
class Step:
    """A fitted preprocessor, and the name that it is registered under."""

    name: str
    transform: Transform


def apply_steps(steps: Sequence[Step], X: Floats, *, overwrite: bool = False) -> Floats:
    return transformed([step.transform for step in steps], X, overwrite=overwrite)


def split_steps(
    steps: tuple[Step, ...], X: Floats, panel: Ints
) -> tuple[tuple[Step, ...], tuple[Step, ...], Floats]:
    """Return the steps that read whole samples, the rest cut to the panel, and X between them."""
    split = max((at + 1 for at, step in enumerate(steps) if not step.transform.per_gene), default=0)
    between = apply_steps(steps[:split], X)
    if (gene_steps := cut_to_panel(steps[split:], between, panel)) is None:
        return steps, (), apply_steps(steps[split:], between)
    return steps[:split], gene_steps, between


def cut_to_panel(steps: tuple[Step, ...], X: Floats, panel: Ints) -> tuple[Step, ...] | None:
    """Keep the panel's part of each array. None unless that gives training samples their values."""
    trial = X[:_TRIAL_SAMPLES]
    try:
        cut = tuple(_on_panel(step, X.shape[1], panel) for step in steps)
        actual = apply_steps(cut, trial.take(panel, axis=1))
    except (IndexError, ValueError):
        return None
    return cut if np.allclose(actual, apply_steps(steps, trial)[:, panel], equal_nan=True) else None


def _on_panel(step: Step, n_genes: int, panel: Ints) -> Step:
    transform: Any = step.transform
    arrays = {field.name: getattr(transform, field.name) for field in fields(transform)}
    cut = {
        name: array[..., panel]
        for name, array in arrays.items()
        if isinstance(array, np.ndarray) and array.shape[-1:] == (n_genes,)
    }
    return Step(step.name, replace(transform, **cut))
