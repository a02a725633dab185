"""A smooth fitness: the share of the consensus risk that a panel explains.

Each gene is taken to carry some noise of its own, so a second gene of one process is worth having.
If the panel has to normalise itself, the sample's level is one more source of variance, which
only genes of both directions, or a steady one, can cancel.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from genehive.contracts import Fitness, Floats, InnerFold, Ints, Losses, Subset, Training
from genehive.method import Stage
from genehive.pipeline.prefiltering import top_genes
from genehive_plugins.hive.batches import panels_by_size
from genehive_plugins.survival.consensus import Consensus, consult
from genehive_plugins.survival.fronts import WithSize

# In typical variances. With an infinite one, no gene would be worth anything by itself.
_LEVEL_VARIANCE = 3.0
_EACH_WAY, _STEADY = 150, 30
# z-scores: below the first a gene shows nothing, and above the second a drop is beyond doubt.
_SHOWN, _CLEAR_DROP = 2.0, 3.0
_FEWEST_RIVALS = 20
_UNRELATED = 0.2


class Prognosis(Fitness):
    """Uses no classifier. Each gene costs ``size_penalty`` of the score."""

    objectives = ("prognosis",)
    unit_range = True
    repeatable = True

    def __init__(
        self,
        training: Training,
        classifier: Stage,
        *,
        size_penalty: float,
        noise_prior: float,
        offset_variance: float,
    ) -> None:
        self._training, self._kept_per_gene = training, 1 - size_penalty
        self._noise_prior, self._offset_variance = noise_prior, offset_variance
        self._growth: _Growth | None = None

    @cached_property
    def _consensus(self) -> Consensus:
        return consult(self._training, [np.arange(len(self._training.X))])[0]

    @cached_property
    def _scales(self) -> Floats:
        """Put each gene in units of its spread with its noise. Covariates come out as nothing."""
        consensus, variances = self._consensus, self._consensus.variances
        noise = variances * self._noise_prior / max(1, consensus.events)
        whole = variances + noise + self._offset_variance * consensus.typical
        return 1 / np.sqrt(np.where(variances > 0, whole, np.inf))

    @cached_property
    def _pulls(self) -> Floats:
        return self._consensus.covariances * self._scales

    @cached_property
    def _levels(self) -> Floats:
        if self._training.levels is None:
            return 0 * self._scales
        # In the background of an asinh, a gene does not follow the level.
        follows = np.tanh(self._consensus.means) if self._training.bent else 1.0
        return np.sqrt(_LEVEL_VARIANCE * self._consensus.typical) * follows * self._scales

    def on_splits(self, splits: Sequence[tuple[Ints, Ints]]) -> Iterator[Fitness]:
        """The same passes over the matrix serve every split, and the whole set of samples too."""
        row_sets = [np.arange(len(self._training.X)), *(train for train, _ in splits)]
        self._consensus, *others = consult(self._training, row_sets)
        return map(self._with, others)

    def _with(self, consensus: Consensus) -> Fitness:
        other = copy(self)
        other._consensus, other._growth = consensus, None
        for worked_out in ("_scales", "_pulls", "_levels"):
            vars(other).pop(worked_out, None)
        return other

    def shortlist(self, n_genes: int, count: int) -> Ints:
        pulls, means = self._pulls[:n_genes], self._consensus.means[:n_genes]
        wanted = min(n_genes, max(_EACH_WAY, count))
        steady = top_genes(self._levels[:n_genes] * (means >= means.mean()), min(n_genes, _STEADY))
        genes = np.unique([*top_genes(pulls, wanted), *top_genes(-pulls, wanted), *steady])
        varying = genes[self._scales[genes] > 0]
        return varying if len(varying) else genes[:1]

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        scores = np.empty(len(subsets))
        for batch, panels in panels_by_size(subsets, len(self._consensus.rows)):
            pulls = self._pulls[panels][..., None]
            explained = pulls.mT @ np.linalg.solve(self._covariances(panels), pulls)
            scores[batch] = self._worth(explained.ravel(), panels.shape[1])
        return scores

    def additions(self, base: Subset, genes: Ints) -> Floats:
        wanted = np.concatenate([np.array(base, np.int64), genes])
        if not (self._growth and self._growth.leads_to(base, wanted)):
            pool = np.unique(wanted)
            self._growth = _Growth(pool, self._values(pool), self._pulls, self._levels)
        return self._worth(self._growth.explained_with(base, genes), len(base) + 1)

    def real_length(self, ranking: Sequence[int], folds: Sequence[InnerFold]) -> int:
        """Cut only where the genes' held-out effects clearly drop to nothing.

        Where each is weak, as is usual, none can be shown to be real, but more of them do better.
        """
        length = min(len(fold.genes) for fold in folds)
        effects = np.zeros(length)
        for train, test, genes in folds:
            values = self._consensus.values(genes[:length])
            values /= np.where(self._scales[genes[:length]] > 0, values.std(axis=0), np.inf)
            products = values * self._consensus.surprises[:, None]
            effects += np.sign(products[train].sum(axis=0)) * products[test].sum(axis=0)
        before = np.arange(1, length)
        heads, after = effects.cumsum()[:-1], length - before
        tails = effects.sum() - heads
        drops = (heads / before - tails / after) / np.sqrt(1 / before + 1 / after)
        drops[tails / np.sqrt(after) > _SHOWN] = 0
        if drops.max(initial=0) < _CLEAR_DROP:
            return len(ranking)
        return max(int(before[drops.argmax()]), self._last_to_stand_out(ranking))

    def _last_to_stand_out(self, ranking: Sequence[int]) -> int:
        """Return the place of the last gene that adds more than the luckiest of them all would."""
        known = self._consensus
        gains = np.square(known.surprises @ np.linalg.qr(known.values(np.array(ranking)))[0])
        freedom = len(known.rows) - np.arange(2, 2 + len(gains))
        left = known.surprises @ known.surprises - gains.cumsum()
        bar = chdtri(1, 1 / max(_FEWEST_RIVALS, len(known.variances)))
        return 1 + int(np.flatnonzero(gains * freedom > bar * left).max(initial=0))

    def held_out_losses(self, folds: Sequence[InnerFold], sizes: Sequence[int]) -> Losses:
        """Each sample's part in the correlation of held-out risks with surprises, negated."""
        surprises = self._consensus.surprises
        risks = np.zeros((len(sizes), len(self._training.X)))
        for train, test, genes in folds:
            values = self._values(genes)
            pulls = surprises[train] @ values[train]
            factor = np.linalg.cholesky(self._covariances(genes[None])[0])
            whitened = np.linalg.solve(factor, np.column_stack([pulls, values.T]))
            by_size = (whitened[:, :1] * whitened[:, 1:]).cumsum(axis=0)
            by_size = by_size[np.minimum(sizes, len(genes)) - 1]
            spreads = by_size[:, train].std(axis=1, keepdims=True)
            risks[:, test] = by_size[:, test] / np.where(spreads > 0, spreads, np.inf)
        weights = np.full(len(surprises), 1 / len(surprises))
        return Losses(-risks * surprises / (surprises.std() or 1.0), weights)

    def references(self, subset: Subset) -> Subset:
        known = self._consensus
        return tuple(
            gene
            for gene in subset
            if self._levels[gene]
            and abs(known.evidence[gene]) < _SHOWN
            and abs(known.covariances[gene]) < _UNRELATED * np.sqrt(known.variances[gene])
        )

    def _values(self, genes: Ints) -> Floats:
        """Columns whose products with each other are the genes' covariances."""
        values = self._consensus.values(genes)
        return np.multiply(values, self._scales[genes] / np.sqrt(len(values)), out=values)

    def _covariances(self, panels: Ints) -> Floats:
        genes, places = np.unique(panels, return_inverse=True)
        values = np.ascontiguousarray(self._values(genes).T)[places]
        covariances, diagonal = values @ values.mT, np.arange(panels.shape[1])
        covariances[:, diagonal, diagonal] = 1
        levels = self._levels[panels][..., None]
        return covariances + levels * levels.mT

    def _worth(self, explained: Floats, size: int) -> Floats:
        return explained * self._kept_per_gene ** (size - self._training.n_covariates)


