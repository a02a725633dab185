"""A method's figures over its fits, under the names that a selection's result gives them."""

from collections.abc import Iterable, Sequence
from statistics import median
from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.method import Method
from genehive.outcomes.interval import sample_weights
from genehive.outcomes.metrics import mean_or_none
from genehive.runs.tracking import Run
from genehive.runs.tracking.runs import curves_of, metrics_of, params_of
from genehive.runs.units import Cohort, Failure, Outcome
from genehive.validation.estimate import held_out_accuracy, summarise
from genehive.validation.outer import FoldResult
from genehive.validation.plan import OuterFold

_HELD_OUT = ("balanced_accuracy", "interval", "chance", "accuracy", "mcc", "auc")


def successes(outcomes: Iterable[Outcome]) -> list[FoldResult]:
    return [outcome for outcome in outcomes if isinstance(outcome, FoldResult)]


def first_error(outcomes: Iterable[Outcome]) -> str | None:
    return next((each.message for each in outcomes if isinstance(each, Failure)), None)


def figures_of(
    cohort: Cohort,
    folds: Sequence[FoldResult],
    fits: Sequence[FoldResult],
    batches: Sequence[FoldResult] = (),
) -> dict[str, Any]:
    """Take the panel's and the search's figures from ``fits``, and held-out ones from the rest."""
    validated = summarise(folds, cohort.training, cohort.dataset.classes) if folds else None
    y = cohort.training.labels
    return {
        "held_out": validated and {name: validated["held_out"][name] for name in _HELD_OUT},
        "batches": {"balanced_accuracy": held_out_accuracy(batches, y)} if batches else None,
        "stability": validated and validated["stability"],
        "genes": float(np.mean([len(fit.panel) for fit in fits])),
        "search": {
            "score": mean_or_none([fit.search_score for fit in fits]),
            "accuracy": mean_or_none([fit.search_accuracy for fit in fits]),
            "candidates": mean_or_none([fit.candidates for fit in fits]),
        },
        # The median, since the first fit of a process also loads or compiles its code.
        "seconds": median(fit.seconds for fit in (*folds, *fits)),
    }


def fold_weights(folds: Sequence[OuterFold], y: Ints) -> list[Floats]:
    """Weigh each held-out call so that the right ones sum to the held-out balanced accuracy."""
    repeats = {fold.repeat for fold in folds}
    weights = {repeat: np.zeros(len(y)) for repeat in repeats}
    for repeat in repeats:
        rows = np.concatenate([fold.test for fold in folds if fold.repeat == repeat])
        weights[repeat][rows] = sample_weights(y[rows]) / len(repeats)
    return [weights[fold.repeat][fold.test] for fold in folds]


def fold_scores(results: Sequence[FoldResult], y: Ints) -> Floats:
    """Score each fold so that their mean is the held-out balanced accuracy."""
    weights = fold_weights([result.fold for result in results], y)
    right = [result.calls == y[result.fold.test] for result in results]
    return len(results) * np.array([w @ hits for w, hits in zip(weights, right, strict=True)])


def tracked(
    key: str,
    name: str,
    kind: str,
    cohort: Cohort,
    method: Method,
    seed: int,
    figures: dict[str, Any],
    outcomes: Sequence[Outcome],
) -> Run:
    """Describe one method on one data set to MLflow. The curves are those of the first fit."""
    error, dataset = first_error(outcomes), cohort.dataset
    return Run(
        key,
        name,
        params_of(method.to_dict(), dataset.name, dataset.checksum, seed),
        metrics_of(figures),
        curves_of(successes(outcomes)[0].trace if outcomes and not error else []),
        {"genehive.kind": kind} | ({"genehive.error": error[:1000]} if error else {}),
        failed=error is not None,
    )
