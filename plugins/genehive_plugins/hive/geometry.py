"""How far apart the classes lie in any panel, for one set of samples.

A correlation r counts as ``t r + (1 - t) r³``, where the trust t grows with the samples. Weak ones,
mostly chance, nearly vanish, while two probes of one transcript still count as one gene. By Schur's
product theorem the result is a correlation matrix again.

A panel that has to normalise itself, and to work in other laboratories, meets three more sources
of variance: a sample's unknown level, each probe's unknown offset and, for logarithms, another
dynamic range. Each adds a diagonal or rank-one term, so forward selection costs the same.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from genehive.contracts import Floats, Ints, Subset
from genehive_plugins.hive.moments import Moments, thinned

# Keeps the correlations of identical genes invertible.
_MOST_CORRELATION = 0.99
# In typical variances. With an infinite one, no gene would be worth anything by itself.
_LEVEL_VARIANCE = 10
_SAMPLES_FOR_CORRELATIONS = 1000
_SHORTLIST, _MARKERS_TO_A_STEADY_GENE = 300, 5


@dataclass(frozen=True)
class Geometry:
    """Class centres and covariance, in units of each gene's whole standard deviation.

    Parameters
    ----------
    X, rows
        The matrix, and the samples of it that were measured.
    shares
        The part of each gene's standard deviation that was seen among those samples.
    loadings
        Sources by genes: how each source that genes have in common moves them. The first, if
        there are any, is the sample's level.
    """

    X: Floats
    rows: Ints
    moments: Moments
    trust: float
    centres: Floats
    shares: Floats
    loadings: Floats

    @classmethod
    def plain(cls, X: Floats, rows: Ints, moments: Moments, *, prior: float) -> Geometry:
        centres = (moments.means - moments.means[0]) / moments.scales
        ones, nothing = np.ones(X.shape[1]), np.empty((0, X.shape[1]))
        return cls(X, rows, moments, moments.trust(prior), centres, ones, nothing)

    def level_free(self, *, bent: bool, offset_variance: float, range_variance: float) -> Geometry:
        """Add what a panel cannot know. With many classes it has few genes to spare for that."""
        moments, contrasts = self.moments, max(1, len(self.centres) - 1)
        offset = offset_variance * moments.typical / contrasts
        scales = np.sqrt(np.square(moments.scales) + offset)
        sources = [
            np.sqrt(_LEVEL_VARIANCE * (moments.typical + offset)) * follows_level(moments, bent)
        ]
        if not bent:
            profile = moments.means.mean(axis=0)
            sources.append(np.sqrt(range_variance / contrasts) * (profile - profile.mean()))
        shares = moments.scales / scales
        return replace(
            self, centres=self.centres * shares, shares=shares, loadings=sources / scales
        )

    def residuals(self, genes: Ints) -> Floats:
        """Return columns whose products with each other are within-class correlations."""
        cells, y, roots = self._sample
        residuals = self.X.take(cells + genes)
        residuals -= self.moments.means[:, genes][y]
        residuals *= roots
        lengths = np.sqrt(np.einsum("sg,sg->g", residuals, residuals))
        varies = np.isfinite(self.moments.spreads[genes]) & (lengths > 0)
        residuals *= varies / np.where(varies, lengths, 1.0)
        return residuals

    @cached_property
    def _sample(self) -> tuple[Ints, Ints, Floats]:
        """Where the rows that correlations come from start, their classes, and their weights."""
        kept = thinned(self.moments.y, _SAMPLES_FOR_CORRELATIONS)
        y = self.moments.y[kept]
        return self.rows[kept, None] * self.X.shape[1], y, 1 / np.sqrt(np.bincount(y)[y, None])

    def believed(self, correlations: Floats) -> Floats:
        shares = self.trust + (1 - self.trust) * correlations * correlations
        return _MOST_CORRELATION * shares * correlations

    def distances(self, panels: Ints) -> Floats:
        """Return squared distances, pairs of classes by panels, for panels of one size."""
        genes, diagonal = panels.ravel(), np.arange(panels.shape[1])
        residuals = self.residuals(genes)
        residuals = residuals.T.reshape(*panels.shape, len(residuals))
        shares, loadings = self.shares[panels][..., None], self.loadings.T[panels]
        covariances = self.believed(residuals @ residuals.mT) * shares * shares.mT
        covariances[:, diagonal, diagonal] = 1
        centres = self.centres.T[panels]
        products = centres.mT @ np.linalg.solve(covariances + loadings @ loadings.mT, centres)
        first, second = np.triu_indices(len(self.centres), 1)
        lengths = products[:, first, first] + products[:, second, second]
        return (lengths - 2 * products[:, first, second]).T

    def shortlist(self, n_genes: int, count: int) -> Ints:
        """Return the genes that rank best for some pair of classes, leaving out those of no use.

        Where the level is unknown, genes are wanted from both directions, and steady ones too.
        """
        wanted = min(n_genes, max(_SHORTLIST, 2 * count))
        centres, best_ranks = self.centres[:, :n_genes], np.full(n_genes, wanted)

        def enter(merits: Floats, stride: int = 1) -> None:
            bar = max(np.partition(merits, -wanted)[-wanted], np.finfo(float).tiny)
            top = np.flatnonzero(merits >= bar)
            top = top[np.argsort(-merits[top], kind="stable")]
            best_ranks[top] = np.minimum(best_ranks[top], stride * np.arange(len(top)))

        for first, second in combinations(centres, 2):
            gaps = first - second
            for merits in (gaps, -gaps) if len(self.loadings) else (np.abs(gaps),):
                enter(merits)
        if len(self.loadings):
            profile = self.moments.means[:, :n_genes].mean(axis=0)
            usable = np.isfinite(self.moments.spreads[:n_genes]) & (profile >= profile.mean())
            enter(self.loadings[0, :n_genes] * usable, _MARKERS_TO_A_STEADY_GENE)
        ranked = np.flatnonzero(best_ranks < wanted)
        ranked = ranked[np.argsort(best_ranks[ranked], kind="stable")[:wanted]]
        return ranked if len(ranked) else np.zeros(1, np.int64)


class Growth:
    """A panel that grows from a pool, with what its genes leave unexplained of each of the others.

    It is a Cholesky factorisation, a row at a time.
    """

    def __init__(self, geometry: Geometry, pool: Ints) -> None:
        self._geometry = geometry
        self._places = np.full(geometry.X.shape[1], -1)
        self._places[pool] = np.arange(len(pool))
        self._residuals = geometry.residuals(pool)
        self._centres, self._shares = geometry.centres[:, pool], geometry.shares[pool]
        self._loadings = geometry.loadings[:, pool]
        self._first, self._second = np.triu_indices(len(self._centres), 1)
        self._clear()

    def covers(self, genes: Ints) -> bool:
        return bool((self._places[genes] >= 0).all())

    def hold(self, panel: Subset) -> None:
        """Make this the panel, keeping what was worked out for a part of it."""
        if not set(self._held).issubset(panel):
            self._clear()
        for gene in sorted(set(panel).difference(self._held)):
            self._add(gene)

    def distances_with(self, genes: Ints) -> Floats:
        """Return squared distances, pairs of classes by genes, were each gene added alone."""
        places = self._places[genes]
        news = self._news.take(places, axis=1) / np.sqrt(self._unexplained[places])
        return np.square(news[self._first] - news[self._second]) + self._distances[:, None]

    def _clear(self) -> None:
        self._held: list[int] = []
        self._distances = np.zeros(len(self._first))
        self._factor = np.empty((0, len(self._shares)))
        self._news = self._centres.copy()
        self._unexplained = 1 + np.square(self._loadings).sum(axis=0)

    def _add(self, gene: int) -> None:
        count = len(self._held)
        self._held.append(gene)
        at = self._places[gene]
        correlations = self._residuals[:, at] @ self._residuals
        row = self._geometry.believed(correlations) * (self._shares[at] * self._shares)
        factor = self._factor[:count]
        row += self._loadings[:, at] @ self._loadings - factor[:, at] @ factor
        spread = np.sqrt(self._unexplained[at])
        row /= spread
        step = self._news[:, at] / spread
        if count == len(self._factor):
            self._factor = np.vstack([self._factor, np.empty((count + 8, len(row)))])
        self._factor[count] = row
        self._distances += np.square(step[self._first] - step[self._second])
        self._news -= step[:, None] * row
        self._unexplained -= row * row
        np.maximum(self._unexplained, 1 - _MOST_CORRELATION, out=self._unexplained)


def follows_level(moments: Moments, bent: bool) -> Floats:
    """Return how far each gene moves with the level: fully, unless it is in the background."""
    follows = np.tanh(moments.means).mean(axis=0) if bent else np.ones(len(moments.scales))
    return follows * (np.isfinite(moments.spreads) | (np.ptp(moments.means, axis=0) > 0))
