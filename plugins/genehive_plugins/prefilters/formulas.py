"""The univariate statistics, each as a function of a profile's summary by class.

The first axis of every argument is the class. The formulas use nothing but loops over it and
arithmetic, so NumPy runs them on all genes at once, and numba compiles the same lines for one
profile at a time in MFSAC's clustering.

``counts`` are the class sizes, ``means`` the class means less the overall mean, ``squares`` the
sums of squares about the class means, and ``table`` the samples by class and level.
"""

from typing import Any

import numpy as np

from genehive.contracts import Floats

LEVELS = 3
LEVEL_CUT = 0.5
"""A value is low or high when it is more than this many standard deviations from the mean."""


def squares_about_mean(count: Any, total: Any, total_of_squares: Any) -> Any:
    """Never quite zero, so a constant profile scores 0 and a perfect one stays finite."""
    return np.maximum(total_of_squares - total * total / count, 1e-14 * total_of_squares + 1e-200)


def between_and_within(counts: Floats, means: Floats, squares: Floats) -> tuple[Any, Any]:
    between = within = 0.0
    for c in range(len(counts)):
        between = between + counts[c] * means[c] * means[c]
        within = within + squares[c]
    return between, within


def level_cut(counts: Floats, means: Floats, squares: Floats) -> Any:
    """How far from the overall mean the middle level reaches."""
    between, within = between_and_within(counts, means, squares)
    return LEVEL_CUT * np.sqrt((between + within) / counts.sum())


def against_rest(
    c: int, counts: Floats, means: Floats, squares: Floats, all_squares: Any
) -> tuple[Any, Any, Any]:
    """Return the gap between class ``c`` and the other samples, and each side's variance."""
    n = counts.sum()
    rest = n - counts[c]
    gap = np.abs(means[c]) * (n / rest)
    rest_squares = np.maximum(all_squares - squares[c] - gap * gap * (counts[c] * rest / n), 0.0)
    return gap, squares[c] / max(counts[c] - 1, 1.0), rest_squares / max(rest - 1, 1.0)


def f_statistic(counts: Floats, means: Floats, squares: Floats) -> Any:
    """One-way ANOVA F: the Fisher score times a constant."""
    between, within = between_and_within(counts, means, squares)
    return between / within * (max(counts.sum() - len(counts), 1.0) / (len(counts) - 1))


def welch_t(counts: Floats, means: Floats, squares: Floats) -> Any:
    """The largest absolute Welch t of a class against the rest."""
    between, within = between_and_within(counts, means, squares)
    best = 0.0
    for c in range(len(counts)):
        gap, inside, outside = against_rest(c, counts, means, squares, between + within)
        error = np.sqrt(inside / counts[c] + outside / (counts.sum() - counts[c]))
        best = np.maximum(best, gap / error)
    return best


def zhou_wang_t(counts: Floats, means: Floats, squares: Floats) -> Any:
    """The largest t of a class mean against the overall mean, on the pooled variance."""
    n = counts.sum()
    best = 0.0
    for c in range(len(counts)):
        best = np.maximum(best, np.abs(means[c]) / np.sqrt(1 / counts[c] + 1 / n))
    within = between_and_within(counts, means, squares)[1]
    return best / np.sqrt(within / max(n - len(counts), 1.0))


def signal_to_noise(counts: Floats, means: Floats, squares: Floats) -> Any:
    """Each class's gap to the rest over the sum of their deviations, weighted by class share."""
    between, within = between_and_within(counts, means, squares)
    total = 0.0
    for c in range(len(counts)):
        gap, inside, outside = against_rest(c, counts, means, squares, between + within)
        total = total + counts[c] * gap / (np.sqrt(inside) + np.sqrt(outside))
    return total / counts.sum()


def correlation(counts: Floats, means: Floats, squares: Floats) -> Any:
    """The largest absolute Pearson correlation with the membership of one class."""
    between, within = between_and_within(counts, means, squares)
    n = counts.sum()
    best = 0.0
    for c in range(len(counts)):
        best = np.maximum(best, means[c] * means[c] * (n * counts[c] / (n - counts[c])))
    return np.sqrt(best / (between + within))


def chi_square(counts: Floats, table: Floats) -> Any:
    """Pearson's chi-square, over the levels that occur."""
    total = 0.0
    for level in range(LEVELS):
        size = cells = 0.0
        for c in range(len(counts)):
            size = size + table[c, level]
            cells = cells + table[c, level] * table[c, level] / counts[c]
        total = total + cells / np.maximum(size, 1.0)
    return np.maximum(counts.sum() * (total - 1), 0.0)


def n_log_n(count: Any) -> Any:
    return count * np.log2(np.maximum(count, 1.0))


def mutual_information(counts: Floats, table: Floats) -> Any:
    """H(level) + H(class) - H(level, class), in bits."""
    total = n_log_n(counts.sum())
    for c in range(len(counts)):
        total = total - n_log_n(counts[c])
    for level in range(LEVELS):
        size = 0.0
        for c in range(len(counts)):
            size = size + table[c, level]
            total = total + n_log_n(table[c, level])
        total = total - n_log_n(size)
    return np.maximum(total / counts.sum(), 0.0)


def settled(scores: Floats) -> Floats:
    """Round off the last digits, so that genes whose counts tie go by their order."""
    return scores.round(10)
