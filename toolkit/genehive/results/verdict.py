"""What a selection's validation showed, and what it did not."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from genehive.errors import joined, listing
from genehive.method import DECISION_RULES
from genehive.outcomes import Outcome
from genehive.results.selection import SelectionRecord
from genehive.results.signal import before_cut_off
from genehive.validation.outer import CONTROLS

_UNSTABLE_BELOW = 0.4
_MANY_WITHHELD = 0.05


def verdict(result: SelectionRecord) -> list[str]:
    if result.held_out is None:
        return ["This panel was not validated, so how it will do on new samples is unknown."]
    held_out, outcome = before_cut_off(result.held_out), result.outcome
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
    sentences = list(_promise(result, result.held_out))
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


def _promise(result: SelectionRecord, held_out: Mapping[str, Any]) -> Iterator[str]:
    outcome, cohorts, chance = result.outcome, result.cohorts, held_out["chance"]

    def about(score: float, interval: Sequence[float] = ()) -> str:
        shown = outcome.shown(score, roughly=True)
        return f"{shown} ({outcome.shown_span(interval, roughly=True)})" if interval else shown

    opening = "On another laboratory's samples" if cohorts else "On new samples like these"
    adapted = (
        cohorts
        and cohorts["adapted"] is not None
        and about(cohorts["adapted"], cohorts["adapted_interval"])
    )
    if "without_cut_off" in held_out:
        rates = [
            f"a {name} of about {about(held_out[name], held_out['intervals'][name])}"
            for name in ("sensitivity", "specificity")
        ]
        yield f"{opening}, expect {' and '.join(rates)} at this cut-off."
    elif adapted and held_out["interval"][0] <= chance:
        yield (
            f"Another laboratory has to run genehive adapt first, and can then expect a "
            f"{outcome.label} of about {adapted}; chance is {about(chance)}."
        )
        adapted = None
    else:
        estimate = about(held_out[outcome.measure], held_out["interval"])
        yield f"{opening}, expect a {outcome.label} of about {estimate}; chance is {about(chance)}."
    if cohorts:
        scores = [row[outcome.measure] for row in cohorts["by_cohort"].values()]
        withheld = ""
        if cohorts["withheld"] >= _MANY_WITHHELD:
            withheld = f", and {cohorts['withheld']:.0%} of calls were withheld"
        span = f"{about(min(scores))} to {about(max(scores))}"
        yield f"Unadapted, the cohorts ranged from {span}{withheld}."
    if adapted:
        yield f"After genehive adapt, with no labels, they reached {adapted}."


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
    if score is None or score >= before_cut_off(figures["held_out"])["interval"][0]:
        return None
    return score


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
        yield f"The selection does better than {joined(beaten)}."
    unbeaten = [name for name, (least, _) in gains.items() if least <= 0]
    if level := [CONTROLS[name] for name in unbeaten if estimate <= scores[name]]:
        yield f"The selection does no better than {joined(level, 'or')}."
    if ahead := [CONTROLS[name] for name in unbeaten if estimate > scores[name]]:
        yield f"Within the noise, it does no better than {joined(ahead, 'or')}."
