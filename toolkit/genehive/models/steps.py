"""Fitted preprocessing, and how it is cut down to the genes that a model must read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from genehive.arrays import by_blocks
from genehive.contracts import Floats, Ints, Training, Transform

TRIAL_SAMPLES = 20
"""Enough to try whether steps can be cut down to a panel."""


@dataclass(frozen=True)
class Step:
    """A fitted preprocessor, and the name that it is registered under."""

    name: str
    transform: Transform


Steps = tuple[Step, ...]


def apply_steps(steps: Sequence[Step], X: Floats, *, overwrite: bool = False) -> Floats:
    """Put a few samples at a time through the steps. With ``overwrite``, ``X`` may be reused."""

    def through_all(block: Floats) -> Floats:
        for step in steps:
            block = step.transform.transform(block)
        return block

    return by_blocks(through_all, X, overwrite=overwrite)


def narrow(steps: Steps) -> bool:
    """Whether a panel's values come from the panel alone, and so depend on which genes it holds."""
    transforms = [step.transform for step in steps]
    return any(each.narrows for each in transforms) and all(
        each.narrows or each.per_gene for each in transforms
    )


def for_genes(steps: Steps, columns: Ints, n_genes: int) -> Steps:
    return tuple(Step(step.name, step.transform.for_genes(columns, n_genes)) for step in steps)


def narrowed(
    steps: Steps, columns: Ints, n_genes: int, panel: Training
) -> tuple[Steps | None, Training]:
    """Return steps that read the raw ``panel`` alone, if they can, and what they make of it."""
    cut = []
    for step in steps:
        if (transform := step.transform.narrowed(columns, n_genes, panel)) is None:
            return None, panel
        cut.append(Step(step.name, transform))
        panel = replace(panel, X=transform.transform(panel.X))
    return tuple(cut), panel


def normalising(steps: Steps) -> Steps:
    """Return the steps up to the last one that reads several genes of a sample."""
    ends = (at for at, step in enumerate(steps, 1) if not step.transform.per_gene)
    return steps[: max(ends, default=0)]


def split_steps(steps: Steps, X: Floats, panel: Ints) -> tuple[Steps, Steps]:
    """Return the steps that read whole samples, and the rest cut to the panel."""
    split = len(normalising(steps))
    gene_steps = cut_to_panel(steps[split:], apply_steps(steps[:split], X[:TRIAL_SAMPLES]), panel)
    return (steps, ()) if gene_steps is None else (steps[:split], gene_steps)


def cut_to_panel(steps: Steps, X: Floats, panel: Ints) -> Steps | None:
    """Keep the panel's part of each step. None unless that gives training samples their values."""
    trial = X[:TRIAL_SAMPLES]
    try:
        cut = for_genes(steps, panel, X.shape[1])
        actual = apply_steps(cut, trial.take(panel, axis=1))
    except (IndexError, ValueError):
        return None
    return cut if np.allclose(actual, apply_steps(steps, trial)[:, panel], equal_nan=True) else None
