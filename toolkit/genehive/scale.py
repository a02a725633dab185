"""Decides which preprocessing a training set gets."""

from genehive.contracts import Training
from genehive.method import Method
from genehive.stage import Stage


def preprocessing_plan(method: Method, training: Training) -> tuple[Stage, ...]:
    """Return the stages to fit, in order."""
    return method.preprocess
