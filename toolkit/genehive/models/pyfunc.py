"""The loader that ``mlflow.pyfunc.load_model`` calls. It needs nothing from MLflow."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from genehive.models.model import Model, load


@dataclass(frozen=True)
class _Served:
    model: Model

    def predict(self, model_input: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        return self.model.predict(model_input)


def _load_pyfunc(path: str) -> _Served:
    return _Served(load(path))
