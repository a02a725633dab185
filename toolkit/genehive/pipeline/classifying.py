"""Fits a method's classifier and reads its answers, the same way wherever that is needed."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from genehive.contracts import Floats, Ints
from genehive.errors import InputError
from genehive.method import Stage
from genehive.pipeline.stages import OwnEstimatorSpec


def fit_classifier(stage: Stage, X: Floats, y: Ints, seed: int = 0) -> Any:
    """Fit a new classifier. One that is random, and was given no seed of its own, gets this."""
    if (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    classifier = stage.build()
    for name, value in classifier.get_params().items():
        option = name.rpartition("__")[2]
        if option == "random_state" and value is None:
            classifier.set_params(**{name: seed})
        elif option == "decision_function_shape":  # scores must be by class, not by pair
            classifier.set_params(**{name: "ovr"})
    try:
        return classifier.fit(X, y)
    except ValueError as error:
        if not isinstance(stage.spec, OwnEstimatorSpec):
            raise
        cause = " ".join(str(error).split())
        raise InputError(f"The classifier {stage.name} cannot be fitted: {cause}") from error


def gives_probabilities(classifier: Any) -> bool:
    """Whether ``class_scores`` are probabilities."""
    return hasattr(classifier, "predict_proba")


def class_scores(classifier: Any, X: Floats, n_classes: int) -> Floats:
    """Return a column for each class code: probabilities if there are any, else decision values.

    A class that the classifier never saw scores 0, or below all the others.
    """
    if gives_probabilities(classifier):
        seen, floor = classifier.predict_proba(X), 0.0
    elif hasattr(classifier, "decision_function"):
        seen = classifier.decision_function(X)
        seen = np.column_stack([-seen, seen]) if seen.ndim == 1 else seen
        floor = seen.min(axis=1, keepdims=True) - 1.0
    else:
        seen, floor = classifier.predict(X)[:, None] == classifier.classes_, 0.0
    scores = np.zeros((len(X), n_classes)) + floor
    scores[:, classifier.classes_] = seen
    return scores
