"""Random search: the floor that any other search should clear at the same cost."""

import math

from genehive.contracts import NOT_BETTER, Task
from genehive_plugins.searches.moves import Moves

_BATCH = 100


def search(task: Task, *, candidates: int, start_genes: int) -> None:
    """Score ``candidates`` independent random panels."""
    moves, objective = Moves(task, start_genes), task.objective
    while (left := candidates - task.budget.candidates) > 0:
        # Ties with the best are scored in full, since the smaller of two equal panels wins.
        bar = math.nextafter(objective.best_score, NOT_BETTER)
        objective.score([moves.sample() for _ in range(min(left, _BATCH))], bar)
