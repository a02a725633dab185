"""Cross-validation of one-against-one SVMs, compiled.

A fold is solved from the solution on all samples, by driving its held-out duals to zero, and a
class pair is solved only when a vote hangs on it. Tied votes go as in libsvm.
"""

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import GAVE_UP, Floats, Ints
from genehive.voting import TIE
from genehive_plugins.classifiers.svm.inlining import merged
from genehive_plugins.classifiers.svm.lanes import LANES, load, mul_add, store
from genehive_plugins.classifiers.svm.solver import (
    optimise,
    solve_pair,
)
from genehive_plugins.classifiers.svm.workspace import (
    DUAL,
    GAP,
    LABEL,
    LOWER,
    MOST_C_TIMES_KERNEL,
    UPPER,
    Splits,
    Workspace,
)


@merged
def _solve_fold(w: Workspace, f: Splits, p: int, fold: int) -> int:
    """Return the state that holds pair p without the samples that this fold leaves out."""
    s, v = p + len(w.members), w.vectors
    full, state = w.states[p], w.states[s]
    if state.stamp == w.now[0].fold:
        return s
    begin, end, n_leaving = f.removed_starts[fold], f.removed_starts[fold + 1], 0
    for k in range(begin, end):
        j = _member(w, p, f.removed[k])
        if j >= 0 and (full.loose or v[p, DUAL, j] != 0):
            w.leaving[n_leaving] = j
            n_leaving += 1
    if not n_leaving:
        return p
    state.stamp, state.basis = w.now[0].fold, full.basis
    state.bias, state.noise = full.bias, full.noise
    for i in range(0, full.members, LANES):
        for plane in (DUAL, GAP, LOWER, UPPER):
            store(v, (s, plane, i), load(v, (p, plane, i)))
    for a in range(full.basis + 1):
        w.basis[s, a] = w.basis[p, a]
        for b in range(0, full.basis + 1, LANES):
            row = load(w.inverse, (full.first_inverse + a, b))
            store(w.inverse, (state.first_inverse + a, b), row)
    for k in range(begin, end):
        j = _member(w, p, f.removed[k])
        if j >= 0 and v[s, DUAL, j] == 0:
            v[s, LOWER, j] = v[s, UPPER, j] = 0.0
    optimise(w, p, s, n_leaving)
    return s


@merged
def _member(w: Workspace, p: int, sample: int) -> int:
    """Return the sample's place in pair p, or -1."""
    pair = w.states[p]
    if 0 <= sample - pair.first_start < pair.split:
        return sample - pair.first_start
    place = sample - pair.second_start + pair.split
    return place if pair.split <= place < pair.members else -1


@merged
def _decision(w: Workspace, f: Splits, p: int, fold: int, sample: int, exact: bool) -> float:
    """Return pair p's decision value in this fold; unless ``exact``, any value of that sign."""
    v = w.vectors
    if w.states[p].stamp != w.now[0].kernel:
        solve_pair(w, p)
    j, begin = _member(w, p, sample), f.removed_starts[fold]
    alone = f.removed_starts[fold + 1] == begin + 1 and f.removed[begin] == sample
    # Leaving a sample out never helps it.
    if j >= 0 and alone and not exact and v[p, LABEL, j] * v[p, GAP, j] > 1 + 2 * TIE:
        return v[p, LABEL, j] - v[p, GAP, j]
    s = _solve_fold(w, f, p, fold)
    if j >= 0:
        return v[s, LABEL, j] - v[s, GAP, j]
    value = w.states[s].bias
    for i in range(w.states[s].members):  # a row that is stale has a dual of zero
        value += v[s, DUAL, i] * w.gram[np.uint64(w.members[p, i]), np.uint64(sample)]
    return value


