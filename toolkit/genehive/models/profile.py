"""What training samples look like beyond the panel, for files that have further genes.

Another tissue gives itself away by a few genes that are bright in it and dark in all of training.
That is read from ranks within the sample, which no change of unit moves.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from genehive.arrays import gene_means
from genehive.contracts import Bools, Floats, Ints
from genehive.models.centroids import logs_of
from genehive.values import match_quantiles, mean_quantiles

FEWEST_GENES, MOST_GENES = 200, 4000
# More samples would hardly change the profile, and ranking them is most of the check's cost.
MOST_SAMPLES = 80
# Ranks are raised to this power, since those of dark genes are mostly noise.
_RANK_POWER = 4
# Added to each gene's variance, as a share of the median gene's.
_VARIANCE_FLOOR = 0.3
# Control probes lie together in a file and differ between laboratories: the worst part is left out.
_PARTS = 10
_DECILES = np.arange(1, 10) / 10
_BLOCK_CELLS = 1 << 15
_TINY = 1e-6


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The ``means`` and ``spreads`` of some ``columns``' heights: their ranks, raised to a power.

    Parameters
    ----------
    typical
        A typical sample's values, if the model is sensitive to their scale.
    bend
        With ``typical``: intensities are taken as ``asinh(x / bend)``. None for logarithms.
    """

    columns: Ints
    means: Floats
    spreads: Floats
    typical: Floats | None = None
    bend: float | None = None

    @classmethod
    def fit(cls, X: Floats, columns: Ints, *, linear: bool, has_level: bool) -> tuple[Self, Floats]:
        """Return the profile of ``X``, and its samples' ``measures``, each left out in turn."""
        heights = match_quantiles(X, ladder(X.shape[1]))
        means, count = gene_means(heights), len(X)
        gaps = np.nan_to_num((heights - means).astype(np.float32), copy=False)
        squares = np.square(gaps)
        totals = squares.sum(axis=0)
        floor = _VARIANCE_FLOOR * float(np.median(totals)) / count + _TINY
        typical = match_quantiles(means[None], mean_quantiles(X))[0] if has_level else None
        profile = cls(
            columns=columns,
            means=means,
            spreads=np.sqrt(totals / count + floor, dtype=np.float64),
            typical=typical,
            bend=bend_of(typical) if linear and typical is not None else None,
        )
        grown = count / (count - 1)
        others = (totals - grown * squares).clip(0) / (count - 1) + floor
        flares = _flares(grown * gaps / np.sqrt(others))
        shifts = np.zeros(count)
        for row in np.flatnonzero(~np.isnan(X).all(axis=1) & has_level):
            known = ~np.isnan(X[row])
            shifts[row] = profile.shifts(X[[row]][:, known], known)[0]
        return profile, np.column_stack([flares, shifts])

    def measures(self, X: Floats) -> Floats:
        """Return how far each sample's genes flare up, and how far its scale is shifted.

        Both are 0 for a sample that lacks most of the genes.
        """
        found = np.zeros((len(X), 2))
        for start in range(0, len(X), size := max(1, _BLOCK_CELLS // len(self.columns))):
            block = X[start : start + size].take(self.columns, axis=1)
            gaps = np.isnan(block).sum(axis=1)
            whole = np.flatnonzero(gaps == 0)
            found[start + whole] = self._measured(block[whole], np.ones(block.shape[1], bool))
            for row in np.flatnonzero((gaps > 0) & (2 * gaps <= block.shape[1])):
                found[start + row] = self._measured(block[[row]], ~np.isnan(block[row]))
        return found

    def shifts(self, X: Floats, known: Bools) -> Floats:
        """Return how far samples' deciles are from the typical ones, as a share of their span.

        ``X`` has the ``known`` genes only.
        """
        if self.typical is None:
            return np.zeros(len(X))
        deciles = (_DECILES * X.shape[1]).astype(np.int64)
        ours, usual = (
            logs_of(np.sort(each)[..., deciles], self.bend) for each in (X, self.typical[known])
        )
        return np.abs(ours - usual).mean(axis=1) / ((usual[-1] - usual[0]) or np.inf)

    def _measured(self, X: Floats, known: Bools) -> Floats:
        rungs = ladder(len(known))
        if not known.all():
            # Absent genes are seldom a random few, so the rest keep their usual heights.
            X, rungs = X[:, known], rungs[known[self._order]]
        gaps = (_heights(X, rungs) - self.means[known]) / self.spreads[known]
        return np.column_stack([_flares(gaps), self.shifts(X, known)])

    @cached_property
    def _order(self) -> Ints:
        return self.means.argsort(kind="stable")


def ladder(n_genes: int) -> Floats:
    """Return the heights of a sample's genes, from the darkest up."""
    return np.linspace(0, 1, n_genes) ** _RANK_POWER


def evenly(count: int, most: int) -> Ints:
    """Return up to ``most`` places among ``count``, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def bend_of(typical: Floats) -> float:
    return float(np.median(np.abs(typical))) + _TINY


def _heights(X: Floats, rungs: Floats) -> Floats:
    """As ``match_quantiles``, for samples without gaps and all at once."""
    order, places = X.argsort(axis=1), np.arange(X.shape[1], dtype=np.int32)
    ordered, heights = np.take_along_axis(X, order, axis=1), np.empty(X.shape)
    if (ties := ordered[:, 1:] == ordered[:, :-1]).any():
        firsts = np.maximum.accumulate(places * ~np.pad(ties, ((0, 0), (1, 0))), axis=1)
        backward = np.maximum.accumulate(places * ~np.pad(ties[:, ::-1], ((0, 0), (1, 0))), axis=1)
        halves = np.interp(np.arange(2 * len(rungs) - 1) / 2, places, rungs)
        rungs = halves.take(firsts + places[-1] - backward[:, ::-1])
    np.put_along_axis(heights, order, rungs, axis=1)
    return heights


def _flares(gaps: Floats) -> Floats:
    """Return the fourth-power mean of the standardised rises, which the largest few decide."""
    rises = np.square(np.square(gaps[:, : gaps.shape[1] // _PARTS * _PARTS].clip(0)))
    parts = np.sort(rises.reshape(len(gaps), _PARTS, gaps.shape[1] // _PARTS).mean(axis=2), axis=1)
    return parts[:, :-1].mean(axis=1) ** 0.25
