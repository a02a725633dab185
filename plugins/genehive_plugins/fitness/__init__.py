"""Fitness functions: what a search maximises."""

from genehive.components import FitnessSpec
from genehive.options import Option


def _folds(default: int | str) -> Option:
    return Option("cv", int, default, "Inner folds, or leave-one-out", low=2, choices=("loo",))


COMPONENTS = (
    FitnessSpec(
        "weighted",
        "Accuracy, with a reward for the genes left out (eq. 12 of the mABC paper)",
        f"{__name__}.accuracy:Weighted",
        (
            _folds("loo"),
            Option("weight", float, 0.85, "Weight of accuracy (w1)", low=0, high=1),
        ),
        phrase="inner cross-validated accuracy, with a reward for small panels",
    ),
    FitnessSpec(
        "accuracy",
        "Share of samples called right",
        f"{__name__}.accuracy:Accuracy",
        (_folds(5),),
        phrase="inner cross-validated accuracy",
    ),
    FitnessSpec(
        "balanced-accuracy",
        "Mean over the classes of the share called right",
        f"{__name__}.accuracy:BalancedAccuracy",
        (_folds(5),),
        phrase="inner cross-validated balanced accuracy",
    ),
    FitnessSpec(
        "auc",
        "Area under the ROC curve, of each class against the rest",
        f"{__name__}.auc:Auc",
        (_folds(5),),
        phrase="the inner cross-validated area under the ROC curve",
    ),
    FitnessSpec(
        "error-size",
        "Error and panel size as two objectives, for a front",
        f"{__name__}.error_size:ErrorSize",
        (
            _folds(5),
            Option("balanced", bool, True, "Give each class the same weight in the error"),
            Option(
                "rule",
                str,
                "lowest-error",
                "Take the smallest panel with the lowest error, or within a standard error of it",
                choices=("lowest-error", "one-se"),
                tune=("lowest-error", "one-se"),
            ),
        ),
        multi_objective=True,
        phrase="inner cross-validated error and their size",
    ),
)