class PrognosisSize(WithSize):
    single = Prognosis
    objectives = ("prognosis", "size")


class _Growth:
    """A panel that grows from a pool: a Cholesky factorisation, a row at a time."""

    def __init__(self, pool: Ints, values: Floats, pulls: Floats, levels: Floats) -> None:
        self._places = np.full(len(pulls), -1)
        self._places[pool] = np.arange(len(pool))
        self._values, self._pulls, self._levels = values, pulls[pool], levels[pool]
        self._unexplained = 1 + self._levels**2
        self._factor = np.empty((0, len(pool)))
        self._held: set[int] = set()
        self._explained = 0.0

    def leads_to(self, base: Subset, genes: Ints) -> bool:
        return self._held.issubset(base) and bool((self._places[genes] >= 0).all())

    def explained_with(self, base: Subset, genes: Ints) -> Floats:
        for gene in sorted(set(base) - self._held):
            self._add(self._places[gene])
        self._held.update(base)
        places = self._places[genes]
        return self._explained + self._pulls[places] ** 2 / self._unexplained[places]

    def _add(self, at: int) -> None:
        spread = np.sqrt(self._unexplained[at])
        row = self._values[:, at] @ self._values + self._levels[at] * self._levels
        row = (row - self._factor[:, at] @ self._factor) / spread
        step = self._pulls[at] / spread
        self._factor = np.vstack([self._factor, row])
        self._explained += step**2
        self._pulls -= step * row
        self._unexplained -= row**2
