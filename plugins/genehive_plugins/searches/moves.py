"""Random panels and changes to them, shared so that rival searches start and move alike."""

import random
from bisect import bisect

from genehive.contracts import Subset, Task


class Moves:
    """Makes subsets that respect a task's cap. ``stream`` is seeded from the task.

    Parameters
    ----------
    start_genes
        The mean size of a random panel, where the cap leaves room.
    """

    def __init__(self, task: Task, start_genes: int) -> None:
        # A draw from Python's generator takes a twentieth of the time of one from NumPy's.
        self.stream = random.Random(int(task.rng.integers(2**63)))
        self._n_genes, self._least, self._cap = task.n_genes, task.objective.least, task.cap
        self._largest_start = min(task.cap, 2 * start_genes - 1)

    def sample(self) -> Subset:
        """Draw a size, then that many genes, all uniformly."""
        draw, n_genes = self.stream.random, self._n_genes
        size = self._least + int(draw() * (self._largest_start - self._least + 1))
        genes: set[int] = set()
        while len(genes) < size:
            genes.add(int(draw() * n_genes))
        return tuple(sorted(genes))

    def tweak(self, genes: Subset) -> Subset:
        """Drop, swap or add one gene, with equal chances. At a size limit, swap instead."""
        draw, size = self.stream.random, len(genes)
        growth = int(draw() * 3) - 1 if size else 1
        if not self._least <= size + growth <= self._cap:
            growth = 0
        if growth < 1:
            genes = self._without_one(genes)
        if growth < 0:
            return genes
        while (new := int(draw() * self._n_genes)) in genes:
            pass
        return flipped(genes, new)

    def approach(self, genes: Subset, other: Subset) -> Subset:
        """Agree with ``other`` on one more gene, or tweak if there is no way to."""
        differing = sorted(set(genes).symmetric_difference(other))
        if not differing:
            return self.tweak(genes)
        gene = differing[int(self.stream.random() * len(differing))]
        if gene not in genes:
            return flipped(genes if len(genes) < self._cap else self._without_one(genes), gene)
        return self.tweak(genes) if len(genes) == self._least else flipped(genes, gene)

    def cross(self, first: Subset, second: Subset) -> tuple[Subset, Subset]:
        """Uniform crossover: both children get the shared genes, and the rest are dealt out."""
        draw = self.stream.random
        shared = set(first).intersection(second)
        left, right = list(shared), list(shared)
        for gene in first + second:
            if gene not in shared:
                to_left = len(right) == self._cap or (draw() < 0.5 and len(left) < self._cap)
                (left if to_left else right).append(gene)
        return tuple(sorted(left)) or first, tuple(sorted(right)) or second

    def _without_one(self, genes: Subset) -> Subset:
        return flipped(genes, genes[int(self.stream.random() * len(genes))])


def flipped(genes: Subset, gene: int) -> Subset:
    """The subset without this gene if it holds it, else with it."""
    place, changed = bisect(genes, gene), [*genes]
    if place and genes[place - 1] == gene:
        del changed[place - 1]
    else:
        changed.insert(place, gene)
    return tuple(changed)
