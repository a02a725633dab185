"""Decides what a matrix's values are. Everything else reads the answer from the data."""

from dataclasses import dataclass

import numpy as np

from genehive.arrays import Floats

VALUE_KINDS = ("counts", "tpm", "intensity", "log", "ct", "discrete")
_SCALES = {"tpm": "counts", "intensity": "linear", "ct": "log"}

_CELLS_EXAMINED, _SAMPLES_EXAMINED = 20_000, 8
_MOST_LEVELS = 20
_LARGEST_LOG = 50
# Shares of the values that tie at the lowest: a floor of intensities, and genes without reads.
_PILED_AT_A_FLOOR, _FEWEST_ZEROS = 0.02, 0.01
_LEAST_TOP_TPM = 1000
# Ratios are as small as logarithms, but their largest is this many times their 95th percentile.
_LONG_TAIL = 4
# Estimated counts are whole only for some genes. TPM sums to a million, and FPKM to about that.
_WHOLE_AMONG_READS, _MORE_THAN_TPM = 0.15, 3e6
_FEW_READS, _ROUNDING, _NEARLY_ALL = 6.5, 0.02, 0.9


@dataclass(frozen=True)
class Values:
    """What the numbers are.

    Parameters
    ----------
    kind
        ``counts`` of reads; ``tpm``, with FPKM and normalised counts; ``intensity``, with ratios;
        ``log``, with standardised values; qPCR's ``ct``; or a few ``discrete`` levels.
    log_base
        Set if the values are ``log(1 + count)`` of whole counts.
    """

    kind: str
    log_base: float | None = None

    @property
    def scale(self) -> str:
        """The coarser ``counts``, ``linear``, ``log`` or ``discrete``."""
        return _SCALES.get(self.kind, self.kind)


def recognise_values(X: Floats, told: str | None = None) -> Values:
    """Tell what a samples-by-genes matrix holds, unless the user or the file has ``told``."""
    kind = told or _kind(X)
    return Values(kind, _base_of_logged_counts(X) if kind == "log" else None)


def _kind(X: Floats) -> str:
    rows = X[:: max(1, len(X) // _SAMPLES_EXAMINED)]
    some = rows[:, :: max(1, rows.size // _CELLS_EXAMINED)]
    if not (some := some[np.isfinite(some)]).size:
        return "discrete"
    least, most = np.nanmin(X), np.nanmax(X)
    whole = (some == np.rint(some)).all()
    if whole and most - least < _MOST_LEVELS:
        return "discrete"
    at_least = np.mean(some == least)
    large = np.quantile(some, 0.99) > _LARGEST_LOG  # which one stray cell does not make true
    # Whole intensities give themselves away by negative values, or by a pile-up at a floor.
    if whole and least >= 0 and (least <= 1 or (at_least < _PILED_AT_A_FLOOR and large)):
        return "counts"
    if least == 0 and at_least >= _FEWEST_ZEROS and most > _LEAST_TOP_TPM and large:
        return "counts" if _are_reads(rows) else "tpm"
    ratios = least > 0 and most > _LONG_TAIL * np.quantile(some, 0.95)
    return "intensity" if most > _LARGEST_LOG or ratios else "log"


def _are_reads(rows: Floats) -> bool:
    positive = rows[rows > 0]
    whole = np.mean(positive == np.rint(positive))
    return bool(whole > _WHOLE_AMONG_READS or np.median(np.nansum(rows, axis=1)) > _MORE_THAN_TPM)


def _base_of_logged_counts(X: Floats) -> float | None:
    some = X[:: max(1, len(X) // 4)]
    if (some < 0).any():
        return None
    for base in (2.0, np.e, 10.0):
        few = base ** some[(some > 0) & (some < np.emath.logn(base, _FEW_READS))]
        whole = len(few) and np.mean(np.abs(few - np.rint(few)) < _ROUNDING * few) > _NEARLY_ALL
        if whole and {2, 3, 4} <= set(np.rint(few)):
            return base
    return None
