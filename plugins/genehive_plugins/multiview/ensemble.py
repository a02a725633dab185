"""Steps 7 and 8 of UMVMO-select: one partition from a front, and its biological test."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from genehive.pipeline.prefiltering import best_first
from genehive_plugins.multiview.clustering import (
    Clusterings,
    Partition,
    Solution,
    medoids_of,
    nearest_centres,
)
from genehive_plugins.multiview.enrichment import Enrichment


class Concluded(NamedTuple):
    """One annealing and what became of it. Clusters are in the order of their centres' relevance.

    ``origin`` says which of step 8's ways led to ``partition``. Without GO, nothing is tested.
    """

    front: Sequence[Solution]
    partition: Partition
    origin: str
    silhouette: float
    enriched_share: float | None
    passed: bool | None


def majority_vote(space: Clusterings, members: Sequence[Partition]) -> Partition | None:
    """Keep together the genes that most members do, or return None if that leaves one cluster.

    That relation chains nearly all genes into one component, so groups form round leaders: each
    centre, those of the most members first, takes the free genes that most members put with it.
    The largest groups become clusters, as many as a member has on average, and the other genes
    join the nearest medoid.
    """
    votes = np.array([member.labels for member in members])
    leaders, times = np.unique(
        np.concatenate([each.centres for each in members]), return_counts=True
    )
    followed = np.full(space.n_genes, -1)
    for leader in leaders[np.lexsort((-space.relevance[leaders], -times))]:
        if followed[leader] < 0:
            together = (votes == votes[:, [leader]]).sum(axis=0, dtype=np.uint32)
            followed[(followed < 0) & (2 * together > len(members))] = leader
    groups, sizes = np.unique(followed[followed >= 0], return_counts=True)
    groups = groups[np.argsort(-sizes, kind="stable")][: round(times.sum() / len(members))]
    if len(groups) < 2:
        return None
    centres = medoids_of(space.mean_view, followed, groups)
    labels = nearest_centres(space.mean_view, centres)
    for cluster, group in enumerate(groups):
        labels[followed == group] = cluster
    return Partition(labels, centres)


def conclude(
    space: Clusterings, front: Sequence[Solution], enrichment: Enrichment | None, needed: float
) -> Concluded:
    """A partition passes if the share of its clusters with an enriched term is ``needed``."""
    members = [space.partition(solution) for solution in front]
    (labels, centres), origin = first_to_pass(
        space, members, lambda each: enrichment is None or enrichment.share(each) >= needed
    )
    order = best_first(space.relevance[centres])
    partition = Partition(order.argsort().astype(np.uint8)[labels], centres[order])
    share = enrichment.share(partition) if enrichment else None
    passed = None if share is None else share >= needed
    return Concluded(front, partition, origin, space.silhouette(partition), share, passed)


def first_to_pass(
    space: Clusterings, members: Sequence[Partition], passes: Callable[[Partition], bool]
) -> tuple[Partition, str]:
    """Take the first that passes: the ensemble, that of the members that pass, the best of those.

    If nothing passes, the ensemble stands.
    """
    ensemble = majority_vote(space, members)
    if ensemble and passes(ensemble):
        return ensemble, "ensemble"
    passing = [member for member in members if passes(member)]
    if ensemble and not passing:
        return ensemble, "ensemble"
    if 0 < len(passing) < len(members):
        ensemble = majority_vote(space, passing)
        if ensemble and passes(ensemble):
            return ensemble, "ensemble of passing members"
    return max(passing or members, key=space.silhouette), "best member"
