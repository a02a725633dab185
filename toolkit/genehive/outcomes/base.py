"""What every kind of outcome provides, so that validation need not ask which it is.

An outcome holds no samples. ``y`` is always every sample's truth, in the outcome's own form, and
``groups`` the codes of the samples that belong together, if any do.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from genehive.arrays import Floats, Ints, Truth

WITHHELD = -1
"""Stands for the call of a sample that gets none."""


@dataclass(frozen=True)
class Answers:
    """A call for each of some samples and, unless only calls are needed, a row of scores."""

    calls: Ints
    scores: Floats = field(default_factory=lambda: np.empty((0, 0)))
    probabilities: bool = False


class Tested(NamedTuple):
    """The answers for the rows that one fold held out."""

    repeat: int
    rows: Ints
    answers: Answers


class Outcome(ABC):
    """``measure`` is the key of the headline figure, larger being better, and ``label`` its name.

    ``name`` is the column that the outcome was read from.
    """

    kind: ClassVar[str]
    measure: ClassVar[str]
    label: ClassVar[str]
    withheld_counts_as: ClassVar[str] = "wrong"
    name: str | None

    @property
    @abstractmethod
    def call_names(self) -> tuple[str, ...]:
        """What each code of a call stands for."""

    @abstractmethod
    def strata(self, y: Truth) -> Ints:
        """Return codes that folds should share out evenly."""

    def populations(self, y: Truth) -> Ints:
        """Return codes of the kinds of sample that are expected to differ in expression."""
        return self.strata(y)

    def check_folds(self, y: Truth, tests: Sequence[Ints]) -> None:  # noqa: B027
        """Refuse folds, given by their held-out rows, on which no score could be had."""

    def renumbered(self, y: Truth) -> Truth:
        """Return ``y`` as the stages take it, after some samples were left out."""
        return y

    def shuffled(self, y: Truth, groups: Ints | None, rng: np.random.Generator) -> Truth:
        """Permute within the groups that mix outcomes, and among the other groups as wholes."""
        if groups is None:
            return rng.permutation(y)
        shuffled, pure = y.copy(), []
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            if (y[rows] == y[rows[0]]).all():
                pure.append(rows)
            else:
                shuffled[rows] = rng.permutation(y[rows])
        for rows, donor in zip(pure, rng.permutation(len(pure)), strict=True):
            shuffled[rows] = y[pure[donor][0]]
        return shuffled

    @abstractmethod
    def associations(self, X: Floats, y: Truth, trains: Sequence[Ints]) -> Floats:
        """Score every gene by itself in each set of rows, a row of scores each."""

    @abstractmethod
    def p_values(self, associations: Floats, y: Truth) -> Floats:
        """Turn a row of ``associations``, from all the samples, into p-values."""

    @abstractmethod
    def gene_figures(self, X: Floats, y: Truth) -> dict[str, Any]:
        """Describe each gene of a panel by itself, as columns of a table."""

    @abstractmethod
    def plain_answers(self, rule: Any, X: Floats) -> Answers:
        """Ask a fitted rule for no more than ``score`` needs."""

    @abstractmethod
    def score(self, y: Truth, tested: Sequence[Tested]) -> float:
        """The headline figure. A withheld call gets no credit; see ``withheld_counts_as``."""

    @abstractmethod
    def share(self, y: Truth, fold: Tested, pooled: Ints) -> float:
        """A fold's part of the score of its repeat, which tests the ``pooled`` rows in all."""

    @abstractmethod
    def chance(self, y: Truth, tested: Sequence[Tested]) -> float:
        """The score of guessing."""

    @abstractmethod
    def interval(self, y: Truth, groups: Ints | None, tested: Sequence[Tested]) -> list[float]:
        """The 95 % interval of the final predictor's score on new samples."""

    @abstractmethod
    def lead(
        self, y: Truth, groups: Ints | None, tested: Sequence[Tested], rival: Sequence[Tested]
    ) -> list[float]:
        """The 95 % interval of the lead over a rival, which may answer for a sample more often."""

    @abstractmethod
    def figures(self, y: Truth, groups: Ints | None, tested: Sequence[Tested]) -> dict[str, Any]:
        """The further entries of ``held_out``, as JSON values."""

    @abstractmethod
    def figure_lines(self, held_out: Mapping[str, Any]) -> Iterator[str]:
        """Put the main ones of those in words."""

    @abstractmethod
    def truth_columns(self, y: Truth) -> dict[str, Any]:
        """The truth as columns of a table."""

    @abstractmethod
    def answer_columns(self, answers: Answers) -> dict[str, Any]:
        """The answers as columns of a table."""

    @abstractmethod
    def shown(self, score: float, *, roughly: bool = False) -> str:
        """Format a score."""

    def shown_span(self, interval: Sequence[float], *, roughly: bool = False) -> str:
        """Format the two ends of an interval."""
        return " to ".join(self.shown(end, roughly=roughly) for end in interval)

    def to_dict(self) -> dict[str, Any]:
        """Return the outcome as JSON values."""
        return {"kind": self.kind, "name": self.name, "measure": self.measure, "label": self.label}

    @classmethod
    @abstractmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Take what ``to_dict`` returns."""


def by_repeat(tested: Sequence[Tested]) -> list[list[Tested]]:
    ordered = sorted(tested, key=lambda fold: fold.repeat)
    return [list(folds) for _, folds in groupby(ordered, lambda fold: fold.repeat)]


def rows_of(tested: Sequence[Tested]) -> Ints:
    """Every row, once for each time that it was held out."""
    return np.concatenate([fold.rows for fold in tested])


def calls_of(tested: Sequence[Tested]) -> Ints:
    return np.concatenate([fold.answers.calls for fold in tested])


def independent_units(tested: Sequence[Tested], groups: Ints | None) -> tuple[Ints, Ints]:
    """Return the rows that were ever held out, and the group of each or else the row itself."""
    rows = np.unique(rows_of(tested))
    return rows, rows if groups is None else groups[rows]
