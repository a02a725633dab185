"""The tables of a run folder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genehive.contracts import Ints, Training
from genehive.dataset import Dataset
from genehive.outcomes import Answers
from genehive.outcomes.base import calls_of, rows_of
from genehive.validation.outer import FoldResult
from genehive.validation.stability import fold_frequencies

TEXT_COLUMNS = ("gene", "symbol", "sample", "class", "call", "panel")


def panel_table(
    dataset: Dataset, panel: Ints, references: Ints, folds: Sequence[FoldResult]
) -> pd.DataFrame:
    """The panel's genes, with the share of the outer folds that chose each too."""
    table = pd.DataFrame({"gene": dataset.X.columns[panel]})
    if dataset.symbols is not None:
        table["symbol"] = table["gene"].map(dataset.symbols).fillna("")
    table["role"] = np.where(np.isin(panel, references), "reference", "marker")
    table["fold_frequency"] = (
        fold_frequencies([fold.panel for fold in folds], dataset.X.shape[1])[panel]
        if folds
        else np.nan
    )
    return table


def predictions_table(
    samples: pd.Index, training: Training, folds: Sequence[FoldResult]
) -> pd.DataFrame:
    """Every held-out answer, beside the truth."""
    if not folds:
        return pd.DataFrame(columns=["sample", "repeat", "fold", "class", "call"])
    tested = [result.tested() for result in folds]
    rows, sizes = rows_of(tested), [len(each.rows) for each in tested]
    scores = np.vstack([each.answers.scores for each in tested])
    answers = Answers(calls_of(tested), scores, all(each.answers.probabilities for each in tested))
    return pd.DataFrame(
        {
            "sample": samples[rows],
            "repeat": np.repeat([result.fold.repeat for result in folds], sizes),
            "fold": np.repeat([result.fold.index for result in folds], sizes),
            **training.outcome.truth_columns(training.labels[rows]),
            **training.outcome.answer_columns(answers),
        }
    )


def front_table(front: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """The search's front, with each panel's genes in one cell."""
    return pd.DataFrame([point | {"panel": "; ".join(point["panel"])} for point in front])
