"""What a tuning can aim at. Each is read off a trial's figures over its folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from genehive.errors import InputError, unknown_name
from genehive.options import split_names
from genehive.outcomes import Outcome
from genehive.runs.tracking.runs import metrics_of
from genehive.workflows.tuning.space import Space


@dataclass(frozen=True)
class Goal:
    """``metric`` is its name in MLflow and in the table of trials."""

    name: str
    metric: str
    label: str
    maximize: bool

    def value(self, figures: Mapping[str, Any]) -> float | None:
        return metrics_of(figures).get(self.metric)


OBJECTIVES = {
    objective.name: objective
    for objective in (
        Goal("accuracy", "held_out.{measure}", "{label}", True),
        Goal("fitness", "optimistic.score", "search fitness", True),
        Goal("size", "genes", "genes", False),
        Goal("stability", "stability", "stability", True),
        Goal("time", "seconds", "seconds a fit", False),
    )
}


def objective_names(given: Any) -> tuple[str, ...]:
    names = tuple(dict.fromkeys(split_names(given)))
    for name in names or ("",):
        if name not in OBJECTIVES:
            raise unknown_name("objective", name, OBJECTIVES)
    return names


def objectives_for(names: tuple[str, ...], space: Space, outcome: Outcome) -> list[Goal]:
    """Return the objectives, or refuse a space in which they cannot be compared."""
    chosen = [_fitness(space) if name == "fitness" else OBJECTIVES[name] for name in names]
    words = outcome.to_dict()
    return [
        replace(each, metric=each.metric.format(**words), label=each.label.format(**words))
        for each in chosen
    ]


def _fitness(space: Space) -> Goal:
    base = space.base
    if base.fitness is None or base.fitness.spec.multi_objective:
        raise InputError(
            f"The method {base.name} has no single fitness to tune for. Use --objective accuracy."
        )
    if base.max_evaluations is None and base.time_limit is None:
        raise InputError(
            "Without a budget, the longest search has the best fitness. Give --max-evaluations."
        )
    # A fitness may reward the share of the candidates that a panel leaves out.
    changed = {choice.name for choice in space.choices} | {kind for kind, *_ in space.options}
    swapped = any(method.fitness != base.fitness for method in space.compositions)
    if swapped or changed & {"prefilter", "fitness"}:
        raise InputError(
            "Trials with different prefilters or fitnesses have fitness on different scales. "
            "Take them out of --space, or use --objective accuracy."
        )
    return replace(OBJECTIVES["fitness"], maximize=base.fitness.spec.load().maximize[0])
