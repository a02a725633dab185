"""MFSAC-EC (Bose et al. 2021, PeerJ Computer Science 7:e671) as a scikit-learn classifier.

It follows the paper's text, where each bootstrap has its own filters and clusters. The authors'
code selects once, on all samples, held-out ones included. Our readings: new samples get their
features from the stored members and signs, and a tied vote goes to the first class.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genehive.contracts import Floats, Ints, Training
from genehive.errors import InputError
from genehive.models.rules import Projected, Rule, Vote
from genehive.options import resolve_options
from genehive.pipeline.prefiltering import best_first
from genehive.values import Values
from genehive_plugins.classifiers.mfsac import FILTERS, OPTIONS
from genehive_plugins.classifiers.mfsac.selection import Features, bootstrap_features, frequencies
from genehive_plugins.classifiers.mfsac.voters import fit_voter


class MFSACClassifier(ClassifierMixin, BaseEstimator):
    """A majority vote of classifiers, one for each filter on each class-balanced bootstrap.

    Genes are summed as they are given, so standardise them first, as the method ``mfsac-ec``
    does. ``genehive plugins mfsac-ec`` describes the parameters.

    Attributes
    ----------
    columns_
        Every column that the ensemble reads, most often used first.
    frequencies_
        For each of ``columns_``, the number of base classifiers that read it.
    features_, voters_
        Each base classifier's genes with their signed weights, and its fitted rule.
    """

    def __init__(
        self,
        *,
        bootstraps: int = 10,
        top: int = 200,
        representatives: int = 3,
        filters: Sequence[str] = FILTERS,
        base: str = "knn",
        n_neighbors: int = 3,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.bootstraps = bootstraps
        self.top = top
        self.representatives = representatives
        self.filters = filters
        self.base = base
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        given = {option.name: getattr(self, option.name) for option in OPTIONS}
        options = resolve_options(OPTIONS, given, "mfsac-ec classifier")
        base, n_neighbors = options.pop("base"), options.pop("n_neighbors")
        values, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y holds only one class. Give samples of two or more.")
        state = check_random_state(self.random_state)
        rng = np.random.default_rng(state.randint(2**31 - 1))
        training = Training(values, codes, rng=rng, values=Values("log"))
        self.features_ = bootstrap_features(training, **options)
        self.voters_ = []
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for copies, genes, weights in self.features_:
                rows = np.arange(len(codes)).repeat(copies)
                drawn = (values[:, genes] @ weights)[rows], codes[rows]
                self.voters_.append(
                    fit_voter(base, *drawn, n_neighbors=n_neighbors, random_state=state)
                )
        scores = frequencies(training, self.features_)
        read = np.flatnonzero(scores >= 1)
        self.columns_ = read[best_first(scores[read])]
        self.frequencies_ = scores[self.columns_].astype(np.int64)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each class's share of the votes."""
        check_is_fitted(self)
        return self.to_rule().scores(
            validate_data(self, X, dtype=np.float64, order="C", reset=False)
        )

    def predict(self, X: ArrayLike) -> Any:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def on_columns(self, columns: Ints) -> Self:
        """Return a fitted copy that takes ``X[:, columns]``, which must hold all that it reads."""
        if not np.isin(self.columns_, columns).all():
            raise ValueError("columns must hold every one of columns_.")
        position = np.empty(self.n_features_in_, np.int64)
        position[columns] = np.arange(len(columns))
        narrow = copy(self)
        narrow.n_features_in_ = len(columns)
        narrow.columns_ = position[self.columns_]
        narrow.features_ = [each._replace(genes=position[each.genes]) for each in self.features_]
        if hasattr(self, "feature_names_in_"):
            narrow.feature_names_in_ = self.feature_names_in_[columns]
        return narrow

    def to_rule(self) -> Vote:
        """Return the ensemble as plain arrays, which is how a model stores it."""
        members = map(self._member, self.features_, self.voters_)
        return Vote(self.classes_, tuple(members))

    def _member(self, features: Features, voter: Rule) -> Projected:
        weights = np.zeros((features.weights.shape[1], self.n_features_in_)).T
        weights[features.genes] = features.weights
        labelled = replace(voter, classes=self.classes_)
        return Projected(self.classes_, weights, np.zeros(weights.shape[1]), labelled)
