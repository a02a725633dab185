"""Runs a chain of prefilters, and cuts the rankings of those that give a score per gene."""

from collections.abc import Iterable

import numpy as np

from genehive.components import ScoreSpec, load_target
from genehive.contracts import Floats, Ints, Training
from genehive.method import Stage

# A share is meant for thousands of genes; on a small assay it would leave nothing to choose from.
_FEWEST_BY_SHARE = 10


def run_prefilters(stages: Iterable[Stage], training: Training) -> Ints:
    """Return the columns that pass every stage, in the order that the last one gives."""
    kept = np.arange(training.X.shape[1])
    for stage in stages:
        current = training.take_genes(kept)
        if isinstance(stage.spec, ScoreSpec):
            kept = kept[_cut(stage, gene_scores(stage, current), current)]
        else:
            kept = kept[np.asarray(stage.build(current), np.int64)]
    return kept


def gene_scores(stage: Stage, training: Training) -> Floats:
    """Return a scoring prefilter's score for every gene. NaN counts as the worst."""
    own = {option.name: stage.options[option.name] for option in stage.spec.options}
    scores = np.asarray(stage.spec.load()(training, **own), np.float64)
    if scores.shape != (training.X.shape[1],):
        raise ValueError(f"The prefilter {stage.name} must return one score for each gene.")
    return np.where(np.isnan(scores), -np.inf, scores)


def best_first(scores: Floats) -> Ints:
    """Rank genes by falling score; ties go to the earlier column."""
    return np.argsort(-scores, kind="stable")


def top_genes(scores: Floats, count: int) -> Ints:
    """Return ``best_first(scores)[:count]`` without sorting the rest."""
    cut = max(len(scores) - count, 0)
    leaders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return leaders[best_first(scores[leaders])[:count]]


def _cut(stage: Stage, scores: Floats, training: Training) -> Ints:
    """Apply every one of count, threshold and alpha that is set, or else the share."""
    options = stage.options
    counts = []
    if options["count"] is not None:
        counts.append(options["count"])
    if options["threshold"] is not None:
        counts.append(int((scores >= options["threshold"]).sum()))
    if options.get("alpha") is not None:
        p_values = load_target(stage.spec.p_values)(scores, training)
        counts.append(int((p_values <= options["alpha"]).sum()))
    by_share = max(round(options["share"] * len(scores)), _FEWEST_BY_SHARE, training.max_genes or 0)
    # One gene always passes, so that a fold without signal still gives a panel.
    return top_genes(scores, max(1, min(counts, default=by_share)))
