"""Measures a model's calls on a labelled cohort. A withheld call counts as wrong."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Ints
from genehive.dataset import Dataset, codes
from genehive.errors import InputError, listing, printable
from genehive.outcomes.interval import effective_samples, wilson_interval
from genehive.outcomes.metrics import auc, balanced_accuracy
from genehive.reading.names import folded

_NO_CALL = "(withheld)"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How a cohort was called.

    Parameters
    ----------
    samples, right, withheld
        Counts of the samples whose label is one of the model's classes. Only they are measured.
    trained_on
        How many of them the model was fitted on, which makes the figures optimistic.
    interval
        The 95 % interval of the balanced accuracy.
    auc
        Over the samples that have a call.
    sensitivity, specificity
        Of the positive class, if the model has one and the cohort has both classes.
    confusion
        A row for each label, the model's or not, and a column for each call.
    """

    samples: int
    right: int
    withheld: int
    trained_on: int
    balanced_accuracy: float
    interval: tuple[float, float]
    auc: float | None
    sensitivity: float | None
    specificity: float | None
    confusion: pd.DataFrame

    @property
    def accuracy(self) -> float:
        return self.right / self.samples

    def __repr__(self) -> str:
        low, high = self.interval
        lines = [
            f"Balanced accuracy {self.balanced_accuracy:.2f} (95 % interval {low:.2f} to "
            f"{high:.2f}); accuracy {self.accuracy:.2f}, {self.right} right of {self.samples}."
        ]
        if self.trained_on:
            lines.append(
                f"This is optimistic: the model was trained on {self.trained_on} of these samples."
            )
        if self.withheld:
            lines.append(f"Withheld calls ({self.withheld}) count as wrong.")
        if self.sensitivity is not None and self.specificity is not None:
            lines.append(f"Sensitivity {self.sensitivity:.2f}, specificity {self.specificity:.2f}.")
        if self.auc is not None:
            lines.append(f"AUC {self.auc:.2f}, over the samples with a call.")
        if others := self.confusion.index.difference(self.confusion.columns).tolist():
            lines.append(f"Not scored, as the model has no such class: {listing(others)}.")
        table = self.confusion.rename(index=printable, columns=printable)
        return "\n".join([*map(printable, lines), "", table.to_string()])


def known_labels(cohort: Dataset, classes: Sequence[str]) -> pd.Series:
    """Return the cohort's labels, in the model's spelling where only case or spacing differs."""
    spellings = {folded(name): name for name in classes}
    labels = pd.Series(dtype=object) if cohort.y is None else cohort.y.dropna()
    return labels.map(lambda name: name if name in classes else spellings.get(folded(name), name))


def fingerprints(X: pd.DataFrame, panel: Sequence[str]) -> Ints:
    """A checksum of each sample's name and panel values, by which to know it again."""
    values = X.reindex(columns=panel).to_numpy().tolist()
    texts = (
        " ".join([name, *(f"{value:.6g}" for value in row)])
        for name, row in zip(X.index, values, strict=True)
    )
    return np.array([crc32(text.encode()) for text in texts], np.int64)


def evaluate(
    cohort: Dataset, calls: pd.DataFrame, classes: Sequence[str], positive: str | None, seen: Bools
) -> Evaluation:
    """Measure a model's calls of a cohort, of which it was trained on the ``seen`` samples."""
    labels = known_labels(cohort, classes)
    if (scored := labels[labels.isin(classes)]).empty:
        raise InputError(
            f"No sample is labelled with one of the model's classes ({listing(classes)}), so none "
            "can be scored. Name the labels with --label-column or --labels."
        )
    answers, names = calls.loc[scored.index], pd.Index(classes)
    truth, called = names.get_indexer(scored), names.get_indexer(answers["call"])
    units = codes(None if cohort.groups is None else cohort.groups.loc[scored.index])
    evidence = effective_samples(truth, np.arange(len(truth)) if units is None else units)
    balanced, given = balanced_accuracy(truth, called), called >= 0
    scores = answers.drop(columns=["call", "reason"]).to_numpy()

    sensitivity = specificity = None
    positive = cohort.positive_class or positive
    if len(classes) == 2 == scored.nunique() and positive in classes:
        is_right, is_positive = called == truth, (scored == positive).to_numpy()
        sensitivity, specificity = (float(is_right[s].mean()) for s in (is_positive, ~is_positive))

    shown = calls.loc[labels.index, "call"].replace("", _NO_CALL)
    columns = [*classes, *([_NO_CALL] if (shown == _NO_CALL).any() else [])]
    confusion = pd.crosstab(labels.rename("label"), shown).reindex(columns=columns, fill_value=0)
    return Evaluation(
        samples=len(truth),
        right=int((called == truth).sum()),
        withheld=int((~given).sum()),
        trained_on=int(seen[cohort.X.index.isin(scored.index)].sum()),
        balanced_accuracy=balanced,
        interval=wilson_interval(balanced, evidence),
        auc=auc(truth[given], scores[given]),
        sensitivity=sensitivity,
        specificity=specificity,
        confusion=confusion,
    )
