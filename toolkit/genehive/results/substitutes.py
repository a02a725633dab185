"""Finds the genes outside a panel that could stand in for its own."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from genehive.arrays import Floats, Ints
from genehive.contracts import Training

LEAST_CORRELATION = 0.7
_MOST_SUBSTITUTES, _SHORTLIST = 3, 20
# The work grows with the panel's size times the number of genes.
_MOST_GENES_SERVED = 100
_SAMPLES_FOR_SHORTLIST, _SAMPLES_RANKED = 128, 2000
_BLOCK_CELLS = 1 << 16


class Substitute(NamedTuple):
    gene: str
    correlation: float


def substitutes(samples: Training, panel: Ints) -> list[list[Substitute]]:
    """For each gene, list those that follow it best, by Spearman's correlation.

    Pearson's on some of the samples makes a shortlist first, which spares ranking every gene.
    """
    X, served = samples.X, panel[:_MOST_GENES_SERVED]
    few, many = (_some_rows(len(X), most) for most in (_SAMPLES_FOR_SHORTLIST, _SAMPLES_RANKED))
    own, step = _unit_columns(X[np.ix_(few, served)]).T, _BLOCK_CELLS // len(few)
    closeness = np.empty((len(served), X.shape[1]), np.float32)
    for at in range(0, X.shape[1], step):
        closeness[:, at : at + step] = np.abs(own @ _unit_columns(X[few, at : at + step]))
    closeness[:, panel] = -1
    found: list[list[Substitute]] = [[] for _ in panel]
    for gene, row, listed in zip(served, closeness, found, strict=False):
        shortlist = np.argpartition(-row, min(_SHORTLIST, len(row) - 1))[:_SHORTLIST]
        others = np.sort(shortlist[row[shortlist] >= 0])
        ranks = _unit_columns(pd.DataFrame(X[np.ix_(many, [gene, *others])]).rank().to_numpy())
        rho = ranks[:, 0] @ ranks[:, 1:]
        best = np.argsort(-np.abs(rho), kind="stable")[:_MOST_SUBSTITUTES]
        strong = best[np.abs(rho[best]) >= LEAST_CORRELATION]
        listed += [Substitute(samples.genes[others[at]], float(rho[at])) for at in strong]
    return found


def _some_rows(count: int, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def _unit_columns(X: Floats) -> Floats:
    """Centre each column and give it length 1. A constant one becomes 0."""
    centred = X - X[0]
    centred -= centred.mean(axis=0)
    lengths = np.sqrt(np.einsum("sg,sg->g", centred, centred))
    return centred / np.where(lengths > 0, lengths, np.inf)
