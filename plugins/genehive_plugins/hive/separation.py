"""A smooth fitness: how far apart a panel sets each pair of classes.

Two equally likely classes at Mahalanobis distance d are confused with a chance of at most
``0.5 / (1 + d² / 4)``, whatever their distributions. The score is one less twice
the mean of that bound over the pairs, so it rewards the gene that helps the closest classes.

A correlation r counts as ``t r + (1 - t) r³``, where the trust t grows with the samples. Weak ones,
mostly chance, nearly vanish, while two probes of one transcript still count as one gene. By Schur's
product theorem the result is a correlation matrix again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from itertools import combinations

import numpy as np
from scipy.special import softmax

from genehive.contracts import Fitness, Floats, InnerFold, Ints, Losses, Subset, Training
from genehive.method import Stage
from genehive.pipeline.prefiltering import best_first
from genehive_plugins.hive.discriminant import discriminant
from genehive_plugins.hive.moments import Moments

# Keeps the correlations of identical genes invertible.
_MOST_CORRELATION = 0.99
_BLOCK_CELLS = 1 << 18
_SHORTLIST = 300
_TEMPERATURES = np.geomspace(1000, 1, 37)


class Separation(Fitness):
    """Uses no classifier. Each gene costs ``size_penalty`` of the score."""

    objectives = ("separation",)
    unit_range = True
    repeatable = True

    def __init__(
        self,
        training: Training,
        classifier: Stage,
        *,
        size_penalty: float,
        variance_prior: float,
        correlation_prior: float,
    ) -> None:
        self.size_penalty = size_penalty
        self.variance_prior = variance_prior
        self.correlation_prior = correlation_prior
        self.X, self._y = training.X, training.labels
        self._start(np.arange(len(self.X)))

    def on_samples(self, rows: Ints) -> Separation:
        other = copy(self)
        other._start(rows)
        return other

    def shortlist(self, n_genes: int, count: int) -> Ints:
        """Return the genes that rank best for some pair of classes, leaving out those of no use."""
        centres = self._centres[:, :n_genes]
        wanted = min(n_genes, max(_SHORTLIST, 2 * count))
        best_ranks = np.full(n_genes, wanted)
        for first, second in combinations(centres, 2):
            gaps = np.abs(first - second)
            bar = np.partition(gaps, -wanted)[-wanted]
            top = np.flatnonzero((gaps >= bar) & (gaps > 0))
            top = top[best_first(gaps[top])]
            best_ranks[top] = np.minimum(best_ranks[top], np.arange(len(top)))
        ranked = np.flatnonzero(best_ranks < wanted)
        ranked = ranked[np.argsort(best_ranks[ranked], kind="stable")[:wanted]]
        return ranked if len(ranked) else np.zeros(1, np.int64)

    def held_out_losses(self, folds: Sequence[InnerFold], sizes: Sequence[int]) -> Losses:
        """Brier scores of the discriminant, each size at the temperature that suits it best."""
        y, priors = self._y, (self.variance_prior, self.correlation_prior)
        likelihoods = np.full((len(sizes), len(y), y.max() + 1), -np.inf)
        for train, test, genes in folds:
            classes, codes = np.unique(y[train], return_inverse=True)
            seen, unseen = self.X[np.ix_(train, genes)], self.X[np.ix_(test, genes)]
            for answers, size in zip(likelihoods, sizes, strict=True):
                weights, offsets = discriminant(seen[:, :size], codes, *priors)
                answers[test[:, None], classes] = unseen[:, :size] @ weights.T + offsets
        # A sample says nothing about a model that never saw its class.
        judged = np.isfinite(likelihoods[0, np.arange(len(y)), y])
        truth = y[judged]
        shares = 1 / np.bincount(truth)[truth]
        shares = shares / (shares.sum() or 1.0)
        return Losses(
            np.array([_brier(each, truth, shares) for each in likelihoods[:, judged]]), shares
        )

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        by_size = defaultdict(list)
        for position, subset in enumerate(subsets):
            by_size[len(subset)].append(position)
        scores = np.empty(len(subsets))
        for size, positions in by_size.items():
            step = max(1, _BLOCK_CELLS // (size * max(size, len(self.X), len(self._first))))
            for start in range(0, len(positions), step):
                batch = positions[start : start + step]
                panels = np.array([subsets[position] for position in batch])
                scores[batch] = self._worth(self._distances(panels), size)
        return scores

    def additions(self, base: Subset, genes: Ints) -> Floats:
        wanted = np.concatenate([np.array(base, np.int64), genes])
        if (self._places[wanted] < 0).any():
            self._focus(np.unique(wanted))
        elif not set(self._held).issubset(base):
            self._clear()
        for gene in sorted(set(base).difference(self._held)):
            self._hold(gene)
        scores = np.empty(len(genes))
        step = max(1, _BLOCK_CELLS // max(1, len(self._first)))
        for start in range(0, len(genes), step):
            block = self._places[genes[start : start + step]]
            news = self._news.take(block, axis=1) / np.sqrt(self._unexplained[block])
            distances = np.square(news[self._first] - news[self._second])
            distances += self._held_distances[:, None]
            scores[start : start + step] = self._worth(distances, len(base) + 1)
        return scores

    def _start(self, rows: Ints) -> None:
        y = np.unique(self._y[rows], return_inverse=True)[1]
        self._rows = rows
        self.moments = moments = Moments.of(self.X, y, self.variance_prior, rows)
        self._centres = moments.centres()
        self._trust = moments.trust(self.correlation_prior)
        self._first, self._second = np.triu_indices(len(self._centres), 1)
        self._focus(np.empty(0, np.int64))

    def _focus(self, genes: Ints) -> None:
        """Have ``additions`` keep track of these genes alone, each at its entry of ``_places``."""
        self._places = np.full(self.X.shape[1], -1)
        self._places[genes] = np.arange(len(genes))
        self._tracked = self.moments.take(genes)
        self._values = self.X[np.ix_(self._rows, genes)]
        self._clear()

    def _clear(self) -> None:
        """Empty the panel that ``additions`` builds on.

        ``_factor`` has a row of the Cholesky factor for each held gene. ``_news`` and
        ``_unexplained`` are what the held genes leave of each gene's centres and variance.
        """
        self._held: list[int] = []
        self._held_distances = np.zeros(len(self._first))
        self._factor = np.empty((0, self._values.shape[1]))
        self._news = self._tracked.centres()
        self._unexplained = np.ones(self._values.shape[1])

    def _hold(self, gene: int) -> None:
        X, moments, count = self._values, self._tracked, len(self._held)
        self._held.append(gene)
        gene = self._places[gene]
        # A residual sums to zero in each class, so the other genes need no centring.
        residual = (X[:, gene] - moments.means[moments.y, gene]) * moments.weights
        correlations = residual @ X / (moments.spreads[gene] * moments.spreads)
        explained = self._factor[:count, gene] @ self._factor[:count]
        spread = np.sqrt(self._unexplained[gene])
        row = (self._believed(correlations) - explained) / spread
        step = self._news[:, gene] / spread
        if count == len(self._factor):
            self._factor = np.vstack([self._factor, np.empty((count + 8, len(row)))])
        self._factor[count] = row
        self._held_distances += np.square(step[self._first] - step[self._second])
        self._news -= step[:, None] * row
        self._unexplained -= row * row
        np.maximum(self._unexplained, 1 - _MOST_CORRELATION, out=self._unexplained)

    def _distances(self, panels: Ints) -> Floats:
        """Return squared distances, pairs by panels, for panels of one size."""
        genes, diagonal = panels.ravel(), np.arange(panels.shape[1])
        residuals = self.moments.take(genes).residuals(self.X[np.ix_(self._rows, genes)])
        residuals = residuals.T.reshape(*panels.shape, -1)
        correlations = self._believed(residuals @ residuals.mT)
        correlations[:, diagonal, diagonal] = 1
        centres = self._centres.T[panels]
        products = centres.mT @ np.linalg.solve(correlations, centres)
        first, second = self._first, self._second
        lengths = products[:, first, first] + products[:, second, second]
        return (lengths - 2 * products[:, first, second]).T

    def _believed(self, correlations: Floats) -> Floats:
        shares = self._trust + (1 - self._trust) * correlations * correlations
        return _MOST_CORRELATION * shares * correlations

    def _worth(self, distances: Floats, size: int) -> Floats:
        apart = (distances / (4 + distances)).sum(axis=0) / max(1, len(distances))
        return apart * (1 - self.size_penalty) ** size


def _brier(likelihoods: Floats, y: Ints, weights: Floats) -> Floats:
    probabilities = softmax(likelihoods.T / _TEMPERATURES[:, None, None], axis=1)
    losses = np.square(probabilities).sum(axis=1) - 2 * probabilities[:, y, np.arange(len(y))] + 1
    return losses[(losses @ weights).argmin()]
