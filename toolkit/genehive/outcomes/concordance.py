"""How often, of two patients, the one with the higher risk has the event first.

Only patients of one ``block`` are compared, since two folds' models, or two cohorts' baseline
hazards, are not on one scale. Equal risks count a half, and so does a missing one.
"""

from typing import NamedTuple

import numpy as np

from genehive.arrays import Floats, Ints, Truth


class Pairs(NamedTuple):
    """For each sample, the weight of its comparable pairs, and of those rightly ordered."""

    right: Floats
    comparable: Floats

    def share(self) -> float | None:
        total = self.comparable.sum()
        return float(self.right.sum() / total) if total else None


def leading_pairs(y: Truth, risk: Floats, blocks: Ints) -> Pairs:
    """Pair each event with those who outlasted it, as Harrell et al. (1982) do."""
    right, comparable = _against_later(_turns(y), risk, blocks, np.ones(len(y)))
    return Pairs(right * y["event"], comparable * y["event"])


def trailing_pairs(y: Truth, risk: Floats, blocks: Ints) -> Pairs:
    """The same pairs, each credited to the patient who lasted longer."""
    turns = _turns(y)
    return _against_later(turns.max() - turns, -risk, blocks, y["event"].astype(np.float64))


def uno(y: Truth, risk: Floats, blocks: Ints, followed: Floats, horizon: float) -> float | None:
    """Uno et al.'s (2011) C for events before ``horizon``; see ``still_followed``."""
    weights = np.divide(1, followed**2, np.zeros(len(y)), where=y["time"] < horizon)
    return Pairs(*(weights * part for part in leading_pairs(y, risk, blocks))).share()


def auc_at(y: Truth, risk: Floats, blocks: Ints, followed: Floats, time: float) -> float | None:
    """The AUC of events up to ``time`` against patients who outlasted it (Uno et al. 2007)."""
    outlasted = y["time"] > time
    weights = np.divide(1, followed, np.zeros(len(y)), where=y["event"] & ~outlasted)
    pairs = _against_later(outlasted.astype(np.int64), risk, blocks, np.ones(len(y)))
    return Pairs(*(weights * part for part in pairs)).share()


def still_followed(y: Truth) -> Floats:
    """Each sample's chance of not being censored by its own time. Of ties, events come first."""
    _, place, counts = np.unique(y["time"], return_inverse=True, return_counts=True)
    censored = np.bincount(place, ~y["event"])
    exposed = len(y) - counts.cumsum() + censored
    return np.cumprod(1 - censored / exposed.clip(1))[place]


def _turns(y: Truth) -> Ints:
    """Rank the times. A patient who was censored at the time of an event outlasted it."""
    return 2 * np.unique(y["time"], return_inverse=True)[1] + ~y["event"]


def _against_later(turns: Ints, risk: Floats, blocks: Ints, weights: Floats) -> Pairs:
    """Weigh, for each sample, those of its block with a later turn, and of them the lower risks.

    Two turns first differ at one binary digit, so one sort for each digit finds all the pairs.
    """
    known = ~np.isnan(risk)
    ranks, n = np.unique(risk, return_inverse=True)[1], len(turns)
    lead, comparable = np.zeros(n), np.zeros(n)
    digits = int(turns.max()).bit_length()
    for digit in range(digits):
        branch = ((blocks << digits) + turns) >> digit
        keys = branch * n + ranks
        order = np.argsort(keys)
        keys, earlier = keys[order], order[branch[order] % 2 == 0]
        every, scored = (np.r_[0, part[order].cumsum()] for part in (weights, weights * known))
        start, rank = (branch[earlier] + 1) * n, ranks[earlier]
        first, tied, above, stop = keys.searchsorted(
            [start, start + rank, start + rank + 1, start + n]
        )
        comparable[earlier] += every[stop] - every[first]
        lead[earlier] += (scored[tied] - scored[first]) - (scored[stop] - scored[above])
    return Pairs((comparable + lead * known) / 2, comparable)