@merged
def _is_right(w: Workspace, f: Splits, fold: int, sample: int) -> bool:
    """Count the true class's votes, then each rival's for as long as it could still win."""
    truth, n_classes, present = f.y[sample], len(f.pair_of), f.class_counts[fold]
    own_votes = 0
    for turn in range(n_classes):
        code = truth + turn - (n_classes if truth + turn >= n_classes else 0)
        needed = own_votes + (code > truth) if turn else present // 2
        votes = present - 1 if f.present[fold, code] else -1
        for rival in range(n_classes):
            if rival != code and f.present[fold, rival] and votes >= needed:
                value = _decision(w, f, f.pair_of[code, rival], fold, sample, False)
                votes -= (value > TIE) != (code < rival)
        if turn == 0:
            own_votes = votes
            if votes == present - 1 or votes < needed:
                return votes == present - 1
        elif votes >= needed:
            return False
    return True


@merged
def _load_genes(w: Workspace, values: Floats, genes: Ints, begin: int, end: int) -> None:
    now = w.now[0]
    now.genes = end - begin
    now.subset += 1
    now.kernel += 1
    largest = 0.0
    for k in range(begin, end):
        largest += w.peaks[genes[k]]
    shrink = min(np.sqrt(MOST_C_TIMES_KERNEL / largest), 1.0)
    for k in range(now.genes):
        for i in range(0, values.shape[1], LANES):
            store(w.panel, (k, i), mul_add(shrink, load(values, (genes[begin + k], i)), 0.0))


@merged
def _enter_fold(w: Workspace, gamma: float) -> None:
    now = w.now[0]
    now.fold += 1
    now.kernel += gamma != now.gamma
    now.gamma, now.rank = gamma, len(w.gram) if gamma else now.genes


@kernel(_nrt=False)
def losses(
    w: Workspace,
    f: Splits,
    values: Floats,
    genes: Ints,
    starts: Ints,
    gammas: Floats,
    costs: Ints,
    ceilings: Floats,
    unit: float,
    beat: float,
    race: bool,
    out: Ints,
) -> None:
    """Fill ``out`` as ``Scorer.losses`` does. ``gammas`` broadcasts to subsets by folds."""
    for subset in range(len(out)):
        out[subset] = GAVE_UP
        if ceilings[subset] > beat:
            _load_genes(w, values, genes, starts[subset], starts[subset + 1])
            out[subset] = _loss(
                w, f, gammas, min(subset, len(gammas) - 1), costs, ceilings[subset], unit, beat
            )
        if race and out[subset] != GAVE_UP:
            beat = ceilings[subset] - unit * out[subset]


@merged
def _loss(
    w: Workspace,
    f: Splits,
    gammas: Floats,
    row: int,
    costs: Ints,
    ceiling: float,
    unit: float,
    beat: float,
) -> int:
    loss = errors = 0
    for turn in range(len(f.order)):
        fold, before = f.order[turn], loss
        _enter_fold(w, gammas[row, min(fold, gammas.shape[1] - 1)])
        for slot in range(f.test_starts[fold], f.test_starts[fold + 1]):
            if not _is_right(w, f, fold, f.tested[slot]):
                loss += costs[slot]
        if loss > before:
            for later in range(turn, errors, -1):
                f.order[later] = f.order[later - 1]
            f.order[errors] = fold
            errors += 1
            if ceiling - unit * loss <= beat:
                return GAVE_UP
    return loss


@kernel(_nrt=False)
def decisions(
    w: Workspace, f: Splits, values: Floats, genes: Ints, gammas: Floats, out: Floats
) -> None:
    """Fill ``out``, tested samples by pairs, where both of a pair's classes are in the fold."""
    _load_genes(w, values, genes, 0, len(genes))
    for fold in range(len(f.order)):
        _enter_fold(w, gammas[0, min(fold, gammas.shape[1] - 1)])
        for slot in range(f.test_starts[fold], f.test_starts[fold + 1]):
            for p in range(len(w.members)):
                if f.present[fold, w.states[p].first] and f.present[fold, w.states[p].second]:
                    out[slot, p] = _decision(w, f, p, fold, f.tested[slot], True)


@kernel(_nrt=False)
def solve(w: Workspace) -> None:
    """Solve every pair on all its samples."""
    for p in range(len(w.members)):
        solve_pair(w, p)
