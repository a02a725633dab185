"""An exact solver for one-against-one SVMs.

With few genes the kernel has low rank, and with a large C, SMO crawls. This is an active-set
method on the dual instead, whose work hardly depends on C. Duals are signed, lie within bounds
and sum to zero; a sample's *gap* is its label minus its decision value. A *basis* of samples is
held at gap zero, with the inverse of their bordered kernel matrix. The worst violator is moved
until it joins the basis, meets a bound, or pushes a member out.

``workspace.py`` describes the arrays. These functions are compiled into those of ``kernels.py``,
whose cache on disk does not notice an edit here: touch that file too.
"""

import numpy as np

from genehive_plugins.classifiers.svm.inlining import called, inlined, merged
from genehive_plugins.classifiers.svm.lanes import (
    LANES,
    at_largest,
    counting,
    if_less,
    load,
    mul_add,
    spread,
    store,
)
from genehive_plugins.classifiers.svm.rows import kernel_row
from genehive_plugins.classifiers.svm.workspace import (
    COLUMN,
    DIRECTION,
    DUAL,
    GAP,
    LABEL,
    LOWER,
    UPPER,
    Workspace,
)

_TOLERANCE = 1e-9
_ROUNDING = 2e-16
_FLAT = 1e-12
_RESTARTS = 8


@inlined
def _leave_basis(w: Workspace, s: int, place: int) -> None:
    """Take out the member at this place, from 1; the last member takes the place."""
    state, inverse, work = w.states[s], w.inverse, w.scratch
    top, last = state.first_inverse, state.basis
    state.basis -= 1
    w.basis[s, place] = w.basis[s, last]
    if last == 1:
        return
    pivot = -1 / inverse[top + place, place]
    for b in range(0, last + 1, LANES):
        store(work, (COLUMN, b), load(inverse, (top + place, b)))
    for b in range(0, last + 1, LANES):
        column = mul_add(pivot, load(work, (COLUMN, b)), 0.0)
        for a in range(last + 1):
            store(
                inverse, (top + a, b), mul_add(work[COLUMN, a], column, load(inverse, (top + a, b)))
            )
        store(inverse, (top + place, b), load(inverse, (top + last, b)))
    for a in range(last):
        inverse[top + a, place] = inverse[top + a, last]


@inlined
def _shift_bias(w: Workspace, s: int, shift: float) -> None:
    w.states[s].bias += shift
    for i in range(0, w.states[s].members, LANES):
        store(w.vectors, (s, GAP, i), mul_add(-1.0, shift, load(w.vectors, (s, GAP, i))))


@inlined
def _worst(w: Workspace, s: int, sign: float) -> int:
    """Return the sample that most wants to move this way, or either way for sign 0, or -1."""
    v, most, worst = w.vectors, spread(-np.inf), spread(-1.0)
    no_up, no_down = -np.inf if sign < 0 else 0.0, -np.inf if sign > 0 else 0.0
    for i in range(0, w.states[s].members, LANES):
        dual, gap = load(v, (s, DUAL, i)), load(v, (s, GAP, i))
        up = if_less(dual, load(v, (s, UPPER, i)), mul_add(1.0, gap, no_up), -np.inf)
        down = if_less(load(v, (s, LOWER, i)), dual, mul_add(-1.0, gap, no_down), -np.inf)
        wish = if_less(up, down, down, up)
        most, worst = if_less(most, wish, wish, most), if_less(most, wish, counting(i), worst)
    return int(at_largest(most, worst))


