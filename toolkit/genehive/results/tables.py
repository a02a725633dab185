"""The tables of a run folder."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from genehive.contracts import Floats, Training
from genehive.models.predictor import Predictor
from genehive.models.rules import Linear, Pairwise, Risk
from genehive.outcomes import Answers
from genehive.outcomes.base import calls_of, rows_of
from genehive.pipeline.fitting import Fit
from genehive.results.genes import Expression
from genehive.validation.outer import FoldResult
from genehive.validation.stability import fold_frequencies

TEXT_COLUMNS = (
    "gene",
    "symbol",
    "direction",
    "substitutes",
    "sample",
    "class",
    "call",
    "panel",
    "risk_group",
)


def panel_table(expression: Expression, fitted: Fit, folds: Sequence[FoldResult]) -> pd.DataFrame:
    """The panel's genes, with their weights and the share of the outer folds that chose each."""
    table, names = expression.table, expression.names
    panels, n_genes = [fold.panel for fold in folds], expression.dataset.X.shape[1]
    return table.assign(
        weight=_weights(fitted.predictor, table) if fitted.predictor else np.nan,
        fold_frequency=fold_frequencies(panels, n_genes)[fitted.panel] if folds else np.nan,
        substitutes=[
            "; ".join(names.get(other.gene, other.gene) for other in others)
            for others in expression.substitutes
        ],
    )


def _weights(predictor: Predictor, table: pd.DataFrame) -> Floats:
    """What a unit of each gene adds to the evidence for its class, or to the log hazard."""
    rule, names, count = predictor.rule, predictor.outcome.call_names, len(table)
    if type(rule) is Risk:
        return rule.weights[:count]
    if type(rule) is Linear:
        by_class = rule.weights
    elif type(rule) is Pairwise:
        first, second = np.eye(len(names))[np.array(np.triu_indices(len(names), 1))]
        by_class = (first - second).T @ rule.weights / len(names)
    else:
        return np.full(count, np.nan)
    by_class = by_class[:, :count] - by_class[:, :count].mean(axis=0)
    over_the_rest = by_class * len(names) / (len(names) - 1)
    codes = pd.Index(names).get_indexer(table["class"])
    if len(names) == 2:  # the markers all have the same class, which the references then share
        codes[:] = codes.max()
    temperature = predictor.calibration.temperature if predictor.calibration else 1
    return np.where(codes < 0, np.nan, over_the_rest[codes, np.arange(count)] / temperature)


def predictions_table(
    samples: pd.Index, training: Training, folds: Sequence[FoldResult]
) -> pd.DataFrame:
    """Every held-out answer, beside the truth."""
    if not folds:
        outcome, none = training.outcome, np.empty(0, np.int64)
        truth = outcome.truth_columns(none if training.y is None else training.y[none])
        columns = outcome.answer_columns(Answers(none, np.empty((0, len(outcome.call_names)))))
        # Whether scores would be probabilities is not known.
        named = [name for name in columns if not name.startswith("score_")]
        return pd.DataFrame(columns=["sample", "repeat", "fold", *truth, *named])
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
