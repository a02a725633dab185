"""Forward selection, repeated on inner folds to size the panel and to calibrate its calls.

Genes that were chosen for separating the training samples separate them too well, so no figure
from those samples can say when to stop, or how sure a call is. Each inner fold therefore chooses
its own genes, and is judged on samples that had no say in them.

A fitness that is too costly to repeat gets plain forward selection.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from genehive.contracts import BudgetSpent, Fitness, InnerFold, Ints, Objective, Selection, Task
from genehive.pipeline.folds import stratified_splits
from genehive_plugins.hive.sizing import Panels, fewest_as_good, real_and_enough
from genehive_plugins.searches.forward import forward
from genehive_plugins.searches.plain import head_of, wanted_size

_MOST_WITHOUT_A_CAP = 30

Sizing = Callable[[Task, Sequence[InnerFold], Panels], list[int]]


def sized_forward(task: Task, *, size: int | None, folds: int) -> Selection:
    """Take exactly ``size`` genes or, without it, those that hold up, to at most ``max_genes``."""
    count = task.room(size or task.training.max_genes or _MOST_WITHOUT_A_CAP)
    if not task.objective.fitness.repeatable:
        stop = "perfect" if size is None else "size"
        found = forward(replace(task, cap=count), size=None, stop=stop, floating=False, swaps=False)
        if size is None:
            return found
        return replace(found, genes=max(found.path, key=len, default=found.genes))
    return _repeated(task, count, folds, real_and_enough if size is None else None)


def nested_forward(task: Task, *, size: int, folds: int) -> Selection:
    """Take ``max_genes`` genes or, without it, the fewest that do as well as any number."""
    if not task.objective.fitness.repeatable:
        return forward(task, size=size, stop="perfect", floating=False, swaps=False)
    sizing = fewest_as_good if task.training.max_genes is None else None
    return _repeated(task, wanted_size(task, size), folds, sizing)


def _repeated(task: Task, count: int, folds: int, sizing: Sizing | None) -> Selection:
    objective, training = task.objective, task.training
    units = len(training.X if training.groups is None else np.unique(training.groups))
    splits = []
    if units > 1:
        splits = stratified_splits(folds, training.strata, training.groups, task.rng)
    fitnesses = objective.fitness.on_splits(splits)
    ranking = _grow(objective, count)
    path = head_of(ranking, replace(task, cap=len(ranking)), len(ranking)).path
    inner = []
    for (train, test), fitness in zip(splits, fitnesses, strict=True):
        inner.append(InnerFold(train, test, _choose_again(objective, fitness, len(ranking))))
        task.budget.take(0)
        if task.budget.cut_short == "time_limit":
            break
    panel = sizing(task, inner, path) if sizing and inner and ranking else ranking
    notes = []
    if training.max_genes is not None and len(panel) < len(ranking):
        notes = ["The panel is shorter than the cap: further genes did not hold up."]
    inner = [fold._replace(genes=fold.genes[: len(panel)]) for fold in inner]
    return Selection(panel, path, inner_folds=inner, notes=notes)


def _choose_again(objective: Objective, fitness: Fitness, count: int) -> Ints:
    """Return the genes that another fitness would choose, in order."""
    alone = Objective(fitness, objective.n_genes, n_forced=len(objective.forced))
    return np.array(_grow(alone, count), np.int64)


def _grow(objective: Objective, count: int) -> list[int]:
    genes: list[int] = []
    pool = objective.fitness.shortlist(objective.n_genes, count)
    try:
        while len(genes) < count and len(pool):
            gene, _ = objective.additions(tuple(sorted(genes)), pool)
            genes.append(gene)
            pool = pool[pool != gene]
    except BudgetSpent:
        genes += [gene for gene in objective.best or () if gene not in genes]
    return genes
