"""How single genes differ between classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.arrays import Floats, Ints
from genehive.outcomes import metrics
from genehive.outcomes.beta import incomplete_beta


def gene_figures(names: Sequence[str], case: int | None, X: Floats, y: Ints) -> dict[str, Any]:
    """Set one class against the rest in each gene: the ``case``, or else the one that stands out.

    The effect size is Cohen's d, and the AUC is in the gene's own direction.
    """
    codes = np.unique(y) if case is None else np.array([case])
    centred = X - X[0]  # so that a constant gene is exactly zero
    effects = np.array([_cohens_d(centred[y == code], centred[y != code]) for code in codes])
    sizes = np.bincount(y)[codes, None]
    chosen = np.abs(effects * np.sqrt(sizes * (len(y) - sizes))).argmax(axis=0)  # Student's t
    effect = effects[chosen, np.arange(X.shape[1])]
    areas = [
        metrics.auc((y == code).astype(np.int64), np.outer(values, [-sign, sign]))
        for code, values, sign in zip(codes[chosen], X.T, np.sign(effect), strict=True)
    ]
    return {
        "direction": np.select([effect > 0, effect < 0], ["higher", "lower"], ""),
        "class": np.array(names, object)[codes[chosen]],
        "effect_size": effect,
        "auc": np.array(areas, np.float64),
    }


def p_values(shares: Floats, y: Ints) -> Floats:
    """The F-test, from the share of each gene's variance that lies between the classes."""
    n_classes = len(np.unique(y))
    return incomplete_beta((len(y) - n_classes) / 2, (n_classes - 1) / 2, 1 - shares.clip(0, 1))


def _cohens_d(own: Floats, rest: Floats) -> Floats:
    gap = own.mean(axis=0) - rest.mean(axis=0)
    scatter = own.var(axis=0) * len(own) + rest.var(axis=0) * len(rest)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gap == 0, 0.0, gap / np.sqrt(scatter / max(1, len(own) + len(rest) - 2)))
