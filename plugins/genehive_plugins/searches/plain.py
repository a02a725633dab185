"""Searches that score nothing, and the rule that sizes a panel."""

from collections.abc import Sequence

from genehive.contracts import Selection, Task

_CURVE_SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)


def top(task: Task, *, size: int) -> Selection:
    """Take the first genes of the prefilter's ranking."""
    return head_of(range(task.n_genes), task, wanted_size(task, size))


def no_search(task: Task) -> Selection:
    """Keep the forced genes alone, if there are any. The toolkit trims a panel to the cap."""
    given = _n_forced(task) and not task.classifier.spec.selects_genes
    return Selection(range(0 if given else task.n_genes))


def wanted_size(task: Task, size: int | None) -> int:
    """Return how many genes to choose: what ``max_genes``, or else ``size``, leaves room for."""
    if task.training.max_genes is not None or size is None:
        return task.cap
    return max(0, min(task.cap, size - _n_forced(task)))


def head_of(ranking: Sequence[int], task: Task, count: int) -> Selection:
    """Take the first ``count`` genes, with a path of heads up to twice as long, within the cap."""
    longest, n_forced = min(task.cap, 2 * count), _n_forced(task)
    lengths = {count, *(size - n_forced for size in _CURVE_SIZES if 0 < size - n_forced <= longest)}
    return Selection(ranking[:count], [ranking[:length] for length in sorted(lengths)])


def _n_forced(task: Task) -> int:
    """Count the forced genes. Covariates come with them, but take no place in a panel."""
    covariates = task.training.covariates
    return int(task.forced.shape[1] - (0 if covariates is None else covariates.shape[1]))
