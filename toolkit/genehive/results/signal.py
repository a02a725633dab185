"""Whether a validation showed that the genes predict the outcome."""

from collections.abc import Mapping
from typing import Any, Literal

from genehive.validation.statistics import LEVEL

Signal = Literal["shown", "not-shown", "confounded"]


def signal_of(figures: Mapping[str, Any]) -> Signal | None:
    if not (held_out := figures.get("held_out")):
        return None
    # A panel that another laboratory can use once it is adapted has a signal too.
    adapted = (figures.get("cohorts") or {}).get("adapted_interval")
    travels = adapted and adapted[0] > held_out["chance"]
    if not (travels or _beats_chance(before_cut_off(held_out), figures.get("permutation"))):
        return "not-shown"
    return "confounded" if (figures.get("confounders") or {}).get("by") else "shown"


def before_cut_off(held_out: Mapping[str, Any]) -> dict[str, Any]:
    """The figures with the score and the interval by which signal and controls are judged."""
    return {**held_out, **held_out.get("without_cut_off", {})}


def _beats_chance(held_out: Mapping[str, Any], permutation: Mapping[str, Any] | None) -> bool:
    """A permutation test decides, if it has enough shuffles to reach the level."""
    least_p = 1 / (len(permutation["scores"]) + 1) if permutation else 1.0
    if permutation and least_p <= LEVEL:
        return bool(permutation["p_value"] <= LEVEL)
    matched = permutation and permutation["p_value"] > least_p
    return held_out["interval"][0] > held_out["chance"] and not matched
