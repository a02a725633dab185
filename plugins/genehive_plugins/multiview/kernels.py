"""The compiled steps of multi-view clustering. They call each other, so they share a file.

A gene's place in a view is one key: its distance plus 1 in the upper 16 bits, and its centre in
the lower. So the least key is the nearest centre, ties go to the lower gene whatever the order of
the moves, and a centre, whose upper bits are 0, always belongs to itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive_plugins.multiview.distances import Matrix

Keys = NDArray[np.uint32]
Sums = NDArray[np.uint32]
Labels = NDArray[np.uint8]

NO_CLUSTER = 255
_LOW_BITS = 0xFFFF
_NO_KEY = 0xFFFFFFFF
# From one gene in this many, streaming whole rows is quicker than picking their entries.
_STREAM_FROM = 16


class Cores(NamedTuple):
    """The genes on which the views agree, cluster by cluster.

    Those of cluster k are ``members[starts[k]:starts[k + 1]]``; ``sums`` has each one's total
    distance to the rest, and ``anchors[k]`` is the centre in the first view.
    """

    anchors: Ints
    starts: Ints
    members: Ints
    sums: Sums


@kernel(inline="always")
def _key(distances: Matrix, row: int, centre: int) -> np.uint32:
    return np.uint32((np.uint32(distances[np.uint64(row)]) + 1) << 16 | centre)


@kernel()
def admit(matrix: Matrix, rows: Ints, keys: Keys, centre: int) -> None:
    """Let a new centre take the genes that are nearer to it than to their own."""
    distances = matrix[rows[centre]]
    for gene in range(len(keys)):
        keys[gene] = min(keys[gene], _key(distances, rows[gene], centre))
    keys[centre] = centre


@kernel()
def assign(matrix: Matrix, rows: Ints, keys: Keys, centres: Ints) -> None:
    """Give every gene to its nearest centre."""
    keys[:] = _NO_KEY
    for centre in centres:
        admit(matrix, rows, keys, centre)


@kernel()
def dismiss(matrix: Matrix, rows: Ints, keys: Keys, centres: Ints, former: int) -> None:
    """Share out the genes of a former centre among ``centres``."""
    orphans, count = np.empty(len(keys) + 1, np.int64), 0
    for gene in range(len(keys)):
        orphans[np.uint64(count)] = gene
        count += keys[gene] & _LOW_BITS == former
    their_rows, best = np.empty(count, np.int64), np.empty(count, np.uint32)
    for orphan in range(count):
        their_rows[orphan], best[orphan] = rows[orphans[orphan]], _NO_KEY
    for centre in centres:
        distances = matrix[rows[centre]]
        for orphan in range(count):
            best[orphan] = min(best[orphan], _key(distances, their_rows[orphan], centre))
    for orphan in range(count):
        keys[orphans[orphan]] = best[orphan]


@kernel()
def nearest_free(matrix: Matrix, rows: Ints, keys: Keys, centre: int) -> int:
    """Return the gene nearest to a centre, of those that are no centre."""
    distances, best = matrix[rows[centre]], np.uint32(_NO_KEY)
    for gene in range(len(keys)):
        key = _key(distances, rows[gene], gene)
        best = min(best, key if keys[gene] > _LOW_BITS else np.uint32(_NO_KEY))
    return int(best & _LOW_BITS)


@kernel()
def labels_of(keys: Keys, centres: Ints) -> Labels:
    """Number each gene by the position of its centre."""
    positions, labels = np.empty(len(keys), np.uint8), np.empty(len(keys), np.uint8)
    for position in range(len(centres)):
        positions[centres[position]] = position
    for gene in range(len(keys)):
        labels[gene] = positions[np.uint64(keys[gene] & _LOW_BITS)]
    return labels


@kernel()
def _stream(matrix: Matrix, rows: Ints, lower: bool, weights: Matrix, column_sums: Sums) -> Sums:
    """Add rows, or their ``lower`` triangle, to ``column_sums``, and return their weighted sums."""
    totals = np.zeros(len(rows), np.uint32)
    for first in range(0, len(rows), 4):
        common = 0
        # Four rows at once keep the memory busy, at twice the speed of one.
        if first + 4 <= len(rows):
            i, j, k, m = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
            common = min(i, j, k, m) if lower else len(matrix)
            a, b, c, d = matrix[i], matrix[j], matrix[k], matrix[m]
            sum_a = sum_b = sum_c = sum_d = np.uint32(0)
            for at in range(common):
                column_sums[at] += np.uint32(a[at]) + b[at] + c[at] + d[at]
                sum_a = np.uint32(sum_a + a[at] * weights[at])
                sum_b = np.uint32(sum_b + b[at] * weights[at])
                sum_c = np.uint32(sum_c + c[at] * weights[at])
                sum_d = np.uint32(sum_d + d[at] * weights[at])
            totals[first], totals[first + 1] = sum_a, sum_b
            totals[first + 2], totals[first + 3] = sum_c, sum_d
        for each in range(first, min(first + 4, len(rows))):
            distances, total = matrix[rows[each]], 0
            for rest in range(np.uint64(common), np.uint64(rows[each] if lower else len(matrix))):
                column_sums[rest] += distances[rest]
                total += np.int64(distances[rest] * weights[rest])
            totals[each] += total
    return totals


@kernel()
def _join(matrix: Matrix, rows: Ints, sums: Sums, settled: int) -> None:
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
            distance = distances[np.uint64(rows[member])]
            sums[member] += distance
            total += distance
        sums[joiner] = total


@kernel()
def distance_sums(matrix: Matrix, rows: Ints) -> Sums:
    """Return the total distance from each of these rows to the others."""
    sums = np.empty(len(rows), np.uint32)
    _join(matrix, rows, sums, np.int64(0))
    return sums


@kernel()
def _contingency(first: Labels, second: Labels, clusters: int) -> NDArray[np.uint16]:
    table = np.zeros((clusters, clusters), np.uint16)
    for gene in range(len(first)):
        table[first[gene], second[gene]] += 1
    return table


@kernel()
def _agreement(table: NDArray[np.uint16]) -> float:
    """Count the ordered pairs that one view joins and the other parts, from cluster sizes."""
    columns = np.zeros(len(table), np.int64)
    genes = disagreements = 0
    for row in range(len(table)):
        size = 0
        for column in range(len(table)):
            shared = np.int64(table[row, column])
            size += shared
            columns[column] += shared
            disagreements -= 2 * shared * shared
        genes += size
        disagreements += size * size
    for size in columns:
        disagreements += size * size
    return (genes * genes - disagreements + 1) / (disagreements + 1)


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
def compare_views(centres: Ints, keys: Keys) -> tuple[Labels, float]:
    """Return each gene's consensus cluster, or NO_CLUSTER, and the mean agreement index."""
    views, clusters = centres.shape
    labels = [labels_of(keys[view], centres[view]) for view in range(views)]
    agreed, agreement = labels[0].copy(), 0.0
    for view in range(views):
        for other in range(view + 1, views):
            ours, theirs = labels[view], labels[other]
            table = _contingency(ours, theirs, clusters)
            agreement += _agreement(table) * 2 / (views * (views - 1))
            if view == 0:
                partners = _partners(table)
                for gene in range(len(agreed)):
                    agreed[gene] |= NO_CLUSTER * (partners[ours[gene]] != theirs[gene])
    return agreed, agreement


