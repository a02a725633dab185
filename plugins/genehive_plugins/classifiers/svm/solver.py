"""An exact solver for one-against-one SVMs.

With few genes the kernel has low rank, and with a large C, SMO crawls. This is an active-set
method on the dual instead, whose work hardly depends on C. Duals are signed, lie within bounds
and sum to zero; a sample's *gap* is its label minus its decision value. A *basis* of samples is
held at gap zero, with the inverse of their bordered kernel matrix. The worst violator is moved
until it joins the basis, meets a bound, or pushes a member out.

``workspace.py`` describes the arrays.
"""

import math

import numpy as np

from genehive.compiled import called, inlined, kernel, merged
from genehive_plugins.classifiers.block import LANES
from genehive_plugins.classifiers.lanes import (
    add_up,
    bits_of,
    counting,
    larger,
    largest,
    load,
    spread,
    store,
    tagged,
    where,
)
from genehive_plugins.classifiers.svm.rows import kernel_row
from genehive_plugins.classifiers.svm.workspace import (
    COLUMN,
    DIRECTION,
    DUAL,
    FALL,
    GAP,
    LABEL,
    LOWER,
    RISE,
    UPPER,
    Workspace,
)

_TOLERANCE = 1e-9
_ROUNDING = 2e-16
_FLAT = 1e-12
_RESTARTS = 8
_NEVER = -1e300
_TAG = 2**20 - 1  # the low bits of a gap, which carry its member's place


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
        column = pivot * load(work, (COLUMN, b))
        for a in range(last + 1):
            store(inverse, (top + a, b), load(inverse, (top + a, b)) + work[COLUMN, a] * column)
        store(inverse, (top + place, b), load(inverse, (top + last, b)))
    for a in range(last):
        inverse[top + a, place] = inverse[top + a, last]


@inlined
def _shift_bias(w: Workspace, s: int, shift: float) -> None:
    w.states[s].bias += shift
    for i in range(0, w.states[s].members, LANES):
        store(w.vectors, (s, GAP, i), load(w.vectors, (s, GAP, i)) - shift)


@inlined
def _worst(w: Workspace, s: int, sign: float, enough: float) -> int:
    """Return the sample that most wants to move this way, or either way for sign 0.

    That is -1 unless its gap, in that direction, is more than ``enough``.
    """
    v, most = w.vectors, spread(_NEVER)
    up_to, down_to = _NEVER if sign < 0 else 0.0, _NEVER if sign > 0 else 0.0
    for i in range(0, w.states[s].members, LANES):
        dual, gap = load(v, (s, DUAL, i)), load(v, (s, GAP, i))
        up = where(dual < load(v, (s, UPPER, i)), up_to + gap, _NEVER)
        down = where(load(v, (s, LOWER, i)) < dual, down_to - gap, _NEVER)
        most = larger(most, tagged(larger(up, down), _TAG, i, 1))
    wish = largest(most)
    return bits_of(wish) & _TAG if wish > enough else -1


