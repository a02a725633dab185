"""Checks of the samples: strangers, and classes confounded with batch or brightness."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from genehive.contracts import Floats, Ints
from genehive.dataset import Dataset, codes
from genehive.errors import counted, listing
from genehive.inspection.findings import Finding
from genehive.inspection.neighbours import unit_rows
from genehive.values import technical

_FAR = 8
"""A stranger is this many times as far from its class as is usual, in squared distance."""
_CHANCE_IN_GENES = 10
"""With so few genes, chance alone doubles that distance."""
_TYPICAL, _UNLIKE = 0.5, 1 / 3
_BEYOND_CHANCE = 5


def stranger_findings(names: pd.Index, logs: Floats, populations: Ints) -> Iterator[Finding]:
    """Look for samples that lack the others' profile, or lie far from the rest of their class."""
    means, genes = technical.gene_means(logs), logs.shape[1]
    logs = np.where(np.isnan(logs), means, logs).astype(np.float32)
    typicality = unit_rows(logs) @ unit_rows(means[None])[0].astype(np.float32)
    usual = np.median(typicality)
    least = min(_UNLIKE * usual, usual - _BEYOND_CHANCE / np.sqrt(genes))
    strange = (usual > _TYPICAL) & (typicality < least)

    logs -= logs.mean(axis=1, keepdims=True)
    for code in np.unique(populations):
        rows = np.flatnonzero(populations == code)
        logs[rows] -= np.median(logs[rows[:: 1 + len(rows) // 32]], axis=0)
    logs /= logs.std(axis=0) + np.float32(1e-6)
    reach = np.einsum("sg,sg->s", logs, logs)
    strange |= reach > _FAR * (1 + _CHANCE_IN_GENES / genes) * (np.quantile(reach, 0.75) or np.inf)
    if samples := tuple(names[strange]):
        yield Finding(
            "outliers",
            f"{counted(len(samples), 'sample')} {'is' if len(samples) == 1 else 'are'} unlike "
            f"all the others, as after a failed assay or a mix-up of genes: {listing(samples)}.",
            samples,
        )


def batch_findings(dataset: Dataset) -> Iterator[Finding]:
    if dataset.y is None or dataset.batches is None:
        return
    from scipy.special import chdtrc  # Most cohorts have no batches, and need not wait for this.

    table = pd.crosstab(dataset.batches, dataset.y).to_numpy()
    if min(table.shape) < 2:
        return
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chi_square = ((table - expected) ** 2 / expected).sum()
    strength = np.sqrt(chi_square / table.sum() / (min(table.shape) - 1))
    p_value = chdtrc((table.shape[0] - 1) * (table.shape[1] - 1), chi_square)
    if ((table > 0).sum(axis=1) == 1).all() or (strength >= 0.3 and p_value < 0.05):
        guessed = table.max(axis=1).sum() / table.sum()
        yield Finding(
            "batch-confounded",
            f"Classes are confounded with batch (Cramér's V {strength:.2f}): the batch alone "
            f"gives the class of {guessed:.0%} of the samples, so a panel may only tell batches "
            "apart.",
        )


def brightness_findings(dataset: Dataset, some: Floats, populations: Ints) -> Iterator[Finding]:
    """Look for classes that differ in every gene at once, as scanner settings or depth do."""
    if not (known := populations >= 0).any() or dataset.values.scale == "log":
        return
    cohorts = None if dataset.cohorts is None else codes(dataset.cohorts[known])
    level = technical.shared_level(some[known], dataset.values, cohorts)
    if level is not None and (folds := technical.fold_change(level, populations[known])):
        yield Finding(
            "brightness-confounded",
            f"Classes differ {folds:.1f}-fold in their samples' overall level. That is usually "
            "technical, and a result that rests on it is called confounded.",
        )
