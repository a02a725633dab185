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
from genehive_plugins.classifiers.svm.rows import kernel_row, times_duals
from genehive_plugins.classifiers.svm.workspace import (
    COLUMN,
    DIRECTION,
    DUAL,
    FALL,
    GAP,
    LABEL,
    LAST,
    LOWER,
    RISE,
    UPPER,
    Workspace,
)

_TOLERANCE = 1e-9
_ROUNDING = 2e-16
_FLAT = 1e-12
_STEEP = 1e-6
_MOST_KEPT = 200  # inverting a larger basis would delay Ctrl-C
_RESTARTS = 8
_NEVER = -1e300
_TAG = 2**20 - 1  # the low bits of a gap, which carry its member's place


@inlined
def _leave_basis(w: Workspace, s: int, place: int) -> None:
    """Take out the member at this place, from 1; the last member takes the place."""
    state, inverse, work = w.states[s], w.inverse, w.scratch
    top, last = state.first_inverse, state.basis
    state.basis -= 1
    seat(w, s, place, w.basis[s, last])
    if last == 1:
        return
    pivot = -1 / inverse[top + place, place]
    for b in range(0, last + 1, LANES):
        store(work, (COLUMN, b), load(inverse, (top + place, b)))
        store(work, (LAST, b), load(inverse, (top + last, b)))
    for b in range(0, last, LANES):
        vacant = abs(counting(b) - place) < 0.5
        column = pivot * where(vacant, work[COLUMN, last], load(work, (COLUMN, b)))
        for a in range(last + 1):
            old = where(vacant, work[LAST, a], load(inverse, (top + a, b)))
            new = old + work[COLUMN, a] * column
            store(inverse, (top + a, b), new)
        store(inverse, (top + place, b), new)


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
def _aim(w: Workspace, s: int, sign: float, most: float) -> tuple[float, int, float, float]:
    """Fill DIRECTION with how the bias and the basis make up for COLUMN.

    Return how far they can go, up to ``most``; the place of the member in the way, or 0; the
    direction's product with the column; and its length.
    """
    state, v, work = w.states[s], w.vectors, w.scratch
    size, top = state.basis + 1, state.first_inverse
    for a in range(1, size):
        i = w.basis[s, a]
        work[RISE, a] = v[s, UPPER, i] - v[s, DUAL, i]
        work[FALL, a] = v[s, DUAL, i] - v[s, LOWER, i]
    # Rooms are negated, so that the least is the largest.
    least, places = spread(-most), spread(0.0)
    curvatures = speeds = spread(0.0)
    for b in range(0, size + 1, LANES):
        # Two sums, so that neither waits for the other.
        direction, place = spread(0.0), counting(b)
        other = work[COLUMN, 0] * load(w.inverse, (top, b)) if size % 2 else direction
        for a in range(size % 2, size, 2):
            direction -= work[COLUMN, a] * load(w.inverse, (top + a, b))
            other += work[COLUMN, a + 1] * load(w.inverse, (top + a + 1, b))
        direction -= other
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
    step = -largest(least)
    return step, int(largest(where(least < -step, 0.0, places))), add_up(curvatures), add_up(speeds)


@inlined
def _lower_gaps(w: Workspace, s: int, listed: int, count: int, change: float) -> None:
    """Follow a change along DIRECTION in the bias, and in the duals that ``w.basis`` lists."""
    state, v, first = w.states[s], w.vectors, w.states[s].first_row
    state.bias += change * w.scratch[DIRECTION, 0]
    for at in range(0, state.members, 4 * LANES):
        one = two = three = four = spread(w.scratch[DIRECTION, 0])
        for a in range(1, count + 1):
            row, speed = first + w.basis[listed, a], w.scratch[DIRECTION, a]
            one += speed * load(w.rows, (row, at))
            two += speed * load(w.rows, (row, at + LANES))
            three += speed * load(w.rows, (row, at + 2 * LANES))
            four += speed * load(w.rows, (row, at + 3 * LANES))
        for i in range(at, min(at + 4 * LANES, state.members), LANES):
            store(v, (s, GAP, i), load(v, (s, GAP, i)) - change * one)
            one, two, three = two, three, four


