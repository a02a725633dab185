"""Searches that score nothing."""

from genehive.contracts import Selection, Task


def top(task: Task, *, size: int) -> Selection:
    """Take the first genes of the prefilter's ranking."""
    if task.training.max_genes is not None:
        return Selection(range(task.cap))
    return Selection(range(min(task.cap, size - task.forced.shape[1])))


def no_search(task: Task) -> Selection:
    """Keep the forced genes alone, if there are any. The toolkit trims a panel to the cap."""
    return Selection(range(0 if task.forced.shape[1] else task.n_genes))
