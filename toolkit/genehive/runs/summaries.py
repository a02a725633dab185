"""A method's figures over its fits, under the names that a selection's result gives them."""

from collections.abc import Sequence
from statistics import median
from typing import Any

import numpy as np

from genehive.method import Method
from genehive.outcomes.metrics import mean_or_none
from genehive.runs.attempts import Attempt, first_error, successes
from genehive.runs.preparing import Prepared
from genehive.runs.tracking import Run
from genehive.runs.tracking.runs import curves_of, metrics_of, params_of
from genehive.validation.confounders import confounders
from genehive.validation.estimate import (
    held_out_figures,
    held_out_score,
    left_out_figures,
    stability_of,
    uncut,
)
from genehive.validation.outer import FoldResult
from genehive.validation.plan import identity_of


def figures_of(
    prepared: Prepared,
    folds: Sequence[FoldResult],
    fits: Sequence[FoldResult],
    batches: Sequence[FoldResult] = (),
) -> dict[str, Any]:
    """Take the panel's and the search's figures from ``fits``, and held-out ones from the rest."""
    dataset, training = prepared.dataset, prepared.training
    across = held_out_score(uncut(batches), training) if batches else None
    held_out = confounded = cohorts = None
    if folds:
        held_out = {
            key: each
            for key, each in held_out_figures(folds, training).items()
            if key in ("interval", "without_cut_off") or not isinstance(each, list | dict)
        }
        confounded = confounders(dataset, training, uncut(folds), across_batches=across)
        if dataset.cohorts is not None and folds[0].fold.cohort:
            cohorts = left_out_figures(folds, sorted(set(dataset.cohorts)), training, "cohort")
    return {
        "held_out": held_out,
        "folds": identity_of([each.fold for each in folds], dataset.X.index),
        "batches": {training.outcome.measure: across} if batches else None,
        "confounders": confounded,
        "cohorts": cohorts,
        "stability": stability_of(folds, training) if folds else None,
        "genes": float(np.mean([len(fit.panel) for fit in fits])),
        "search": {
            "score": mean_or_none([fit.search_score for fit in fits]),
            "accuracy": mean_or_none([fit.search_accuracy for fit in fits]),
            "candidates": mean_or_none([fit.candidates for fit in fits]),
        },
        # The median, since the first fit of a process also loads or compiles its code.
        "seconds": median(fit.seconds for fit in (*folds, *fits)),
    }


def tracked(
    key: str,
    name: str,
    *,
    kind: str,
    prepared: Prepared,
    method: Method,
    seed: int,
    figures: dict[str, Any],
    attempts: Sequence[Attempt],
) -> Run:
    """Describe one method on one data set to MLflow. The curves are those of the first fit."""
    error, dataset = first_error(attempts), prepared.dataset
    params = params_of(
        method.to_dict(),
        dataset.name,
        dataset.checksum,
        seed,
        outcome=prepared.training.outcome.to_dict(),
        tested=(figures.get("held_out") or {}).get("samples"),
        folds=figures.get("folds"),
    )
    return Run(
        key,
        name,
        params,
        metrics_of(figures),
        curves_of(successes(attempts)[0].trace if attempts and not error else []),
        {"genehive.kind": kind} | ({"genehive.error": error[:1000]} if error else {}),
        failed=error is not None,
    )
