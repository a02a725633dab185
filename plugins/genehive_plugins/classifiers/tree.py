"""Cross-validates a decision tree, without the checks that take most of scikit-learn's time.

Equally good splits are common and scikit-learn chooses among them at random, so a kernel could be
sure of too few calls to be worth having.
"""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier

from genehive.contracts import Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import UNSURE, CheckedScorer


class TreeScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, **options: Any) -> None:
        super().__init__(DecisionTreeClassifier, X, y, folds, **options)
        self._tree = _UncheckedTree(**options, random_state=np.random.RandomState())

    def answer(self, genes: Ints, starts: Ints, calls: Ints, probabilities: Floats) -> None:
        calls.fill(UNSURE)

    def fit(self, X: Floats, y: Ints) -> Any:
        self._tree.random_state.seed(0)  # as `fit_classifier` would, without making a new one
        with config_context(skip_parameter_validation=True):
            return self._tree.fit(X.astype(np.float32), y, check_input=False)


class _UncheckedTree(DecisionTreeClassifier):
    def predict(self, X: Floats) -> Ints:
        return super().predict(X.astype(np.float32), check_input=False)
