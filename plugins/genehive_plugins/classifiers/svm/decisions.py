"""A class pair's decision on a sample in the current fold, solving no more than it takes.

A fold is solved from the solution on all samples, by driving its held-out duals to zero. Folds
that are *apart*, each with its own kernel, start from their solutions for the last subset instead.
"""

from genehive.compiled import called, inlined, merged
from genehive.models.voting import TIE
from genehive_plugins.classifiers.block import LANES
from genehive_plugins.classifiers.lanes import load, store
from genehive_plugins.classifiers.svm.rows import fill_row, times_duals
from genehive_plugins.classifiers.svm.solver import begin, optimise, place_of, seat
from genehive_plugins.classifiers.svm.workspace import DUAL, GAP, LABEL, LOWER, UPPER, Workspace

_JUST_WRONG = -0.01


@inlined
def member(w: Workspace, p: int, sample: int) -> int:
    """Return the sample's place in pair p, or -1."""
    pair = w.states[p]
    if 0 <= sample - pair.first_start < pair.split:
        return sample - pair.first_start
    place = sample - pair.second_start + pair.split
    return place if pair.split <= place < pair.members else -1


@inlined
def start_pair(w: Workspace, p: int) -> int:
    """Return the state that pair p's decisions start from, having begun it if need be."""
    s = p + w.apart * w.fold * w.n_pairs
    if w.states[s].stamp != w.kernel_stamp and w.solving < 0:
        begin(w, s, w.kernel_stamp, w.kernel_stamp)
    return s


@merged
def _in_fold(w: Workspace, p: int, eased: int) -> int:
    """Return the state that holds pair p without the samples that this fold leaves out.

    A member that is ``eased`` stays, but need only reach a margin just under zero. Then either its
    dual falls to zero after all, or it is wrong even with its help: the same vote, in fewer steps.
    """
    s, v = p + w.n_pairs, w.vectors
    full, state = w.states[p], w.states[s]
    if state.stamp == w.fold_stamp:
        return s
    first, end = w.removed_starts[w.fold], w.removed_starts[w.fold + 1]
    for k in range(first, end):
        j = member(w, p, w.removed[k])
        if j >= 0 and (full.loose or v[p, DUAL, j] != 0):
            w.leaving[w.n_leaving] = j
            w.n_leaving += 1
    if not w.n_leaving:
        return p
    state.kernel, state.basis, state.scale = full.kernel, full.basis, full.scale
    state.bias, state.noise = full.bias, full.noise
    for i in range(0, state.members, LANES):
        for plane in range(LABEL + 1):
            store(v, (s, plane, i), load(v, (p, plane, i)))
    for a in range(full.basis + 1):
        seat(w, s, a, w.basis[p, a])
        for b in range(0, full.basis + 1, LANES):
            row = load(w.inverse, (full.first_inverse + a, b))
            store(w.inverse, (state.first_inverse + a, b), row)
    for k in range(first, end):
        j = member(w, p, w.removed[k])
        if j >= 0 and v[s, DUAL, j] == 0:
            v[s, LOWER, j] = v[s, UPPER, j] = 0.0
    if eased >= 0:
        v[s, GAP, eased] -= (1 - _JUST_WRONG) * v[s, LABEL, eased]
        v[s, LABEL, eased] *= _JUST_WRONG
    w.eased = eased
    begin(w, s, full.kernel, w.fold_stamp)
    return s


@merged
def _value(w: Workspace, s: int, j: int, sample: int) -> float:
    if j >= 0:
        return w.vectors[s, LABEL, j] - w.vectors[s, GAP, j]
    fill_row(w, s, sample, w.spare_row)
    return w.states[s].bias + times_duals(w, s, w.spare_row)


@merged
def _stays_right(w: Workspace, p: int, j: int) -> bool:
    """Try to prove that member j of the basis is on its own side without its help.

    The best dual objective is concave in j's dual, and its slope at zero is how far j then falls
    behind its margin. Any feasible point beyond zero bounds that slope: here, one where only the
    basis makes up for j, which goes on past zero by up to its own size.
    """
    state, v, place = w.states[p], w.vectors, place_of(w, p, j)
    row = state.first_inverse + place
    dual, stiffness = v[p, DUAL, j], w.inverse[row, place]
    if not place or 2 * abs(dual) >= stiffness or state.noise > TIE:
        return False
    reach = 2.0
    for a in range(1, state.basis + 1):
        i, speed = w.basis[p, a], -dual * w.inverse[row, a] / stiffness
        room = abs((v[p, LOWER + (speed > 0), i] - v[p, DUAL, i]) / speed)
        reach = room if a != place and room < reach else reach
    return abs(dual) * reach**2 < 1.98 * stiffness * (reach - 1)


@called
def _decide(w: Workspace, p: int, sample: int) -> float:
    """Return the decision value, or stop at the first state that has to be solved for it."""
    v, s, j = w.vectors, start_pair(w, p), member(w, p, sample)
    if w.solving < 0 and not w.apart:
        eased = -1
        if j >= 0 and w.alone[w.fold] and not w.exact:
            # Leaving a sample out never helps it.
            if v[p, LABEL, j] * v[p, GAP, j] > 1 + 2 * TIE:
                return -v[p, LABEL, j]
            if v[p, DUAL, j] and _stays_right(w, p, j):
                return v[p, LABEL, j]
            eased = j if v[p, DUAL, j] else -1
        s = _in_fold(w, p, eased)
    return _value(w, s, j, sample) if w.solving < 0 else 0.0


@merged
def decision(w: Workspace, p: int, sample: int) -> float:
    """Return pair p's decision value; unless ``w.exact``, any value that casts the same vote.

    Once the effort is spent, it means nothing.
    """
    while True:
        value = _decide(w, p, sample)
        if w.solving < 0 or w.effort < 0:
            return value
        optimise(w, w.solving)