@kernel()
def update_cores(mean: Matrix, agreed: Labels, anchors: Ints, old: Cores) -> tuple[Cores, Ints]:
    """Return the cores and their medoids, paying only for the genes that came or went.

    An empty core is represented by its anchor. ``agreed`` is used up.
    """
    clusters = len(anchors)
    listed, count = np.empty(len(agreed) + 1, np.int64), 0
    for gene in range(len(agreed)):
        listed[np.uint64(count)] = gene
        count += agreed[gene] != NO_CLUSTER
    starts = np.zeros(clusters + 1, np.int64)
    for gene in listed[:count]:
        starts[agreed[gene] + 1] += 1
    for cluster in range(clusters):
        starts[cluster + 1] += starts[cluster]
    members, sums = np.empty(count, np.int64), np.empty(count, np.uint32)
    settled = np.zeros(clusters, np.int64)
    for cluster in range(min(clusters, len(old.anchors))):
        # A deletion moves the later clusters down by one.
        former = min(cluster + 1, len(old.anchors) - 1)
        if old.anchors[former] != anchors[cluster]:
            former = cluster
        was = slice(old.starts[former], old.starts[former + 1])
        now = slice(starts[cluster], starts[cluster + 1])
        settled[cluster] = _carry_over(
            mean, agreed, cluster, old.members[was], old.sums[was], members[now], sums[now]
        )
    filled = settled.copy()
    for gene in listed[:count]:
        home = agreed[gene]
        if home != NO_CLUSTER:
            members[starts[home] + filled[home]] = gene
            filled[home] += 1
    medoids = anchors.copy()
    for cluster in range(clusters):
        now = slice(starts[cluster], starts[cluster + 1])
        _join(mean, members[now], sums[now], settled[cluster])
        best = np.int64(2**62)
        for member in range(starts[cluster], starts[cluster + 1]):
            best = min(best, np.int64(sums[member]) << 16 | members[member])
        if filled[cluster]:
            medoids[cluster] = best & _LOW_BITS
    return Cores(anchors, starts, members, sums), medoids


@kernel()
def _carry_over(
    mean: Matrix,
    agreed: Labels,
    cluster: int,
    old_members: Ints,
    old_sums: Sums,
    members: Ints,
    sums: Sums,
) -> int:
    """Copy the members that stay, less their distances to those that left, if that saves work."""
    leavers, stayed = np.empty(len(old_members), np.int64), 0
    for old in range(len(old_members)):
        if agreed[old_members[old]] == cluster:
            members[stayed], sums[stayed] = old_members[old], old_sums[old]
            stayed += 1
        else:
            leavers[old - stayed] = old_members[old]
    leavers = leavers[: len(old_members) - stayed]
    if 2 * len(leavers) > stayed:
        return 0
    if stayed * _STREAM_FROM > len(mean):
        lost = np.zeros(len(mean), np.uint32)
        _stream(mean, leavers, np.bool_(False), np.zeros(len(mean), np.uint16), lost)
        for member in range(stayed):
            sums[member] -= lost[members[member]]
    else:
        for gene in leavers:
            for member in range(stayed):
                sums[member] -= mean[gene, np.uint64(members[member])]
    for member in range(stayed):
        agreed[members[member]] = NO_CLUSTER
    return stayed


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
    relevance: Floats, to_forced: Floats, matrix: Matrix, rows: Ints, medoids: Ints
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