@inlined
def _step(w: Workspace, p: int, s: int, j: int, sign: float, forced: bool) -> int:
    """Move dual j up or down, as far as it goes. Return the place of the member in its way, or 0.

    Unless it is ``forced`` to its bound, it stops and joins the basis when its gap closes.
    """
    state, v, inverse, work, rows = w.states[s], w.vectors, w.inverse, w.scratch, w.rows
    size, top, first, own = (
        state.basis + 1,
        state.first_inverse,
        w.states[p].first_row,
        kernel_row(w, p, j),
    )
    work[COLUMN, 0], w.basis[s, size] = 1.0, j
    for a in range(1, size):
        work[COLUMN, a] = rows[own, np.uint64(w.basis[s, a])]
    for b in range(0, size + 1, LANES):
        total = spread(0.0)
        for a in range(size):
            total = mul_add(-work[COLUMN, a], load(inverse, (top + a, b)), total)
        store(work, (DIRECTION, b), if_less(counting(b), size, total, 1.0))
    bound = v[s, UPPER if sign > 0 else LOWER, j]
    step, blocker = abs(bound - v[s, DUAL, j]), 0
    curvature, reach = rows[own, j] + work[DIRECTION, 0], 1.0
    for a in range(1, size):
        i, speed = np.uint64(w.basis[s, a]), sign * work[DIRECTION, a]
        curvature += work[DIRECTION, a] * work[COLUMN, a]
        reach += abs(speed)
        room = max(
            (v[s, UPPER, i] - v[s, DUAL, i]) / speed, (v[s, LOWER, i] - v[s, DUAL, i]) / speed
        )
        blocks = (room < step) & (abs(speed) > _FLAT)
        step, blocker = room if blocks else step, a if blocks else blocker
    # A basis of genes + 1 samples fixes the hyperplane: duals move, but no gap does.
    spans = state.basis > w.now[0].rank
    curved = not spans and curvature > _FLAT * w.states[p].scale * reach * reach
    joins = curved and not forced and sign * v[s, GAP, j] <= step * curvature
    change = sign * max(sign * v[s, GAP, j] / curvature if joins else step, 0.0)
    for a in range(1, size + 1):
        v[s, DUAL, np.uint64(w.basis[s, a])] += change * work[DIRECTION, a]
    if not spans:
        state.noise += abs(change) * reach * _ROUNDING * w.states[p].scale
        state.bias += change * work[DIRECTION, 0]
        for at in range(0, state.members, LANES):
            total = spread(work[DIRECTION, 0])
            for a in range(1, size + 1):
                total = mul_add(work[DIRECTION, a], load(rows, (first + w.basis[s, a], at)), total)
            store(v, (s, GAP, at), mul_add(-change, total, load(v, (s, GAP, at))))
    if joins:
        state.basis = size
        for b in range(0, size + 1, LANES):
            column = mul_add(1 / curvature, load(work, (DIRECTION, b)), 0.0)
            for a in range(size):
                old = if_less(counting(b), size, load(inverse, (top + a, b)), 0.0)
                store(inverse, (top + a, b), mul_add(work[DIRECTION, a], column, old))
            store(inverse, (top + size, b), column)
        return 0
    if blocker:
        rises = sign * work[DIRECTION, blocker] > 0
        v[s, DUAL, w.basis[s, blocker]] = v[s, UPPER if rises else LOWER, w.basis[s, blocker]]
    else:
        v[s, DUAL, j] = bound
    return blocker


@merged
def _move(w: Workspace, p: int, s: int, j: int, sign: float, forced: bool) -> None:
    """Step until dual j is optimal or at its bound."""
    state = w.states[s]
    while True:
        if state.basis == 0:
            # The bias is free now: move it until the sample that will balance j has no gap.
            first = _worst(w, s, -sign) if forced else j
            if first < 0:
                w.vectors[s, DUAL, j] = 0.0
                return
            _shift_bias(w, s, w.vectors[s, GAP, first])
            top, state.basis, w.basis[s, 1] = state.first_inverse, 1, first
            w.inverse[top, 0], w.inverse[top, 1] = -w.rows[kernel_row(w, p, first), first], 1.0
            w.inverse[top + 1, 0], w.inverse[top + 1, 1] = 1.0, 0.0
            if not forced:
                return
        blocker = _step(w, p, s, j, sign, forced)
        if not blocker:
            return
        _leave_basis(w, s, blocker)


@called
def _restart(w: Workspace, p: int, s: int) -> None:
    """Work the gaps out afresh from the duals, with an empty basis."""
    state, v, mass = w.states[s], w.vectors, 0.0
    for i in range(0, state.members, LANES):
        store(v, (s, GAP, i), load(v, (s, LABEL, i)))
    for j in range(state.members):
        if v[s, DUAL, j] != 0:
            row, dual = kernel_row(w, p, j), v[s, DUAL, j]
            mass += abs(dual)
            for i in range(0, state.members, LANES):
                store(v, (s, GAP, i), mul_add(-dual, load(w.rows, (row, i)), load(v, (s, GAP, i))))
    state.basis, state.bias, state.noise = 0, 0.0, mass * _ROUNDING * w.states[p].scale


