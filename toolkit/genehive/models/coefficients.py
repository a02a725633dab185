"""A linear model as a table, from which anyone can work out its calls."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from genehive.contracts import Floats
from genehive.models.predictor import Predictor
from genehive.models.rules import Linear, Pairwise, Risk
from genehive.models.steps import Steps, apply_steps

INTERCEPT = "(intercept)"
RISK = "log hazard ratio"
_PROBES = (1, 2, 0.3, -50, 1e4)


def coefficient_table(
    predictor: Predictor, genes: pd.DataFrame, covariates: Sequence[str] = ()
) -> pd.DataFrame | None:
    """Add to ``genes`` a column of weights for each sum. None if the rule is not linear.

    The weights apply to preprocessed values. Where that is ``(value - centre) * scale``, the table
    gives those two as well.
    """
    if (sums := weighted_sums(predictor)) is None:
        return None
    table = genes if genes["symbol"].any() else genes[["gene"]]
    if line := straight_line(predictor.gene_steps, len(genes)):
        table = table.assign(centre=line[0], scale=line[1])
    parts = [table]
    if clinical := predictor.clinical:
        names = covariates or [f"covariate {at + 1}" for at in range(len(clinical.centres))]
        parts.append(
            pd.DataFrame({"gene": names, "centre": clinical.centres, "scale": clinical.scales})
        )
    table = pd.concat([*parts, pd.DataFrame({"gene": [INTERCEPT]})], ignore_index=True)
    return table.join(pd.DataFrame(sums))


def weighted_sums(predictor: Predictor) -> dict[str, Floats] | None:
    """Return each sum's weights by its name, the intercept last. That holds any cut-off."""
    rule, classes = predictor.rule, predictor.outcome.call_names
    if isinstance(rule, Risk):
        return {RISK: np.append(rule.weights, rule.offset)}
    if not isinstance(rule, Linear | Pairwise) or type(rule) not in (Linear, Pairwise):
        return None
    weights = np.column_stack([rule.weights, rule.offsets])
    names = [f"{first} vs {second}" for first, second in combinations(classes, 2)]
    if type(rule) is Linear and len(classes) == 2:
        weights = weights[:1] - weights[1:]
    elif type(rule) is Linear:
        names = [f"logit {name}" for name in classes]
    if decision := predictor.decision:
        # Each class has the whole margin of a pair as its evidence, so the lead is twice that.
        bar = decision.threshold / (2 if type(rule) is Pairwise else 1)
        weights[0, -1] += bar if decision.positive else -bar
    weights /= predictor.calibration.temperature if predictor.calibration else 1
    return dict(zip(names, weights, strict=True))


def straight_line(steps: Steps, n_genes: int) -> tuple[Floats, Floats] | None:
    """Return ``centre`` and ``scale``, if the steps come to ``(value - centre) * scale``."""
    if not all(step.transform.per_gene for step in steps):
        return None
    probes = np.outer(_PROBES, np.ones(n_genes))
    features = apply_steps(steps, probes)
    scale = (features[1] - features[0]) / (probes[1] - probes[0])
    centre = probes[0] - features[0] / np.where(scale, scale, np.inf)
    return (centre, scale) if np.allclose((probes - centre) * scale, features) else None
