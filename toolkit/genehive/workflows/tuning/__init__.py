"""``tune``: Optuna searches a method's options, and samples that it never saw judge the outcome."""

from genehive.results.tuning import Tuning
from genehive.workflows.tuning.design import tune

__all__ = ["Tuning", "tune"]
