"""What stands between every search and every fitness: cap, forced genes, cache, budget, trace."""

import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from genehive.arrays import Floats, Ints
from genehive.contracts.budget import Budget, BudgetSpent
from genehive.contracts.fitness import NOT_BETTER, Fitness, Subset

_CACHE_ENTRIES = 300_000
_UNSEEN = np.inf, False
# A slow fitness gets a large batch in slices, so that limits, progress and Ctrl-C stay prompt.
_SLICE_SECONDS = 0.1


class Objective:
    """A fitness as searches see it: larger is always better, and the first best is remembered.

    Subsets are drawn from ``range(n_genes)`` and hold ``least`` to ``cap`` genes; any other
    scores NOT_BETTER unseen. When the budget is spent, scoring raises ``BudgetSpent``.
    """

    def __init__(
        self,
        fitness: Fitness,
        n_genes: int,
        *,
        cap: int | None = None,
        n_forced: int = 0,
        n_covariates: int = 0,
        budget: Budget | None = None,
        cache: bool = True,
        early_exit: bool = True,
    ) -> None:
        self.fitness = fitness
        self.n_genes = n_genes
        self.n_objectives = len(fitness.objectives)
        self.cap = n_genes if cap is None else min(cap, n_genes)
        self.least = 0 if n_forced else 1
        self.budget = budget or Budget()
        self.best: Subset | None = None
        self.best_score = NOT_BETTER
        self.trace: list[tuple[int, float, int]] = []
        """Candidates so far, score and size, at each improvement of the first objective."""
        self.forced = tuple(range(n_genes, n_genes + n_forced + n_covariates))
        """The columns that are added to every subset: the forced genes, then the covariates."""
        self._n_forced = n_forced
        self.signs = np.where(fitness.maximize, 1.0, -1.0)
        self._caching = cache
        self._early_exit = early_exit and fitness.stops_early
        # A subset's value, and whether that is exact or only a bound above it.
        self._known: dict[Subset, tuple[float, bool]] = {}
        self._vectors: dict[Subset, tuple[float, ...]] = {}
        self._first_with: dict[tuple[float, ...], Subset] = {}
        self._slice_size = 1

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> list[float]:
        """Score a batch on a single objective.

        A value that is at most ``beat`` or, in a ``race``, at most an earlier value of the batch
        always comes back as NOT_BETTER. So no cache or early exit can sway a search.
        """
        bar = NOT_BETTER if beat is None else beat
        values: list[float] = []
        for batch in self._slices(subsets):
            known = self._look_up(batch, bar, race)
            for index, value in enumerate(known):
                if value <= bar:
                    known[index] = NOT_BETTER
                    continue
                if race:
                    bar = value
                if value >= self.best_score:
                    counted = self.budget.candidates - len(batch) + index + 1
                    self._record(batch[index], value, counted)
            values += known
        return values

    def room(self, score: float) -> int:
        """Return the most genes that a subset can hold and still reach this score."""
        return bisect_right(self._negated_ceilings, -score) - 1

    def pass_over(self, count: int) -> None:
        """Count candidates that a search need not have scored, since they exceed ``room``."""
        if self.budget.take(count) < count:
            raise BudgetSpent

    @cached_property
    def _negated_ceilings(self) -> list[float]:
        ceiling = self.fitness.ceiling if self._early_exit else lambda _: np.inf
        return [-ceiling(size + len(self.forced)) for size in range(self.cap + 1)]

    def additions(self, base: Subset, genes: Ints) -> tuple[int, float]:
        """Return which of ``genes``, none of them in ``base``, is best added, and the score."""
        swept = None
        if len(base) < self.cap:
            swept = self.fitness.additions(base + self.forced, genes)
        if swept is None:
            grown = [tuple(sorted((*base, gene))) for gene in genes.tolist()]
            values = np.array(self.score(grown, race=True))
        else:
            values = self.signs[0] * swept[: self.budget.take(len(genes))]
            if not len(values):
                raise BudgetSpent
        winner = int(values.argmax())
        gene, value = int(genes[winner]), float(values[winner])
        if swept is not None and value >= self.best_score:
            self._record(tuple(sorted((*base, gene))), value, self.budget.candidates)
        if len(values) < len(genes):
            raise BudgetSpent
        return gene, value

    def score_objectives(self, subsets: Sequence[Subset]) -> Floats:
        """Score a batch exactly, with a column for each of several objectives."""
        refused = (NOT_BETTER,) * self.n_objectives
        rows: list[tuple[float, ...]] = []
        for batch in self._slices(subsets):
            if not self._caching or len(self._vectors) > _CACHE_ENTRIES:
                self._vectors.clear()
            new = [
                subset
                for subset in dict.fromkeys(batch)
                if subset not in self._vectors and self.least <= len(subset) <= self.cap
            ]
            if new:
                scored = self.fitness.score([subset + self.forced for subset in new]) * self.signs
                for subset, row in zip(new, map(tuple, scored.tolist()), strict=True):
                    self._vectors[subset] = row
                    self._first_with.setdefault(row, subset)
                    if row[0] >= self.best_score:
                        self._record(subset, row[0], self.budget.candidates)
            rows += [self._vectors.get(subset, refused) for subset in batch]
        return np.array(rows).reshape(len(rows), self.n_objectives)

    def front(self) -> tuple[list[Subset], Floats]:
        """Return the subsets that nothing scored dominates, and the fitness's own values."""
        kept: list[tuple[float, ...]] = []
        for row in sorted(self._first_with, reverse=True):
            if not any(all(a >= b for a, b in zip(other, row, strict=True)) for other in kept):
                kept.append(row)
        return [self._first_with[row] for row in kept], np.array(kept) * self.signs

    def _slices(self, subsets: Sequence[Subset]) -> Iterator[Sequence[Subset]]:
        done = 0
        while done < len(subsets):
            wanted = min(self._slice_size, len(subsets) - done)
            granted = self.budget.take(wanted)
            started = time.perf_counter()
            yield subsets[done : done + granted]
            if granted < wanted:
                raise BudgetSpent
            done += granted
            if time.perf_counter() - started > _SLICE_SECONDS:
                self._slice_size = max(1, granted // 2)
            elif granted == self._slice_size:
                self._slice_size *= 2

    def _look_up(self, batch: Sequence[Subset], bar: float, race: bool) -> list[float]:
        """Return exact values, or NOT_BETTER for subsets that are known not to clear the bar."""
        known = self._known
        if not self._caching or len(known) > _CACHE_ENTRIES:
            known.clear()
        unknown: list[int] = []
        values, whole = [NOT_BETTER] * len(batch), []
        for index, subset in enumerate(batch):
            value, exact = known.get(subset, _UNSEEN)
            if exact:
                values[index] = value
                if race and not unknown and value > bar:
                    bar = value
            elif value > bar and self.least <= len(subset) <= self.cap:
                unknown.append(index)
                whole.append(subset + self.forced)
        if not unknown:
            return values
        if self._early_exit:
            scored = self.fitness.score(whole, bar, race)
        else:
            scored = self.fitness.score(whole) * self.signs[0]
        beaten = bar, False
        for index, value in zip(unknown, scored.tolist(), strict=True):
            if value > NOT_BETTER:  # which NaN is not
                values[index], known[batch[index]] = value, (value, True)
                if race and value > beaten[0]:
                    beaten = value, False
            else:
                known[batch[index]] = beaten
        return values

    def _record(self, subset: Subset, value: float, candidates: int) -> None:
        if self.best is None or value > self.best_score or len(subset) < len(self.best):
            self.best, self.best_score = subset, value
            own_value = float(value * self.signs[0])
            self.trace.append((candidates, own_value, len(subset) + self._n_forced))
