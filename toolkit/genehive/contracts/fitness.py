"""What scores subsets of genes."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from genehive.arrays import Floats, Ints

Subset = tuple[int, ...]
"""Column numbers, as Python integers in rising order."""

NOT_BETTER = -np.inf
"""Stands for the score of a subset that does not beat what it was asked to."""

GAVE_UP = -1
"""Stands for the loss of a subset on which a scorer stopped early."""


class Cutoff(NamedTuple):
    """Tells a scorer when it may give up.

    Subset ``i`` is worth ``ceilings[i] - unit * loss``. Once that is at most ``beat``, its exact
    loss is of no interest. In a ``race``, ``beat`` rises to the best worth so far in the batch.
    """

    ceilings: Floats
    unit: float
    beat: float
    race: bool


class Scorer(ABC):
    """Cross-validates one classifier on subsets of the columns of one matrix.

    Answers have a row for each entry of ``Folds.tested``; ``truth`` holds those samples' classes.
    """

    truth: Ints

    @abstractmethod
    def calls(self, subset: Subset) -> Ints:
        """Return the held-out calls."""

    @abstractmethod
    def decisions(self, subset: Subset) -> Floats:
        """Return held-out scores, with a column for each class; larger means more likely."""

    def losses(self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None = None) -> Ints:
        """Sum ``costs`` over each subset's wrong calls, or put GAVE_UP where ``cutoff`` allows."""
        return np.array(
            [costs[self.calls(subset) != self.truth].sum() for subset in subsets], np.int64
        )


class InnerFold(NamedTuple):
    """A split of the training samples, and the genes that its ``train`` rows alone chose."""

    train: Ints
    test: Ints
    genes: Ints


class Losses(NamedTuple):
    """A row of the held-out samples' losses for each size, and their weights, which sum to 1."""

    by_size: Floats
    weights: Floats


class Fitness(ABC):
    """Scores subsets of the columns of the training matrix that it was built on.

    Attributes
    ----------
    objectives, maximize
        The name and the direction of each objective.
    unit_range
        Whether a single objective is maximised and lies in [0, 1].
    stops_early
        Whether ``score`` makes use of ``beat`` and ``race``. Only a single, maximised one may.
    repeatable
        Whether it is cheap enough for a search to repeat itself on inner folds.
    """

    objectives: ClassVar[tuple[str, ...]] = ("fitness",)
    maximize: ClassVar[tuple[bool, ...]] = (True,)
    unit_range: ClassVar[bool] = False
    stops_early: ClassVar[bool] = False
    repeatable: ClassVar[bool] = False

    @abstractmethod
    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Any:
        """Return an array with a value for each subset, or a row if there are several objectives.

        NOT_BETTER may replace a value that is at most ``beat`` or, in a ``race``, at most an
        earlier value of the batch.
        """

    def additions(self, base: Subset, genes: Ints) -> Floats | None:
        """Score ``base`` plus each of ``genes`` in one pass, if this fitness has a way to."""
        return None

    def ceiling(self, size: int) -> float:
        """Return a score that no subset of this many genes, or more, can pass.

        Searches skip what could not matter. A fitness that gives one scores every subset finitely.
        """
        return np.inf

    def shortlist(self, n_genes: int, count: int) -> Ints:
        """Return those of the first ``n_genes`` columns worth trying in a panel of ``count``."""
        return np.arange(n_genes)

    def on_splits(self, splits: Sequence[tuple[Ints, Ints]]) -> Iterator[Fitness]:
        """If it is ``repeatable``, yield the fitness that each split's training rows would give.

        The splits' test rows share out the samples.
        """
        raise NotImplementedError

    def real_length(self, ranking: Sequence[int], folds: Sequence[InnerFold]) -> int | None:
        """Return how far down a ranking the genes are more than noise, if it has a way to tell."""
        return None

    def proven(self, genes: Sequence[int]) -> Subset:
        """Return those of the genes whose effect is beyond doubt, even among so many."""
        return ()

    def held_out_losses(self, folds: Sequence[InnerFold], sizes: Sequence[int]) -> Losses:
        """If it is ``repeatable``, judge the first genes of each fold on the rows it left out."""
        raise NotImplementedError

    def references(self, subset: Subset) -> Subset:
        """Return those of a panel's genes that serve only as a yardstick for the others."""
        return ()

    def accuracy(self, subset: Subset) -> float | None:
        """Return the subset's inner cross-validated accuracy, if this fitness measures one."""
        return None

    def choose(self, front: Floats) -> int:
        """Pick the panel from a front, a row of objectives each: by default, best in the first."""
        return int(np.argmax(front[:, 0]) if self.maximize[0] else np.argmin(front[:, 0]))
