"""Logs results to MLflow once they are on disk. MLflow itself loads only in other processes."""

from genehive.runs.tracking.runs import Run
from genehive.runs.tracking.tracker import Tracker, warm_up

__all__ = ["Run", "Tracker", "warm_up"]