@inlined
def _shift_bias(w: Workspace, s: int, shift: float) -> None:
    w.scratch[DIRECTION, 0] = 1.0
    _lower_gaps(w, s, s, 0, shift)


@inlined
def _block(w: Workspace, s: int, place: int, sign: float) -> None:
    """Put a member exactly on the bound that it has met, and out of the basis."""
    i, rises = w.basis[s, place], sign * w.scratch[DIRECTION, place] > 0
    w.vectors[s, DUAL, i] = w.vectors[s, LOWER + rises, i]
    _leave_basis(w, s, place)


@inlined
def _step(w: Workspace, s: int, j: int, own: int, sign: float, forced: bool) -> int:
    """Move dual j up or down, as far as it goes. Return the place of the member in its way, or 0.

    Unless it is ``forced`` to its bound, it stops and joins the basis when its gap closes. ``own``
    is its kernel row.
    """
    state, v, inverse, work, rows = w.states[s], w.vectors, w.inverse, w.scratch, w.rows
    size, top = state.basis + 1, state.first_inverse
    seat(w, s, size, j)
    work[COLUMN, 0] = 1.0
    for a in range(1, size):
        work[COLUMN, a] = rows[own, w.basis[s, a]]
    bound = v[s, LOWER + (sign > 0), j]
    step, blocker, relief, length = _aim(w, s, sign, abs(bound - v[s, DUAL, j]))
    curvature, reach = rows[own, j] + relief, 1 + length
    # A basis of genes + 1 samples fixes the hyperplane: duals move, but no gap does.
    spans = state.basis > w.rank
    curved = not spans and curvature > _FLAT * state.scale * reach * reach
    joins = curved & (not forced) & (sign * v[s, GAP, j] <= step * curvature)
    change = sign * max(sign * v[s, GAP, j] / curvature if joins else step, 0.0)
    for a in range(1, size + 1):
        v[s, DUAL, w.basis[s, a]] += change * work[DIRECTION, a]
    if not spans:
        state.noise += abs(change) * reach * _ROUNDING * state.scale
        _lower_gaps(w, s, s, size, change)
    if joins:
        state.basis = size
        for b in range(0, size + 1, LANES):
            column = 1 / curvature * load(work, (DIRECTION, b))
            for a in range(size):
                old = where(counting(b) < size, load(inverse, (top + a, b)), 0.0)
                store(inverse, (top + a, b), old + work[DIRECTION, a] * column)
            store(inverse, (top + size, b), column)
        return 0
    if not blocker:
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
            top, state.basis = state.first_inverse, 1
            seat(w, s, 1, first)
            w.inverse[top, 0], w.inverse[top, 1] = -w.rows[row, first], 1.0
            w.inverse[top + 1, 0], w.inverse[top + 1, 1] = 1.0, 0.0
            if not forced:
                return
        blocker = _step(w, s, j, own, sign, forced)
        if not blocker:
            return
        _block(w, s, blocker, sign)


@merged
def _invert_basis(w: Workspace, s: int) -> bool:
    """Invert the basis's bordered kernel matrix afresh, unless it is nearly singular."""
    state, inverse, work = w.states[s], w.inverse, w.scratch
    size, top = state.basis + 1, state.first_inverse
    inverse[top, 0] = 0.0
    for a in range(1, size):
        row = kernel_row(w, s, w.basis[s, a])
        inverse[top, a] = inverse[top + a, 0] = -1.0
        for b in range(1, size):
            inverse[top + a, b] = -w.rows[row, w.basis[s, b]]
    # Sweeping the negated matrix gives the inverse. The bias goes second, once it has a pivot.
    for turn in range(size):
        k = turn ^ (turn < 2)
        pivot = inverse[top + k, k]
        if k and not -pivot > _STEEP * state.scale:
            return False
        for b in range(0, size, LANES):
            store(work, (COLUMN, b), load(inverse, (top + k, b)))
        for b in range(0, size, LANES):
            own = abs(counting(b) - k) < 0.5
            swept = where(own, -1.0, load(work, (COLUMN, b))) * (1 / pivot)
            for a in range(size):
                old = where(own, 0.0, load(inverse, (top + a, b)))
                store(inverse, (top + a, b), old - work[COLUMN, a] * swept)
            store(inverse, (top + k, b), swept)
    return True


