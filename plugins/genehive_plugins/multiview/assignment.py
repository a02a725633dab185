"""Compiled steps that give genes to centres in each view, and compare the views.

A gene's place in a view is one key: its distance plus 1 in the upper 16 bits, and the position of
its centre in the lower. So the least key is the nearest centre, ties go to the first, and a centre,
whose upper bits are 0, always belongs to itself.
"""

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Ints
from genehive_plugins.multiview.distances import Genes, Matrix

Keys = NDArray[np.uint32]
Labels = NDArray[np.uint8]

NO_CLUSTER = 255
LOW_BITS = 0xFFFF
_NO_KEY = 0xFFFFFFFF
# From one orphan in this many genes, it is quicker to compare the centres' whole rows.
_MANY_ORPHANS = 8


@kernel(inline="always")
def _key(distance: int, low: int) -> np.uint32:
    return np.uint32((np.uint32(distance) + 1) << 16 | low)


@kernel()
def _distances_from(matrix: Matrix, rows: Genes, centre: int) -> Matrix:
    """Return a distance for each gene, side by side, so that loops over them are vectorised."""
    by_row, misplaced = matrix[rows[centre]], np.uint16(len(rows) ^ len(matrix))
    if not misplaced:
        for gene in range(len(rows)):
            misplaced = np.uint16(misplaced | rows[gene] ^ gene)
    if not misplaced:
        return by_row
    by_gene = np.empty(len(rows), np.uint16)
    for gene in range(len(rows)):
        by_gene[gene] = by_row[rows[gene]]
    return by_gene


@kernel()
def _admit(matrix: Matrix, rows: Genes, keys: Keys, centre: int, position: int) -> None:
    """Let a new centre take the genes that are nearer to it than to their own."""
    distances = _distances_from(matrix, rows, centre)
    for gene in range(len(keys)):
        keys[gene] = min(keys[gene], _key(distances[gene], position))
    keys[centre] = position


@kernel()
def assign(matrix: Matrix, rows: Genes, keys: Keys, centres: Ints) -> None:
    """Give every gene to its nearest centre."""
    keys[:] = _NO_KEY
    for position in range(len(centres)):
        _admit(matrix, rows, keys, centres[position], position)


