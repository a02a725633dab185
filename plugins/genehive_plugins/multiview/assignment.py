"""Compiled steps that give genes to centres in each view, and compare the views.

A gene's place in a view is one key: its distance plus 1 in the upper 16 bits, and the position of
its centre in the lower. So the least key is the nearest centre, ties go to the first, and a centre,
whose upper bits are 0, always belongs to itself.
"""

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Ints
from genehive_plugins.multiview.distances import Matrix

Keys = NDArray[np.uint32]
Labels = NDArray[np.uint8]
Genes = NDArray[np.uint16]

NO_CLUSTER = 255
LOW_BITS = 0xFFFF
_NO_KEY = 0xFFFFFFFF


@kernel(inline="always")
def _key(distance: int, low: int) -> np.uint32:
    return np.uint32((np.uint32(distance) + 1) << 16 | low)


@kernel()
def _distances_from(matrix: Matrix, rows: Ints, centre: int) -> Matrix:
    """Return a distance for each gene, side by side, so that loops over them are vectorised."""
    by_row, misplaced = matrix[rows[centre]], len(rows) ^ len(matrix)
    if not misplaced:
        for gene in range(len(rows)):
            misplaced |= rows[gene] ^ gene
    if not misplaced:
        return by_row
    by_gene = np.empty(len(rows), np.uint16)
    for gene in range(len(rows)):
        by_gene[gene] = by_row[np.uint64(rows[gene])]
    return by_gene


@kernel()
def admit(matrix: Matrix, rows: Ints, keys: Keys, centre: int, position: int) -> None:
    """Let a new centre take the genes that are nearer to it than to their own."""
    distances = _distances_from(matrix, rows, centre)
    for gene in range(len(keys)):
        keys[gene] = min(keys[gene], _key(distances[gene], position))
    keys[centre] = position


@kernel()
def assign(matrix: Matrix, rows: Ints, keys: Keys, centres: Ints) -> None:
    """Give every gene to its nearest centre."""
    keys[:] = _NO_KEY
    for position in range(len(centres)):
        admit(matrix, rows, keys, centres[position], position)


@kernel()
def _rehome(matrix: Matrix, rows: Ints, keys: Keys, centres: Ints, orphaned: Labels) -> None:
    """Give the genes marked in ``orphaned``, a multiple of 8 long, to their nearest centres."""
    words = orphaned.view(np.uint64)
    orphans, count = np.empty(len(orphaned) + 1, np.uint16), 0
    for word in range(len(words)):
        if words[word]:
            for gene in range(8 * word, 8 * word + 8):
                orphans[np.uint64(count)] = gene
                count += orphaned[np.uint64(gene)]
    their_rows, best = np.empty(count, np.uint16), np.empty(count, np.uint32)
    for orphan in range(count):
        their_rows[orphan], best[orphan] = rows[orphans[orphan]], _NO_KEY
    for position in range(len(centres)):
        distances = matrix[rows[centres[position]]]
        for orphan in range(count):
            best[orphan] = min(best[orphan], _key(distances[their_rows[orphan]], position))
    for orphan in range(count):
        keys[orphans[orphan]] = best[orphan]


@kernel()
def dismiss(matrix: Matrix, rows: Ints, keys: Keys, centres: Ints, position: int) -> None:
    """Share out the genes of the centre that stood at ``position``; the later ones move down."""
    orphaned = np.zeros((len(keys) + 7) // 8 * 8, np.uint8)
    for gene in range(len(keys)):
        label = np.uint8(keys[gene])
        orphaned[gene] = label == np.uint8(position)
        keys[gene] -= label > np.uint8(position)
    _rehome(matrix, rows, keys, centres, orphaned)


@kernel()
def shift(matrix: Matrix, rows: Ints, keys: Keys, centres: Ints, position: int) -> None:
    """Replace a centre by the nearest gene that is no centre, the first of equals."""
    distances, best = _distances_from(matrix, rows, centres[position]), np.uint32(_NO_KEY)
    for gene in range(len(keys)):
        key = _key(distances[gene], gene)
        best = min(best, key if keys[gene] > LOW_BITS else np.uint32(_NO_KEY))
    centre = centres[position] = int(best & LOW_BITS)
    distances = _distances_from(matrix, rows, centre)
    orphaned = np.zeros((len(keys) + 7) // 8 * 8, np.uint8)
    for gene in range(len(keys)):
        key = _key(distances[gene], position)
        # A member that is no farther from the new centre than from the old cannot be lost.
        orphaned[gene] = (np.uint8(keys[gene]) == np.uint8(position)) & (key > keys[gene])
        keys[gene] = min(keys[gene], key)
    _rehome(matrix, rows, keys, centres, orphaned)
    keys[centre] = position


@kernel()
def _contingency(first: Keys, second: Keys, clusters: int) -> NDArray[np.uint16]:
    table = np.zeros((clusters, clusters), np.uint16)
    for gene in range(len(first)):
        table[np.uint8(first[gene]), np.uint8(second[gene])] += 1
    return table


@kernel()
def _agreement(table: NDArray[np.uint16]) -> float:
    """Count the ordered pairs that one view joins and the other parts, from cluster sizes."""
    columns = np.zeros(len(table), np.int64)
    genes = disagreements = np.int64(0)
    for row in range(len(table)):
        size = np.int64(0)
        for column in range(len(table)):
            shared = np.int64(table[row, column])
            size += shared
            columns[column] += shared
            disagreements -= 2 * shared * shared
        genes += size
        disagreements += size * size
    for size in columns:
        disagreements += size * size
    return float((genes * genes - disagreements + 1) / (disagreements + 1))


@kernel()
def _partners(table: NDArray[np.uint16]) -> Labels:
    """Give each row in turn the free column that it overlaps most, the first of equals."""
    partners, free = np.empty(len(table), np.uint8), np.ones(len(table), np.int32)
    for row in range(len(table)):
        best = np.int32(0)
        for column in range(len(table)):
            rank = np.int32((table[row, column] + 1) << 8 | NO_CLUSTER - column)
            best = max(best, np.int32(rank * free[column]))
        partners[row] = NO_CLUSTER - (best & 0xFF)
        free[partners[row]] = 0
    return partners


@kernel()
def compare_views(keys: Keys, clusters: int) -> tuple[Genes, float]:
    """Return the genes that lie in matched clusters in all views, and the mean agreement index."""
    views, count = keys.shape
    first, agreed, agreement = keys[0], np.empty(count, np.uint16), 0.0
    for gene in range(count):
        agreed[gene] = gene
    for view in range(views):
        for other in range(view + 1, views):
            theirs = keys[other]
            table = _contingency(keys[view], theirs, clusters)
            agreement += _agreement(table) * 2 / (views * (views - 1))
            if view == 0:
                partners, kept = _partners(table), np.uint64(0)
                for entry in range(count):
                    each = agreed[entry] if other > 1 else np.uint16(entry)
                    agreed[kept] = each
                    kept += np.uint64(partners[np.uint8(first[each])] == np.uint8(theirs[each]))
                count = np.int64(kept)
    return agreed[:count], agreement
