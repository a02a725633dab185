"""Pools the outer folds into the figures of a result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.outcomes import WITHHELD, judging
from genehive.outcomes.base import calls_of
from genehive.validation.outer import CONTROLS, FoldResult
from genehive.validation.plan import OuterFold
from genehive.validation.stability import nogueira_stability


def held_out_score(results: Sequence[FoldResult], training: Training) -> float:
    return training.outcome.score(training.labels, [result.tested() for result in results])


def held_out_figures(results: Sequence[FoldResult], training: Training) -> dict[str, Any]:
    tested = [result.tested() for result in results]
    outcome, y, groups = training.outcome, training.labels, training.groups
    figures = judging.held_out_figures(outcome, y, groups, tested)
    if any(result.uncut for result in results):
        plain = [result.tested() for result in uncut(results)]
        figures["without_cut_off"] = {
            outcome.measure: outcome.score(y, plain),
            "interval": outcome.interval(y, groups, plain),
        }
    return figures


def uncut(results: Sequence[FoldResult]) -> list[FoldResult]:
    return [result.without_cut_off() for result in results]


def stability_of(results: Sequence[FoldResult], training: Training) -> float | None:
    return nogueira_stability([result.panel for result in results], training.X.shape[1])


def summarise(results: Sequence[FoldResult], training: Training) -> dict[str, Any]:
    """Return the folds' part of ``result.json``."""
    outcome, y = training.outcome, training.labels
    tested = [result.tested() for result in uncut(results)]
    rivals = {
        name: [result.tested(draw) for result in results for draw in result.controls[name]]
        for name in CONTROLS
        if all(name in result.controls for result in results)
    }
    sizes = sorted(set.intersection(*(set(result.by_size) for result in results)))
    by_size = {size: [result.tested(result.by_size[size]) for result in results] for size in sizes}
    return {
        "held_out": held_out_figures(results, training),
        "stability": stability_of(results, training),
        "controls": {name: outcome.score(y, rival) for name, rival in rivals.items()} or None,
        "gain_over_controls": {
            name: outcome.lead(y, training.groups, tested, rival) for name, rival in rivals.items()
        }
        or None,
        "size_curve": [
            {"size": size, outcome.measure: outcome.score(y, each)}
            for size, each in by_size.items()
        ]
        or None,
    }


def fold_shares(
    results: Sequence[FoldResult], folds: Sequence[OuterFold], training: Training
) -> Floats:
    """Each result's part of the held-out score that all the ``folds`` will have."""
    pooled: dict[int, Ints] = {
        repeat: np.concatenate([fold.test for fold in folds if fold.repeat == repeat])
        for repeat in {fold.repeat for fold in folds}
    }
    share, y = training.outcome.share, training.labels
    shares = [share(y, each.tested(), pooled[each.fold.repeat]) for each in results]
    return np.array(shares) / len(pooled)


def fold_scores(results: Sequence[FoldResult], training: Training) -> Floats:
    """Score each fold so that their mean is the held-out score."""
    return len(results) * fold_shares(results, [result.fold for result in results], training)


def left_out_figures(
    results: Sequence[FoldResult], names: Sequence[str], training: Training, what: str
) -> dict[str, Any]:
    """The pooled score of folds that each left out a batch or a cohort, and each one's own."""
    outcome = training.outcome

    def figures(folds: Sequence[FoldResult]) -> dict[str, Any]:
        found: dict[str, Any] = {outcome.measure: held_out_score(folds, training)}
        if any(each.fold.cohort for each in folds):
            # Where adapting was refused, the answers stay as they were.
            tested, y = [each.tested(each.adapted) for each in folds], training.labels
            adapted = any(each.adapted for each in folds)
            found["withheld"] = float(
                np.mean(calls_of([each.tested() for each in folds]) == WITHHELD)
            )
            found["adapted"] = outcome.score(y, tested) if adapted else None
            found["adapted_interval"] = (
                outcome.interval(y, training.groups, tested) if adapted else None
            )
        return found

    return figures(results) | {
        f"by_{what}": {
            names[each.fold.index]: {"samples": len(each.fold.test), **figures([each])}
            for each in results
        }
    }
