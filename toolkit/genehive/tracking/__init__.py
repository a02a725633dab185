"""Logs results to MLflow, once they are on disk. Only ``writer`` imports it, in its own process."""

from genehive.tracking.runs import Run
from genehive.tracking.tracker import Tracker

__all__ = ["Run", "Tracker"]
