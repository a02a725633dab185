"""Fits a method's classifier and reads its answers, the same way wherever that is needed."""

from typing import Any

from genehive.components import load_target
from genehive.contracts import Floats, Ints, Training
from genehive.errors import InputError
from genehive.method import Stage
from genehive.models.rules import Outside, Rule
from genehive.pipeline.stages import OwnEstimatorSpec


def fit_classifier(stage: Stage, X: Floats, y: Ints, seed: int = 0) -> Any:
    """Fit a new classifier. One that is random, and was given no seed of its own, gets this."""
    if (y == y[0]).all():
        from sklearn.dummy import DummyClassifier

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


def fit_rule(stage: Stage, features: Training, seed: int = 0) -> Rule:
    """Fit the classifier on a panel's features. An estimator stays as it is; see ``frozen``."""
    if stage.spec.rule:
        return load_target(stage.spec.rule)(features, **stage.options)
    return Outside.of(fit_classifier(stage, features.X, features.labels, seed))


def frozen(rule: Rule, features: Training) -> Rule:
    """Turn an estimator into plain arrays, where a rule answers as it does."""
    if not isinstance(rule, Outside):
        return rule
    from genehive.models.freezing import freeze

    return freeze(rule.estimator, features.X, features.labels) or rule


def class_scores(classifier: Any, X: Floats, n_classes: int) -> Floats:
    """Return a column for each class code: probabilities if there are any, else decision values."""
    rule = Outside.of(classifier)
    return rule.widened(rule.scores(X), n_classes)
