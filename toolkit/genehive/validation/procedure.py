"""Runs all of a selection's validation: the folds, each batch left out, and permutations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from genehive.contracts import Training
from genehive.dataset import Dataset, codes
from genehive.fitting import Seed, child_seed
from genehive.method import Method
from genehive.tuned_samples import on_unseen_samples
from genehive.validation.estimate import held_out_accuracy, summarise
from genehive.validation.outer import FoldResult, run_fold
from genehive.validation.plan import OuterFold, Plan, batch_folds, shuffled_labels

Runner = Callable[[str, Sequence[Callable[[], Any]]], list[Any]]
"""Takes a description of some units of work and the units, and returns their results."""


@dataclass(frozen=True)
class Validation:
    """The outer folds, and their part of ``result.json``."""

    folds: list[FoldResult]
    figures: dict[str, Any]


def outer_folds(method: Method, training: Training, plan: Plan, seed: Seed) -> list[OuterFold]:
    """The plan's folds, testing no sample that the method was tuned on."""
    return on_unseen_samples(plan.split(training, seed), training, method.tuned_on)


def run_validation(
    method: Method,
    dataset: Dataset,
    training: Training,
    plan: Plan,
    folds: Sequence[OuterFold],
    permutations: int,
    seed: Seed,
    run: Runner,
) -> Validation:
    """Estimate how the method's panel will do on new samples."""
    results = run("Validating", [partial(run_fold, method, training, fold) for fold in folds])
    figures = summarise(results, training, dataset.classes)
    figures["validation"] = plan.to_dict(folds) | {
        "fits": [_describe(r, training) for r in results]
    }
    figures["batches"] = _by_batch(method, dataset, training, seed, run)
    if permutations:
        shuffles = [
            partial(shuffled_accuracy, method, training, plan, child_seed(seed, 4, shuffle))
            for shuffle in range(permutations)
        ]
        null = run("Shuffling labels", shuffles)
        observed = figures["held_out"]["balanced_accuracy"]
        as_good = sum(score >= observed - 1e-12 for score in null)
        figures["permutation"] = {"p_value": (as_good + 1) / (permutations + 1), "scores": null}
    return Validation(results, figures)


def shuffled_accuracy(method: Method, training: Training, plan: Plan, seed: Seed) -> float:
    """The held-out balanced accuracy of the whole procedure on one shuffle of the labels."""
    y = shuffled_labels(training.labels, training.groups, np.random.default_rng(seed))
    shuffled = replace(training, y=y)
    folds = outer_folds(method, shuffled, plan, seed)
    return held_out_accuracy([run_fold(method, shuffled, f, controls=False) for f in folds], y)


def _by_batch(
    method: Method, dataset: Dataset, training: Training, seed: Seed, run: Runner
) -> dict[str, Any] | None:
    batches = codes(dataset.batches)
    if dataset.batches is None or batches is None:
        return None
    folds = batch_folds(training, batches, seed)
    # A class that one batch has to itself can be neither learnt nor tested across batches.
    spread = dataset.batches.groupby(dataset.y).nunique()
    if not folds or spread.min() < 2:
        return None
    folds = on_unseen_samples(folds, training, method.tuned_on)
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