@called
def optimise(w: Workspace, p: int, s: int, n_leaving: int) -> None:
    """Drive the first duals of ``w.leaving`` to zero, then pivot to the optimum.

    Drift, or stalling, brings a restart with ten times the tolerance, so this always ends.
    """
    state, v = w.states[s], w.vectors
    restarts = moves = 0
    while restarts < _RESTARTS:
        forced = n_leaving > 0
        if forced:
            n_leaving -= 1
            j = w.leaving[n_leaving]
            sign, place = -v[s, LABEL, j], place_of(w, s, j)
            v[s, LOWER, j] = v[s, UPPER, j] = 0.0
            if place:
                _leave_basis(w, s, place)
        else:
            j = _worst(w, s, 0.0)
            gap, dual = v[s, GAP, j], v[s, DUAL, j]
            sign, moves = np.sign(gap), moves + 1
            free = dual < v[s, UPPER, j] if gap > 0 else dual > v[s, LOWER, j]
            if j < 0 or not free or abs(gap) <= 10**restarts * (_TOLERANCE + state.noise):
                break
            if moves > 100 + 50 * state.members or place_of(w, s, j):
                restarts, moves = restarts + 1, 0
                _restart(w, p, s)
                continue
        _move(w, p, s, j, sign, forced)
    if state.noise > _TOLERANCE / 100 and state.basis:
        _polish_duals(w, p, s)
    _settle_bias(w, p, s)


@inlined
def _polish_duals(w: Workspace, p: int, s: int) -> None:
    """Bring the duals back in line with the gaps, which long steps leave the more accurate."""
    state, v, work, first = w.states[s], w.vectors, w.scratch, w.states[p].first_row
    for a in range(state.basis + 1):
        j = w.basis[s, a]
        work[COLUMN, a] = v[s, LABEL, j] - v[s, GAP, j] - state.bias if a else 0.0
        for i in range(state.members):
            work[COLUMN, a] -= v[s, DUAL, i] * (w.rows[first + j, i] if a else 1.0)
    for a in range(state.basis + 1):
        correction = 0.0
        for b in range(state.basis + 1):
            correction += w.inverse[state.first_inverse + a, b] * work[COLUMN, b]
        if a:
            v[s, DUAL, w.basis[s, a]] += correction
        else:
            state.bias += correction


@inlined
def _settle_bias(w: Workspace, p: int, s: int) -> None:
    """With every dual at a bound, a range of biases is optimal: take its middle."""
    state, v = w.states[s], w.vectors
    near = (_TOLERANCE + 100 * state.noise) / w.states[p].scale
    state.loose = False
    for a in range(1, state.basis + 1):
        i = w.basis[s, a]
        if v[s, LOWER, i] + near < v[s, DUAL, i] < v[s, UPPER, i] - near:
            return
    least, most = -np.inf, np.inf
    for i in range(state.members):
        margin = min(near, 1e-6 * (v[s, UPPER, i] - v[s, LOWER, i]))
        if v[s, DUAL, i] < v[s, UPPER, i] - margin:
            least = max(least, v[s, GAP, i])
        if v[s, DUAL, i] > v[s, LOWER, i] + margin:
            most = min(most, v[s, GAP, i])
    if np.isfinite(least + most):
        _shift_bias(w, s, (least + most) / 2)
    state.loose, state.basis = True, 0


@inlined
def place_of(w: Workspace, s: int, j: int) -> int:
    """Return j's place in the basis, or 0."""
    place = 0
    for a in range(1, w.states[s].basis + 1):
        place = a if w.basis[s, a] == j else place
    return place


@merged
def solve_pair(w: Workspace, p: int) -> None:
    """Solve pair p on all its samples, for the current kernel."""
    state, v = w.states[p], w.vectors
    state.stamp, state.scale = w.now[0].kernel, 0.0
    total = 0.0
    if w.now[0].warm:
        _restart(w, p, p)
        for i in range(state.members):
            total += v[p, DUAL, i]
    # The last subset's duals are a good start, unless they would bring rounding error with them.
    if not w.now[0].warm or state.noise + abs(total) * state.scale > _TOLERANCE / 10:
        state.basis, state.bias, state.noise = 0, 0.0, 0.0
        for i in range(0, state.members, LANES):
            store(v, (p, DUAL, i), 0.0)
            store(v, (p, GAP, i), load(v, (p, LABEL, i)))
    # No dual leaves. A literal 0 would have numba compile the solver a second time.
    optimise(w, p, p, np.int64(0))  # type: ignore[arg-type]
