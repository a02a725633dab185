"""The one function that learns a panel and a classifier from training samples.

Validation, tuning, comparison and the estimators all call ``fit``. It never sees a held-out
sample, reads no file and tracks nothing.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from genehive.budget import Budget, BudgetSpent, Progress
from genehive.classifying import class_scores, fit_classifier
from genehive.contracts import Floats, Ints, Selection, Task, Training, Transform
from genehive.errors import InputError, unknown_name
from genehive.method import Method
from genehive.objective import Objective
from genehive.prefiltering import run_prefilters
from genehive.scale import preprocessing_plan
from genehive.stage import Stage

Seed = int | np.random.SeedSequence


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
class Fit:
    """What was learned. Genes are columns of the training matrix, and classes are its codes.

    Parameters
    ----------
    steps
        Each preprocessing stage with its fitted transform, over all the genes.
    candidates
        The genes that passed the prefilters, in their order.
    classifier
        Takes the panel's preprocessed columns. None if there were no labels.
    cut_short
        The limit that ended the search, if one did.
    """

    steps: tuple[tuple[Stage, Transform], ...]
    candidates: Ints
    panel: Ints
    classifier: Any
    search: SearchRecord | None = None
    cut_short: str | None = None
    path: Sequence[Ints] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    def preprocess(self, X: Floats) -> Floats:
        """Transform samples that have every gene of the training matrix."""
        for _, transform in self.steps:
            X = transform.transform(X)
        return X

    def predict(self, X: Floats) -> Ints:
        return self.classifier.predict(self.preprocess(X)[:, self.panel])

    def scores(self, X: Floats, n_classes: int) -> Floats:
        return class_scores(self.classifier, self.preprocess(X)[:, self.panel], n_classes)


def child_seed(seed: Seed, *path: int) -> np.random.SeedSequence:
    """Derive an independent seed. Unlike ``spawn``, the same call always gives the same one."""
    parent = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, *path))


def one_thread() -> Any:
    """Hold BLAS to one thread, so that its sums, and our results, are the same in any worker."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit(
    method: Method, training: Training, seed: Seed = 0, progress: Progress | None = None
) -> Fit:
    """Preprocess, prefilter, search, and fit the classifier on the panel."""
    check_fit(method, training)
    labels = training.y
    training = replace(
        training,
        y=None if labels is None else np.unique(labels, return_inverse=True)[1],
        max_genes=method.max_genes,
    )
    seeds = [child_seed(seed, stage) for stage in range(5)]
    streams = [np.random.default_rng(each) for each in seeds]
    with one_thread():
        steps, training = _preprocess(method, replace(training, rng=streams[0]))
        forced = gene_columns(method.include, training)
        candidates = _prefilter(method, replace(training, rng=streams[1]), forced)
        found = _search(method, training, candidates, forced, streams[2:4], progress)
        found = replace(found, steps=steps)
        if labels is None:
            return replace(found, panel=found.panel[: method.max_genes])
        state = int(seeds[4].generate_state(1)[0])
        panel, classifier = _classify(method, training.X, labels, found.panel, len(forced), state)
    return replace(found, panel=panel, classifier=classifier)


def check_fit(method: Method, training: Training) -> None:
    """Refuse a method that cannot work on these samples."""
    if training.y is None and method.needs_labels:
        raise InputError(
            f"The method {method.name} needs the class of each sample, and the data have none. "
            "Name them with --label-column or --labels."
        )
    gene_columns(method.include, training)
    if len(gene_columns(method.exclude, training)) == training.X.shape[1]:
        raise InputError("Every gene is excluded. Exclude fewer.")


def gene_columns(names: Sequence[str], training: Training) -> Ints:
    """Find genes by name."""
    columns = {str(gene): column for column, gene in enumerate(training.genes)} if names else {}
    for name in names:
        if name not in columns:
            raise unknown_name("gene", name, columns)
    return np.array([columns[name] for name in names], np.int64)


def _preprocess(
    method: Method, training: Training
) -> tuple[tuple[tuple[Stage, Transform], ...], Training]:
    steps = []
    for stage in preprocessing_plan(method, training):
        transform = stage.spec.load().fit(training, **stage.options)
        training = replace(training, X=transform.transform(training.X))
        steps.append((stage, transform))
    return tuple(steps), training


def _prefilter(method: Method, training: Training, forced: Ints) -> Ints:
    barred = np.concatenate([forced, gene_columns(method.exclude, training)])
    free = np.delete(np.arange(training.X.shape[1]), barred)
    if not len(free):
        return free
    allowed = training.take_genes(free) if len(barred) else training
    return free[run_prefilters(method.prefilter, allowed)]


def _search(
    method: Method,
    training: Training,
    candidates: Ints,
    forced: Ints,
    streams: Sequence[np.random.Generator],
    progress: Progress | None,
) -> Fit:
    cap = len(candidates)
    if method.max_genes is not None:
        cap = min(cap, method.max_genes - len(forced))
    if cap == 0:
        return Fit((), candidates, forced, None)

    def whole(genes: Sequence[int]) -> Ints:
        return np.concatenate([forced, candidates[list(genes)]])

    objective = None
    budget = Budget(method.max_evaluations, method.time_limit, progress)
    if method.fitness:
        scored = training.take_genes(np.concatenate([candidates, forced]))
        fitness = method.fitness.build(replace(scored, rng=streams[0]), method.classifier)
        budget = Budget(method.max_evaluations, method.time_limit, progress)
        objective = Objective(
            fitness, len(candidates), cap=cap, n_forced=len(forced), budget=budget
        )
    offered = replace(training.take_genes(candidates), rng=streams[1])
    task = Task(offered, cap, training.X[:, forced], method.classifier, budget, objective)
    selection = None
    with suppress(BudgetSpent):
        selection = method.search.build(task)
    record = None
    if objective:
        selection, record = _conclude(objective, selection, whole)
    if selection is None or not len(selection.genes) + len(forced):
        raise ValueError(f"The search {method.search.name} selected no genes.")
    path = [whole(genes) for genes in selection.path]
    panel = whole(selection.genes)
    return Fit((), candidates, panel, None, record, budget.cut_short, path, selection.details)


def _conclude(
    objective: Objective, selection: Selection | None, whole: Any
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


def _classify(
    method: Method, X: Floats, y: Ints, panel: Ints, n_forced: int, seed: int
) -> tuple[Ints, Any]:
    stage, cap = method.classifier, method.max_genes
    if stage.spec.selects_genes and len(np.unique(y)) > 1:
        classifier = fit_classifier(stage, X[:, panel], y, seed)
        read = np.array(list(dict.fromkeys([*range(n_forced), *classifier.columns_])), np.int64)
        if cap is None or len(read) <= cap:
            return panel[read], classifier.on_columns(read)
        panel = panel[read]
    panel = panel[:cap]
    return panel, fit_classifier(stage, X[:, panel], y, seed)
