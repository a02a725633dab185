"""UMVMO-select: cluster the genes in several views at once, and take the clusters' centres.

Acharya, Cui and Pan 2020, BMC Bioinformatics, doi 10.1186/s12859-020-03810-0.

Our readings: an update moves one centre in each view; views are re-centred on their medoids only
at the start; a partition passes the biological test if enough of its clusters are enriched; and a
run that fails it counts only if all do. docs/methods/umvmo.md has the whole list.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genehive.contracts import Budget, BudgetSpent, Ints, Selection, Task, Training
from genehive.errors import InputError, listing
from genehive.pipeline.stages import named_stage
from genehive_plugins.multiview.annealing import anneal
from genehive_plugins.multiview.clustering import Clusterings, Solution
from genehive_plugins.multiview.details import describe_genes, describe_runs
from genehive_plugins.multiview.distances import (
    UNKNOWN,
    Distances,
    as_distances,
    correlation,
    unit_profiles,
)
from genehive_plugins.multiview.enrichment import Enrichment
from genehive_plugins.multiview.ensemble import Concluded, conclude
from genehive_plugins.multiview.knowledge.folder import Knowledge
from genehive_plugins.multiview.samples import describe_split, split_samples
from genehive_plugins.prefilters.univariate import snr


def umvmo(
    task: Task,
    *,
    views: Sequence[str],
    objectives: Sequence[str],
    runs: int,
    enriched_share: float,
    supervised: bool,
    **schedule: Any,
) -> Selection:
    """Return the centres of the run with the best silhouette, the most relevant first."""
    if supervised and task.training.y is None:
        raise InputError("search.supervised needs the class of each sample. Give --labels.")
    views = list(dict.fromkeys(views))
    objectives = [name for name in dict.fromkeys(objectives) if name != "agreement" or views[1:]]
    unlabelled = replace(task.training, y=None)
    columns, distances = build_views(unlabelled, views)
    if len(columns) <= 2:
        return Selection(columns[: task.cap].tolist())
    training = unlabelled.take_genes(columns)
    sample_rng, *run_rngs = task.rng.spawn(1 + runs)

    before = split_samples(training.X, sample_rng, schedule)
    classes = task.training.labels if supervised else before
    space = Clusterings(
        [distances[view] for view in views],
        distances["correlation"],
        snr(replace(training, y=classes)) if classes.any() else np.zeros(len(columns)),
        1.0 - np.abs(unit_profiles(training.X) @ unit_profiles(task.forced).T, dtype=np.float64),
        task.cap,
    )
    knowledge = Knowledge.open(training.resources["knowledge"]) if "intdis" in views else None
    enrichment = None
    if knowledge and knowledge.terms:
        enrichment = Enrichment(knowledge, distances["intdis"].rows)

    finished: list[Concluded] = []
    for rng in run_rngs:
        front = anneal_genes(space, objectives, rng, task.budget, schedule)
        # A run that a limit ended is only better than none.
        if not (task.budget.cut_short and finished):
            finished.append(conclude(space, front, enrichment, enriched_share))
        if task.budget.cut_short:
            break
    best = max(finished, key=lambda run: (run.passed is not False, run.silhouette))
    panel = best.partition.centres[: task.cap]

    on_panel = np.hstack([task.forced, training.X[:, panel]])
    details = {
        "genes": {"offered": task.n_genes, "clustered": len(columns), "most_clusters": space.most},
        "views": views,
        "supervised": supervised,
        "knowledge": knowledge and {"checksum": knowledge.checksum, "sources": knowledge.sources},
        **describe_runs(space, objectives, finished, best),
        **describe_genes(
            space, replace(training, y=classes), finished, best, knowledge, enrichment
        ),
        "samples": {
            "before": describe_split(training.X, before),
            "after": describe_split(on_panel, split_samples(on_panel, sample_rng, schedule)),
        },
    }
    return Selection(columns[panel].tolist(), details={"umvmo": details})


def build_views(training: Training, views: Sequence[str]) -> tuple[Ints, dict[str, Distances]]:
    """Return the columns that vary and that every view knows, and each view of them.

    The correlation view is always among them, since an objective needs it.
    """
    usable = np.ptp(training.X, axis=0) > 0
    others = {}
    for view in views:
        if view != "correlation":
            others[view] = as_distances(
                named_stage("view", view).build(training), view, len(usable)
            )
            usable &= others[view].rows != UNKNOWN
    columns = np.flatnonzero(usable)
    if not len(columns):
        raise InputError(
            f"No gene that varies is known to the views ({listing(views)}). "
            "Loosen the prefilter, or build the knowledge for this platform."
        )
    distances = {view: each.take(columns) for view, each in others.items()}
    return columns, distances | {"correlation": correlation(training.take_genes(columns))}


def anneal_genes(
    space: Clusterings,
    objectives: Sequence[str],
    rng: np.random.Generator,
    budget: Budget,
    schedule: Mapping[str, Any],
) -> list[Solution]:
    """Steps 5 and 6: return the final front."""

    def costs(solution: Solution) -> list[float]:
        if not budget.take(1):
            raise BudgetSpent
        values = space.objectives(solution)
        return [-values[name] for name in objectives]

    return anneal(space.random, space.neighbour, costs, len(objectives), rng, schedule)