@inlined
def _step(w: Workspace, s: int, j: int, own: int, sign: float, forced: bool) -> int:
    """Move dual j up or down, as far as it goes. Return the place of the member in its way, or 0.

    Unless it is ``forced`` to its bound, it stops and joins the basis when its gap closes. ``own``
    is its kernel row.
    """
    state, v, inverse, work, rows = w.states[s], w.vectors, w.inverse, w.scratch, w.rows
    size, top, first = state.basis + 1, state.first_inverse, state.first_row
    work[COLUMN, 0], w.basis[s, size] = 1.0, j
    for a in range(1, size):
        i = w.basis[s, a]
        work[COLUMN, a] = rows[own, i]
        work[RISE, a] = v[s, UPPER, i] - v[s, DUAL, i]
        work[FALL, a] = v[s, DUAL, i] - v[s, LOWER, i]
    bound = v[s, LOWER + (sign > 0), j]
    # Rooms are negated, so that the least is the largest.
    least, places = spread(-abs(bound - v[s, DUAL, j])), spread(0.0)
    curvatures = speeds = spread(0.0)
    for b in range(0, size + 1, LANES):
        direction, place = spread(0.0), counting(b)
        for a in range(size):
            direction -= work[COLUMN, a] * load(inverse, (top + a, b))
        store(work, (DIRECTION, b), where(place < size, direction, 1.0))
        direction = where(place < size, direction, 0.0)
        column = where(place < size, load(work, (COLUMN, b)), 0.0)
        curvatures += direction * column
        velocity = sign * where(place > 0.0, direction, 0.0)
        speed = abs(velocity)
        speeds += speed
        way = where(velocity < 0.0, load(work, (FALL, b)), load(work, (RISE, b)))
        room = where(speed > _FLAT, -way / speed, -np.inf)
        least, places = larger(least, room), where(least < room, place, places)
    step, curvature, reach = -largest(least), rows[own, j] + add_up(curvatures), 1 + add_up(speeds)
    # A basis of genes + 1 samples fixes the hyperplane: duals move, but no gap does.
    spans = state.basis > w.rank
    curved = not spans and curvature > _FLAT * state.scale * reach * reach
    joins = curved & (not forced) & (sign * v[s, GAP, j] <= step * curvature)
    change = sign * max(sign * v[s, GAP, j] / curvature if joins else step, 0.0)
    for a in range(1, size + 1):
        v[s, DUAL, w.basis[s, a]] += change * work[DIRECTION, a]
    if not spans:
        state.noise += abs(change) * reach * _ROUNDING * state.scale
        state.bias += change * work[DIRECTION, 0]
        for at in range(0, state.members, 2 * LANES):
            low = high = spread(work[DIRECTION, 0])
            for a in range(1, size + 1):
                row = first + w.basis[s, a]
                low += work[DIRECTION, a] * load(rows, (row, at))
                high += work[DIRECTION, a] * load(rows, (row, at + LANES))
            store(v, (s, GAP, at), load(v, (s, GAP, at)) - change * low)
            store(v, (s, GAP, at + LANES), load(v, (s, GAP, at + LANES)) - change * high)
    if joins:
        state.basis = size
        for b in range(0, size + 1, LANES):
            column = 1 / curvature * load(work, (DIRECTION, b))
            for a in range(size):
                old = where(counting(b) < size, load(inverse, (top + a, b)), 0.0)
                store(inverse, (top + a, b), old + work[DIRECTION, a] * column)
            store(inverse, (top + size, b), column)
        return 0
    blocker = int(largest(where(least < -step, 0.0, places)))
    if blocker:
        i, rises = w.basis[s, blocker], sign * work[DIRECTION, blocker] > 0
        v[s, DUAL, i] = v[s, LOWER + rises, i]
    else:
        v[s, DUAL, j] = bound
    return blocker


@merged
def _move(w: Workspace, s: int, j: int, sign: float, forced: bool) -> None:
    """Step until dual j is optimal or at its bound."""
    state, own = w.states[s], kernel_row(w, s, j)
    while True:
        if state.basis == 0:
            # The bias is free now: move it until the sample that will balance j has no gap.
            first = _worst(w, s, -sign, _NEVER / 2) if forced else j
            if first < 0:
                w.vectors[s, DUAL, j] = 0.0
                return
            row = kernel_row(w, s, first)
            _shift_bias(w, s, w.vectors[s, GAP, first])
            top, state.basis, w.basis[s, 1] = state.first_inverse, 1, first
            w.inverse[top, 0], w.inverse[top, 1] = -w.rows[row, first], 1.0
            w.inverse[top + 1, 0], w.inverse[top + 1, 1] = 1.0, 0.0
            if not forced:
                return
        blocker = _step(w, s, j, own, sign, forced)
        if not blocker:
            return
        _leave_basis(w, s, blocker)


