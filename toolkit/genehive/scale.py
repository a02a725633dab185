"""Recognises the scale of expression values, and decides which preprocessing they get."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from genehive.contracts import Floats, Ints, Training
from genehive.errors import InputError
from genehive.method import Method
from genehive.stage import Stage

if TYPE_CHECKING:
    from genehive.fitting import Fit

FEWEST_GENES_FOR_DEPTH = 20
_CELLS_EXAMINED = 20_000
_MOST_LEVELS = 20
_LARGEST_LOG = 50
_MOST_REFERENCE_GENES = 3
# These run before imputing, since a fill-in value only suits a sample once it is on scale.
_PASS_GAPS = ("log-cpm", "quantile", "log", "asinh", "sample-zscore")


def describe_scale(X: ArrayLike) -> str:
    """Name the scale of a samples-by-genes matrix: counts, linear, log or discrete.

    ``counts`` includes estimated counts, TPM and FPKM; ``linear`` means intensities or ratios;
    ``log`` includes standardised values.
    """
    values = np.asarray(X, np.float64)
    rows = values[:: max(1, len(values) // 8)]
    some = rows[:, :: max(1, rows.size // _CELLS_EXAMINED)]
    if not (some := some[np.isfinite(some)]).size:
        return "discrete"
    least, most = np.nanmin(values), np.nanmax(values)
    whole = (some == np.rint(some)).all()
    if whole and most - least < _MOST_LEVELS:
        return "discrete"
    at_least = np.mean(some == least)
    large = np.quantile(some, 0.99) > _LARGEST_LOG  # which one stray cell does not make true
    # Whole intensities give themselves away by negative values, or by a pile-up at a floor.
    if whole and least >= 0 and (least <= 1 or (at_least < 0.02 and large)):
        return "counts"
    if least == 0 and at_least >= 0.01 and most > 1000 and large:
        return "counts"
    # Ratios are as small as logarithms, but have a long tail.
    ratios = least > 0 and most > 4 * np.quantile(some, 0.95)
    return "linear" if most > _LARGEST_LOG or ratios else "log"


def levels_differ(levels: Floats, y: Ints, ratio: float, alpha: float) -> Floats | None:
    """Return each class's mean log level, if they differ by this ratio and by ANOVA at alpha."""
    from scipy.special import fdtrc

    logs, sizes = np.log(levels), np.bincount(y)
    means = np.bincount(y, logs) / sizes
    if np.ptp(means) < np.log(ratio) or len(y) == len(sizes):
        return None
    between, within = sizes @ (means - logs.mean()) ** 2, ((logs - means[y]) ** 2).sum()
    freedom = len(sizes) - 1, len(y) - len(sizes)
    if within and fdtrc(*freedom, between / freedom[0] / (within / freedom[1])) > alpha:
        return None
    return means


def preprocessing_plan(method: Method, training: Training) -> tuple[Stage, ...]:
    """Return the stages to fit, in order: the method's own, and those that the data call for.

    Counts are normalised for depth and logged. Imputing is always there, since a later sample
    may have a gap where training has none. With ``panel_only``, nothing reads other genes.
    """
    n_genes = training.X.shape[1]
    stages = [stage for stage in method.preprocess if stage.options.get("min_genes", 1) <= n_genes]
    names = [stage.name for stage in stages]
    wide = n_genes >= FEWEST_GENES_FOR_DEPTH
    if "log-cpm" not in names and wide and describe_scale(training.X) == "counts":
        stages = [Stage.named("preprocess", "log-cpm"), *(s for s in stages if s.name != "log")]
    if method.panel_only:
        stages = [
            _with_reference(stage, method, training) if stage.name == "log-cpm" else stage
            for stage in stages
            if stage.name == "log-cpm" or stage.spec.load().per_gene
        ]
    first = list(takewhile(lambda stage: stage.name in _PASS_GAPS, stages))
    rest = [stage for stage in stages[len(first) :] if stage.name != "impute"]
    return (*first, Stage.named("preprocess", "impute"), *rest)


def reference_genes(method: Method, plan: tuple[Stage, ...]) -> tuple[str, ...]:
    """Return the genes that a panel must hold, so that it can be normalised by itself."""
    named = (stage.options["reference"] for stage in plan if stage.name == "log-cpm")
    return next(named, ()) if method.panel_only else ()


def describe_steps(fit: Fit) -> list[str]:
    """Say what the preprocessing did, in sentences for the user."""
    return [sentence for _, transform in fit.steps if (sentence := transform.describe())]


def _with_reference(stage: Stage, method: Method, training: Training) -> Stage:
    """Have depth read from a few steady, well-expressed genes, as a targeted assay does."""
    if stage.options["reference"]:
        return stage
    counts = np.nan_to_num(training.X)
    logs = np.log((counts.clip(0) + 0.5) / counts.sum(axis=1, keepdims=True).clip(1))
    names = training.genes.astype(str)
    scarce = logs.mean(axis=0) < np.quantile(logs.mean(axis=0), 0.75)
    ranked = names[np.lexsort((logs.var(axis=0), scarce, np.isin(names, method.exclude)))]
    wanted = _MOST_REFERENCE_GENES
    if method.max_genes is not None:
        room = method.max_genes - len(method.include)
        if room < 2:
            raise InputError(
                "A panel-only model of counts needs room for a reference gene, to measure depth, "
                f"and a gene to choose. Raise max_genes to {len(method.include) + 2} or more."
            )
        wanted = min(wanted, max(1, room // 3))
    return stage.with_options({"reference": ranked[:wanted].tolist()})
