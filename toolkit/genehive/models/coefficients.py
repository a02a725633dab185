"""A linear model as a table, from which anyone can work out its calls."""

from itertools import combinations

import numpy as np
import pandas as pd

from genehive.contracts import Floats
from genehive.models.predictor import Predictor
from genehive.models.rules import Linear, Pairwise
from genehive.models.steps import apply_steps

INTERCEPT = "(intercept)"


def coefficient_table(
    predictor: Predictor, genes: pd.DataFrame, probes: Floats
) -> pd.DataFrame | None:
    """Add to ``genes`` a column of weights for each class or pair. None if it is not linear.

    The weights apply to preprocessed values. Where that is ``(value - centre) * scale``, as the
    values of some ``probes`` show, the table gives those two as well.
    """
    rule, classes = predictor.rule, predictor.outcome.call_names
    if not isinstance(rule, Linear | Pairwise) or type(rule) not in (Linear, Pairwise):
        return None
    weights = np.column_stack([rule.weights, rule.offsets])
    weights /= predictor.calibration.temperature if predictor.calibration else 1
    features = apply_steps(predictor.gene_steps, probes)
    names = [f"{first} vs {second}" for first, second in combinations(classes, 2)]
    if type(rule) is Linear and len(classes) == 2:
        weights = weights[:1] - weights[1:]
    elif type(rule) is Linear:
        names = [f"logit {name}" for name in classes]
    run = probes[1] - probes[0]
    scale = (features[1] - features[0]) / np.where(run, run, np.inf)
    centre = probes[0] - features[0] / np.where(scale, scale, np.inf)
    table = genes if genes["symbol"].any() else genes[["gene"]]
    if np.allclose((probes - centre) * scale, features):
        table = table.assign(centre=centre, scale=scale)
    table = pd.concat([table, pd.DataFrame({"gene": [INTERCEPT]})], ignore_index=True)
    return table.join(pd.DataFrame(weights.T, columns=names))
