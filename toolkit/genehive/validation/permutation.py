"""The whole validation again, on shuffled outcomes."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genehive.contracts import Training
from genehive.method import Method
from genehive.pipeline.seeds import Seed
from genehive.validation.estimate import held_out_score, uncut
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan
from genehive.validation.tuned_samples import Exposure, on_unseen_samples


def run_shuffle(
    method: Method, training: Training, *, plan: Plan, tuned: Sequence[Exposure], seed: Seed
) -> dict[str, Any]:
    """The held-out score of one shuffle. Samples that ``tuned`` the method test nothing."""
    started = time.perf_counter()
    y = training.outcome.shuffled(training.labels, training.groups, np.random.default_rng(seed))
    shuffled = replace(training, y=y)
    folds = on_unseen_samples(plan.split(shuffled, seed), shuffled, tuned)
    results = [run_fold(method, shuffled, fold, controls=False) for fold in folds]
    seconds = (time.perf_counter() - started) / len(folds)
    return {"score": held_out_score(uncut(results), shuffled), "seconds": seconds}


def permutation_test(observed: float, shuffled: Sequence[float]) -> dict[str, Any]:
    as_good = sum(score >= observed - 1e-12 for score in shuffled)
    return {"p_value": (as_good + 1) / (len(shuffled) + 1), "scores": list(shuffled)}
