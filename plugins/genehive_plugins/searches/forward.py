"""Sequential forward selection, with optional floating removal and swaps.

Floating removal is from Pudil, Novovicova and Kittler 1994, Pattern Recognition Letters 15:1119.
The panel is the smallest of the best-scoring subsets, and ties go to the best-ranked gene.
"""

from contextlib import suppress

import numpy as np

from genehive.contracts import NOT_BETTER, BudgetSpent, Objective, Selection, Subset, Task
from genehive_plugins.searches.plain import wanted_size


def forward(task: Task, *, size: int | None, stop: str, floating: bool, swaps: bool) -> Selection:
    """Grow a panel gene by gene. The path has the best panel found of each size."""
    objective = task.objective
    growth = Growth(objective)
    with suppress(BudgetSpent):
        growth.run(wanted_size(task, size), stop=stop, floating=floating, swaps=swaps)
    # A limit can end a round in which a better panel has already been seen.
    best = (0,) if objective.best is None else objective.best
    panel = next((genes for genes in growth.path if _subset(genes) == best), best)
    return Selection(panel, growth.path)


class Growth:
    """A growing panel, its genes in order of entry, and the best panel so far of each size."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.genes: list[int] = []
        self._best: dict[int, tuple[float, list[int]]] = {}

    @property
    def path(self) -> list[list[int]]:
        return [genes for _, genes in self._best.values()]

    def run(self, size: int, *, stop: str, floating: bool, swaps: bool) -> None:
        """Grow to ``size`` genes, or ``stop`` at a ``"perfect"`` score or at ``"no-gain"``."""
        objective = self.objective
        perfect = 1.0 if objective.fitness.unit_range and stop != "size" else np.inf
        if objective.least == 0:
            self._move([], objective.score([()])[0])
        while len(self.genes) < size and objective.best_score < perfect:
            before = objective.best_score
            gene, score = objective.additions(_subset(self.genes), self._outside())
            self._move([*self.genes, gene], score)
            while swaps and self._swap():
                pass
            if stop == "no-gain" and objective.best_score <= before:
                return
            while floating and self._remove():
                pass

    def _swap(self) -> bool:
        """Replace each gene in turn with the best of the others. Say whether any changed."""
        before = self.genes
        for position in range(len(before) if len(before) > 1 else 0):
            kept = [*self.genes[:position], *self.genes[position + 1 :]]
            # The gene in place goes first, so it sets the bar and wins any tie.
            rivals = np.append(self.genes[position], self._outside())
            gene, score = self.objective.additions(_subset(kept), rivals)
            if gene != self.genes[position] and score > self._score_at(len(before)):
                self._move([*kept[:position], gene, *kept[position:]], score)
        return self.genes != before

    def _remove(self) -> bool:
        """Drop a gene if that beats the best panel of that smaller size. Say whether it did."""
        if len(self.genes) <= 2:
            return False
        smaller = [[gene for gene in self.genes if gene != gone] for gone in self.genes]
        bar = self._score_at(len(self.genes) - 1)
        scores = self.objective.score([_subset(genes) for genes in smaller], bar, race=True)
        if (score := max(scores)) == NOT_BETTER:
            return False
        self._move(smaller[scores.index(score)], score)
        return True

    def _move(self, genes: list[int], score: float) -> None:
        """Go to these genes, or to the best known panel of their size if they are no better."""
        if len(genes) not in self._best or score > self._score_at(len(genes)):
            self._best[len(genes)] = score, genes
        self.genes = self._best[len(genes)][1]

    def _score_at(self, size: int) -> float:
        return self._best[size][0]

    def _outside(self) -> np.ndarray:
        return np.delete(np.arange(self.objective.n_genes), self.genes)


def _subset(genes: list[int]) -> Subset:
    return tuple(sorted(genes))
