"""Rows of the kernel matrix, each computed when the solver first needs it."""

import math
from typing import Any

from genehive.compiled import called, inlined, merged
from genehive.contracts import Ints
from genehive_plugins.classifiers.block import LANES
from genehive_plugins.classifiers.lanes import add_up, larger, load, spread, store
from genehive_plugins.classifiers.svm.workspace import DUAL, Workspace

_MOST_UNSHARED = 2  # which `fill_row` adds
_EXP_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(12)))


@merged
def take_genes(w: Workspace, genes: Ints) -> None:
    """Turn to a subset. A search changes few genes at a time, so the others' products are kept."""
    for gene in genes:
        w.unplaced[gene] += 1
    placed, serves = 0, len(genes) <= w.n_shared + _MOST_UNSHARED
    for k in range(w.n_genes):
        gene = w.genes[k]
        if w.unplaced[gene]:
            w.genes[placed], placed = gene, placed + 1
            w.unplaced[gene] -= 1
        elif k < w.n_shared:
            serves = False
    if not serves:
        w.n_shared = placed if len(genes) <= placed + _MOST_UNSHARED else len(genes)
        w.shared_stamp += 1
    for gene in genes:
        if w.unplaced[gene]:
            w.genes[placed], placed = gene, placed + 1
            w.unplaced[gene] -= 1
    w.n_genes = placed


@merged
def _fill_products(w: Workspace, sample: int) -> None:
    for i in range(0, w.n_samples, 2 * LANES):
        low = high = spread(0.0)
        for k in range(w.n_shared):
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


@inlined
def _series(x: Any) -> Any:
    """Apart from the block, so that its loop is unrolled."""
    total = spread(_EXP_SERIES[0])
    for power in range(1, len(_EXP_SERIES)):
        total = _EXP_SERIES[power] + x * total
    return total


@merged
def _fill_gaussians(w: Workspace, sample: int) -> None:
    """exp(x) is exp(x / 64), from its series, to the 64th power. Short loops overlap better."""
    for i in range(0, w.n_samples, LANES):
        x = larger(load(w.distances, (sample, i)) * (-w.gamma / 64), -40 / 64)
        store(w.gram, (sample, i), _series(x))
    for i in range(0, w.n_samples, LANES):
        x = load(w.gram, (sample, i))
        fourth = (x * x) * (x * x)
        sixteenth = (fourth * fourth) * (fourth * fourth)
        store(w.gram, (sample, i), (sixteenth * sixteenth) * (sixteenth * sixteenth))


@inlined
def _unshared(w: Workspace, sample: int, k: int) -> tuple[int, float]:
    """Return the k-th gene that ``gram`` lacks, and the sample's value; zero if there is none."""
    lacks = (w.n_shared + k < w.n_genes) & (w.gamma == 0)
    gene = w.genes[(w.n_shared + k) * lacks]
    return gene, w.values[gene, sample] * lacks


@called
def fill_row(w: Workspace, s: int, sample: int, row: int) -> None:
    """Put the kernel between a sample and the members of state s into ``w.rows``."""
    state = w.states[s]
    if w.gamma and w.distance_stamps[sample] != w.subset_stamp:
        _fill_distances(w, sample)
        w.distance_stamps[sample] = w.subset_stamp
        w.effort -= w.n_samples * w.n_genes
    stamp = w.kernel_stamp if w.gamma else w.shared_stamp
    if w.gram_stamps[sample] != stamp:
        if w.gamma:
            _fill_gaussians(w, sample)
        else:
            _fill_products(w, sample)
        w.gram_stamps[sample] = stamp
        w.effort -= w.n_samples * (len(_EXP_SERIES) if w.gamma else w.n_genes)
    (g, a), (h, b), shrink = _unshared(w, sample, 0), _unshared(w, sample, 1), w.shrink
    start, at, end = state.first_start, 0, state.split
    for _ in range(2):
        for i in range(0, end - at, LANES):
            entries = load(w.gram, (sample, start + i)) + a * load(w.values, (g, start + i))
            store(w.rows, (row, at + i), shrink * (entries + b * load(w.values, (h, start + i))))
        start, at, end = state.second_start, end, state.members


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


@inlined
def times_duals(w: Workspace, s: int, row: int) -> float:
    """Return the decision value, less the bias, of the sample whose kernel row this is."""
    total = spread(0.0)
    for i in range(0, w.states[s].members, LANES):
        total += load(w.vectors, (s, DUAL, i)) * load(w.rows, (row, i))
    return add_up(total)
