"""A linear model as a table, from which anyone can work out its calls."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from genehive.contracts import Floats
from genehive.models.rules import Linear, Pairwise

INTERCEPT = "(intercept)"


def coefficient_table(
    rule: Any, classes: Sequence[str], genes: pd.DataFrame, probes: Floats, features: Floats
) -> pd.DataFrame | None:
    """Add to ``genes`` a column of weights for each class or pair. None if it is not linear.

    The weights apply to preprocessed values. Where that is ``(value - centre) * scale``, as the
    ``features`` of some ``probes`` show, the table gives those two as well.
    """
    if type(rule) not in (Linear, Pairwise):
        return None
    weights = np.column_stack([rule.weights, rule.offsets])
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
