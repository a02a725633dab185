"""Decides what a matrix's values are. Everything else reads the answer from the data."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from genehive.arrays import Bools, Floats

VALUE_KINDS = ("counts", "tpm", "intensity", "log", "ct", "discrete")
_SCALES = {"tpm": "counts", "intensity": "linear", "ct": "log"}

_CELLS_EXAMINED, _SAMPLES_EXAMINED = 40_000, 32
_MOST_LEVELS = 20
LARGEST_LOG = 50
LAST_CYCLE = 40.0
"""Where a qPCR run usually ends."""
# Shares of the values that tie at the lowest: a floor of intensities, and genes without reads.
_PILED_AT_A_FLOOR, _FEWEST_ZEROS = 0.02, 0.01
_LEAST_TOP_TPM = 1000
# Ratios are as small as logarithms, but their largest is this many times their 95th percentile.
_LONG_TAIL = 4
# Estimated counts are whole only for some genes. TPM sums to a million, and FPKM to about that.
_WHOLE_AMONG_READS, _MORE_THAN_TPM = 0.15, 3e6
_FEW_READS, _ROUNDING, _NEARLY_ALL = 6.5, 0.02, 0.9
# Ct lies where logged protein intensities do, but upside down: bright genes low, the limit high.
_EARLIEST_CYCLE, _LEAST_TYPICAL_CYCLE, _LAST_CYCLES = 3, 17, (35, 40, 45, 50)
_ALWAYS_BRIGHT = frozenset(
    "ACTB GAPDH B2M 18S RNA18S RN18S RPLP0 RPL13A PPIA EEF1A1 UBC U6 RNU6".split()
)
_LOW_RANK, _HIGH_RANK = 0.3, 0.7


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

    @property
    def is_linear(self) -> bool:
        """Whether a value doubles when expression does."""
        return self.scale in ("counts", "linear")

    @property
    def of_reads(self) -> bool:
        """Whether they come from sequencing reads, so that a sample's level is its depth."""
        return self.scale == "counts" or self.log_base is not None


def recognise_values(
    X: Floats,
    told: str | None = None,
    *,
    genes: Iterable[str] = (),
    undetected: Bools | None = None,
) -> Values:
    """Tell what a samples-by-genes matrix holds, unless the user or the file has ``told``.

    The names of the ``genes``, and the cells that are said to be ``undetected``, help to tell Ct.
    """
    kind = told or _kind(X)
    if not told and kind == "log" and _are_cycles(X, genes, undetected):
        kind = "ct"
    return Values(kind, _base_of_logged_counts(X) if kind == "log" else None)


def some_samples(X: Floats) -> Floats:
    """Return a few dozen samples, at an odd stride so that alternating classes both appear."""
    return X[:: (len(X) // _SAMPLES_EXAMINED) | 1]


def are_few(marked: Bools) -> bool:
    """Whether the marked columns are a few among the genes, as clinical ones would be."""
    return bool(marked.sum() < min(2 * np.sqrt(len(marked)), len(marked) / 3))


def _kind(X: Floats) -> str:
    rows = some_samples(X)
    # A few columns of large numbers, such as ages, do not make logarithms into intensities.
    large = np.fmax.reduce(rows) > LARGEST_LOG
    if large.any() and are_few(large):
        rest = rows[:, ~large]
        sizes = np.abs(rest[np.isfinite(rest)])
        short_tailed = sizes.size and sizes.max() <= _LONG_TAIL * np.quantile(sizes, 0.95)
        if short_tailed and _kind_of_all(rest) == "log":
            return "log"
    # Nor do a few of fractions make counts into something else.
    fractional = np.any([np.abs(row - np.rint(row)) > 0 for row in rows], axis=0)
    if fractional.any() and are_few(fractional) and _kind_of_all(rows[:, ~fractional]) == "counts":
        return "counts"
    return _kind_of_all(rows)


def _kind_of_all(rows: Floats) -> str:
    some = rows[:, :: max(1, rows.size // _CELLS_EXAMINED)]
    if not (some := some[np.isfinite(some)]).size:
        return "discrete"
    least, most = np.nanmin(rows), np.nanmax(rows)
    whole = (some == np.rint(some)).all()
    if whole and most - least < _MOST_LEVELS:
        return "discrete"
    at_least = np.mean(some == least)
    large = np.quantile(some, 0.99) > LARGEST_LOG  # which one stray cell does not make true
    # Whole intensities give themselves away by negative values, or by a pile-up at a floor.
    if whole and least >= 0 and (least <= 1 or (at_least < _PILED_AT_A_FLOOR and large)):
        return "counts"
    if least == 0 and at_least >= _FEWEST_ZEROS and most > _LEAST_TOP_TPM and large:
        return "counts" if _are_reads(rows[::4]) else "tpm"
    ratios = least > 0 and most > _LONG_TAIL * np.quantile(some, 0.95)
    return "intensity" if most > LARGEST_LOG or ratios else "log"


def _are_cycles(X: Floats, genes: Iterable[str], undetected: Bools | None) -> bool:
    some = some_samples(X)
    if not np.fmin.reduce(some[0]) > _EARLIEST_CYCLE or not (known := ~np.isnan(some)).any():
        return False
    means = some.sum(axis=0, where=known) / known.sum(axis=0).clip(1)
    if np.median(means[seen := known.sum(axis=0) > 0]) < _LEAST_TYPICAL_CYCLE:
        return False
    at_most, a_cycle_less = ((some == np.nanmax(some) - less).sum() for less in (0, 1))
    if np.nanmax(some) in _LAST_CYCLES and at_most > 2 * (a_cycle_less + 1):
        return True
    ranks = np.searchsorted(np.sort(means[seen]), means) / max(1, seen.sum() - 1)
    bright = [at for at, gene in enumerate(genes) if str(gene).upper() in _ALWAYS_BRIGHT]
    if bright := [at for at in bright if seen[at]]:
        return bool(np.median(ranks[bright]) < _LOW_RANK)
    missed = np.zeros(len(means)) if undetected is None else undetected.sum(axis=0) * seen
    return bool(missed.any() and np.average(ranks, weights=missed) > _HIGH_RANK)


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
