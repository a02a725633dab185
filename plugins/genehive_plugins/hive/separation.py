"""How far apart a panel puts the classes, as a smooth score.

Each pair of classes at a Mahalanobis distance d counts d² / (4 + d²), which is one less twice a
bound on its error. The score flattens as a pair moves apart, so the next gene goes to the closest.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import ClassVar

import numpy as np

from genehive.contracts import Fitness, Floats, InnerFold, Ints, Losses, Subset, Training
from genehive.method import Stage
from genehive.outcomes.sums import Sums
from genehive_plugins.hive.adjustment import Adjustment, on_one_scale
from genehive_plugins.hive.batches import BATCH_CELLS, panels_by_size
from genehive_plugins.hive.geometry import Geometry, Growth, follows_level
from genehive_plugins.hive.held_out import brier_losses, length_that_holds_up, log_likelihoods
from genehive_plugins.hive.moments import Moments
from genehive_plugins.hive.roles import Evidence, drifts, weigh


class Separation(Fitness):
    """Uses no classifier. Each gene costs ``size_penalty`` of the score.

    After a step that leaves each sample's level to the panel, the score allows for that.
    """

    objectives: ClassVar[tuple[str, ...]] = ("separation",)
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
        offset_variance: float,
        range_variance: float,
    ) -> None:
        self._size_penalty = size_penalty
        self._variance_prior, self._correlation_prior = variance_prior, correlation_prior
        self._offset_variance, self._range_variance = offset_variance, range_variance
        self._levels, self._bent = training.levels, training.bent
        self._y, self._agreement = training.labels, np.ones(1)
        # Covariates are in every subset, so they are dealt with once, and then passed over.
        self._n_genes = training.X.shape[1] - training.n_covariates
        X, covariates = np.hsplit(training.X, [self._n_genes])
        if training.cohorts is not None:
            X, self._agreement = on_one_scale(X, self._y, training.cohorts)
        adjustment = Adjustment.of(self._y, covariates, training.cohorts)
        self._X = np.ascontiguousarray(adjustment.applied(X)[0])
        if self._levels is not None:
            self._levels = adjustment.applied(self._levels[:, None])[0][:, 0]
        self._covariates, self._covariate_centres = adjustment.whitened()
        self._rows = np.arange(len(X))
        self._sums: Sums | None = None
        self._growth: Growth | None = None

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        subsets = [self._genes_of(subset) for subset in subsets]
        scores = np.empty(len(subsets))
        for batch, panels in panels_by_size(subsets, max(len(self._rows), len(self._head_start))):
            scores[batch] = self._worth(self._geometry.distances(panels), panels.shape[1])
        return scores

    def additions(self, base: Subset, genes: Ints) -> Floats:
        base = self._genes_of(base)
        wanted = np.concatenate([np.array(base, np.int64), genes])
        if self._growth is None or not self._growth.covers(wanted):
            self._growth = Growth(self._geometry, np.unique(wanted))
        self._growth.hold(base)
        scores = np.empty(len(genes))
        step = max(1, BATCH_CELLS // max(1, len(self._head_start)))
        for start in range(0, len(genes), step):
            distances = self._growth.distances_with(genes[start : start + step])
            scores[start : start + step] = self._worth(distances, len(base) + 1)
        return scores

    def shortlist(self, n_genes: int, count: int) -> Ints:
        return self._geometry.shortlist(n_genes, count)

    def on_splits(self, splits: Sequence[tuple[Ints, Ints]]) -> Iterator[Separation]:
        """One pass over the matrix serves every split, and the whole set of samples too."""
        parts = Sums.of_parts(self._X, self._y, [test for _, test in splits])
        if parts:
            self._sums = self._sums or Sums.total(parts)
        return (
            self._on(train, Sums.total(parts[:at] + parts[at + 1 :]))
            for at, (train, _) in enumerate(splits)
        )

    def real_length(self, ranking: Sequence[int], folds: Sequence[InnerFold]) -> int:
        return length_that_holds_up(self._X, self._y, folds, self._drifts)

    def proven(self, genes: Sequence[int]) -> Subset:
        return tuple(compress(genes, self._weigh(genes).proven)) if genes else ()

    def held_out_losses(self, folds: Sequence[InnerFold], sizes: Sequence[int]) -> Losses:
        """Brier scores of the discriminant, each size at the temperature that suits it best."""
        y, centres = self._y, self._covariate_centres
        clinical = self._covariates @ centres.T - 0.5 * np.square(centres).sum(axis=1)
        likelihoods = np.full((len(sizes), *clinical.shape), -np.inf)
        counts = np.array(sizes) - self._covariates.shape[1]
        for train, test, columns in folds:
            genes = columns[columns < self._n_genes]
            classes, codes = np.unique(y[train], return_inverse=True)
            panel = self._X[:, genes]
            moments = Moments.of(panel[train], codes, self._variance_prior)
            by_size = log_likelihoods(
                moments,
                moments.correlations(panel[train], self._correlation_prior),
                panel[test],
                level=None if self._levels is None else follows_level(moments, self._bent),
            )
            likelihoods[:, test[:, None], classes] = by_size[np.minimum(counts, len(genes))]
        return brier_losses(likelihoods + clinical, y)

    def references(self, subset: Subset) -> Subset:
        if self._levels is None:
            return ()
        genes = self._genes_of(subset)
        return tuple(compress(genes, self._weigh(genes).references))

    def _weigh(self, genes: Sequence[int]) -> Evidence:
        return weigh(genes, self._geometry.moments, self._drifts)

    def _genes_of(self, subset: Subset) -> Subset:
        if not self._covariates.shape[1]:
            return subset
        return tuple(gene for gene in subset if gene < self._n_genes)

    def _on(self, rows: Ints, sums: Sums) -> Separation:
        other = copy(self)
        other._rows, other._sums, other._growth = rows, sums, None
        for worked_out in ("_geometry", "_drifts", "_head_start"):
            vars(other).pop(worked_out, None)
        return other

    @cached_property
    def _geometry(self) -> Geometry:
        sums = self._sums or Sums.of(self._X, self._y, self._rows)
        moments = Moments.from_sums(sums, self._y[self._rows], self._variance_prior)
        geometry = Geometry.plain(self._X, self._rows, moments, prior=self._correlation_prior)
        geometry = replace(geometry, centres=geometry.centres * self._agreement)
        if self._levels is None:
            return geometry
        return geometry.level_free(
            bent=self._bent,
            offset_variance=self._offset_variance,
            range_variance=self._range_variance,
        )

    @cached_property
    def _drifts(self) -> Floats:
        moments = self._geometry.moments
        levels = np.zeros(len(self._y)) if self._levels is None else self._levels
        return drifts(moments, levels[self._rows], follows_level(moments, self._bent))

    @cached_property
    def _head_start(self) -> Floats:
        """The squared distance between each pair of classes in the covariates alone."""
        centres = self._covariate_centres[np.unique(self._y[self._rows])]
        first, second = np.triu_indices(len(centres), 1)
        return np.square(centres[first] - centres[second]).sum(axis=1, keepdims=True)

    def _worth(self, distances: Floats, size: int) -> Floats:
        distances = distances + self._head_start
        apart = (distances / (4 + distances)).sum(axis=0) / max(1, len(distances))
        return apart * (1 - self._size_penalty) ** size


class SeparationSize(Separation):
    """Separation and the number of genes as two objectives. ``size_penalty`` picks from a front."""

    objectives = ("separation", "size")
    maximize = (True, False)
    unit_range = repeatable = False

    def __init__(
        self, training: Training, classifier: Stage, *, size_penalty: float, **options: float
    ) -> None:
        super().__init__(training, classifier, size_penalty=0.0, **options)
        self._kept_per_gene = 1 - size_penalty

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        return np.column_stack(
            [super().score(subsets), [len(self._genes_of(subset)) for subset in subsets]]
        )

    def additions(self, base: Subset, genes: Ints) -> None:  # type: ignore[override]
        return None

    def choose(self, front: Floats) -> int:
        return int(np.argmax(front[:, 0] * self._kept_per_gene ** front[:, 1]))
