"""Decides which preprocessing a method's samples get: its own, and what the data call for."""

from itertools import takewhile

import numpy as np

from genehive.contracts import Floats, Training
from genehive.errors import InputError
from genehive.method import Method, Stage
from genehive.pipeline.stages import named_stage
from genehive.values.kinds import (
    FEWEST_GENES_FOR_DEPTH,
    base_of_logged_counts,
    describe_scale,
    undetected,
)

_MOST_REFERENCE_GENES = 3
# Among fewer genes, the markers themselves can look like a difference in depth.
_WHOLE_PROFILE = 500
# These run before imputing, since a fill-in value only suits a sample once it is on scale.
_PASS_GAPS = ("log-cpm", "floor", "quantile", "log", "asinh", "sample-zscore")


def preprocessing_plan(method: Method, training: Training) -> tuple[Stage, ...]:
    """Return the stages to fit, in order: the method's own, and those that the data call for.

    Counts are normalised for depth and logged, and undetected genes call for a floor. Imputing
    is always there, since a later sample may have a gap where training has none. With
    ``panel_only``, nothing reads other genes.
    """
    n_genes = training.X.shape[1]
    stages = [stage for stage in method.preprocess if stage.options.get("min_genes", 1) <= n_genes]
    names = [stage.name for stage in stages]
    scale = describe_scale(training.X) if n_genes >= FEWEST_GENES_FOR_DEPTH else None
    logged = scale == "log" and n_genes >= _WHOLE_PROFILE
    counts = scale == "counts" or (logged and base_of_logged_counts(training.X))
    if counts and "log-cpm" not in names:
        stages = [named_stage("preprocess", "log-cpm"), *(s for s in stages if s.name != "log")]
    if "floor" not in names and _misses_genes(training.X, scale):
        after = [at for at, stage in enumerate(stages, 1) if stage.name == "log-cpm"]
        stages.insert(max(after, default=0), named_stage("preprocess", "floor"))
    if method.panel_only:
        stages = [
            _with_reference(stage, method, training) if stage.name == "log-cpm" else stage
            for stage in stages
            if stage.name == "log-cpm" or stage.spec.load().per_gene
        ]
    first = list(takewhile(lambda stage: stage.name in _PASS_GAPS, stages))
    rest = [stage for stage in stages[len(first) :] if stage.name != "impute"]
    return (*first, named_stage("preprocess", "impute"), *rest)


def reference_genes(method: Method, plan: tuple[Stage, ...]) -> tuple[str, ...]:
    """Return the genes that a panel must hold, so that it can be normalised by itself."""
    named = (stage.options["reference"] for stage in plan if stage.name == "log-cpm")
    return next(named, ()) if method.panel_only else ()


def _misses_genes(X: Floats, scale: str | None) -> bool:
    """Whether some genes went undetected. The floor that arrays are often cut at does not count."""
    if X.shape[1] < _WHOLE_PROFILE or scale == "discrete":
        return False
    missed, by_gaps = undetected(some := X[:: max(1, len(X) // 16)])
    return bool(
        missed.mean() >= 0.01 and (by_gaps or scale != "linear" or (some[missed] == 0).all())
    )


def _with_reference(stage: Stage, method: Method, training: Training) -> Stage:
    """Have depth read from a few steady, well-expressed genes, as a targeted assay does."""
    if stage.options["reference"]:
        return stage
    counts = np.nan_to_num(training.X)
    logs = np.log((counts.clip(0) + 0.5) / counts.sum(axis=1, keepdims=True).clip(1))
    scarce = logs.mean(axis=0) < np.quantile(logs.mean(axis=0), 0.75)
    ranked = training.genes.astype(str)[np.lexsort((logs.var(axis=0), scarce))]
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
