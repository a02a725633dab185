"""Measures a model's answers on a cohort whose outcome is known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Ints
from genehive.dataset import Dataset, codes
from genehive.errors import listing, printable
from genehive.outcomes import WITHHELD, Answers, Classes, Outcome, Tested
from genehive.outcomes.judging import held_out_figures
from genehive.reading.names import folded

_NO_CALL = "(withheld)"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation:
    """How a cohort was answered. Only the samples whose outcome the model knows are measured.

    Parameters
    ----------
    figures
        With the keys of a selection's ``held_out``.
    trained_on
        How many of the samples the model was fitted on, which makes the figures optimistic.
    predictions
        Each sample's truth and answer.
    """

    outcome: Outcome
    figures: dict[str, Any]
    withheld: int
    trained_on: int
    predictions: pd.DataFrame

    @property
    def samples(self) -> int:
        return len(self.predictions)

    @property
    def score(self) -> float | None:
        """The outcome's headline figure."""
        return self.figures[self.outcome.measure]

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval of that."""
        low, high = self.figures["interval"]
        return low, high

    def lines(self) -> Iterator[str]:
        yield self._headline()
        if self.trained_on:
            yield f"This is optimistic: {self.trained_on} of these samples trained the model."
        if self.withheld:
            yield f"Withheld calls ({self.withheld}) count as {self.outcome.withheld_counts_as}."
        if self.score is not None:
            yield from (
                f"{line[0].upper()}{line[1:]}." for line in self.outcome.figure_lines(self.figures)
            )

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    def _headline(self) -> str:
        return f"{self.outcome.label.capitalize()} {self._with_interval(self.score or 0.0)}."

    def _with_interval(self, score: float) -> str:
        span = self.outcome.shown_span(self.interval)
        return f"{self.outcome.shown(score)} (95% interval {span})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ClassEvaluation(Evaluation):
    """``confusion`` has a row for each label, the model's or not, and a column for each call.

    A cohort of one class has no balanced accuracy; ``interval`` is then that of ``accuracy``.
    """

    right: int
    confusion: pd.DataFrame

    @property
    def balanced_accuracy(self) -> float | None:
        return self.score

    @property
    def accuracy(self) -> float:
        return self.right / self.samples

    @property
    def auc(self) -> float | None:
        """Over the samples that have a call."""
        return self.figures["auc"]

    @property
    def sensitivity(self) -> float | None:
        return self.figures.get("sensitivity")

    @property
    def specificity(self) -> float | None:
        return self.figures.get("specificity")

    def lines(self) -> Iterator[str]:
        yield from super().lines()
        if others := self.confusion.index.difference(self.confusion.columns).tolist():
            yield f"Not scored, as the model has no such class: {listing(others)}."

    def __repr__(self) -> str:
        table = self.confusion.rename(index=printable, columns=printable)
        return f"{super().__repr__()}\n\n{table.to_string()}"

    def _headline(self) -> str:
        tally = f"{self.right} right of {self.samples}"
        if self.score is not None:
            return f"{super()._headline().removesuffix('.')}; {tally}."
        rate = "Sensitivity" if self.specificity is None else "Specificity"
        only = self.predictions["class"].iloc[0]
        return f"{rate} {self._with_interval(self.accuracy)}; {tally}, all of them {only}."


def evaluate(
    outcome: Outcome, cohort: Dataset, calls: pd.DataFrame, seen: Bools
) -> Evaluation | None:
    """Measure what ``predict`` returned, if any sample has an outcome of the model's.

    The model was trained on the ``seen`` samples.
    """
    if isinstance(outcome, Classes):
        return _of_classes(outcome, cohort, calls, seen)
    if cohort.truth is None or cohort.outcome.kind != outcome.kind:
        return None
    if not cohort.outcome.strata(cohort.truth)[cohort.labelled].any():
        return None
    outcome = replace(outcome, independent=True)  # type: ignore[type-var]
    return Evaluation(**_measured(outcome, cohort, cohort.truth, cohort.labelled, calls, seen))


def _of_classes(
    outcome: Classes, cohort: Dataset, calls: pd.DataFrame, seen: Bools
) -> Evaluation | None:
    labels = known_labels(cohort, outcome.names)
    y = pd.Index(outcome.names).get_indexer(labels.reindex(cohort.X.index))
    if not (y >= 0).any():
        return None
    outcome = replace(outcome, positive=cohort.positive_class or outcome.positive, independent=True)
    parts = _measured(outcome, cohort, y, y >= 0, calls, seen)
    if len(np.unique(y[y >= 0])) == 1:
        parts["figures"][outcome.measure] = None
    shown = calls.loc[labels.index, "call"].replace("", _NO_CALL)
    columns = [*outcome.names, *([_NO_CALL] if (shown == _NO_CALL).any() else [])]
    confusion = pd.crosstab(labels.rename("label"), shown).reindex(columns=columns, fill_value=0)
    right = int((parts["predictions"]["call"] == parts["predictions"]["class"]).sum())
    return ClassEvaluation(**parts, right=right, confusion=confusion)


def _measured(
    outcome: Outcome, cohort: Dataset, truth: Any, known: Bools, calls: pd.DataFrame, seen: Bools
) -> dict[str, Any]:
    table = calls[known].drop(columns="reason")
    y = truth[known]
    groups = codes(cohort.groups)
    scores = table.select_dtypes("number")
    (named,) = table.columns.difference(scores.columns)
    called = pd.Index(outcome.call_names).get_indexer(table[named])
    answers = Answers(called, scores.to_numpy(), scores.columns[0].startswith("probability"))
    tested = [Tested(0, np.arange(len(y)), answers)]
    return {
        "outcome": outcome,
        "figures": held_out_figures(outcome, y, None if groups is None else groups[known], tested),
        "withheld": int((called == WITHHELD).sum()),
        "trained_on": int(seen[known].sum()),
        "predictions": pd.DataFrame(
            {
                "sample": table.index,
                "repeat": 0,
                "fold": 0,
                **outcome.truth_columns(y),
                **outcome.answer_columns(answers),
            }
        ),
    }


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
