"""A prefilter and a search for genehive."""

import genehive
from genehive.components import ScoreSpec, SearchSpec
from genehive.options import Option


def variance(training):
    return training.X.var(axis=0)


def swap(task, *, size, steps):
    """Start from the best-ranked genes, and keep each random swap that helps."""
    genes = list(range(min(size, task.cap)))
    (best,) = task.objective.score([tuple(genes)])
    for _ in range(steps):
        trial = genes.copy()
        trial[task.rng.integers(len(trial))] = int(task.rng.integers(task.n_genes))
        (score,) = task.objective.score([tuple(sorted(set(trial)))], beat=best)
        if score > best:
            genes, best = trial, score


@genehive.hookimpl
def genehive_components():
    options = (
        Option("size", int, 5, "Genes in the panel", low=1, tune=(2, 20)),
        Option("steps", int, 300, "Swaps to try", low=1, tune=(50, 1000), log=True),
    )
    return [
        ScoreSpec("variance", "Variance over the samples", variance, needs_labels=False),
        SearchSpec("swap", "Random swaps of one gene", swap, options),
    ]
