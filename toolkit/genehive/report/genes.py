"""Describes a panel's genes on the whole cohort: direction, effect size and substitutes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genehive.contracts import Floats
from genehive.dataset import Dataset

LEAST_CORRELATION = 0.7
_MOST_SUBSTITUTES = 3
_SHORTLIST = 50
_CELLS_AT_ONCE = 2**20


def comparable_values(dataset: Dataset) -> tuple[pd.DataFrame, str]:
    """Return the values to describe and draw, and their unit. Depth is taken out of counts."""
    X, scale = dataset.X, dataset.values.scale
    if scale == "counts":
        return np.log2(1 + X.div(X.sum(axis=1).clip(1), axis=0) * 1e6), "log2 counts per million"
    if scale == "linear" and np.nanmin(X.to_numpy()) > 0:
        return np.log2(X), "log2 of the file's values"
    return X, "the file's values"


def display_names(dataset: Dataset, multiview: Mapping[str, Any] | None) -> dict[str, str]:
    """Name by both the genes that have a symbol, in the data or in a search's knowledge."""
    symbols: dict[str, str | None] = {}
    if multiview:
        symbols |= {row["centre"]: row["symbol"] for row in multiview["clusters"]}
        for row in (*multiview["markers"], *multiview["recurrent"]):
            symbols[row["gene"]] = row["symbol"]
    if dataset.symbols is not None:
        symbols |= dataset.symbols.dropna().to_dict()
    return {gene: f"{name} ({gene})" for gene, name in symbols.items() if name and name != gene}


def contrasts(
    values: pd.DataFrame, classes: pd.Series | None, positive: str | None = None
) -> list[dict[str, Any]]:
    """For each gene, find the class that stands out most from the rest, by Student's t.

    Of two classes, that is the ``positive`` one, or else the one where the gene is higher.
    """
    found: list[dict[str, Any]] = [
        dict.fromkeys(("class", "higher", "effect", "auc")) for _ in values
    ]
    if classes is None:
        return found
    names = sorted(set(classes))
    ranks, best = values.rank(), np.zeros(values.shape[1])
    for name in [positive] if positive and len(names) == 2 else names:
        members = (classes == name).to_numpy()
        own, rest = values[members], values[~members]
        n_own, n_rest = own.count(), rest.count()
        scatter = own.var(ddof=0) * n_own + rest.var(ddof=0) * n_rest
        effect = (own.mean() - rest.mean()) / (scatter / (n_own + n_rest - 2)) ** 0.5
        t = effect * (n_own * n_rest / (n_own + n_rest)) ** 0.5
        strength = t if len(names) == 2 and not positive else t.abs()
        auc = (ranks[members].sum() - n_own * (n_own + 1) / 2) / (n_own * n_rest)
        for column in np.flatnonzero((strength > best) & (values.max() > values.min())):
            best[column], higher = strength.iloc[column], bool(effect.iloc[column] > 0)
            found[column] = {
                "class": name,
                "higher": higher,
                "effect": abs(effect.iloc[column]),
                "auc": auc.iloc[column] if higher else 1 - auc.iloc[column],
            }
    return found


def substitutes(
    values: pd.DataFrame, genes: Sequence[str], panel: Sequence[str]
) -> list[list[tuple[str, float]]]:
    """For each gene, list those outside the panel that follow it best, by Spearman's correlation.

    Pearson's makes a shortlist first, which spares ranking the whole matrix.
    """
    X, own = values.to_numpy(), _unit_columns(values[genes].to_numpy())
    step = max(1, _CELLS_AT_ONCE // len(X))
    closeness = np.abs(
        np.hstack(
            [own.T @ _unit_columns(X[:, at : at + step]) for at in range(0, X.shape[1], step)]
        )
    )
    closeness[:, values.columns.get_indexer(panel)] = -1
    found = []
    for gene, row in zip(genes, closeness, strict=True):
        shortlist = np.argpartition(-row, min(_SHORTLIST, len(row) - 1))[:_SHORTLIST]
        others = np.sort(shortlist[row[shortlist] >= 0])
        ranks = pd.DataFrame(X[:, [values.columns.get_loc(gene), *others]]).rank().to_numpy()
        unit = _unit_columns(ranks)
        rho = unit[:, 0] @ unit[:, 1:]
        best = np.argsort(-np.abs(rho), kind="stable")[:_MOST_SUBSTITUTES]
        strong = best[np.abs(rho[best]) >= LEAST_CORRELATION]
        found.append([(values.columns[others[at]], float(rho[at])) for at in strong])
    return found


def _unit_columns(X: Floats) -> Floats:
    """Centre each column and give it length 1. Gaps, and constant columns, become 0."""
    known = ~np.isnan(X)
    means = np.where(known, X, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, X - means, 0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 1e-9 * np.abs(means), lengths, np.inf)
