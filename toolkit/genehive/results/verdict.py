"""What a selection's validation showed, and what it did not."""

from collections.abc import Iterator, Mapping
from typing import Any

from genehive.errors import listing
from genehive.method import DECISION_RULES
from genehive.outcomes import Outcome
from genehive.results.selection import SelectionRecord
from genehive.validation.outer import CONTROLS

_UNSTABLE_BELOW = 0.4


def verdict(result: SelectionRecord) -> list[str]:
    held_out, outcome = result.held_out, result.outcome
    if held_out is None:
        return ["This panel was not validated, so how it will do on new samples is unknown."]
    estimate, chance = held_out[outcome.measure], held_out["chance"]

    def about(score: float) -> str:
        return outcome.shown(score, roughly=True)

    notes = [note] if (note := (result.confounders or {}).get("note")) else []
    if result.signal == "not-shown":
        return [
            f"No signal was shown: the held-out {outcome.label}, {outcome.shown(estimate)}, is no "
            f"better than chance ({outcome.shown(chance)}) within its uncertainty, from "
            f"{held_out['samples']} samples. Do not rely on this panel.",
            *notes,
        ]
    if result.signal == "confounded" and result.confounders:
        return [result.confounders["reason"]]
    population = "another laboratory's samples" if result.cohorts else "new samples like these"
    low, high = held_out["interval"]
    sentences = [
        f"On {population}, expect a {outcome.label} of about {about(estimate)} "
        f"({about(low)} to {about(high)}); chance is {about(chance)}."
    ]
    if result.cohorts:
        scores = [row[outcome.measure] for row in result.cohorts["by_cohort"].values()]
        sentences.append(f"The cohorts ranged from {about(min(scores))} to {about(max(scores))}.")
        if (adapted := result.cohorts["adapted"]) is not None:
            sentences.append(
                f"After genehive adapt, with no labels, they reached {about(adapted)}."
            )
    if result.method["tuned_on"] and held_out["samples"] < result.data["samples"]:
        sentences.append(f"Only the {held_out['samples']} samples that no tuning saw were tested.")
    if result.method["include"]:
        sentences.append("That holds only if the included genes were chosen without these samples.")
    sentences += shortcomings(result)
    sentences += _against_controls(result, estimate)
    sentences += notes
    if (across := fall_across_batches(vars(result), outcome)) is not None:
        sentences.append(f"On a batch that it has never seen, it reaches only {about(across)}.")
    if result.stability is not None and result.stability < _UNSTABLE_BELOW:
        sentences.append("Folds chose different genes, so do not take these for the markers.")
    return sentences


def shortcomings(result: SelectionRecord) -> list[str]:
    """Name the classes that a panel with some signal finds no more often than chance would."""
    # A cut-off gives up some of one class on purpose.
    if not result.held_out or any(result.method.get(name) for name in DECISION_RULES):
        return []
    rates = {
        name: each["sensitivity"] for name, each in result.held_out.get("per_class", {}).items()
    }
    chance = result.held_out["chance"]
    missed = [
        f"{name} ({rate:.0%})"
        for name, rate in rates.items()
        if rate is not None and rate <= chance
    ]
    return [f"It finds {listing(missed)} no more often than chance would."] if missed else []


def fall_across_batches(figures: Mapping[str, Any], outcome: Outcome) -> float | None:
    """The score on batches that were left out, if it is below the interval of the other folds."""
    score = (figures.get("batches") or {}).get(outcome.measure)
    return score if score is not None and score < figures["held_out"]["interval"][0] else None


def _against_controls(result: SelectionRecord, estimate: float) -> Iterator[str]:
    gains, scores = dict(result.gain_over_controls or {}), result.controls or {}
    if added := gains.pop("clinical", None):
        shown, gain = result.outcome.shown, estimate - scores["clinical"]
        finding = "add to" if added[0] > 0 else "were not shown to add to"
        yield (
            f"The genes {finding} the covariates, which alone reach {shown(scores['clinical'])}: "
            f"the gain is {shown(gain)} (95% interval {shown(added[0])} to {shown(added[1])})."
        )
    if beaten := [CONTROLS[name] for name, (least, _) in gains.items() if least > 0]:
        yield f"The selection does better than {' and '.join(beaten)}."
    unbeaten = [name for name, (least, _) in gains.items() if least <= 0]
    if level := [CONTROLS[name] for name in unbeaten if estimate <= scores[name]]:
        yield f"The selection does no better than {' or '.join(level)}."
    if ahead := [CONTROLS[name] for name in unbeaten if estimate > scores[name]]:
        yield f"Within the noise, it does no better than {' or '.join(ahead)}."
