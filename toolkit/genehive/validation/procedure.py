"""Runs all of a selection's validation: the folds, each batch left out, and permutations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from genehive.contracts import Bools, Training
from genehive.dataset import Dataset
from genehive.method import Method
from genehive.pipeline.fitting import Seed, child_seed
from genehive.validation.estimate import held_out_accuracy, summarise
from genehive.validation.outer import FoldResult, run_fold
from genehive.validation.plan import OuterFold, Plan, batch_folds, shuffled_labels
from genehive.validation.tuned_samples import on_unseen_samples

Runner = Callable[[str, Sequence[Callable[[], Any]]], list[Any]]
"""Takes a description of some units of work and the units, and returns their results."""


@dataclass(frozen=True)
class Validation:
    """The outer folds, and their part of ``result.json``."""

    folds: list[FoldResult]
    figures: dict[str, Any]


def run_validation(
    method: Method,
    dataset: Dataset,
    training: Training,
    tuned: Bools,
    plan: Plan,
    folds: Sequence[OuterFold],
    permutations: int,
    seed: Seed,
    run: Runner,
) -> Validation:
    """Estimate how the method's panel will do on new samples. ``tuned`` ones test nothing."""
    results = run("Validating", [partial(run_fold, method, training, fold) for fold in folds])
    figures = summarise(results, training, dataset.classes)
    figures["validation"] = plan.to_dict(folds) | {
        "fits": [_describe(r, training) for r in results]
    }
    figures["batches"] = _by_batch(method, dataset, training, tuned, seed, run)
    if permutations:
        shuffles = [
            partial(shuffled_accuracy, method, training, tuned, plan, child_seed(seed, 4, shuffle))
            for shuffle in range(permutations)
        ]
        null = run("Shuffling labels", shuffles)
        observed = figures["held_out"]["balanced_accuracy"]
        as_good = sum(score >= observed - 1e-12 for score in null)
        figures["permutation"] = {"p_value": (as_good + 1) / (permutations + 1), "scores": null}
    return Validation(results, figures)


def shuffled_accuracy(
    method: Method, training: Training, tuned: Bools, plan: Plan, seed: Seed
) -> float:
    """The held-out balanced accuracy of the whole procedure on one shuffle of the labels."""
    y = shuffled_labels(training.labels, training.groups, np.random.default_rng(seed))
    shuffled = replace(training, y=y)
    folds = on_unseen_samples(plan.split(shuffled, seed), shuffled, tuned)
    return held_out_accuracy([run_fold(method, shuffled, f, controls=False) for f in folds], y)


def _by_batch(
    method: Method, dataset: Dataset, training: Training, tuned: Bools, seed: Seed, run: Runner
) -> dict[str, Any] | None:
    folds = on_unseen_samples(batch_folds(training, dataset.batches, seed), training, tuned)
    if dataset.batches is None or not folds:
        return None
    units = [partial(run_fold, method, training, fold, controls=False) for fold in folds]
    results = run("Leaving out batches", units)
    return {
        "balanced_accuracy": held_out_accuracy(results, training.labels),
        "by_batch": {
            str(dataset.batches.iloc[result.fold.test[0]]): {
                "samples": len(result.fold.test),
                "balanced_accuracy": held_out_accuracy([result], training.labels),
            }
            for result in results
        },
    }


def _describe(result: FoldResult, training: Training) -> dict[str, Any]:
    return {
        "repeat": result.fold.repeat,
        "fold": result.fold.index,
        "panel": training.genes[result.panel].tolist(),
        "balanced_accuracy": held_out_accuracy([result], training.labels),
        "search_score": result.search_score,
        "search_accuracy": result.search_accuracy,
        "cut_short": result.cut_short,
    }
