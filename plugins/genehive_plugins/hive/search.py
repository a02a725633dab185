"""Forward selection, repeated on inner folds to size the panel and to calibrate its calls.

Genes that were chosen for separating the training samples separate them too well, so no figure
from those samples can say when to stop, or how sure a call is. Each inner fold therefore chooses
its own genes, and is judged on samples that had no say in them.

A fitness that is too costly to repeat gets plain forward selection.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from genehive.contracts import BudgetSpent, InnerFold, Ints, Objective, Selection, Task
from genehive.pipeline.folds import Split, stratified_splits
from genehive_plugins.hive.sizing import choose_size
from genehive_plugins.searches.forward import forward
from genehive_plugins.searches.plain import head_of, wanted_size


def nested_forward(task: Task, *, size: int, folds: int) -> Selection:
    """Take ``max_genes`` genes or, without it, the fewest that do as well as any number."""
    objective, count = task.objective, wanted_size(task, size)
    if not objective.fitness.repeatable:
        return forward(task, size=size, stop="perfect", floating=False, swaps=False)
    ranking = _grow(objective, count)
    path = head_of(ranking, replace(task, cap=len(ranking)), len(ranking)).path
    inner = [
        InnerFold(train, test, _choose_again(objective, train, len(ranking)))
        for train, test in _splits(task, folds)
    ]
    length = len(ranking)
    if task.training.max_genes is None:
        forced = np.array(objective.forced, np.int64)
        sizes = np.array([len(genes) for genes in path]) + len(forced)
        whole = [fold._replace(genes=np.concatenate([forced, fold.genes])) for fold in inner]
        losses = objective.fitness.held_out_losses(whole, sizes.tolist())
        length = len(path[choose_size(sizes, losses)])
    inner = [fold._replace(genes=fold.genes[:length]) for fold in inner]
    return Selection(ranking[:length], path, inner_folds=inner)


def _choose_again(objective: Objective, rows: Ints, count: int) -> Ints:
    """Return the genes that these rows alone would choose, in order."""
    fitness = objective.fitness.on_samples(rows)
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


def _splits(task: Task, folds: int) -> Iterator[Split]:
    """Yield the inner splits that time allows, but at least one if the samples can be split."""
    y, groups = task.training.strata, task.training.groups
    if len(y if groups is None else np.unique(groups)) < 2:
        return
    for split in stratified_splits(folds, y, groups, task.rng):
        yield split
        task.budget.take(0)
        if task.budget.cut_short == "time_limit":
            return
