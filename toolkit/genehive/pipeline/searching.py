"""Runs a method's search on the prefiltered genes, and puts what it found on record."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from genehive.contracts import (
    Budget,
    BudgetSpent,
    InnerFold,
    Ints,
    Objective,
    Progress,
    Selection,
    Task,
    Training,
)
from genehive.method import Method
from genehive.pipeline.seeds import FitStream, Seed, generator


@dataclass(frozen=True)
class SearchRecord:
    """How a search went. Its score and accuracy were maximised, so they are optimistic.

    ``trace`` has the candidates so far, the score and the size at each improvement. ``front``
    has the columns and the objectives of each panel that no other dominates.
    """

    score: float
    accuracy: float | None
    candidates: int
    seconds: float
    trace: list[tuple[int, float, int]]
    front: list[tuple[Ints, dict[str, float]]]


@dataclass(frozen=True)
class Found:
    """A search's ``Selection`` in columns of the whole matrix, with the forced genes first."""

    panel: Ints
    forced: Ints
    record: SearchRecord | None = None
    cut_short: str | None = None
    path: Sequence[Ints] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    classifier_options: Mapping[str, Any] = field(default_factory=dict)
    inner_folds: Sequence[InnerFold] = ()
    references: Sequence[int] = ()
    notes: Sequence[str] = ()


def run_search(
    method: Method,
    training: Training,
    candidates: Ints,
    forced: Ints,
    seed: Seed,
    progress: Progress | None,
) -> Found:
    """Choose among ``candidates``."""
    cap = len(candidates)
    if method.max_genes is not None:
        cap = min(cap, method.max_genes - len(forced))
    if cap == 0:
        return Found(forced, forced)

    def whole(genes: Sequence[int] | Ints) -> Ints:
        return np.concatenate([forced, candidates[list(genes)]])

    budget = Budget(method.max_evaluations, method.time_limit, progress)
    objective = selection = record = None
    held = training.take_genes(forced).with_covariates().X
    columns, references = np.concatenate([candidates, forced]), []
    if method.fitness:
        scored = replace(
            training.take_genes(columns).with_covariates(), rng=generator(seed, FitStream.FITNESS)
        )
        fitness = method.fitness.build(scored, method.classifier)
        objective = Objective(
            fitness,
            len(candidates),
            cap=cap,
            n_forced=len(forced),
            n_covariates=training.n_covariates,
            budget=budget,
        )
    offered = replace(training.take_genes(candidates), rng=generator(seed, FitStream.SEARCH))
    task = Task(offered, cap, held, method.classifier, budget, objective)
    with suppress(BudgetSpent):
        selection = method.search.build(task)
    if objective:
        selection, record = _conclude(objective, selection, whole)
        subset = (*sorted(map(int, selection.genes)), *objective.forced)
        references = columns[list(objective.fitness.references(subset))].tolist()
    if selection is None or not len(selection.genes) + len(forced):
        raise ValueError(f"The search {method.search.name} selected no genes.")
    return Found(
        whole(selection.genes),
        forced,
        record=record,
        cut_short=budget.cut_short,
        path=[whole(genes) for genes in selection.path],
        details=selection.details,
        classifier_options=selection.classifier_options,
        inner_folds=[fold._replace(genes=whole(fold.genes)) for fold in selection.inner_folds],
        references=references,
        notes=selection.notes,
    )


def _conclude(
    objective: Objective, selection: Selection | None, whole: Callable[[Sequence[int]], Ints]
) -> tuple[Selection, SearchRecord]:
    """Settle on a panel, if the search left that to us, and put its score on record."""
    fitness, seconds = objective.fitness, objective.budget.seconds
    # A limit can end a search before it has scored anything; the best-ranked gene then stands in.
    genes, front = objective.best if objective.best is not None else (0,), []
    if objective.n_objectives > 1 and objective.best is not None:
        subsets, values = objective.front()
        genes = subsets[fitness.choose(values)]
        front = [
            (whole(subset), dict(zip(fitness.objectives, row, strict=True)))
            for subset, row in zip(subsets, values.tolist(), strict=True)
        ]
    selection = selection or Selection(genes)
    subset = (*sorted(map(int, selection.genes)), *objective.forced)
    score = float(np.ravel(fitness.score([subset]))[0])
    candidates = objective.budget.candidates
    accuracy = fitness.accuracy(subset)
    return selection, SearchRecord(score, accuracy, candidates, seconds, objective.trace, front)
