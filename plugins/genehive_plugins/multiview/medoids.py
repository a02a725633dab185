"""Compiled sums of distances: the medoids of the consensus, and the measures of a partition."""

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive_plugins.multiview.assignment import LOW_BITS, NO_CLUSTER, Keys, Labels
from genehive_plugins.multiview.distances import Genes, Matrix

DistanceSums = NDArray[np.uint32]

Cores = tuple[Ints, Ints, Genes, DistanceSums]
"""The genes on which the views agree, as anchors, starts, members and sums.

Those of cluster k are ``members[starts[k]:starts[k + 1]]``; ``sums`` has each one's total distance
to the rest, and ``anchors[k]`` is the centre in the first view. A named tuple is slower to pass.
"""

# From one gene in this many, streaming whole rows is quicker than picking their entries.
_STREAM_FROM = 48


@kernel()
def _stream(
    matrix: Matrix, rows: Genes, lower: bool | np.bool_, weights: Matrix, column_sums: DistanceSums
) -> DistanceSums:
    """Add rows, or their ``lower`` triangle, to ``column_sums``, and return their weighted sums."""
    totals = np.zeros(len(rows), np.uint32)
    for first in range(0, len(rows), 8):
        group, common = rows[first : first + 8], np.int64(0)
        # Eight rows at once keep the memory busy, at over twice the speed of one.
        if len(group) == 8:
            common = np.int64(group.min() if lower else len(matrix))
            a, b, c, d = matrix[group[0]], matrix[group[1]], matrix[group[2]], matrix[group[3]]
            e, f, g, h = matrix[group[4]], matrix[group[5]], matrix[group[6]], matrix[group[7]]
            sa = sb = sc = sd = se = sf = sg = sh = np.uint32(0)
            for at in range(common):
                column_sums[at] += a[at] + b[at] + c[at] + d[at] + e[at] + f[at] + g[at] + h[at]
                weight = weights[at]
                sa, sb = np.uint32(sa + a[at] * weight), np.uint32(sb + b[at] * weight)
                sc, sd = np.uint32(sc + c[at] * weight), np.uint32(sd + d[at] * weight)
                se, sf = np.uint32(se + e[at] * weight), np.uint32(sf + f[at] * weight)
                sg, sh = np.uint32(sg + g[at] * weight), np.uint32(sh + h[at] * weight)
            for each, row_sum in enumerate((sa, sb, sc, sd, se, sf, sg, sh), first):
                totals[each] = row_sum
        for each in range(first, first + len(group)):
            distances, total = matrix[rows[each]], np.int64(0)
            for rest in range(
                np.uint64(common), np.uint64(np.int64(rows[each]) if lower else len(matrix))
            ):
                column_sums[rest] += distances[rest]
                total += np.int64(distances[rest] * weights[rest])
            totals[each] += total
    return totals


@kernel()
def _join(matrix: Matrix, rows: Genes, sums: DistanceSums, settled: int | np.int64) -> None:
    """Complete the total distances within a group, given those among its first ``settled``."""
    if len(rows) * _STREAM_FROM > len(matrix):
        weights, column_sums = np.zeros(len(matrix), np.uint16), np.zeros(len(matrix), np.uint32)
        for row in rows:
            weights[row] += 1
        # With nobody settled, the lower triangle has every pair.
        totals = _stream(matrix, rows[settled:], settled == 0, weights, column_sums)
        for joiner in range(settled, len(rows)):
            sums[joiner] = totals[joiner - settled]
        for member in range(settled or len(rows)):
            sums[member] += column_sums[rows[member]]
        return
    for joiner in range(settled, len(rows)):
        distances, total = matrix[rows[joiner]], 0
        for member in range(joiner):
            distance = distances[rows[member]]
            sums[member] += distance
            total += distance
        sums[joiner] = total


@kernel()
def distance_sums(matrix: Matrix, rows: Genes) -> DistanceSums:
    """Return the total distance from each of these rows to the others."""
    sums = np.empty(len(rows), np.uint32)
    _join(matrix, rows, sums, np.int64(0))  # A literal would compile it a second time.
    return sums


