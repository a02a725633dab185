"""``tune``: Optuna searches a method's options, and samples that it never saw judge the outcome."""

from genehive.tuning.design import tune
from genehive.tuning.result import Tuning

__all__ = ["Tuning", "tune"]
