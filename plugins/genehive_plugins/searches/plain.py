"""Searches that score nothing, and the rule that sizes a panel."""

from collections.abc import Sequence

from genehive.contracts import Selection, Task

_CURVE_SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)


def top(task: Task, *, size: int) -> Selection:
    """Take the first genes of the prefilter's ranking."""
    return head_of(range(task.n_genes), task, wanted_size(task, size))


def no_search(task: Task) -> Selection:
    """Keep the forced genes alone, if there are any. The toolkit trims a panel to the cap."""
    given = task.n_included and not task.classifier.spec.selects_genes
    return Selection(range(0 if given else task.n_genes))


def wanted_size(task: Task, size: int | None) -> int:
    """Return how many genes to choose: what ``max_genes``, or else ``size``, leaves room for."""
    return task.room(size if task.training.max_genes is None else None)


def head_of(ranking: Sequence[int], task: Task, count: int) -> Selection:
    """Take the first ``count`` genes, with a path of heads up to twice as long, within the cap."""
    longest, n_forced = min(task.cap, 2 * count), task.n_included
    lengths = {count, *(size - n_forced for size in _CURVE_SIZES if 0 < size - n_forced <= longest)}
    return Selection(ranking[:count], [ranking[:length] for length in sorted(lengths)])
