"""Settles a panel from how the inner folds' genes did on held-out samples.

Each rule takes the path of ever longer panels, which leave out forced genes, and returns a panel.
"""

from collections.abc import Sequence

import numpy as np

from genehive.contracts import InnerFold, Ints, Losses, Task

# Once every call is right and sure, further genes only polish the Brier score.
_NEGLIGIBLE = 0.002
# Smaller panels are so often worse on real cohorts that they get no benefit of the doubt.
_FEWEST_IN_DOUBT = 5
# A few genes may do in one laboratory, but it takes about this many to even out another's offsets.
_ENOUGH_TO_TRAVEL = 10
_SPARE_REFERENCES = 2

Panels = Sequence[Sequence[int]]


def real_and_enough(task: Task, folds: Sequence[InnerFold], path: Panels) -> list[int]:
    """Keep the genes that hold up, to the cap. Without one, keep only as many as are of use."""
    lengths = [len(genes) for genes in path]
    longest, n_forced = lengths[-1], task.n_included
    # A panel that reads the level from its own genes needs two.
    least = min(longest, max(1, 1 + (task.training.levels is not None) - n_forced))
    if (real := task.objective.fitness.real_length(path[-1], folds)) is None:
        real = _first_as_good(task, folds, [length for length in lengths if length >= least])
    # Genes that fit by chance can come before a true marker. It is kept, and they are not.
    late = task.objective.fitness.proven(path[-1][real:])
    ranking = list(dict.fromkeys([*path[-1][:real], *late, *path[-1]]))
    real = max(least, real + len(late))
    shortest = real
    if task.training.max_genes is None:
        shortest = min(real, max(least, _ENOUGH_TO_TRAVEL - n_forced))
    most = min(longest, real + _SPARE_REFERENCES)
    between = [length for length in lengths if shortest < length < most]
    return ranking[: _first_as_good(task, folds, sorted({shortest, *between, most}))]


def fewest_as_good(task: Task, folds: Sequence[InnerFold], path: Panels) -> list[int]:
    """Keep the fewest genes that do as well as any number."""
    return list(path[-1][: _first_as_good(task, folds, [len(genes) for genes in path])])


def _first_as_good(task: Task, folds: Sequence[InnerFold], lengths: Sequence[int]) -> int:
    """Return the first length whose held-out loss is within a standard error of the best."""
    if len(lengths) == 1:
        return lengths[0]
    forced = np.array(task.objective.forced, np.int64)
    whole = [fold._replace(genes=np.concatenate([forced, fold.genes])) for fold in folds]
    sizes = np.array(lengths) + len(forced)
    losses = task.objective.fitness.held_out_losses(whole, sizes.tolist())
    return lengths[choose_size(sizes, losses)]


def choose_size(sizes: Ints, losses: Losses) -> int:
    """Return which of the rising sizes is the first within a standard error of the best.

    The error is that of the difference, sample by sample. The usual unpaired one mostly measures
    how samples differ, and settles for far too few genes.
    """
    by_size, weights = losses
    excess = by_size - by_size[(by_size @ weights).argmin()]
    mean = excess @ weights
    error = np.sqrt(np.square(excess - mean[:, None]) @ np.square(weights))
    allowed = np.maximum(error * (sizes >= _FEWEST_IN_DOUBT), _NEGLIGIBLE)
    return int((mean <= allowed).argmax())
