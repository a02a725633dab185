"""Find a small gene panel that classifies patients, and learn how well it will really do."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Loaded on first use, so that the command line starts without scikit-learn, numba or MLflow.
_PUBLIC = {
    "Dataset": "dataset",
    "GeneSelector": "estimators",
    "InputError": "errors",
    "PanelClassifier": "estimators",
    "PanelSurvival": "estimators",
    "Result": "workflows.result",
    "compare": "workflows.comparison",
    "compose": "pipeline.composing",
    "hookimpl": "hooks",
    "load": "models.model",
    "read": "reading",
    "run_study": "workflows.study",
    "select": "workflows.selection",
    "subset_scorer": "pipeline.scoring",
    "tune": "workflows.tuning",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'genehive' has no attribute {name!r}")
    return getattr(import_module(f"genehive.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_PUBLIC]
