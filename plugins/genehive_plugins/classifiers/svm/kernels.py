"""Cross-validation of one-against-one SVMs, compiled.

A class pair is solved only when a vote hangs on it. Tied votes go as in libsvm.
"""

import numpy as np

from genehive.compiled import inlined, kernel, merged
from genehive.contracts import GAVE_UP, Floats, Ints
from genehive.models.voting import TIE
from genehive_plugins.classifiers.block import Block
from genehive_plugins.classifiers.svm.decisions import decision, member, start_pair
from genehive_plugins.classifiers.svm.rows import take_genes
from genehive_plugins.classifiers.svm.solver import clear, optimise
from genehive_plugins.classifiers.svm.workspace import GAP, LABEL, MOST_C_TIMES_KERNEL, Workspace

GIVEN, AUTO, SCALE = range(3)
"""Rules for gamma."""

_CLOSE_LEAD, _SAFE_LEAD = 0.5, 1.001


@merged
def _rank_rivals(w: Workspace, sample: int) -> float:
    """Sort the classes by how far the sample's own leads them before it is left out.

    Its own class comes last. Return the least lead.
    """
    truth, count, least = w.y[sample], 0, np.inf
    for code in range(w.n_classes):
        if w.present[w.fold, code]:
            lead = np.inf
            if code != truth:
                s = start_pair(w, w.pair_of[truth, code])
                if w.solving >= 0:
                    optimise(w, w.solving)
                j = member(w, s, sample)
                lead = 1 - w.vectors[s, LABEL, j] * w.vectors[s, GAP, j]
                lead = min(lead, 1.0 if w.states[s].loose else _SAFE_LEAD)
            place = count
            while place and w.leads[place - 1] > lead:
                w.leads[place], w.rivals[place] = w.leads[place - 1], w.rivals[place - 1]
                place -= 1
            w.leads[place], w.rivals[place] = lead, code
            count, least = count + 1, min(least, lead)
    return least


@merged
def _is_right(w: Workspace, sample: int) -> bool:
    """Count the true class's votes (turn -1), then each rival's, for as long as it could win.

    The true class's votes cost most. So a close rival goes first (turn -2), and sets the bar.
    """
    truth, present = w.y[sample], w.class_counts[w.fold]
    if not w.present[w.fold, truth]:
        return False
    own_votes, needed = 0, present // 2
    for turn in range(-2 if _rank_rivals(w, sample) < _CLOSE_LEAD else -1, present - 1):
        code = truth if turn == -1 else w.rivals[max(turn, 0)]
        if turn >= 0:
            needed = own_votes + (code > truth)
        votes = present - 1
        for place in range(present):
            rival = w.rivals[place]
            # A sample that is clear of the margin is no support, so leaving it out changes nothing.
            safe = turn == -1 and w.alone[w.fold] and w.leads[place] >= _SAFE_LEAD
            if safe or votes < needed:
                break
            if rival != code:
                value = decision(w, w.pair_of[code, rival], sample)
                votes -= (value > TIE) != (code < rival)
        if turn == -2:
            needed = max(needed, votes + (code < truth))
        elif turn == -1:
            own_votes = votes
            if votes == present - 1 or votes < needed:
                return votes >= needed
        elif votes >= needed:
            return False
    return True


@merged
def _fill_margins(w: Workspace, slot: int) -> None:
    for p in range(w.n_pairs):
        both = w.present[w.fold, w.states[p].first] and w.present[w.fold, w.states[p].second]
        w.margins[slot, p] = decision(w, p, w.tested[slot]) if both else np.nan


@inlined
def _gamma(w: Workspace, fold: int) -> float:
    """Return gamma as scikit-learn chooses it in this fold."""
    if w.gamma_rule != SCALE:
        return w.gamma if w.gamma_rule == GIVEN else 1 / w.n_genes
    mean = square = 0.0
    for k in range(w.n_genes):
        mean += w.moments[w.genes[k], 0, fold]
        square += w.moments[w.genes[k], 1, fold]
    spread = square - mean * mean / w.n_genes
    return 1 / spread if spread > 1e-14 * square else 1.0


@inlined
def _next_subset(w: Workspace) -> None:
    w.clock += 1
    w.subset_stamp = w.fold_stamp = w.clock
    w.turn = w.loss = w.wrong_folds = 0
    clear(w)


@merged
def _loss(w: Workspace, ceiling: float, unit: float) -> int:
    """Go through the folds that are left. After a pause, the current one is gone over again."""
    largest = 0.0
    for k in range(w.n_genes):
        largest += w.peaks[w.genes[k]]
    w.shrink = min(MOST_C_TIMES_KERNEL / largest, 1.0)
    while w.turn < w.n_folds:
        fold = w.fold = w.order[w.turn]
        w.gamma, loss = _gamma(w, fold), 0
        w.kernel_stamp = w.fold_stamp if w.apart else w.subset_stamp
        w.rank = w.n_samples if w.gamma else w.n_genes
        if w.solving >= 0:
            optimise(w, w.solving)
        for slot in range(w.test_starts[fold], w.test_starts[fold + 1]):
            if w.exact:
                _fill_margins(w, slot)
            elif not _is_right(w, w.tested[slot]):
                loss += w.costs[slot]
            if w.effort < 0:
                return GAVE_UP
        if loss:
            for later in range(w.turn, w.wrong_folds, -1):
                w.order[later] = w.order[later - 1]
            w.order[w.wrong_folds] = fold
            w.loss, w.wrong_folds = w.loss + loss, w.wrong_folds + 1
            if ceiling - unit * w.loss <= w.beat:
                return GAVE_UP
        w.turn, w.clock = w.turn + 1, w.clock + 1
        w.fold_stamp = w.clock
        n_tested = w.test_starts[fold + 1] - w.test_starts[fold]
        w.effort -= n_tested * (100 * w.n_pairs + w.n_samples)
    return w.loss


@kernel()
def cross_validate(
    block: Block,
    fresh: bool,
    effort: int,
    genes: Ints,
    starts: Ints,
    costs: Ints,
    ceilings: Floats,
    unit: float,
    beat: float,
    race: bool,
    out: Ints,
    exact: bool,
) -> bool:
    """Fill ``out`` as ``Scorer.losses`` does or, if ``exact``, the workspace's ``margins``.

    Return False if the ``effort`` is spent first. A call that is not ``fresh`` goes on from there.
    """
    w = block[0]
    w.effort = effort
    if fresh:
        w.place, w.beat, w.exact = 0, beat, exact
        _next_subset(w)
        for slot in range(len(costs)):
            w.costs[slot] = costs[slot]
    while w.place < len(out):
        ceiling = ceilings[w.place]
        loss = GAVE_UP
        if ceiling > w.beat:
            take_genes(w, genes[starts[w.place] : starts[w.place + 1]])
            loss = _loss(w, ceiling, unit)
        if w.effort < 0:
            return False
        out[w.place] = loss
        if race and loss != GAVE_UP:
            w.beat = ceiling - unit * loss
        w.place += 1
        _next_subset(w)
    return True
