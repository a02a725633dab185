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
from genehive.pipeline.fitting import Fit
from genehive.pipeline.preprocessed import Preprocessed
from genehive.results.substitutes import Substitute, substitutes
from genehive.values.logs import log_like

_CELLS_FOR_LEVELS = 1 << 20
_REFERENCES_MOVE_BELOW = 0.001


@dataclass(frozen=True, eq=False)
class Expression:
    """A fit's genes on the samples that chose them.

    Parameters
    ----------
    seen
        The panel's values as the classifier gets them.
    alone
        The same before any step that sets the panel's genes against each other, so that each
        speaks for itself. They are ``relative`` to the references if those call for it.
    table, substitutes
        A row, and a list, for each gene of the panel.
    """

    dataset: Dataset
    seen: pd.DataFrame
    alone: pd.DataFrame
    relative: bool
    table: pd.DataFrame
    substitutes: list[list[Substitute]]
    _samples: Preprocessed

    @classmethod
    def of(cls, dataset: Dataset, fitted: Fit, samples: Preprocessed) -> Self:
        """Take what ``fit_rows`` returned for all the samples. Their matrix is not kept."""
        whole, places = align_cohorts(samples.whole), samples.places(fitted.panel)
        genes = dataset.X.columns[fitted.panel]
        is_reference = np.isin(fitted.panel, fitted.references)
        alone = whole.X[:, places]
        if relative := _level_misleads(whole, alone[:, is_reference]):
            alone -= alone[:, is_reference].mean(axis=1, keepdims=True)
        table = pd.DataFrame({"gene": genes})
        if dataset.symbols is not None:
            table["symbol"] = table["gene"].map(dataset.symbols).fillna("")
        table["role"] = np.where(is_reference, "reference", "marker")
        if whole.y is not None:
            figures = pd.DataFrame(whole.outcome.gene_figures(alone, whole.y))
            if "class" in figures:
                logs = _logarithms(dataset, fitted, relative)
                figures["log2_fold_change"] = _gaps(logs, dataset, figures["class"])
            figures["p_adjusted"] = _adjusted_p_values(whole, places, alone)
            # A reference was chosen as a yardstick, and not for any difference of its own.
            table = table.join(figures[~is_reference])
            table = table.fillna(dict.fromkeys(figures.select_dtypes(exclude="number"), ""))
        table["detection_rate"] = _detection_rates(dataset, fitted.panel)
        return cls(
            dataset=dataset,
            seen=pd.DataFrame(samples.features(places).X[:, : len(genes)], dataset.X.index, genes),
            alone=pd.DataFrame(alone, dataset.X.index, genes),
            relative=relative,
            table=table,
            substitutes=substitutes(whole, places),
            _samples=replace(samples, made=None),
        )

    @property
    def steps(self) -> Steps:
        return self._samples.steps

    @cached_property
    def names(self) -> dict[str, str]:
        """Name by both the panel's genes and substitutes that have a symbol."""
        if (symbols := self.dataset.symbols) is None:
            return {}
        shown = [*self.seen, *(other.gene for others in self.substitutes for other in others)]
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


def _level_misleads(whole: Training, references: Floats) -> bool:
    """Whether the references seem to follow the outcome, as they do if most other genes do.

    Otherwise all the genes give the same level as these few, and with less noise.
    """
    if whole.y is None or not references.size:
        return False
    means, rows = references.mean(axis=1, keepdims=True), np.arange(len(references))
    [scores] = whole.outcome.associations(means, whole.y, [rows])
    return bool(whole.outcome.p_values(scores, whole.y)[0] < _REFERENCES_MOVE_BELOW)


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


def _logarithms(dataset: Dataset, fitted: Fit, relative: bool) -> Floats:
    """The panel in doublings, from the file's values, since a method's own need not be in any.

    A sample's level is taken out if the method reads whole samples, or the values are ``relative``.
    """
    X, kind = dataset.X.to_numpy(), dataset.values
    some = X[:, fitted.columns[:: 1 + len(fitted.columns) * len(X) // _CELLS_FOR_LEVELS]]
    values, yardstick = X[:, fitted.panel], X[:, fitted.references] if relative else some
    levelled = relative or not all(step.transform.per_gene for step in fitted.steps)
    if not kind.is_linear:
        levels = pd.DataFrame(log_like(yardstick, kind)).mean(axis=1).to_numpy() if levelled else 0
        return log_like(values, kind) - np.c_[levels] if kind.scale == "log" else np.nan * values
    background = _background(np.hstack([some, values]))
    if levelled:
        levels = pd.DataFrame(yardstick.clip(0)).mean(axis=1)
        values = values * np.c_[levels.mean() / levels.where(levels > 0)]
    return np.log2(values.clip(0) + background)


def _background(X: Floats) -> float:
    """What to add before a logarithm: the noise that negative values show, or half a read."""
    if (X < 0).any():
        return float(-np.median(X[X < 0]))
    return float(X[X > 0].min()) / 2 if (X == 0).any() else 0.0


def _gaps(logs: Floats, dataset: Dataset, classes: pd.Series) -> Floats:
    """Each gene's mean in its class, less that in the other samples."""
    members = np.asarray(dataset.y, object)[:, None] == classes.to_numpy(object)
    own, rest = (pd.DataFrame(logs).where(side).mean().to_numpy() for side in (members, ~members))
    return own - rest


def _detection_rates(dataset: Dataset, panel: Ints) -> Floats:
    """The share of samples with a value that is not missing, undetected, or zero on its scale."""
    X, kind = dataset.X.to_numpy()[:, panel], dataset.values
    if kind.is_linear:
        detected = X > 0
    else:  # logarithms of 1 + count, which have no negative values, are zero without a read
        detected = ~np.isnan(X) & ((X != 0) | (kind.scale != "log") | (X < 0).any(axis=0))
    if dataset.undetected is not None:
        detected &= ~dataset.undetected[:, panel]
    return detected.mean(axis=0)
