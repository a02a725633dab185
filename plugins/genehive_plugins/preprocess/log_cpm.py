"""Log counts per million: ``log2(1 + 1e6 * count / depth)``.

Dividing by depth evens out the means, but not the noise: a shallow library has more zeros, and a
search among thousands of genes finds them. So where depth differs between the training classes,
deeper samples first have their reads drawn down to a common depth.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from genehive.contracts import Bools, Floats, Ints, Training, Transform
from genehive.errors import InputError
from genehive.values import level_is_measurable, levels_differ

_CONFOUNDED_P = 0.05
_CONFOUNDED_RATIO = 1.25
_COMMON_DEPTH_QUANTILE = 0.1
_LARGEST_LOG = 64
_MOST_REFERENCE_GENES = 3


def are_counts(training: Training) -> bool:
    return training.values.of_reads and level_is_measurable(training.X, training.values)


def by_reference_genes(
    training: Training, room: int | None, *, reference: tuple[str, ...], thin: bool
) -> tuple[dict[str, Any], list[str]]:
    """Have depth read from a few steady, well-expressed genes, as a targeted assay does."""
    if reference:
        return {}, list(reference)
    if room is not None and room < 2:
        raise InputError(
            "A panel-only model of counts needs room for a reference gene, to measure depth, "
            f"and a gene to choose. Raise max_genes by {2 - room} or more."
        )
    counts = np.nan_to_num(training.X)
    logs = np.log((counts.clip(0) + 0.5) / counts.sum(axis=1, keepdims=True).clip(1))
    scarce = logs.mean(axis=0) < np.quantile(logs.mean(axis=0), 0.75)
    ranked = training.genes.astype(str)[np.lexsort((logs.var(axis=0), scarce))]
    wanted = _MOST_REFERENCE_GENES if room is None else min(_MOST_REFERENCE_GENES, room // 3 or 1)
    return {"reference": ranked[:wanted].tolist()}, ranked[:wanted].tolist()


@dataclass(frozen=True)
class LogCpm(Transform):
    """Depth is the reads of the ``measured`` genes, over their share of all training reads.

    That is the plain total for a complete sample, and an estimate of it for one with gaps.
    ``keys`` tell the genes apart in the thinning, which goes down to ``common_depth``.
    With a ``log_base``, the counts come as ``log(1 + count)``.
    """

    per_gene: ClassVar[bool] = False
    stored = ("shares", "measured", "keys", "common_depth", "log_base")
    shares: Floats
    measured: Bools
    keys: Ints
    common_depth: float | None
    log_base: float | None = None

    @classmethod
    def fit(cls, training: Training, *, reference: tuple[str, ...], thin: bool) -> Self:
        X = training.X
        if (least := np.nanmin(X)) < 0:
            raise InputError(
                f"log-cpm is for counts, but the data go down to {least:g}. "
                "Leave it out, or use log or quantile."
            )
        if log_base := training.values.log_base:
            X = _as_counts(X, log_base)
        means = X.mean(axis=0)
        gappy = X[:, np.isnan(means)]
        means[np.isnan(means)] = np.nansum(gappy, axis=0) / np.isfinite(gappy).sum(axis=0).clip(1)
        measured = np.full(len(means), not reference)
        measured[training.columns_of(reference, "reference gene")] = True
        shares, keys = means / (means.sum() or 1.0), np.arange(len(means))
        common_depth = None
        if thin and training.y is not None and (log_base or training.values.kind == "counts"):
            populations = training.outcome.populations(training.y)
            common_depth = _common_depth(_depths(X, shares, measured), populations)
        return cls(shares, measured, keys, common_depth, log_base)

    def transform(self, X: Floats) -> Floats:
        counts = _as_counts(X, self.log_base)
        depths = _depths(counts, self.shares, self.measured)
        if self.common_depth is not None:
            from genehive_plugins.preprocess.thinning import thin_reads

            thin_reads(counts, depths, self.common_depth, self.keys)
            depths = _depths(counts, self.shares, self.measured)
        counts *= (1e6 / depths)[:, None]
        if not self.measured.all():
            # Reference genes are the yardstick, so what is left of their variation is noise.
            counts[:, self.measured] = 1e6 * self.shares[self.measured]
        counts += 1.0
        return np.log2(counts, out=counts)

    def describe(self) -> str:
        basis = "" if self.measured.all() else ", as read from the reference genes,"
        done = f"Counts were normalised for sequencing depth{basis} and logged, as log2(1 + CPM)."
        if self.log_base:
            done = f"The values are logarithms of whole counts, and were turned back. {done}"
        if self.common_depth is None:
            return done
        return (
            f"{done} Depth differs between the classes, so deeper samples were first thinned to "
            f"{self.common_depth:,.0f} reads."
        )


def _depths(X: Floats, shares: Floats, measured: Bools) -> Floats:
    if not measured.all():
        X, shares = X.compress(measured, axis=1), shares[measured]
    reads, covered = X.sum(axis=1), np.full(len(X), shares.sum())
    for row in np.flatnonzero(np.isnan(reads)):
        known = ~np.isnan(X[row])
        reads[row], covered[row] = X[row, known].sum(), shares[known].sum()
    return np.where(reads, reads, 1.0) / np.where(covered, covered, 1.0)


def _as_counts(X: Floats, log_base: float | None) -> Floats:
    """Return a new matrix, with no negative value. A sample with huge values was never logged."""
    counts = np.maximum(X, 0.0)
    if log_base is not None:
        logged = np.count_nonzero(counts > _LARGEST_LOG, axis=1) < 3
        counts[logged] = np.rint(log_base ** counts[logged].clip(max=_LARGEST_LOG) - 1)
    return counts


def _common_depth(depths: Floats, y: Ints) -> float | None:
    """Return a depth that nearly all samples reach, if the classes differ in depth."""
    means = levels_differ(depths, y, _CONFOUNDED_RATIO, _CONFOUNDED_P)
    if means is None:
        return None
    return float(np.quantile(depths[y == means.argmin()], _COMMON_DEPTH_QUANTILE))
