"""Filters that score each gene by itself."""

from collections.abc import Callable

import numpy as np
from scipy import special

from genehive.contracts import Floats, Ints, Training
from genehive_plugins.prefilters import formulas
from genehive_plugins.prefilters.summary import Summary, gene_blocks, memberships


def _by_moments(formula: Callable[..., Floats], training: Training) -> Floats:
    # A training fold of a tiny cohort can hold one class only, which no gene tells apart.
    if training.n_classes == 1:
        return np.zeros(training.X.shape[1])
    return formula(*Summary(training.X, training.labels).moments)


def f_test(training: Training) -> Floats:
    return _by_moments(formulas.f_statistic, training)


def f_p_values(scores: Floats, training: Training) -> Floats:
    return special.fdtrc(training.n_classes - 1, len(training.X) - training.n_classes, scores)


def t_test(training: Training, *, form: str) -> Floats:
    return _by_moments(formulas.welch_t if form == "welch" else formulas.zhou_wang_t, training)


def snr(training: Training) -> Floats:
    return _by_moments(formulas.signal_to_noise, training)


def pearson(training: Training) -> Floats:
    return _by_moments(formulas.correlation, training)


def chi2(training: Training) -> Floats:
    return formulas.chi_square(*Summary(training.X, training.labels).levels)


def mutual_info(training: Training) -> Floats:
    return formulas.mutual_information(*Summary(training.X, training.labels).levels)


def kruskal(training: Training) -> Floats:
    """H is n - 1 times the share of the ranks' variance between classes, with or without ties."""
    X, members = training.X, memberships(training.labels).T.astype(np.float64)
    sizes = members.sum(axis=0)
    scores = np.empty(X.shape[1])
    for block in gene_blocks(X):
        ranks = _centred_ranks(np.ascontiguousarray(X[:, block].T))
        between = ((ranks @ members) ** 2 / sizes).sum(axis=1)
        total = np.vecdot(ranks, ranks)
        scores[block] = (len(X) - 1) * between / np.where(total, total, np.inf)
    return scores


def _centred_ranks(profiles: Floats) -> Floats:
    """Rank each row, as ``scipy.stats.rankdata`` does in several times the time, less the mean."""
    n_genes, n = profiles.shape
    order = (profiles.argsort(axis=1) + n * np.arange(n_genes)[:, None]).ravel()
    rising = profiles.take(order)
    ranks = np.tile(np.arange(n) - (n - 1) / 2, n_genes)
    # Entry i says whether sorted value i equals the one before it, in the same gene.
    repeats = np.zeros(len(rising) + 1, bool)
    repeats[1:-1] = rising[1:] == rising[:-1]
    repeats[::n] = False
    first, last = np.flatnonzero(repeats[1:] != repeats[:-1]).reshape(-1, 2).T
    ranks[repeats[1:] | repeats[:-1]] = np.repeat(
        (ranks[first] + ranks[last]) / 2, last - first + 1
    )
    placed = np.empty_like(ranks)
    placed[order] = ranks
    return placed.reshape(n_genes, n)


def kruskal_p_values(scores: Floats, training: Training) -> Floats:
    return special.chdtrc(training.n_classes - 1, scores)


def keep_all(training: Training) -> Ints:
    return np.arange(training.X.shape[1])
