"""The heads of rankings, and their union as CEMFE (Sun et al. 2018) forms it."""

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.prefiltering import best_first, gene_scores
from genehive.stage import Stage


def top_genes(scores: Floats, count: int) -> Ints:
    """Return ``best_first(scores)[:count]`` without sorting the rest."""
    cut = max(len(scores) - count, 0)
    leaders = np.flatnonzero(scores >= np.partition(scores, cut)[cut])
    return leaders[best_first(scores[leaders])[:count]]


def union(training: Training, *, filters: tuple[str, ...], count: int) -> Ints:
    """Merge the top of each filter's ranking, ordered by each gene's best rank."""
    stages = [Stage.named("prefilter", name) for name in filters]
    heads = [top_genes(gene_scores(stage, training), count) for stage in stages]
    return np.array(list(dict.fromkeys(np.column_stack(heads).ravel().tolist())))
