"""Forward selection on ``separation``, repeated on inner folds to size and calibrate the panel.

Genes that were chosen for separating the training samples separate them too well, so no figure
from those samples can say when to stop, or how sure a call is. Each inner fold therefore chooses
its own genes, and is judged on samples that had no say in them.

Any other fitness is too costly to repeat, and gets plain forward selection.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from genehive.contracts import BudgetSpent, Floats, Ints, Objective, Selection, Task
from genehive.pipeline.folds import Split, stratified_splits
from genehive.pipeline.prefiltering import best_first
from genehive_plugins.hive import CLASSIFIER
from genehive_plugins.hive.calibration import calibrate, choose_size
from genehive_plugins.hive.discriminant import discriminant
from genehive_plugins.hive.moments import Moments
from genehive_plugins.hive.separation import Separation
from genehive_plugins.searches.forward import forward
from genehive_plugins.searches.plain import head_of, wanted_size

_SHORTLIST = 300


def nested_forward(task: Task, *, size: int, folds: int) -> Selection:
    """Take ``max_genes`` genes or, without it, the fewest that do as well as any number."""
    objective, count = task.objective, wanted_size(task, size)
    if not isinstance(fitness := objective.fitness, Separation):
        return forward(task, size=size, stop="perfect", floating=False, swaps=False)
    ranking = _grow(objective, _shortlist(fitness.moments, task.n_genes, count), count)
    path = head_of(ranking, replace(task, cap=len(ranking)), len(ranking)).path
    capped = task.training.max_genes is not None
    lengths = [len(genes) for genes in ([ranking] if capped else path)]

    likelihoods, truth = _held_out(task, fitness, lengths, folds)
    temperatures, losses = zip(*(calibrate(each, truth) for each in likelihoods), strict=True)
    chosen = choose_size(np.array(lengths) + len(objective.forced), np.array(losses), truth)
    learned = {"temperature": temperatures[chosen]} if task.classifier.name == CLASSIFIER else {}
    return Selection(ranking[: lengths[chosen]], path, classifier_options=learned)


def _shortlist(moments: Moments, n_genes: int, count: int) -> Ints:
    """Return the genes that rank best for some pair of classes, leaving out those of no use."""
    centres = moments.centres()[:, :n_genes]
    wanted = min(n_genes, max(_SHORTLIST, 2 * count))
    best_ranks = np.full(n_genes, wanted)
    for first, second in combinations(centres, 2):
        gaps = np.abs(first - second)
        bar = np.partition(gaps, -wanted)[-wanted]
        top = np.flatnonzero((gaps >= bar) & (gaps > 0))
        top = top[best_first(gaps[top])]
        best_ranks[top] = np.minimum(best_ranks[top], np.arange(len(top)))
    ranked = np.flatnonzero(best_ranks < wanted)
    ranked = ranked[np.argsort(best_ranks[ranked], kind="stable")[:wanted]]
    return ranked if len(ranked) else np.zeros(1, np.int64)


def _grow(objective: Objective, pool: Ints, count: int) -> list[int]:
    genes: list[int] = []
    try:
        while len(genes) < count and len(pool):
            gene, _ = objective.additions(tuple(sorted(genes)), pool)
            genes.append(gene)
            pool = pool[pool != gene]
    except BudgetSpent:
        genes += [gene for gene in objective.best or () if gene not in genes]
    return genes


def _held_out(
    task: Task, fitness: Separation, lengths: Sequence[int], folds: int
) -> tuple[Floats, Ints]:
    """Return log-likelihoods, lengths by samples by classes, and those samples' classes."""
    y, X = task.training.labels, fitness.X
    judge = task.classifier.options if task.classifier.name == CLASSIFIER else vars(fitness)
    priors = judge["variance_prior"], judge["correlation_prior"]
    likelihoods = np.full((len(lengths), len(y), task.training.n_classes), -np.inf)
    for train, test in _splits(task, folds):
        classes, codes = np.unique(y[train], return_inverse=True)
        genes = _choose_again(task, fitness, train, codes, max(lengths))
        seen, unseen = X[np.ix_(train, genes)], X[np.ix_(test, genes)]
        for answers, length in zip(likelihoods, lengths, strict=True):
            panel = slice(task.forced.shape[1] + length)
            weights, offsets = discriminant(seen[:, panel], codes, *priors)
            answers[test[:, None], classes] = unseen[:, panel] @ weights.T + offsets
    # A sample says nothing about a model that never saw its class.
    judged = np.isfinite(likelihoods[0, np.arange(len(y)), y])
    return likelihoods[:, judged], y[judged]


def _splits(task: Task, folds: int) -> Iterator[Split]:
    """Yield the inner splits that time allows, but at least one if the samples can be split."""
    y, groups = task.training.labels, task.training.groups
    if len(y if groups is None else np.unique(groups)) < 2:
        return
    for split in stratified_splits(folds, y, groups, task.rng):
        yield split
        task.budget.take(0)
        if task.budget.cut_short == "time_limit":
            return


def _choose_again(task: Task, fitness: Separation, rows: Ints, y: Ints, count: int) -> Ints:
    """Return the forced genes, then those that these rows alone would choose, in order."""
    moments = Moments.of(fitness.X, y, fitness.variance_prior, rows)
    pool, forced = _shortlist(moments, task.n_genes, count), task.objective.forced
    columns = np.array([*pool, *forced])
    inner = fitness.on(fitness.X[np.ix_(rows, columns)], moments.take(columns))
    ranking = _grow(Objective(inner, len(pool), n_forced=len(forced)), np.arange(len(pool)), count)
    return np.array([*forced, *pool[ranking]])
