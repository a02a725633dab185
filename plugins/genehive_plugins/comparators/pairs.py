"""k top-scoring pairs (Tan et al. 2005), with the filter and the choice of k of switchBox.

A pair scores the difference between two groups in how often its first gene is the higher. With more
than two classes, each in turn takes its best pair against the rest, and the largest share of votes
wins.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.stats import rankdata

from genehive.contracts import Bools, Floats, Ints, Selection, Task, Training, Transform
from genehive.errors import InputError
from genehive.models.rules import PairVotes

_MOST_PAIRS = 10
_BLOCK_CELLS = 1 << 22
# Scores that differ at all differ by more than this, so a second score only breaks ties.
_TIE = 1e-12


class Pair(NamedTuple):
    """In the class ``code``, the gene ``higher`` tends to be above the gene ``lower``."""

    code: int
    higher: int
    lower: int


@dataclass(frozen=True)
class Ranks(Transform):
    """A panel's own ranks put each pair in the order that the whole sample's do."""

    per_gene: ClassVar[bool] = False
    narrows: ClassVar[bool] = True

    @classmethod
    def fit(cls, training: Training) -> Ranks:
        return cls()

    def applied(self, training: Training, *, overwrite: bool) -> Training:
        return replace(super().applied(training, overwrite=overwrite), level_free=True)

    def formula(self) -> str:
        return "x = the rank of the value among the sample's values for the panel"

    def transform(self, X: Floats) -> Floats:
        return rankdata(X, axis=1).astype(np.float64, copy=False)


def top_pairs(task: Task, *, size: int | None, filtered: int) -> Selection:
    """Take ``size`` genes or, without it, the number of pairs with the best t statistic."""
    X, y = task.training.X, task.training.labels
    rounds = 1 if (classes := task.training.n_classes) <= 2 else classes
    room = task.room(size)
    count = min(room // 2, _MOST_PAIRS * rounds) if size is None else room // 2
    if count < 1 and not task.forced.shape[1]:
        raise InputError("Top-scoring pairs need room for two genes. Allow more, or use f-test.")
    ranks, half = rankdata(X, axis=0), max(filtered // 2, count)
    pools = []
    for code in _targets(classes):
        order = np.argsort(ranks[y == code].mean(axis=0), kind="stable")
        pools.append(np.union1d(order[:half], order[-half:]))
    pairs = list(islice(_best_pairs(X, y, pools, by_rank=True), max(0, count)))
    if size is None and len(pairs) > 2 * rounds:
        counts = range(2 * rounds, len(pairs) + 1, rounds)
        pairs = pairs[: max(counts, key=lambda count: _t_statistic(X, y, pairs[:count]))]
    genes = [gene for pair in pairs for gene in (pair.higher, pair.lower)]
    return Selection(genes, [genes[:length] for length in range(2, len(genes) + 1, 2)])


def rule(training: Training) -> PairVotes:
    """Pair the panel off, best pair first. Among equals, genes that stand together go together."""
    if training.n_covariates:
        raise InputError("A vote of pairs has no place for covariates. Use another classifier.")
    classes, y = np.unique(training.labels, return_inverse=True)
    pools = [np.arange(training.X.shape[1])] * len(_targets(len(classes)))
    pairs = np.array(list(_best_pairs(training.X, y, pools, by_rank=False)), np.int64)
    codes, higher, lower = pairs.reshape(-1, 3).T
    weights = (codes == np.arange(len(classes))[:, None]).astype(np.float64)
    voted_on = weights.any(axis=1)
    weights /= weights.sum(axis=1, keepdims=True).clip(1)
    # A class without pairs, as the first of two is, wins where no other has a majority.
    return PairVotes(classes, higher, lower, weights, np.where(voted_on, 0.0, 0.5 + _TIE))


def _targets(n_classes: int) -> list[int]:
    """Return the classes that take pairs."""
    return list(range(n_classes)) if n_classes != 2 else [1]


def _best_pairs(X: Floats, y: Ints, pools: list[Ints], *, by_rank: bool) -> Iterator[Pair]:
    """Yield disjoint pairs, the classes taking turns, each from its own pool."""
    turns = []
    for code, pool in zip(_targets(y.max() + 1), pools, strict=True):
        values, inside = X[:, pool], y == code
        if by_rank:
            gaps = _contrast(inside) @ values
            second = (gaps[:, None] - gaps) / (np.ptp(gaps) or 1.0)
        else:
            second = -(np.abs(pool[:, None] - pool) + np.minimum.outer(pool, pool) / len(pool))
            second /= len(pool)
        scores = _pair_scores(values, inside) + _TIE * second
        np.fill_diagonal(scores, -np.inf)
        turns.append((code, pool, scores))
    used: list[int] = []
    for code, pool, scores in cycle(turns):
        taken = np.isin(pool, used)
        if len(pool) - taken.sum() < 2:
            return
        scores[taken], scores[:, taken] = -np.inf, -np.inf
        higher, lower = pool[list(np.unravel_index(scores.argmax(), scores.shape))].tolist()
        used += [higher, lower]
        yield Pair(code, higher, lower)


def _pair_scores(X: Floats, inside: Bools) -> Floats:
    """Return, genes by genes, how much more often the first is the higher ``inside`` than out."""
    wins = np.zeros((2, X.shape[1], X.shape[1]))
    step = 1 + _BLOCK_CELLS // X.shape[1] ** 2
    for side, values in zip(wins, (X[inside], X[~inside]), strict=True):
        for start in range(0, len(values), step):
            block = values[start : start + step]
            side += (block[:, :, None] > block[:, None]).sum(axis=0)
        side /= max(1, len(values))
    return wins[0] - wins[1]


def _contrast(inside: Bools) -> Floats:
    return inside / inside.sum() - ~inside / max(1, (~inside).sum())


def _t_statistic(X: Floats, y: Ints, pairs: list[Pair]) -> float:
    """Return how far the votes set each class from the rest, summed over the classes."""
    total = 0.0
    for code in sorted({pair.code for pair in pairs}):
        votes = np.sum([X[:, high] > X[:, low] for own, high, low in pairs if own == code], axis=0)
        inside, outside = votes[y == code], votes[y != code]
        if len(outside):
            spread = np.sqrt(inside.var() + outside.var() + _TIE)
            total += (inside.mean() - outside.mean()) / spread
    return total
