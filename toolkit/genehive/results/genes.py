"""Describes a panel's genes on the samples that chose them, in the values that the method made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from genehive.arrays import Floats, Ints
from genehive.contracts import Training
from genehive.dataset import Dataset
from genehive.models.steps import Steps
from genehive.pipeline.aligning import align_cohorts
from genehive.pipeline.features import Preprocessed
from genehive.pipeline.fitting import Fit
from genehive.results.substitutes import Substitute, substitutes
from genehive.values.logs import log_like

# A sample's level is read from about this many genes.
_GENES_FOR_A_LEVEL = 2000


@dataclass(frozen=True, eq=False)
class Expression:
    """A fit's genes as its preprocessing left them, relative to any reference genes.

    ``table`` describes each gene of the ``panel``, and ``substitutes`` has a list for each.
    """

    dataset: Dataset
    panel: pd.DataFrame
    table: pd.DataFrame
    substitutes: list[list[Substitute]]
    _samples: Preprocessed

    @classmethod
    def of(cls, dataset: Dataset, fitted: Fit, samples: Preprocessed) -> Self:
        """Take what ``fit_rows`` returned for all the samples. Their matrix is not kept."""
        whole, places = align_cohorts(samples.whole), samples.places(fitted.panel)
        is_reference = np.isin(fitted.panel, fitted.references)
        values = whole.X[:, places]
        if is_reference.any():
            values -= values[:, is_reference].mean(axis=1, keepdims=True)
        panel = pd.DataFrame(values, dataset.X.index, dataset.X.columns[fitted.panel])
        table = pd.DataFrame({"gene": panel.columns})
        if dataset.symbols is not None:
            table["symbol"] = table["gene"].map(dataset.symbols).fillna("")
        table["role"] = np.where(is_reference, "reference", "marker")
        if whole.y is not None:
            figures = pd.DataFrame(whole.outcome.gene_figures(values, whole.y))
            if "class" in figures:
                figures["log2_fold_change"] = _fold_changes(dataset, fitted, figures["class"])
            figures["p_adjusted"] = _adjusted_p_values(whole, places, values)
            # A reference moves only against the markers, which says nothing of the gene itself.
            table = table.join(figures[~is_reference])
            table = table.fillna(dict.fromkeys(figures.select_dtypes(exclude="number"), ""))
        table["detection_rate"] = _detection_rates(dataset, fitted.panel)
        return cls(dataset, panel, table, substitutes(whole, places), replace(samples, made=None))

    @property
    def steps(self) -> Steps:
        return self._samples.steps

    @cached_property
    def names(self) -> dict[str, str]:
        """Name by both the panel's genes and substitutes that have a symbol."""
        if (symbols := self.dataset.symbols) is None:
            return {}
        shown = [*self.panel, *(other.gene for others in self.substitutes for other in others)]
        return self.named(symbols[symbols.index.isin(shown)].to_dict())

    @staticmethod
    def named(symbols: Mapping[str, Any]) -> dict[str, str]:
        """Call each gene by its symbol too, if it has one."""
        return {
            gene: f"{symbol} ({gene})"
            if isinstance(symbol, str) and symbol not in ("", gene)
            else gene
            for gene, symbol in symbols.items()
        }

    def preprocessed(self, genes: Sequence[str]) -> pd.DataFrame:
        """The values of any genes. This preprocesses the whole matrix again."""
        samples, X = replace(self._samples), self.dataset.X
        places = samples.places(X.columns.get_indexer(genes))
        return pd.DataFrame(samples.whole.X[:, places], X.index, genes)


def _adjusted_p_values(whole: Training, places: Ints, values: Floats) -> Floats:
    """Benjamini and Hochberg's, among all the genes, since the panel was picked from them all."""
    outcome, y, rows = whole.outcome, whole.labels, np.arange(len(values))
    if whole.groups is not None:  # a patient's like samples count once
        units = whole.groups * (whole.strata.max() + 1) + whole.strata
        rows = np.sort(np.unique(units, return_index=True)[1])
    [scores] = outcome.associations(whole.X, y, [rows])
    [scores[places]] = outcome.associations(values, y, [rows])
    order = np.argsort(-scores, kind="stable")
    scaled = outcome.p_values(scores[order], y[rows]) * len(order) / np.arange(1, len(order) + 1)
    scores[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return scores[places]


def _fold_changes(dataset: Dataset, fitted: Fit, classes: pd.Series) -> Floats:
    """From the file's own values, since a method's need not be in doublings.

    A sample's level is that of the references or, if the method reads whole samples, of all genes.
    """
    X, kind = dataset.X.to_numpy(), dataset.values
    if kind.scale == "discrete" or dataset.y is None:
        return np.full(len(classes), np.nan)
    yardstick = fitted.references
    if not len(yardstick) and not all(step.transform.per_gene for step in fitted.steps):
        yardstick = fitted.columns[:: 1 + len(fitted.columns) // _GENES_FOR_A_LEVEL]
    linear = kind.scale in ("counts", "linear")
    values, levels = (
        pd.DataFrame(X[:, genes].clip(0) if linear else log_like(X[:, genes], kind))
        for genes in (fitted.panel, yardstick)
    )
    if len(yardstick):
        level = levels.mean(axis=1)
        values = values.div(level.where(level > 0), axis=0) if linear else values.sub(level, axis=0)
    members = dataset.y.to_numpy(object)[:, None] == classes.to_numpy(object)
    own, rest = (values.where(side).mean().to_numpy() for side in (members, ~members))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log2(own / rest) if linear else own - rest


def _detection_rates(dataset: Dataset, panel: Ints) -> Floats:
    """The share of samples with a value that is not missing, undetected, or zero on its scale."""
    X, kind = dataset.X.to_numpy()[:, panel], dataset.values
    if kind.scale in ("counts", "linear"):
        detected = X > 0
    else:  # logarithms of 1 + count, which have no negative values, are zero without a read
        detected = ~np.isnan(X) & ((X != 0) | (kind.scale != "log") | (X < 0).any(axis=0))
    if dataset.undetected is not None:
        detected &= ~dataset.undetected[:, panel]
    return detected.mean(axis=0)
