"""Rows of the kernel matrix, each computed when the solver first needs it."""

import math

import numpy as np

from genehive.contracts import Floats
from genehive_plugins.classifiers.svm.inlining import called, inlined
from genehive_plugins.classifiers.svm.lanes import LANES, if_less, load, mul_add, spread, store
from genehive_plugins.classifiers.svm.workspace import Workspace

_EXP_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(12)))


@called
def _fill_products(out: Floats, sample: int, panel: Floats, n_genes: int) -> None:
    for i in range(0, out.shape[1], LANES):
        total = spread(0.0)
        for k in range(n_genes):
            total = mul_add(panel[np.uint64(k), sample], load(panel, (k, i)), total)
        store(out, (sample, i), total)


@called
def _fill_distances(out: Floats, sample: int, panel: Floats, n_genes: int) -> None:
    for i in range(0, out.shape[1], LANES):
        total = spread(0.0)
        for k in range(n_genes):
            apart = mul_add(-1.0, panel[np.uint64(k), sample], load(panel, (k, i)))
            total = mul_add(apart, apart, total)
        store(out, (sample, i), total)


@called
def _fill_gaussians(out: Floats, sample: int, distances: Floats, gamma: float) -> None:
    """exp(x) is exp(x / 64), from its series, squared six times. Short loops overlap better."""
    farthest, rate = 40 / gamma, -gamma / 64
    for i in range(0, out.shape[1], LANES):
        distance, total = load(distances, (sample, i)), spread(_EXP_SERIES[0])
        x = mul_add(if_less(distance, farthest, distance, farthest), rate, 0.0)
        for power in range(1, len(_EXP_SERIES)):
            total = mul_add(x, total, _EXP_SERIES[power])
        store(out, (sample, i), total)
    for i in range(0, out.shape[1], LANES):
        total = load(out, (sample, i))
        for _ in range(6):
            total = mul_add(total, total, 0.0)
        store(out, (sample, i), total)


@inlined
def kernel_row(w: Workspace, p: int, j: int) -> int:
    """Return where member j's kernel row in pair p is, having computed it if need be."""
    now, pair = w.now[0], w.states[p]
    row, sample = pair.first_row + j, w.members[p, j]
    if w.row_stamps[row] != now.kernel:
        w.row_stamps[row] = now.kernel
        if w.gram_stamps[sample] != now.kernel:
            w.gram_stamps[sample] = now.kernel
            if now.gamma == 0:
                _fill_products(w.gram, sample, w.panel, now.genes)
            else:
                if w.distance_stamps[sample] != now.subset:
                    w.distance_stamps[sample] = now.subset
                    _fill_distances(w.distances, sample, w.panel, now.genes)
                _fill_gaussians(w.gram, sample, w.distances, now.gamma)
        for i in range(0, pair.split, LANES):
            store(w.rows, (row, i), load(w.gram, (sample, pair.first_start + i)))
        for i in range(0, pair.members - pair.split, LANES):
            store(w.rows, (row, pair.split + i), load(w.gram, (sample, pair.second_start + i)))
        pair.scale = max(pair.scale, w.gram[sample, sample])
    return row
