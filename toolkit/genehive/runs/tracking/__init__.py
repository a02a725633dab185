"""Logs results to MLflow, once they are on disk. Only ``writer`` imports it, in its own process."""

from genehive.runs.tracking.runs import Run
from genehive.runs.tracking.tracker import Tracker

__all__ = ["Run", "Tracker"]
