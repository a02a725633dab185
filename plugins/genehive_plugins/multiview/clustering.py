"""Steps 1 to 4 of UMVMO-select: solutions, their consensus, their objectives and the moves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from genehive.contracts import Floats, Ints
from genehive_plugins.multiview import assignment
from genehive_plugins.multiview.assignment import Keys, Labels
from genehive_plugins.multiview.distances import FARTHEST, Distances, Matrix, mean_of
from genehive_plugins.multiview.medoids import (
    Cores,
    distance_sums,
    silhouette,
    total_and_spread,
    update_cores,
)

_NO_INTS = np.empty(0, np.int64)
_NO_CORES: Cores = (_NO_INTS, _NO_INTS, np.empty(0, np.uint16), np.empty(0, np.uint32))


class Solution(NamedTuple):
    """The views' clusterings, a row of ``centres`` and ``keys`` each, and their consensus."""

    centres: Ints
    keys: Keys
    cores: Cores
    medoids: Ints
    agreement: float


class Partition(NamedTuple):
    """Every gene's cluster, and every cluster's centre."""

    labels: Labels
    centres: Ints

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.centres))


def medoids_of(view: Distances, labels: Ints | Labels, clusters: Sequence[int] | Ints) -> Ints:
    """Return the most central gene of each of these clusters, the first of equals."""
    by_row, medoids = np.argsort(view.rows), []
    labels = labels[by_row]
    for cluster in clusters:
        genes = by_row[labels == cluster]
        sums = distance_sums(view.matrix, view.rows[genes])
        medoids.append(genes[sums == sums.min()].min())
    return np.array(medoids)


def nearest_centres(view: Distances, centres: Ints) -> Labels:
    """Label each gene with the position of its nearest centre."""
    keys = np.empty(len(view.rows), np.uint32)
    assignment.assign(*view, keys, centres)
    return keys.astype(np.uint8)


class Clusterings:
    """The space that AMOSA walks. There must be at least three genes.

    Parameters
    ----------
    correlation, relevance
        View 1 and the signal-to-noise ratios, for the objectives.
    to_forced
        Genes by forced genes: their correlation distances.
    cap
        Lowers the most clusters from the root of the number of genes, but not below 2.
    """

    def __init__(
        self,
        views: Sequence[Distances],
        correlation: Distances,
        relevance: Floats,
        to_forced: Floats,
        cap: int,
    ) -> None:
        self.views, self.correlation, self.relevance = views, correlation, relevance
        self.n_genes = len(relevance)
        self.most = max(2, min(math.isqrt(self.n_genes), cap))
        self.mean: Matrix = mean_of(views)
        self.mean_view = Distances.of(self.mean)
        self._to_forced, self._n_forced = to_forced.sum(axis=1), to_forced.shape[1]

    def random(self, rng: np.random.Generator) -> Solution:
        """Draw the centres of each view, and move them to their clusters' medoids."""
        clusters = int(rng.integers(2, self.most + 1))
        centres = []
        for view in self.views:
            drawn = rng.choice(self.n_genes, clusters, replace=False)
            centres.append(medoids_of(view, nearest_centres(view, drawn), range(clusters)))
        return self.solution(np.array(centres))

    def solution(self, centres: Ints) -> Solution:
        """Compute everything from the centres alone."""
        keys = np.empty((len(self.views), self.n_genes), np.uint32)
        for view, own_keys, own_centres in zip(self.views, keys, centres, strict=True):
            assignment.assign(*view, own_keys, own_centres)
        return self._with_consensus(centres, keys, _NO_CORES)

    def neighbour(self, solution: Solution, rng: np.random.Generator) -> Solution:
        """Make one of the moves that keep the number of clusters in range, each as likely."""
        clusters = solution.centres.shape[1]
        moves = [self.update]
        if clusters < self.most:
            moves.append(self.insert)
        if clusters > 2:
            moves.append(self.delete)
        kind, *draws = rng.random(1 + len(self.views)).tolist()
        return moves[int(kind * len(moves))](solution, draws)

    def update(self, solution: Solution, draws: Sequence[float]) -> Solution:
        """In each view, swap a centre for the nearest other gene. ``draws`` lie in [0, 1)."""
        centres, keys = solution.centres.copy(), solution.keys.copy()
        for at, (matrix, rows) in enumerate(self.views):
            own = centres[at]
            assignment.shift(matrix, rows, keys[at], own, int(draws[at] * len(own)))
        return self._with_consensus(centres, keys, solution.cores)

    def insert(self, solution: Solution, draws: Sequence[float]) -> Solution:
        """In each view, make another gene a centre."""
        views, clusters = solution.centres.shape
        centres, keys = np.empty((views, clusters + 1), np.int64), solution.keys.copy()
        centres[:, :-1] = solution.centres
        for at, (matrix, rows) in enumerate(self.views):
            rank = int(draws[at] * (self.n_genes - clusters))
            assignment.recruit(matrix, rows, keys[at], centres[at], rank)
        return self._with_consensus(centres, keys, solution.cores)

    def delete(self, solution: Solution, draws: Sequence[float]) -> Solution:
        """In each view, drop a centre."""
        centres, keys = solution.centres.copy(), solution.keys.copy()
        for at, (matrix, rows) in enumerate(self.views):
            own = centres[at]
            assignment.dismiss(matrix, rows, keys[at], own, int(draws[at] * len(own)))
        return self._with_consensus(centres[:, :-1].copy(), keys, solution.cores)

    def objectives(self, solution: Solution) -> dict[str, float]:
        """Return the three values to maximise. Centres should be far from the forced genes too."""
        clusters = len(solution.medoids)
        relevance, to_forced, between = total_and_spread(
            self.relevance, self._to_forced, *self.correlation, solution.medoids
        )
        pairs = clusters * (clusters - 1) / 2 + clusters * self._n_forced
        return {
            "snr": relevance / clusters,
            "distance": (between / FARTHEST + to_forced) / pairs,
            "agreement": solution.agreement,
        }

    def partition(self, solution: Solution) -> Partition:
        """Complete the consensus: a gene outside the cores joins the nearest medoid."""
        anchors, starts, members, _ = solution.cores
        labels = nearest_centres(self.mean_view, solution.medoids)
        labels[members] = np.repeat(np.arange(len(anchors)), np.diff(starts))
        return Partition(labels, solution.medoids)

    def silhouette(self, partition: Partition) -> float:
        """Measured in the mean of the views."""
        return silhouette(self.mean, partition.labels, partition.sizes)

    def _with_consensus(self, centres: Ints, keys: Keys, earlier: Cores) -> Solution:
        agreed, agreement = assignment.compare_views(keys, centres.shape[1])
        cores, medoids = update_cores(self.mean, agreed, keys[0], centres[0], earlier)
        return Solution(centres, keys, cores, medoids, agreement)
