"""AMOSA's archive of non-dominated solutions. Every objective is minimised."""

from typing import Any, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints

_LEAST_AMOUNT = np.finfo(np.float64).tiny


class Point(NamedTuple):
    """A solution with its objective values."""

    solution: Any
    values: Floats


@kernel()
def domination(members: Floats, current: Floats, new: Floats) -> Floats:
    """Return the amount by which each member, and last ``current``, dominates ``new``.

    The amount is the product, over the objectives that differ, of the gap as a share of the
    objective's range over all these points. It is negative where ``new`` is the one that
    dominates, and zero where neither does.
    """
    n_members, n_objectives = members.shape
    ranges = np.empty(n_objectives)
    for objective in range(n_objectives):
        low = min(current[objective], new[objective])
        high = max(current[objective], new[objective])
        for row in range(n_members):
            low, high = min(low, members[row, objective]), max(high, members[row, objective])
        ranges[objective] = high - low
    amounts = np.empty(n_members + 1)
    for row in range(n_members + 1):
        amount, ahead, behind = 1.0, 0, 0
        for objective in range(n_objectives):
            rival = members[row, objective] if row < n_members else current[objective]
            gap = new[objective] - rival
            if gap != 0:
                amount *= abs(gap) / ranges[objective]
                ahead, behind = ahead | (gap > 0), behind | (gap < 0)
        amounts[row] = (ahead - behind) * max(amount, _LEAST_AMOUNT)
    return amounts


class Archive:
    """Solutions, none of which dominates or equals another, with a row of ``values`` each."""

    def __init__(self, n_objectives: int, hard_limit: int, soft_limit: int) -> None:
        self.hard_limit, self.soft_limit = hard_limit, soft_limit
        self.solutions: list[Any] = []
        self.values: Floats = np.empty((0, n_objectives))

    def __len__(self) -> int:
        return len(self.solutions)

    def __getitem__(self, member: int) -> Point:
        return Point(self.solutions[member], self.values[member])

    def offer(self, point: Point) -> None:
        """Add a point unless a member is as good, and drop the members that it dominates."""
        if (self.values <= point.values).all(axis=1).any():
            return
        self._keep(np.flatnonzero((self.values < point.values).any(axis=1)))
        self.solutions.append(point.solution)
        self.values = np.concatenate([self.values, point.values[None]])
        if len(self) > self.soft_limit:
            self.reduce()

    def reduce(self) -> None:
        """Cluster down to the hard limit by single linkage, keeping each cluster's most central."""
        if len(self) <= self.hard_limit:
            return
        spans = np.ptp(self.values, axis=0)
        distances = pdist(self.values / np.where(spans > 0, spans, 1.0))
        merges = linkage(distances, "single")
        # Merges at equal heights would be cut all together, leaving too few clusters.
        merges[:, 2] = np.arange(len(merges))
        clusters = fcluster(merges, self.hard_limit, "maxclust")
        spread = (squareform(distances) * (clusters[:, None] == clusters)).sum(axis=1)
        central_first = np.argsort(spread, kind="stable")
        self._keep(np.sort(central_first[np.unique(clusters[central_first], return_index=True)[1]]))

    def _keep(self, members: Ints) -> None:
        self.solutions = [self.solutions[member] for member in members.tolist()]
        self.values = self.values[members]
