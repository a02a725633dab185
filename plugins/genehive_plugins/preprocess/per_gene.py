"""Fill in, clip or log each gene's values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genehive.contracts import Floats, Ints, Training, Transform

_BLOCK_CELLS = 1 << 16
_SAMPLES_FOR_SPARE_MEDIANS = 15


def gene_quantiles(X: Floats, shares: Sequence[float]) -> Floats:
    """Equal ``np.nanquantile(X, shares, axis=0)``, by sorting blocks that stay in the cache."""
    quantiles = np.empty((len(shares), X.shape[1]))
    width = max(64, _BLOCK_CELLS // len(X))
    for start in range(0, X.shape[1], width):
        block = X[:, start : start + width].T.copy()
        block.sort()
        last = np.full(len(block), len(X) - 1)
        gappy = np.isnan(block[:, -1])
        last[gappy] -= np.isnan(block[gappy]).sum(axis=1)
        places = np.multiply.outer(shares, last.clip(0))
        below, genes = places.astype(np.int64), np.arange(len(block))
        low, high = block[genes, below], block[genes, np.ceil(places).astype(np.int64)]
        quantiles[:, start : start + width] = low + (high - low) * (places - below)
    return quantiles


def _has_gaps(X: Floats) -> bool:
    """A minimum is NaN if any value is, and takes one pass and no copy."""
    return bool(np.isnan(X.min(initial=0.0)))


def may_have_gaps(training: Training) -> bool:
    """A later sample may have one where training has none."""
    return True


@dataclass(frozen=True)
class Impute(Transform):
    """A gap gets the gene's training median, or 0 if training has no value for the gene."""

    stored = ("medians", "filled")
    medians: Floats
    filled: int

    @classmethod
    def fit(cls, training: Training) -> Self:
        X = training.X
        filled = int(np.count_nonzero(np.isnan(X))) if _has_gaps(X) else 0
        if not filled and training.levels is not None:
            # These medians fill nothing: the model's own are learnt from the panel.
            X = X[:: 1 + len(X) // _SAMPLES_FOR_SPARE_MEDIANS]
        return cls(np.nan_to_num(gene_quantiles(X, [0.5])[0]), filled)

    def applied(self, training: Training, *, overwrite: bool) -> Training:
        return super().applied(training, overwrite=overwrite) if self.filled else training

    def narrowed(self, columns: Ints, n_genes: int, panel: Training) -> Self:
        return replace(self, medians=np.nan_to_num(gene_quantiles(panel.X, [0.5])[0]))

    def transform(self, X: Floats) -> Floats:
        return np.where(np.isnan(X), self.medians, X) if _has_gaps(X) else X

    def describe(self) -> str:
        if not self.filled:
            return ""
        values = "value was" if self.filled == 1 else "values were"
        return f"{self.filled:,} missing {values} filled with the gene's training median."


@dataclass(frozen=True)
class Winsorize(Transform):
    stored = ("lower", "upper", "share")
    lower: Floats
    upper: Floats
    share: float

    @classmethod
    def fit(cls, training: Training, *, share: float) -> Self:
        lower, upper = gene_quantiles(training.X, [share, 1 - share])
        return cls(lower, upper, share)

    def transform(self, X: Floats) -> Floats:
        clipped = np.maximum(X, self.lower)
        return np.minimum(clipped, self.upper, out=clipped)

    def describe(self) -> str:
        ends = f"{self.share * 100:g} % and {100 - self.share * 100:g} %"
        return f"Each gene was clipped to its {ends} training quantiles."


@dataclass(frozen=True)
class Log(Transform):
    """``log2(max(x, floor) + offset)``. No floor means that the values are logarithms already."""

    stored = ("floor", "offset")
    floor: float | None
    offset: float

    @classmethod
    def fit(cls, training: Training, *, floor: float | None) -> Self:
        if floor is not None:
            return cls(floor, 0.0)
        if training.values.kind != "intensity":
            return cls(None, 0.0)
        least = float(np.nanmin(training.X))
        return cls(least, 0.0) if least > 0 else cls(0.0, 1.0)

    def transform(self, X: Floats) -> Floats:
        if self.floor is None:
            return X
        logs = np.maximum(X, self.floor)
        if self.offset:
            logs += self.offset
        return np.log2(logs, out=logs)

    def describe(self) -> str:
        if self.floor is None:
            return "No logarithm was taken, as the values are not on a linear scale."
        if self.offset:
            return "Values were logged as log2(1 + x), with negative ones set to 0."
        return f"Values were logged to base 2, with a floor of {self.floor:g}."
