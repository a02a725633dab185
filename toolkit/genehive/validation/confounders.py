"""Asks what else, besides the genes, accounts for the held-out score.

Each held-out sample is given the answer of another that resembles it in one respect: the same
plate, say, or about the same depth. If the score survives that swap, the answers know nothing
about a sample beyond its plate. This is a conditional permutation test, and needs no further fit.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from genehive.contracts import Ints, Training
from genehive.dataset import Dataset
from genehive.errors import listing
from genehive.outcomes import Answers, Tested
from genehive.outcomes.base import by_repeat, calls_of, rows_of
from genehive.validation.outer import FoldResult
from genehive.validation.suspects import BATCHES, Suspect, suspects

# Shares of the lead over chance that survive a swap: enough to be mentioned, to explain the score
# unless the genes surely add to it, and to explain it even then.
_MENTIONED, _EXPLAINS, _EXPLAINS_ANYWAY = 0.35, 0.7, 0.9
# In shares of the calls: how much better they follow a column than the outcome, to say so.
_CLOSER = 0.1
_SWAPS_WANTED, _MOST_DRAWS = 2000, 12


class _Account(NamedTuple):
    """The score after the swap, and the interval of the real score's lead over it."""

    name: str
    score: float
    lead: list[float]
    explains: bool


def confounders(
    dataset: Dataset,
    training: Training,
    results: Sequence[FoldResult],
    across_batches: float | None = None,
) -> dict[str, Any]:
    """Return ``confounders`` of ``result.json``.

    ``across_batches`` is the score with whole batches left out. In the result, ``by`` names what
    explains the score, and ``reason`` says so; ``accounts`` has the figures of all that come close,
    and ``note`` is for a verdict that is not "confounded". Either sentence may be None.
    """
    outcome, y, groups = training.outcome, training.labels, training.groups
    tested = [result.tested() for result in results]
    adapted = any(result.adapted for result in results)
    if adapted and outcome.interval(y, groups, tested)[0] <= outcome.chance(y, tested):
        # Then any signal is that of the models as adapted to each cohort.
        tested = [result.tested(result.adapted) for result in results]
    score, chance = outcome.score(y, tested), outcome.chance(y, tested)
    least = outcome.interval(y, groups, tested)[0]
    used = np.unique(np.concatenate([result.panel for result in results]))
    found = list(suspects(dataset, training, used))

    def about(figure: float) -> str:
        return outcome.shown(figure, roughly=True)

    def keeps(figure: float, share: float) -> bool:
        return figure - chance >= share * (score - chance) > 0

    @cache
    def by_outcome() -> float:
        return _agreement(tested, list(_swapped(tested, training.strata, groups)))

    excused: list[str] = []
    accounts, held_up = [], across_batches is not None and across_batches >= least
    for suspect in found:
        if suspect.name == BATCHES and held_up:
            continue  # leaving batches out is the stronger test
        swapped = list(_swapped(tested, suspect.bins, groups))
        kept = outcome.score(y, swapped)
        if suspect.excused:
            if (
                keeps(kept, _EXPLAINS_ANYWAY)
                and _agreement(tested, swapped) > by_outcome() + _CLOSER
            ):
                excused.append(suspect.name)
        elif keeps(kept, _MENTIONED):
            lead = outcome.lead(y, groups, tested, swapped)
            explains = keeps(kept, _EXPLAINS if lead[0] <= 0 else _EXPLAINS_ANYWAY)
            accounts.append(_Account(suspect.name, kept, lead, explains))
    accounts.sort(key=lambda each: (not each.explains, -each.score))

    by, reason = [each.name for each in accounts if each.explains], None
    if by:
        advice = next(each.advice for each in found if each.name == by[0])
        also = f" (and likewise {listing(by[1:], 3)})" if by[1:] else ""
        reason = (
            f"The result is confounded by {by[0]}{also}: the held-out {about(score)} is still "
            f"{about(accounts[0].score)} when samples that are alike in that swap their answers, "
            f"so the genes were not shown to add anything. Do not rely on this panel. {advice}"
        ).strip()
    elif not (across_batches is None or held_up or keeps(across_batches, _MENTIONED)):
        by = [BATCHES]
        reason = (
            f"The result is confounded by {BATCHES}: on a batch that was left out, the held-out "
            f"{about(score)} falls to {about(across_batches)}, and chance is {about(chance)}. "
            "Do not rely on this panel."
        )
    note = _about_level(found, shown=least > chance)
    if least > chance and (partial := [each for each in accounts if not each.explains]):
        beyond = "; the genes add to that" * (partial[0].lead[0] > 0)
        note = (
            f"The outcome also goes with {partial[0].name}, which accounts for "
            f"{about(partial[0].score)}{beyond}."
        )
    if excused and least > chance:
        note = (
            f"The calls follow {excused[0]} more closely than the outcome. By its heading, that "
            "describes the disease; if it is a batch, test across it with --batch-column."
        )
    accounted = [each._asdict() for each in accounts]
    return {"by": by, "reason": reason, "note": note, "accounts": accounted}


def _about_level(found: list[Suspect], *, shown: bool) -> str | None:
    """Say so if the classes differ in a level that the answers do not follow."""
    for suspect in found:
        if suspect.difference:
            differ = f"The classes differ {suspect.difference}"
            if shown:
                return f"{differ}, which does not explain the calls."
            return f"{differ}. Normalising removed that, and it was the only difference found."
    return None


def _agreement(tested: Sequence[Tested], swapped: Sequence[Tested]) -> float:
    """The share of the calls that a swap leaves as they were."""
    own = calls_of([fold for folds in by_repeat(tested) for fold in folds])
    return float(np.mean(calls_of(swapped).reshape(-1, len(own)) == own))


def _swapped(tested: Sequence[Tested], bins: Ints, groups: Ints | None) -> Iterator[Tested]:
    """Yield the folds several times over, each time with the answers swapped anew."""
    rng = np.random.default_rng(0)
    draws = int(np.clip(_SWAPS_WANTED // len(rows_of(tested)), 1, _MOST_DRAWS))
    for number, folds in enumerate(by_repeat(tested) * draws):
        rows, calls = rows_of(folds), calls_of(folds)
        scores = np.concatenate([fold.answers.scores for fold in folds])
        donors = _donors(bins[rows], rows if groups is None else groups[rows], rng)
        ends = np.cumsum([len(fold.rows) for fold in folds])
        for fold, given in zip(folds, np.split(donors, ends[:-1]), strict=True):
            yield Tested(number, fold.rows, Answers(calls[given], scores[given]))


def _donors(bins: Ints, units: Ints, rng: np.random.Generator) -> Ints:
    """Choose for each sample one of another unit in its bin or, failing that, any at all."""
    order = np.lexsort((rng.permutation(units.max() + 1)[units], bins))
    new_bin = np.r_[True, np.diff(bins[order]) != 0]
    new_unit = new_bin | np.r_[True, np.diff(units[order]) != 0]
    starts = np.flatnonzero(new_unit)
    # Each unit of a bin takes from the next, and the last from the first.
    following = np.arange(1, len(starts) + 1)
    following[np.roll(new_bin[starts], -1)] = np.flatnonzero(new_bin[starts])
    own = np.cumsum(new_unit) - 1
    sizes = np.diff(starts, append=len(order))
    places = starts[following[own]] + rng.integers(sizes[following[own]])
    alone = (following[own] == own) | (bins[order] < 0)
    places[alone] = rng.integers(len(order), size=alone.sum())
    return order[places][np.argsort(order)]