@kernel()
def _leave(mean: Matrix, members: Genes, sums: DistanceSums, leavers: Genes) -> None:
    """Take the distances to those that left out of the members' totals."""
    if len(members) * _STREAM_FROM > len(mean):
        lost = np.zeros(len(mean), np.uint32)
        _stream(mean, leavers, np.bool_(False), np.zeros(len(mean), np.uint16), lost)
        for member in range(len(members)):
            sums[member] -= lost[members[member]]
        return
    for gene in leavers:
        for member in range(len(members)):
            sums[member] -= mean[gene, members[member]]


@kernel()
def update_cores(
    mean: Matrix, agreed: Genes, keys: Keys, anchors: Ints, old: Cores
) -> tuple[Cores, Ints]:
    """Return the cores and their medoids, paying only for the genes that came or went.

    ``keys`` and ``anchors`` are the first view's. An empty core is represented by its anchor.
    """
    old_anchors, old_starts, old_members, old_sums = old
    clusters, count = len(anchors), len(agreed)
    starts = np.zeros(clusters + 1, np.int64)
    unplaced = np.full(len(keys), NO_CLUSTER, np.uint8)
    for gene in agreed:
        unplaced[gene] = np.uint8(keys[gene])
        starts[unplaced[gene] + 1] += 1
    for cluster in range(clusters):
        starts[cluster + 1] += starts[cluster]
    members, sums = np.empty(count, np.uint16), np.empty(count, np.uint32)

    settled, leavers = np.zeros(clusters, np.int64), np.empty_like(old_members)
    for cluster in range(min(clusters, len(old_anchors))):
        # A deletion moves the later clusters down by one.
        former = min(cluster + 1, len(old_anchors) - 1)
        if old_anchors[former] != anchors[cluster]:
            former = cluster
        start = stop = starts[cluster]
        left = 0
        for entry in range(old_starts[former], old_starts[former + 1]):
            if unplaced[old_members[entry]] == cluster:
                members[stop], sums[stop] = old_members[entry], old_sums[entry]
                stop += 1
            else:
                leavers[left] = old_members[entry]
                left += 1
        # A gene that comes or goes costs a row, and starting afresh half a row for each member.
        if 2 * (left + starts[cluster + 1] - stop) > starts[cluster + 1] - start:
            continue
        if left:
            _leave(mean, members[start:stop], sums[start:stop], leavers[:left])
        settled[cluster] = stop - start
        for member in range(start, stop):
            unplaced[members[member]] = NO_CLUSTER

    filled, medoids = settled.copy(), anchors.copy()
    for gene in agreed:
        home = unplaced[gene]
        if home != NO_CLUSTER:
            members[starts[home] + filled[home]] = gene
            filled[home] += 1
    for cluster in range(clusters):
        start, stop = starts[cluster], starts[cluster + 1]
        if filled[cluster] > settled[cluster]:
            _join(mean, members[start:stop], sums[start:stop], settled[cluster])
        best = np.int64(2**62)
        for member in range(start, stop):
            best = min(best, np.int64(sums[member]) << 16 | members[member])
        if stop > start:
            medoids[cluster] = best & LOW_BITS
    return (anchors, starts, members, sums), medoids


@kernel()
def silhouette(matrix: Matrix, labels: Labels, sizes: Ints) -> float:
    """Return the mean silhouette width. A gene that is alone in its cluster has 0."""
    totals = np.zeros((len(sizes), len(labels)), np.uint32)
    for gene in range(len(labels)):
        distances, target = matrix[gene], totals[labels[gene]]
        for other in range(len(labels)):
            target[other] += distances[other]
    widths = 0.0
    for gene in range(len(labels)):
        own, nearest = labels[gene], np.inf
        for cluster in range(len(sizes)):
            if cluster != own:
                nearest = min(nearest, totals[cluster, gene] / sizes[cluster])
        within = totals[own, gene] / (sizes[own] - 1)
        if sizes[own] > 1 and nearest != within:
            widths += (nearest - within) / max(nearest, within)
    return widths / len(labels)


@kernel()
def total_and_spread(
    relevance: Floats, to_forced: Floats, matrix: Matrix, rows: Genes, medoids: Ints
) -> tuple[float, float, float]:
    """Sum the medoids' relevance, their distances to the forced genes, and those in pairs."""
    total = forced = 0.0
    pairs = 0
    for first in range(len(medoids)):
        gene = medoids[first]
        total, forced = total + relevance[gene], forced + to_forced[gene]
        distances = matrix[rows[gene]]
        for second in range(first):
            pairs += distances[rows[medoids[second]]]
    return total, forced, float(pairs)
