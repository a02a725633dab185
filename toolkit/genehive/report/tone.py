"""How a verdict looks, so that a weak or a failed result cannot pass for a good one."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from genehive.outcomes import Outcome
from genehive.results.signal import Signal, before_cut_off
from genehive.results.verdict import fall_across_batches

# A clear signal gets at least this far from chance to a perfect score.
_CLEAR_FROM = 0.5


class Tone(NamedTuple):
    look: Literal["good", "weak", "bad", "plain"]
    label: str

    def as_warning(self) -> "Tone":
        """For a page about methods, where a clear signal does not make one of them the winner."""
        return Tone("plain", "") if self.look == "good" else self


def tone_of(outcome: Outcome, figures: Mapping[str, Any], signal: Signal | None) -> Tone:
    """``figures`` has the keys of a selection's record."""
    if not (held_out := figures.get("held_out")):
        return Tone("weak", "Not validated")
    if signal != "shown":
        return Tone("bad", "Confounded" if signal == "confounded" else "No signal")
    chance, adapted = held_out["chance"], (figures.get("cohorts") or {}).get("adapted")
    if adapted is not None and adapted > before_cut_off(held_out)["interval"][1]:
        return Tone("weak", "Needs adapting to another laboratory")
    gains = figures.get("gain_over_controls") or {}
    if "clinical" in gains and gains["clinical"][0] <= 0:
        return Tone("weak", "No gain over the covariates was shown")
    if before_cut_off(held_out)[outcome.measure] - chance < _CLEAR_FROM * (1 - chance):
        return Tone("weak", "Modest signal")
    found = [rates["sensitivity"] for rates in held_out.get("per_class", {}).values()]
    if any(share is not None and share < _CLEAR_FROM for share in found):
        return Tone("weak", "Misses most of a class")
    if fall_across_batches(figures, outcome) is not None:
        return Tone("weak", "Weaker on a new batch")
    return Tone("good", "Clear signal")