@merged
def _restart(w: Workspace, s: int) -> None:
    """Work the gaps out afresh from the duals, with an empty basis."""
    state, v, mass, total = w.states[s], w.vectors, 0.0, 0.0
    state.basis, state.bias, state.scale = 0, 0.0, state.scale if w.restarts else 0.0
    for i in range(0, state.members, LANES):
        store(v, (s, GAP, i), load(v, (s, LABEL, i)))
    for j in range(state.members):
        if v[s, DUAL, j] != 0:
            row, dual = kernel_row(w, s, j), v[s, DUAL, j]
            if w.effort < 0:
                return
            mass, total = mass + abs(dual), total + dual
            for i in range(0, state.members, LANES):
                store(v, (s, GAP, i), load(v, (s, GAP, i)) - dual * load(w.rows, (row, i)))
    state.noise, state.stale = mass * _ROUNDING * state.scale, False
    # Another kernel's duals are a good start, unless they would bring rounding error with them.
    if not w.restarts and state.noise + abs(total) * state.scale > _TOLERANCE / 10:
        state.noise = 0.0
        for i in range(0, state.members, LANES):
            store(v, (s, DUAL, i), 0.0)
            store(v, (s, GAP, i), load(v, (s, LABEL, i)))


@kernel(forceinline=False)
def optimise(w: Workspace, last: int) -> None:
    """Solve the states from ``w.solving`` to ``last``: move the duals of ``w.leaving``, then pivot.

    Drift, or stalling, brings a restart with ten times the tolerance, so this always ends.
    If the effort is spent, it returns early, and can be called again to go on.
    """
    for s in range(w.solving, last + 1):
        w.solving = s
        state, v = w.states[s], w.vectors
        while True:
            if state.stale:
                _restart(w, s)
            if w.effort < 0:
                return
            if w.restarts == _RESTARTS:
                break
            forced = w.n_leaving > 0
            if forced:
                j = w.leaving[w.n_leaving - 1]
                sign, place = (-1.0 if j < state.split else 1.0), place_of(w, s, j)
                w.n_leaving -= 1
                if place:
                    _leave_basis(w, s, place)
                forced = j != w.eased
                if forced:
                    v[s, LOWER, j] = v[s, UPPER, j] = 0.0
            else:
                j = _worst(w, s, 0.0, w.laxity * (_TOLERANCE + state.noise))
                if j < 0:
                    break
                sign = math.copysign(1.0, v[s, GAP, j])
                if w.moves > 100 + 50 * state.members or place_of(w, s, j):
                    w.restarts, w.laxity = w.restarts + 1, 10 * w.laxity
                    w.moves, state.stale = 0, True
                    continue
            _move(w, s, j, sign, forced)
            w.moves += 1
            w.effort -= (state.basis + LANES) * (state.members + 2 * state.basis)
        if state.noise > _TOLERANCE / 100 and state.basis:
            _polish_duals(w, s)
        _settle_bias(w, s)
        clear(w)


@called
def _polish_duals(w: Workspace, s: int) -> None:
    """Bring the duals back in line with the gaps, which long steps leave the more accurate."""
    state, v, work, first = w.states[s], w.vectors, w.scratch, w.states[s].first_row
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
def _settle_bias(w: Workspace, s: int) -> None:
    """With every dual at a bound, a range of biases is optimal: take its middle."""
    state, v = w.states[s], w.vectors
    near = (_TOLERANCE + 100 * state.noise) / state.scale
    state.loose = False
    for a in range(1, state.basis + 1):
        i = w.basis[s, a]
        if v[s, LOWER, i] + near < v[s, DUAL, i] < v[s, UPPER, i] - near:
            return
    least, most = -np.inf, np.inf
    for i in range(state.members):
        margin = min(near, 1e-6 * (v[s, UPPER, i] - v[s, LOWER, i]))
        if i == w.eased and abs(v[s, DUAL, i]) <= margin:
            continue  # it has left, and has no say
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


@inlined
def clear(w: Workspace) -> None:
    """Note that no state is being solved."""
    w.solving, w.eased, w.n_leaving, w.moves, w.restarts, w.laxity = -1, -1, 0, 0, 0, 1.0


@inlined
def begin(w: Workspace, s: int, kernel_stamp: int, stamp: int) -> None:
    """Leave state s, whose duals are feasible, for ``optimise``."""
    state = w.states[s]
    w.solving, state.stale = s, state.kernel != kernel_stamp
    state.kernel, state.stamp = kernel_stamp, stamp
