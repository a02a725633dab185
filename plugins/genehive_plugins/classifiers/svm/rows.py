"""Rows of the kernel matrix, each computed when the solver first needs it."""

import math

from genehive.compiled import called, inlined, merged
from genehive_plugins.classifiers.block import LANES
from genehive_plugins.classifiers.lanes import (
    larger,
    load,
    spread,
    store,
)
from genehive_plugins.classifiers.svm.workspace import Workspace

_EXP_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(12)))


@merged
def _fill_products(w: Workspace, sample: int) -> None:
    for i in range(0, w.n_samples, 2 * LANES):
        low = high = spread(0.0)
        for k in range(w.n_genes):
            gene = w.genes[k]
            low += w.values[gene, sample] * load(w.values, (gene, i))
            high += w.values[gene, sample] * load(w.values, (gene, i + LANES))
        store(w.gram, (sample, i), low)
        store(w.gram, (sample, i + LANES), high)


@merged
def _fill_distances(w: Workspace, sample: int) -> None:
    for i in range(0, w.n_samples, LANES):
        total = spread(0.0)
        for k in range(w.n_genes):
            apart = load(w.values, (w.genes[k], i)) - w.values[w.genes[k], sample]
            total += apart * apart
        store(w.distances, (sample, i), total)


@merged
def _fill_gaussians(w: Workspace, sample: int) -> None:
    """exp(x) is exp(x / 64), from its series, squared six times. Short loops overlap better."""
    for i in range(0, w.n_samples, LANES):
        x = larger(load(w.distances, (sample, i)) * (-w.gamma / 64), -40 / 64)
        total = spread(_EXP_SERIES[0])
        for power in range(1, len(_EXP_SERIES)):
            total = _EXP_SERIES[power] + x * total
        store(w.gram, (sample, i), total)
    for i in range(0, w.n_samples, LANES):
        total = load(w.gram, (sample, i))
        for _ in range(6):
            total *= total
        store(w.gram, (sample, i), total)


@called
def fill_row(w: Workspace, s: int, sample: int, row: int) -> None:
    """Put the kernel between a sample and the members of state s into ``w.rows``."""
    state = w.states[s]
    if w.gamma and w.distance_stamps[sample] != w.subset_stamp:
        _fill_distances(w, sample)
        w.distance_stamps[sample] = w.subset_stamp
        w.effort -= w.n_samples * w.n_genes
    if w.gram_stamps[sample] != w.kernel_stamp:
        if w.gamma:
            _fill_gaussians(w, sample)
        else:
            _fill_products(w, sample)
        w.gram_stamps[sample] = w.kernel_stamp
        w.effort -= w.n_samples * (len(_EXP_SERIES) if w.gamma else w.n_genes)
    for i in range(0, state.split, LANES):
        store(w.rows, (row, i), w.shrink * load(w.gram, (sample, state.first_start + i)))
    for i in range(0, state.members - state.split, LANES):
        entries = load(w.gram, (sample, state.second_start + i))
        store(w.rows, (row, state.split + i), w.shrink * entries)


@inlined
def kernel_row(w: Workspace, s: int, j: int) -> int:
    """Return where member j's kernel row is, having computed it if need be."""
    state = w.states[s]
    row = state.first_row + j
    if w.row_stamps[row] != state.kernel:
        start = state.first_start if j < state.split else state.second_start - state.split
        fill_row(w, s, start + j, row)
        w.row_stamps[row] = state.kernel
    state.scale = max(state.scale, w.rows[row, j])
    return row
