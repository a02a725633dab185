"""Groups subsets of one size, which a smooth fitness then scores as one array."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from genehive.contracts import Ints, Subset

BATCH_CELLS = 1 << 18


def panels_by_size(subsets: Sequence[Subset], per_gene: int) -> Iterator[tuple[list[int], Ints]]:
    """Yield the positions of some subsets, and their genes, a row each.

    Scoring holds ``per_gene`` numbers for each gene of each subset, which limits a batch.
    """
    by_size = defaultdict(list)
    for position, subset in enumerate(subsets):
        by_size[len(subset)].append(position)
    for size, positions in by_size.items():
        step = max(1, BATCH_CELLS // max(1, size * max(size, per_gene)))
        for start in range(0, len(positions), step):
            batch = positions[start : start + step]
            yield batch, np.array([subsets[position] for position in batch], np.int64)
