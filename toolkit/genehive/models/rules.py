"""Fitted classifiers as plain arrays, which predict without the library that trained them.

Sums go through ``einsum`` and not BLAS, whose rounding depends on how many samples there are.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.models.voting import vote, vote_scores


@dataclass(frozen=True)
class Rule(ABC):
    """``classes`` holds the class code of each column of the scores."""

    classes: Ints

    @property
    def gives_probabilities(self) -> bool:
        return True

    @abstractmethod
    def scores(self, X: Floats) -> Floats:
        """Return a column for each class; larger means more likely."""

    def evidence(self, X: Floats) -> Floats:
        """Return log-probabilities, give or take a term for each sample; or else the scores."""
        with np.errstate(divide="ignore"):
            return np.log(self.scores(X)) if self.gives_probabilities else self.scores(X)

    def predict(self, X: Floats) -> Ints:
        return self.classes[self.scores(X).argmax(axis=1)]

    def widened(self, scores: Floats, n_classes: int) -> Floats:
        """Give every class a column. One that the rule never saw scores 0, or below the others."""
        floor = 0.0 if self.gives_probabilities else scores.min(axis=1, keepdims=True) - 1.0
        whole = np.zeros((len(scores), n_classes)) + floor
        whole[:, self.classes] = scores
        return whole


@dataclass(frozen=True)
class Linear(Rule):
    """The softmax of a linear function for each class. ``weights`` is classes by genes."""

    weights: Floats
    offsets: Floats

    def scores(self, X: Floats) -> Floats:
        return softmax(self.evidence(X))

    def evidence(self, X: Floats) -> Floats:
        return _products(X, self.weights) + self.offsets


@dataclass(frozen=True)
class Gaussian(Rule):
    """Naive Bayes. ``means`` and ``variances`` are classes by genes."""

    means: Floats
    variances: Floats
    priors: Floats

    def scores(self, X: Floats) -> Floats:
        return softmax(self.evidence(X))

    def evidence(self, X: Floats) -> Floats:
        misfit = ((X[:, None] - self.means) ** 2 / self.variances).sum(axis=2)
        return np.log(self.priors) - (misfit + np.log(self.variances).sum(axis=1)) / 2


@dataclass(frozen=True)
class Pairwise(Rule):
    """One against one. ``weights`` has a row for each pair, in the order of ``voting``."""

    weights: Floats
    offsets: Floats

    @property
    def gives_probabilities(self) -> bool:
        return False

    def margins(self, X: Floats) -> Floats:
        return _products(X, self.weights) + self.offsets

    def predict(self, X: Floats) -> Ints:
        return self.classes[vote(self.margins(X), len(self.classes))]

    def scores(self, X: Floats) -> Floats:
        return vote_scores(self.margins(X), len(self.classes))


@dataclass(frozen=True)
class RadialPairwise(Pairwise):
    """``Pairwise`` on the Gaussian kernel of a sample with each support vector."""

    vectors: Floats
    gamma: float

    def margins(self, X: Floats) -> Floats:
        return super().margins(np.exp(-self.gamma * _squared_distances(X, self.vectors)))


@dataclass(frozen=True)
class Neighbours(Rule):
    """The vote of the nearest ``points``; of equally near ones, the earliest count.

    ``labels`` are positions in ``classes``.
    """

    points: Floats
    labels: Ints
    count: int
    by_distance: bool

    def scores(self, X: Floats) -> Floats:
        squares = _squared_distances(X, self.points)
        nearest = squares.argsort(axis=1, kind="stable")[:, : self.count]
        weights = np.ones(nearest.shape)
        if self.by_distance:
            distances = np.sqrt(np.take_along_axis(squares, nearest, axis=1))
            on_a_point = distances[:, :1] == 0
            weights = np.where(on_a_point, distances == 0, 1 / np.where(distances, distances, 1))
        votes = np.einsum("sn,snc->sc", weights, np.eye(len(self.classes))[self.labels[nearest]])
        return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Tree(Rule):
    """Node 0 is the root, and a leaf has no children (-1). Values compare as float32."""

    left: Ints
    right: Ints
    genes: Ints
    thresholds: Floats
    shares: Floats

    def scores(self, X: Floats) -> Floats:
        values, nodes = X.astype(np.float32), np.zeros(len(X), np.int64)
        for _ in self.left:
            if not len(rows := np.flatnonzero(self.left[nodes] >= 0)):
                break
            at = nodes[rows]
            low = values[rows, self.genes[at]] <= self.thresholds[at]
            nodes[rows] = np.where(low, self.left[at], self.right[at])
        return self.shares[nodes]


@dataclass(frozen=True)
class Projected(Rule):
    """Another rule, on ``X @ weights + offsets``. ``weights`` is genes by features."""

    weights: Floats
    offsets: Floats
    rule: Rule

    @property
    def gives_probabilities(self) -> bool:
        return self.rule.gives_probabilities

    def scores(self, X: Floats) -> Floats:
        return self.rule.scores(self._features(X))

    def evidence(self, X: Floats) -> Floats:
        return self.rule.evidence(self._features(X))

    def predict(self, X: Floats) -> Ints:
        return self.rule.predict(self._features(X))

    def _features(self, X: Floats) -> Floats:
        return _products(X, self.weights.T) + self.offsets


@dataclass(frozen=True)
class Vote(Rule):
    """Each class scores its share of the members' calls."""

    members: tuple[Rule, ...]

    def scores(self, X: Floats) -> Floats:
        calls = np.array([member.predict(X) for member in self.members])
        return (calls[:, :, None] == self.classes).mean(axis=0)


@dataclass(frozen=True)
class PairVotes(Rule):
    """Each pair of genes in the right order adds its column of ``weights``, classes by pairs."""

    higher: Ints
    lower: Ints
    weights: Floats
    offsets: Floats

    @property
    def gives_probabilities(self) -> bool:
        return False

    def scores(self, X: Floats) -> Floats:
        in_order = (X[:, self.higher] > X[:, self.lower]).astype(np.float64)
        return _products(in_order, self.weights) + self.offsets


@dataclass(frozen=True)
class Risk(Rule):
    """A Cox model's log hazard ratio to the median training patient. Above 0 is the high group."""

    weights: Floats
    offset: float

    @property
    def gives_probabilities(self) -> bool:
        return False

    def scores(self, X: Floats) -> Floats:
        return _products(X, np.array([0 * self.weights, self.weights])) + np.array([0, self.offset])


@dataclass(frozen=True)
class Outside(Rule):
    """A fitted scikit-learn classifier as it is, for lack of a rule that answers alike."""

    estimator: Any

    @classmethod
    def of(cls, estimator: Any) -> Self:
        return cls(np.asarray(estimator.classes_), estimator)

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def predict(self, X: Floats) -> Ints:
        return self.estimator.predict(X)

    def scores(self, X: Floats) -> Floats:
        if self.gives_probabilities:
            return self.estimator.predict_proba(X)
        if not hasattr(self.estimator, "decision_function"):
            return (self.predict(X)[:, None] == self.classes).astype(np.float64)
        scores = self.estimator.decision_function(X)
        return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def _products(X: Floats, rows: Floats) -> Floats:
    return np.einsum("sg,rg->sr", np.ascontiguousarray(X, np.float64), np.ascontiguousarray(rows))


def _squared_distances(X: Floats, points: Floats) -> Floats:
    squares = np.zeros((len(X), len(points)))
    for sample_values, point_values in zip(X.T, points.T, strict=True):
        squares += (sample_values[:, None] - point_values) ** 2
    return squares


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
