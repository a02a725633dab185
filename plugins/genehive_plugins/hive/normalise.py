"""Takes each sample's brightness or depth out of its values, in the end by the panel alone.

While genes are being chosen, the level is read from all of them. The chosen panel then reads it
from its own genes, so a model needs no others, and multiplying a sample's counts or intensities by
any number, or adding one to its logarithms, changes nothing.

Counts and intensities are divided by the level and put through ``asinh``, which is a logarithm for
bright genes and a straight line through the background. On the line, the noise of a shallow library
does not move a gene's mean, so no reads have to be thinned for depth to stay out of the calls.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from genehive.arrays import row_blocks
from genehive.contracts import Bools, Floats, Ints, Training, Transform
from genehive.values.kinds import some_samples
from genehive_plugins.hive.columns import are_unrelated, look_standardised, need_references
from genehive_plugins.hive.glance import (
    bend_at,
    constant_genes,
    known_means,
    one_read,
    unlogged,
)
from genehive_plugins.hive.moments import thinned

_SAMPLES_FOR_A_PANEL = 600
_FEWEST_TO_COMPARE = 2
_NO_SPREAD = 1e-9
_NAMED = "the reference genes"
# The line reaches at least this many reads, even in a shallow library.
_READS_ON_THE_LINE = 25
# A sample's spread across the panel is held between these quantiles of the training samples'.
_USUAL_SPREADS = (0.05, 0.95)


@dataclass(frozen=True)
class SelfNormalise(Transform):
    """Compares the ``yardstick`` genes of a sample with their ``usual`` values.

    Parameters
    ----------
    usual
        Each gene's mean, with the sign dropped unless the values are logarithms.
    fixed
        The genes that come out at one value: constant ones, and references that were named.
    bend
        Where the line turns into a logarithm. None if the values are logarithms already.
    log_base
        Set if counts come as ``log(1 + count)``.
    of_reads
        Whether the values come from sequencing reads, so that the level is a depth.
    pattern, spreads
        On a panel, each gene's mean result, and the least and most spread across the genes.
    units
        For columns that share no level, what each is divided by instead.
    by
        Which genes the model is to read the level from: the ``panel``, ``all``, or ``auto``.
    standardised
        Whether the genes seemed to have been standardised before they were read.
    """

    per_gene: ClassVar[bool] = False
    narrows: ClassVar[bool] = True
    usual: Floats
    yardstick: Bools
    fixed: Bools
    bend: float | None = None
    log_base: float | None = None
    of_reads: bool = False
    pattern: Floats | None = None
    spreads: Floats | None = None
    units: Floats | None = None
    standardised: bool = False
    by: str = "panel"

    @classmethod
    def fit(
        cls, training: Training, *, bend: float, by: str, reference: tuple[str, ...]
    ) -> SelfNormalise:
        X, kind, base = training.X, training.values.kind, training.values.log_base
        of_reads = training.values.of_reads
        linear = of_reads or kind == "intensity"
        some = unlogged(some_samples(X), base)
        usual = known_means(np.abs(some) if linear else some)
        none = np.zeros(X.shape[1], bool)
        step = cls(usual, none, none, bend_at(some, bend) if linear else None, base, of_reads)
        if by == "auto" and not training.level_free:
            by = "all"
        step = replace(step, by=by)
        if reference:
            named = np.isin(np.arange(len(none)), training.columns_of(reference, "reference gene"))
            step = replace(step, yardstick=named, fixed=named)
        elif kind == "discrete" or (training.max_genes == 1 and by != "all" and not of_reads):
            return step
        elif not of_reads and are_unrelated(training, step.transform):
            values = step.transform(X)
            spreads = np.sqrt(known_means(np.square(values - known_means(values))))
            return replace(step, units=np.where(constant_genes(X), 1.0, spreads))
        else:
            constant = constant_genes(X)
            # Scaling leaves a zero as it is.
            step = replace(step, yardstick=~constant, fixed=constant & ((usual > 0) | (not linear)))
        if not linear:
            return replace(step, standardised=look_standardised(some))
        even = some / step._levels(some)[:, None]
        least = _READS_ON_THE_LINE * one_read(even, by_length=kind == "tpm") if of_reads else 0.0
        return replace(step, bend=max(bend_at(even, bend), least))

    def applied(self, training: Training, *, overwrite: bool) -> Training:
        if self.of_reads and self.yardstick.any():
            # A floor would bend the line, and so let depth back in.
            training = replace(training, done=(*training.done, "detection"))
        if not self._by_all_genes or self.by == "all" or training.max_genes == 1:
            return super().applied(training, overwrite=overwrite)
        X = training.X if overwrite else np.empty(training.X.shape)
        levels, bent = np.empty(len(X)), self.bend is not None
        for rows in row_blocks(X):
            block = unlogged(training.X[rows], self.log_base)
            levels[rows] = self._levels(block)
            self._without(block, levels[rows], out=X[rows])
        return replace(training, X=X, levels=np.log(levels) if bent else levels, bent=bent)

    def narrowed(self, columns: Ints, n_genes: int, panel: Training) -> SelfNormalise | None:
        step = self.for_genes(columns, n_genes)
        if not self._by_all_genes:
            return step
        if self.by == "all":
            return None
        if len(panel.X) > _SAMPLES_FOR_A_PANEL and panel.y is not None:
            panel = panel.take_samples(thinned(panel.strata, _SAMPLES_FOR_A_PANEL))
        if step.yardstick.sum() < _FEWEST_TO_COMPARE:
            # Depth must not pass for a class, even at the price of reading every gene.
            return None if self.of_reads else replace(step, yardstick=np.zeros(len(columns), bool))
        if self.by == "auto" and panel.levels is not None:
            levels = panel.levels if self.bend is None else np.exp(panel.levels)
            if need_references(panel, step._without(unlogged(panel.X, self.log_base), levels)):
                return None
        pattern = known_means(values := step.transform(panel.X))
        step = replace(step, pattern=pattern)
        spreads = step._centred(values)[1]
        cohorts = np.zeros(len(spreads)) if panel.cohorts is None else panel.cohorts
        ranges = [np.quantile(spreads[cohorts == c], _USUAL_SPREADS) for c in np.unique(cohorts)]
        least, most = np.max(ranges, axis=0)[0], np.min(ranges, axis=0)[1]
        if least > most:
            least = most = np.sqrt(least * most)
        return replace(step, spreads=np.array([least, most if most > 0 else spreads.max()]))

    def transform(self, X: Floats) -> Floats:
        X = unlogged(X, self.log_base)
        values = self._without(X, self._levels(X))
        if self.units is not None:
            values /= self.units
        if self.spreads is None or self.pattern is None:
            return values
        # Platforms differ in dynamic range as well as in level, and so do ratios and intensities.
        centred, spreads = self._centred(values)
        stretch = spreads.clip(*self.spreads) / np.where(spreads > _NO_SPREAD, spreads, np.inf)
        centred *= stretch[:, None]
        centred += self.pattern[self.yardstick].mean()
        if self.yardstick.all():
            return centred
        values[:, self.yardstick] = centred
        return values

    def describe(self) -> str:
        if self.units is not None:
            return (
                "These few columns share no level that could be taken out, so each was "
                "standardised. New samples have to be in the same units."
            )
        if not self.yardstick.any():
            return (
                "The values were not normalised, as one gene, or a few discrete levels, cannot "
                "show a sample's brightness. New samples have to be on the same scale."
            )
        level = "depth" if self.of_reads else "brightness"
        source = "the panel's own genes" if self.pattern is not None else "all its genes"
        done = f"Each sample's {level} was read from {source if self._by_all_genes else _NAMED}"
        done += " and taken out." if self.bend is None else ", and taken out before a logarithm."
        if self.by == "auto" and self.pattern is None and self._by_all_genes:
            done += " The panel has too few reference genes to show it alone."
        if not self.standardised:
            return done
        return (
            f"{done} The genes seem to have been standardised already, which cannot be undone: "
            "standardise new samples in the same way, or adapt the model to them."
        )

    def formula(self) -> str:
        if self._by_all_genes and self.pattern is None:
            return ""
        weights, lines = self._weights, []
        if self.log_base:
            lines.append(f"value = {self.log_base:.6g} ^ value - 1")
        if not weights.any():
            lines.append(
                "x = value" if self.bend is None else f"x = asinh(value / {self.bend:.6g})"
            )
        elif self.bend is None:
            shares = weights / weights.sum()
            lines.append(f"level = sum of value * ({_listed(shares)}) - {shares @ self.usual:.6g}")
            lines.append("x = value - level")
        else:
            shares = self.bend * weights / (weights @ self.usual or 1.0)
            lines += [f"level = sum of |value| * ({_listed(shares)})", "x = asinh(value / level)"]
        if self.units is not None:
            lines.append(f"x = x / ({_listed(self.units)})")
        if self.spreads is not None and self.pattern is not None:
            middle = self.pattern[self.yardstick].mean()
            lines.append("m, s = the mean and the standard deviation (over n) of the sample's x")
            lines.append(f"x = {middle:.6g} + (x - m) * clip(s, {_listed(self.spreads)}) / s")
        return "; ".join(lines)

    @property
    def _by_all_genes(self) -> bool:
        return bool((self.yardstick & ~self.fixed).any())

    @cached_property
    def _weights(self) -> Floats:
        """Each gene's weight in a sample's level.

        The brightest genes must not rule. A mean of logarithms or of roots would see to that too,
        but the noise of a shallow library would lower it.
        """
        weights = self.yardstick.astype(np.float64)
        return weights if self.bend is None else weights / np.sqrt(self.usual + self.bend)

    @cached_property
    def _totals(self) -> tuple[float, float]:
        """The weighted sum of a usual sample, and the sum of the weights."""
        return float(self.usual @ self._weights), float(self._weights.sum())

    def _without(self, X: Floats, levels: Floats, out: Floats | None = None) -> Floats:
        """Return log-like values with these levels taken out."""
        fixed = np.flatnonzero(self.fixed)
        if self.bend is None:
            values = np.subtract(X, levels[:, None], out=out)
            values[:, fixed] = self.usual[fixed]
            return values
        values = np.multiply(X, 1 / (self.bend * levels[:, None]), out=out)
        values[:, fixed] = self.usual[fixed] / self.bend
        return np.arcsinh(values, out=values)

    def _levels(self, X: Floats) -> Floats:
        """Return what to subtract from each sample's logarithms, or to divide its values by."""
        values, weights = X if self.bend is None else np.abs(X), self._weights
        # A product for each sample, since one for all rounds by how many are in the batch.
        totals = np.vecdot(np.ascontiguousarray(values), weights)
        expected, shares = (np.full(len(X), total) for total in self._totals)
        if len(gappy := np.flatnonzero(np.isnan(totals))):
            known = weights * ~np.isnan(values[gappy])
            totals[gappy] = np.nansum(known * values[gappy], axis=1)
            expected[gappy] = (known * self.usual).sum(axis=1)
            shares[gappy] = known.sum(axis=1)
        if self.bend is None:
            return (totals - expected) / shares.clip(1)
        return np.divide(totals, expected, out=np.ones(len(X)), where=(totals > 0) & (expected > 0))

    def _centred(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the yardstick genes about each sample's mean, and their spread about it."""
        assert self.pattern is not None
        # Rows lie in one piece, so that a sample's sums round alike in any batch.
        everyone = self.yardstick.all()
        values = np.ascontiguousarray(values) if everyone else values.compress(self.yardstick, 1)
        gaps = np.isnan(values)
        filled = np.where(gaps, self.pattern[self.yardstick], values) if gaps.any() else values
        means = filled.mean(axis=1, keepdims=True)
        return values - means, np.sqrt(np.square(filled - means).mean(axis=1))


def _listed(numbers: Floats) -> str:
    return ", ".join(f"{number:.6g}" for number in numbers)
