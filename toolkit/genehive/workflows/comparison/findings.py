"""Turns a comparison's fits into its part of ``result.json``."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from genehive.files import digest
from genehive.method import Method
from genehive.runs.attempts import Attempt, first_error, successes
from genehive.runs.preparing import PlannedFit, Prepared
from genehive.runs.summaries import figures_of, tracked
from genehive.runs.tracking import Run
from genehive.runs.tracking.runs import name_of
from genehive.validation.estimate import fold_scores
from genehive.validation.outer import FoldResult
from genehive.validation.statistics import corrected_t_test, friedman, holm


@dataclass
class Cell:
    """One method on one data set.

    Its fits are a final fit for each seed, the folds, and ``n_batches`` that leave out a batch.
    """

    prepared: Prepared
    method: Method
    seeds: range
    overlap: float
    fits: list[PlannedFit]
    n_batches: int
    _found: dict[int, Attempt] = field(default_factory=dict)

    @property
    def data(self) -> str:
        return self.prepared.dataset.name

    @property
    def key(self) -> str:
        return digest(self.data, self.method.name, [each.job.key for each in self.fits])

    @property
    def complete(self) -> bool:
        return len(self._found) == len(self.fits)

    def add(self, position: int, attempt: Attempt) -> None:
        self._found[position] = attempt

    @property
    def attempts(self) -> list[Attempt]:
        return [self._found[position] for position in range(len(self.fits))]

    @property
    def finals(self) -> list[FoldResult]:
        return successes(self.attempts[: len(self.seeds)])

    @property
    def folds(self) -> list[FoldResult]:
        return successes(self.attempts[len(self.seeds) : len(self.fits) - self.n_batches])

    @property
    def batches(self) -> list[FoldResult]:
        return successes(self.attempts[len(self.fits) - self.n_batches :])

    @cached_property
    def figures(self) -> dict[str, Any]:
        """None at all if a fit failed, since the other folds alone would flatter the method."""
        failed = first_error(self.attempts)
        return {} if failed else figures_of(self.prepared, self.folds, self.finals, self.batches)

    def panels(self) -> list[list[str]]:
        return [self.prepared.training.genes[fit.panel].tolist() for fit in self.finals]

    def tracked(self) -> Run:
        return tracked(
            self.key,
            f"{name_of(self.method.to_dict())} on {self.data}",
            kind="method",
            prepared=self.prepared,
            method=self.method,
            seed=self.seeds[0],
            figures=self.figures,
            attempts=self.attempts,
        )


def findings(cells: Sequence[Cell]) -> dict[str, Any]:
    """Return every table of a comparison, as lists of rows."""
    sound = [cell for cell in cells if cell.figures]
    by_data = [list(group) for _, group in groupby(sound, lambda cell: cell.data)]
    return {
        "outcome": cells[0].prepared.training.outcome,
        "methods": {cell.method.name: cell.method.to_dict() for cell in cells},
        "data": {cell.data: _describe_data(cell) for cell in cells},
        "results": [_names(cell) | cell.figures for cell in sound],
        "panel_rows": [row for cell in sound for row in _panels(cell)],
        "difference_rows": [row for group in by_data for row in _differences(group)],
        "ranks": _ranks(sound),
        "overlap_rows": [_overlap(*pair) for group in by_data for pair in combinations(group, 2)],
        "failure_rows": [_failure(cell) for cell in cells if not cell.figures],
    }


def _names(cell: Cell) -> dict[str, Any]:
    return {"data": cell.data, "method": cell.method.name}


def _pair(first: Cell, second: Cell) -> dict[str, Any]:
    return _names(first) | {"versus": second.method.name}


def _describe_data(cell: Cell) -> dict[str, Any]:
    dataset = cell.prepared.dataset
    return {
        "checksum": dataset.checksum,
        "samples": dataset.X.shape[0],
        "genes": dataset.X.shape[1],
        "classes": len(dataset.classes),
        "tested": len({row for each in cell.fits for row in each.fold.test.tolist()}),
        "notes": cell.prepared.notes,
    }


def _panels(cell: Cell) -> list[dict[str, Any]]:
    known = cell.prepared.dataset.symbols
    symbols = {} if known is None else known.dropna()
    return [
        _names(cell)
        | {
            "seed": seed,
            "genes": len(panel),
            "search_score": fit.search_score,
            "search_accuracy": fit.search_accuracy,
            "candidates": fit.candidates,
            "panel": panel,
            "symbols": [symbols.get(gene, "") for gene in panel],
            "references": cell.prepared.training.genes[fit.references].tolist(),
        }
        for seed, fit, panel in zip(cell.seeds, cell.finals, cell.panels(), strict=True)
    ]


def _differences(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """Test each pair of methods on one data set, the better one first."""
    scored = [
        (cell, fold_scores(cell.folds, cell.prepared.training)) for cell in cells if cell.folds
    ]
    scored.sort(key=lambda entry: -round(entry[1].mean(), 12))
    rows = [
        _pair(first, second) | corrected_t_test(ahead - behind, first.overlap)
        for (first, ahead), (second, behind) in combinations(scored, 2)
    ]
    adjusted = holm([row["p_value"] for row in rows]) if rows else []
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]


def _ranks(cells: Sequence[Cell]) -> dict[str, Any] | None:
    """Rank over the data sets on which every method that has any result has one."""
    by_method: dict[str, dict[str, float]] = {}
    for cell in cells:
        if held_out := cell.figures["held_out"]:
            by_method.setdefault(cell.method.name, {})[cell.data] = held_out[
                cell.prepared.training.outcome.measure
            ]
    scores = pd.DataFrame(by_method).dropna()
    if min(scores.shape) < 2:
        return None
    ranks = friedman(scores.to_numpy())
    named = dict(zip(scores.columns, ranks["mean_ranks"], strict=True))
    return ranks | {"mean_ranks": named, "data": scores.index.tolist()}


def _overlap(first: Cell, second: Cell) -> dict[str, Any]:
    pairs = [(set(a), set(b)) for a, b in zip(first.panels(), second.panels(), strict=True)]
    return _pair(first, second) | {
        "jaccard": float(np.mean([len(a & b) / len(a | b) for a, b in pairs])),
        "shared": sorted({gene for a, b in pairs for gene in a & b}),
    }


def _failure(cell: Cell) -> dict[str, Any]:
    failed = len(cell.fits) - len(successes(cell.attempts))
    return _names(cell) | {
        "failed": failed,
        "fits": len(cell.fits),
        "error": first_error(cell.attempts),
    }