@called
def _keep_basis(w: Workspace, s: int, size: int) -> None:
    """Close the gaps of the last kernel's basis all at once, dropping members that meet a bound."""
    state, v, work = w.states[s], w.vectors, w.scratch
    state.basis = min(size, w.rank + 1)
    if not _invert_basis(w, s):
        state.basis = 0
    while state.basis:
        work[COLUMN, 0] = 0.0
        for a in range(1, state.basis + 1):
            work[COLUMN, a] = -v[s, GAP, w.basis[s, a]]
        step, blocker, _, length = _aim(w, s, 1.0, 1.0)
        for a in range(1, state.basis + 1):
            v[s, DUAL, w.basis[s, a]] += step * work[DIRECTION, a]
        state.noise += step * length * _ROUNDING * state.scale
        _lower_gaps(w, s, s, state.basis, step)
        if not blocker:
            break
        _block(w, s, blocker, 1.0)
    for a in range(1, state.basis + 1):
        if not abs(v[s, GAP, w.basis[s, a]]) < _TOLERANCE / 10:
            state.basis = 0


@merged
def _restart(w: Workspace, s: int) -> None:
    """Work the gaps out afresh from the duals."""
    state, v, work, spare = w.states[s], w.vectors, w.scratch, w.spare_list
    state.bias, state.scale = 0.0, state.scale if w.restarts else 0.0
    count, mass, total = 0, 0.0, 0.0
    for j in range(state.members):
        w.basis[spare, count + 1] = j
        count += v[s, DUAL, j] != 0
    for a in range(1, count + 1):
        kernel_row(w, s, w.basis[spare, a])
        if w.effort < 0:
            return
        dual = work[DIRECTION, a] = v[s, DUAL, w.basis[spare, a]]
        mass, total = mass + abs(dual), total + dual
    kept, state.basis, work[DIRECTION, 0] = state.basis, 0, 0.0
    state.noise, state.stale = mass * _ROUNDING * state.scale, False
    # Another kernel's duals are a good start, unless they would bring rounding error with them.
    if not w.restarts and state.noise + abs(total) * state.scale > _TOLERANCE / 10:
        state.noise, count, kept = 0.0, 0, 0
        for i in range(0, state.members, LANES):
            store(v, (s, DUAL, i), 0.0)
    for i in range(0, state.members, LANES):
        store(v, (s, GAP, i), load(v, (s, LABEL, i)))
    _lower_gaps(w, s, spare, count, 1.0)
    if not w.restarts and 1 < kept <= _MOST_KEPT:
        _keep_basis(w, s, kept)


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
    state, v, work, total = w.states[s], w.vectors, w.scratch, spread(0.0)
    for i in range(0, state.members, LANES):
        total += load(v, (s, DUAL, i))
    work[COLUMN, 0] = add_up(total)
    for a in range(1, state.basis + 1):
        j = w.basis[s, a]
        value = state.bias + times_duals(w, s, state.first_row + j)
        work[COLUMN, a] = value - (v[s, LABEL, j] - v[s, GAP, j])
    _aim(w, s, 1.0, 1.0)
    state.bias += work[DIRECTION, 0]
    for a in range(1, state.basis + 1):
        v[s, DUAL, w.basis[s, a]] += work[DIRECTION, a]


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
    place = w.places[s, j]
    return place * ((place <= w.states[s].basis) & (w.basis[s, place] == j))


@inlined
def seat(w: Workspace, s: int, place: int, j: int) -> None:
    w.basis[s, place], w.places[s, j] = j, place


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
