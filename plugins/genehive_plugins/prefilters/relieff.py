"""ReliefF (Kononenko 1994): a gene scores by how it differs between near samples.

Every sample is a target, so nothing is random. Distances are Manhattan, over genes scaled by their
range. In a bootstrap a target counts once for each copy, and neighbours are distinct samples.
"""

import numpy as np
from scipy.spatial.distance import squareform

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints, Training
from genehive_plugins.prefilters.summary import gene_blocks, memberships


def relieff(training: Training, *, n_neighbors: int) -> Floats:
    return relieff_scores(training.X, training.labels, np.ones(len(training.X)), n_neighbors)


def neighbour_weights(y: Ints, copies: Floats, n_neighbors: int) -> tuple[Ints, Floats]:
    """Return, by class and target, how many neighbours count, and what each difference is worth.

    A hit counts against a gene. A miss counts for it, by its class's share of the other classes.
    """
    own = memberships(y)
    sizes = own @ copies
    taken = np.minimum(own.sum(axis=1, keepdims=True) - own, min(n_neighbors, len(y)))
    worth = np.where(own, -1.0, sizes[:, None] / np.maximum(sizes.sum() - sizes[y], 1))
    return taken, worth * (copies / copies.sum()) / np.maximum(taken, 1)


def relieff_scores(X: Floats, y: Ints, copies: Floats, n_neighbors: int) -> Floats:
    """Score every gene, with neighbours found over all of them."""
    n = len(X)
    span = np.ptp(X, axis=0)
    scale = 1 / np.where(span, span, np.inf)
    condensed = np.zeros(n * (n - 1) // 2)
    for block in gene_blocks(X):
        _add_distances(np.multiply(X[:, block], scale[block], order="C"), condensed)
    distances = squareform(condensed)
    np.fill_diagonal(distances, np.inf)
    pairs = np.zeros((n, n))
    for c, (taken, worth) in enumerate(
        zip(*neighbour_weights(y, copies, n_neighbors), strict=True)
    ):
        members = np.flatnonzero(y == c)
        nearness = distances[:, members].argsort(axis=1, kind="stable").argsort(axis=1)
        pairs[:, members] = (nearness < taken[:, None]) * worth[:, None]
    pairs += pairs.T
    scores = np.zeros(X.shape[1])
    for block in gene_blocks(X):
        _add_differences(np.multiply(X[:, block], scale[block], order="C"), pairs, scores[block])
    return scores


@kernel(fastmath={"reassoc"})
def _add_distances(X: Floats, condensed: Floats) -> None:
    pair = 0
    for i in range(len(X)):
        for j in range(i + 1, len(X)):
            distance = 0.0
            for gene in range(X.shape[1]):
                distance += abs(X[i, gene] - X[j, gene])
            condensed[pair] += distance
            pair += 1


@kernel()
def _add_differences(X: Floats, pairs: Floats, scores: Floats) -> None:
    for i in range(len(X)):
        for j in range(i):
            worth = pairs[i, j]
            if worth:
                for gene in range(X.shape[1]):
                    scores[gene] += worth * abs(X[i, gene] - X[j, gene])
