"""What the methods that choose a penalty by cross-validation share."""

from collections.abc import Iterator

import numpy as np

from genehive.contracts import Floats, Ints, Task
from genehive.pipeline.folds import Split, stratified_splits


def inner_splits(task: Task, folds: int) -> Iterator[Split]:
    """Yield the splits whose training rows have every class, for as long as time allows."""
    y, groups = task.training.strata, task.training.groups
    if len(y if groups is None else np.unique(groups)) < 2:
        return
    for train, test in stratified_splits(folds, y, groups, task.rng):
        if len(np.unique(y[train])) == len(np.unique(y)):
            yield train, test
        task.budget.take(0)
        if task.budget.cut_short == "time_limit":
            return


def strongest(weights: Floats, count: int | None = None) -> Ints:
    """Order the genes by their largest weight in any class: ``count``, or those that have one."""
    sizes = np.abs(weights).max(axis=0)
    return np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes) if count is None else count]


def for_classifier(task: Task, learned: dict[str, float]) -> dict[str, float]:
    """Return what the search learned, if the classifier has all of those options."""
    return learned if learned.keys() <= task.classifier.options.keys() else {}