@kernel(inline="always")
def _no_marks(genes: int) -> Labels:
    return np.zeros((genes + 7) // 8 * 8, np.uint8)


@kernel()
def _marked(marks: Labels) -> Genes:
    """List the genes that have a 1. Most have none, and are passed eight at a time."""
    words = marks.view(np.uint64)
    genes, count = np.empty(len(marks) + 1, np.uint16), 0
    for word in range(len(words)):
        if words[word]:
            for gene in range(8 * word, 8 * word + 8):
                genes[np.uint64(count)] = gene
                count += marks[np.uint64(gene)]
    return genes[:count]


@kernel()
def _rehome(matrix: Matrix, rows: Genes, keys: Keys, centres: Ints, orphans: Genes) -> None:
    """Give these genes to their nearest centres."""
    if len(orphans) * _MANY_ORPHANS > len(matrix):
        by_row = np.full(len(matrix), _NO_KEY, np.uint32)
        for position in range(len(centres)):
            distances = matrix[rows[centres[position]]]
            for row in range(len(by_row)):
                by_row[row] = min(by_row[row], _key(distances[row], position))
        for gene in orphans:
            keys[gene] = by_row[rows[gene]]
        return
    # With the centres innermost, the reads of all their rows are under way together.
    flat, starts = matrix.ravel(), np.empty(len(centres), np.uint64)
    for position in range(len(centres)):
        starts[position] = rows[centres[position]] * len(matrix)
    for gene in orphans:
        best = np.uint32(_NO_KEY)
        for position in range(len(centres)):
            best = min(best, _key(flat[starts[position] + rows[gene]], position))
        keys[gene] = best


@kernel()
def dismiss(matrix: Matrix, rows: Genes, keys: Keys, centres: Ints, position: int) -> None:
    """Share out the genes of a centre. The later centres move down, and leave the last place."""
    orphaned = _no_marks(len(keys))
    for gene in range(len(keys)):
        label = np.uint8(keys[gene])
        orphaned[gene] = label == np.uint8(position)
        keys[gene] -= label > np.uint8(position)
    for later in range(position + 1, len(centres)):
        centres[later - 1] = centres[later]
    _rehome(matrix, rows, keys, centres[:-1], _marked(orphaned))


@kernel()
def recruit(matrix: Matrix, rows: Genes, keys: Keys, centres: Ints, rank: int) -> None:
    """Fill the last place in ``centres`` with the gene that has this rank among the other genes."""
    gene, passed = -1, 0
    while gene != rank + passed:
        gene, passed = rank + passed, 0
        for centre in centres[:-1]:
            passed += centre <= gene
    centres[-1] = gene
    _admit(matrix, rows, keys, gene, len(centres) - 1)


@kernel()
def shift(matrix: Matrix, rows: Genes, keys: Keys, centres: Ints, position: int) -> None:
    """Replace a centre by the nearest gene that is no centre, the first of equals."""
    distances = _distances_from(matrix, rows, centres[position])
    best = np.uint32(_NO_KEY)
    for gene in range(len(keys)):
        key = _key(distances[gene], gene)
        best = min(best, key if keys[gene] > LOW_BITS else np.uint32(_NO_KEY))
    centre = centres[position] = int(best & LOW_BITS)
    distances = _distances_from(matrix, rows, centre)
    orphaned = _no_marks(len(keys))
    for gene in range(len(keys)):
        key = _key(distances[gene], position)
        # A member that is no farther from the new centre than from the old cannot be lost.
        orphaned[gene] = (np.uint8(keys[gene]) == np.uint8(position)) & (key > keys[gene])
        keys[gene] = min(keys[gene], key)
    _rehome(matrix, rows, keys, centres, _marked(orphaned))
    keys[centre] = position


@kernel()
def _contingency(first: Keys, second: Keys, clusters: int) -> tuple[Keys, Genes]:
    """Cross two views' clusters, and chain the genes of each cell, to list them without a search.

    A cell has its count in the upper 16 bits, and its last gene in the lower. The second answer
    has each gene's predecessor in its cell.
    """
    cells = np.empty(len(first), np.uint16)
    table = np.zeros(clusters * clusters, np.uint32)
    for gene in range(len(cells)):
        cells[gene] = np.uint8(first[gene]) * clusters + np.uint8(second[gene])
    previous = np.empty_like(cells)
    for gene in range(len(cells)):
        cell = cells[gene]
        entry = table[cell]
        table[cell], previous[gene] = (entry | LOW_BITS) + 1 + gene, entry
    return table.reshape(clusters, clusters), previous


@kernel()
def _agreement(table: Keys) -> float:
    """Count the ordered pairs that one view joins and the other parts, from cluster sizes."""
    columns = np.zeros(len(table), np.int64)
    genes = disagreements = np.int64(0)
    for row in range(len(table)):
        size = np.int64(0)
        for column in range(len(table)):
            shared = np.int64(table[row, column] >> 16)
            size += shared
            columns[column] += shared
            disagreements -= 2 * shared * shared
        genes += size
        disagreements += size * size
    for size in columns:
        disagreements += size * size
    return float((genes * genes - disagreements + 1) / (disagreements + 1))


@kernel()
def _partners(table: Keys) -> Labels:
    """Give each row in turn the free column that it overlaps most, the first of equals."""
    partners, free = np.empty(len(table), np.uint8), np.ones(len(table), np.int32)
    for row in range(len(table)):
        best = np.int32(0)
        for column in range(len(table)):
            rank = np.int32(((table[row, column] >> 16) + 1) << 8 | NO_CLUSTER - column)
            best = max(best, np.int32(rank * free[column]))
        partners[row] = NO_CLUSTER - (best & 0xFF)
        free[partners[row]] = 0
    return partners


@kernel()
def _paired(table: Keys, previous: Genes, partners: Labels) -> Genes:
    """List the genes that each row shares with its partner, row by row and in rising order."""
    genes, stop = np.empty(len(previous), np.uint16), np.int64(0)
    for row in range(len(table)):
        entry = table[row, partners[row]]
        start, stop, gene = stop, stop + np.int64(entry >> 16), np.uint16(entry)
        for place in range(stop - 1, start - 1, -1):
            genes[place], gene = gene, previous[gene]
    return genes[:stop]


@kernel()
def compare_views(keys: Keys, clusters: int) -> tuple[Genes, float]:
    """Return the genes that lie in matched clusters in all views, and the mean agreement index."""
    views, count = keys.shape
    agreed, agreement = np.arange(count if views == 1 else 0).astype(np.uint16), 0.0
    for view in range(views):
        for other in range(view + 1, views):
            table, previous = _contingency(keys[view], keys[other], clusters)
            agreement += _agreement(table) * 2 / (views * (views - 1))
            if other == 1:
                agreed = _paired(table, previous, _partners(table))
            elif view == 0:
                partners, kept = _partners(table), 0
                for gene in agreed:
                    agreed[kept] = gene
                    kept += partners[np.uint8(keys[0, gene])] == np.uint8(keys[other, gene])
                agreed = agreed[:kept]
    return agreed, agreement
