"""The tables of a run folder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genehive.contracts import Ints
from genehive.dataset import Dataset
from genehive.outcomes.metrics import fold_frequencies
from genehive.validation.outer import FoldResult

TEXT_COLUMNS = ("gene", "symbol", "sample", "class", "call", "panel")


def panel_table(dataset: Dataset, panel: Ints, folds: Sequence[FoldResult]) -> pd.DataFrame:
    """The panel's genes, with the share of the outer folds that chose each too."""
    table = pd.DataFrame({"gene": dataset.X.columns[panel]})
    if dataset.symbols is not None:
        table["symbol"] = table["gene"].map(dataset.symbols).fillna("")
    table["fold_frequency"] = (
        fold_frequencies([fold.panel for fold in folds], dataset.X.shape[1])[panel]
        if folds
        else np.nan
    )
    return table


def predictions_table(dataset: Dataset, folds: Sequence[FoldResult]) -> pd.DataFrame:
    """Every held-out call, then ``probability_CLASS`` or ``score_CLASS`` for each class."""
    if not folds or dataset.y is None:
        return pd.DataFrame(columns=["sample", "repeat", "fold", "class", "call"])
    rows = np.concatenate([result.fold.test for result in folds])
    sizes = [len(result.fold.test) for result in folds]
    kind = "probability" if all(result.probabilities for result in folds) else "score"
    scores = np.vstack([result.scores for result in folds])
    return pd.DataFrame(
        {
            "sample": dataset.X.index[rows],
            "repeat": np.repeat([result.fold.repeat for result in folds], sizes),
            "fold": np.repeat([result.fold.index for result in folds], sizes),
            "class": dataset.y.to_numpy()[rows],
            "call": np.array(dataset.classes, object)[np.concatenate([r.calls for r in folds])],
            **{f"{kind}_{name}": scores[:, code] for code, name in enumerate(dataset.classes)},
        }
    )


def front_table(front: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """The search's front, with each panel's genes in one cell."""
    return pd.DataFrame([point | {"panel": "; ".join(point["panel"])} for point in front])
