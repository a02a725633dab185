"""What a sample's values say about its assay: its level, the genes it missed and its gaps.

Each measure reads a bounded number of genes, and is None where the data do not have it.
"""

from math import erfc, sqrt

import numpy as np

from genehive.arrays import Bools, Floats, Ints, gene_means
from genehive.values.depth import levels_differ
from genehive.values.kinds import Values, some_samples

_CELLS_EXAMINED, _FEWEST_EXAMINED, _MOST_EXAMINED = 1_000_000, 256, 2000
# A level is the assay's if, beyond chance, at most this share of the genes follow under half of it.
_MOST_UNMOVED, _HALF = 0.05, 0.5
_BACKGROUND_SHARE, _FAINT_SHARE = 0.25, 0.4
_OFTEN, _FEWEST_OFTEN_MISSED = 0.15, 3
_NOTABLE_FOLD_CHANGE, _NOTABLE_P = 1.4, 0.001
# The error of a level, in log2, that is small in itself; or the spread of levels that dwarfs it.
_SMALL_ERROR, _SPREAD_IN_ERRORS = 0.25, 2
_POWER_STEPS = 8


def spaced(columns: Ints, samples: int) -> Ints:
    """Return evenly spaced ones of these columns: enough to judge samples by, at a bounded cost."""
    wanted = int(np.clip(_CELLS_EXAMINED // max(samples, 1), _FEWEST_EXAMINED, _MOST_EXAMINED))
    return columns[np.linspace(0, len(columns) - 1, min(wanted, len(columns))).astype(np.int64)]


def as_logs(X: Floats, values: Values) -> Floats:
    """Return about log2 of the expression. Zeros and background stay near a typical value's log."""
    if values.scale in ("log", "discrete"):
        return -X if values.kind == "ct" else X
    some = np.abs(X[:: 1 + len(X) // 16])
    some = some[some > 0]
    return np.arcsinh(X / (np.quantile(some, _BACKGROUND_SHARE) if len(some) else 1.0)) / np.log(2)


def level_is_measurable(X: Floats, values: Values) -> bool:
    """Whether there are genes enough that markers will not be taken for a sample's level."""
    if X.shape[1] < 2:
        return False
    some = some_samples(X)
    logs = as_logs(some[:, spaced(np.arange(X.shape[1]), len(some))], values)
    shifts = np.nan_to_num(logs - gene_means(logs))
    error = np.sqrt(shifts.var(axis=1, ddof=1).mean() / shifts.shape[1])
    return bool(error < max(_SMALL_ERROR, shifts.mean(axis=1).std() / _SPREAD_IN_ERRORS))


def shared_level(X: Floats, values: Values, cohorts: Ints | None = None) -> Floats | None:
    """Return each sample's brightness or depth, in log2, if all the bright genes follow it.

    Where most genes are up in a class but some are not, that is expression, and no level.
    Samples of several ``cohorts`` are compared with their own.
    """
    if values.kind == "discrete" or len(X) < 3:
        return None
    logs = as_logs(X, values)
    means = gene_means(logs)
    bright = means >= np.median(means)
    shifts = logs[:, bright] - means[bright]
    for cohort in () if cohorts is None else np.unique(cohorts):
        shifts[cohorts == cohort] -= gene_means(shifts[cohorts == cohort])
    level = _row_medians(shifts)
    shifts = np.where(np.isnan(shifts), level[:, None], shifts)
    level -= level.mean()
    if not (spread := level @ level):
        return None
    slopes = level @ shifts / spread
    unexplained = (np.einsum("sg,sg->g", shifts, shifts) - slopes**2 * spread).clip(0)
    errors = np.sqrt(unexplained / (len(X) - 2) / spread)
    by_chance = np.mean([erfc(_HALF / error / sqrt(2)) / 2 for error in errors.clip(1e-9)])
    by_chance += 2 * sqrt(by_chance / len(slopes))
    return level if np.mean(slopes < _HALF) - by_chance <= _MOST_UNMOVED else None


def fold_change(level: Floats, populations: Ints) -> float | None:
    """Return how many times higher one population's level is than another's, if it plainly is."""
    means = levels_differ(2**level, populations, _NOTABLE_FOLD_CHANGE, _NOTABLE_P)
    return None if means is None else float(np.exp(np.ptp(means)))


def faint_genes_missed(X: Floats, missed: Bools, values: Values) -> Floats | None:
    """Count in each sample the faint genes that were ``missed``, as a shallow library does.

    Markers that are off in one class do not count: they are one or two, or not faint where on.
    """
    rates = missed.mean(axis=0)
    if not (often := (rates > _OFTEN) & (rates < 1)).any():
        return None
    means = gene_means(np.where(missed, np.nan, as_logs(X, values)))
    faint = means <= np.quantile(means[rates < 1], _FAINT_SHARE)
    if np.count_nonzero(faint & often) < _FEWEST_OFTEN_MISSED:
        return None
    return missed[:, faint].sum(axis=1) * 1.0


def gap_pattern(gaps: Bools) -> Floats:
    """Place each sample along the direction in which the samples' gaps differ most."""
    centred = gaps.compress(gaps.any(axis=0), axis=1).astype(np.float32)
    centred -= centred.mean(axis=0)
    places = np.random.default_rng(0).standard_normal(len(gaps), np.float32)
    for _ in range(_POWER_STEPS):
        places = centred @ (places @ centred)
        places /= np.linalg.norm(places) or 1.0
    return places.astype(np.float64).round(5)


def _row_medians(X: Floats) -> Floats:
    """As ``np.nanmedian``, with 0 for an empty row."""
    ordered, last = np.sort(X), (~np.isnan(X)).sum(axis=1).clip(1) - 1
    rows = np.arange(len(X))
    return np.nan_to_num(ordered[rows, last // 2] + ordered[rows, (last + 1) // 2]) / 2
