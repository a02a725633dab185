"""Whether a validation showed that the genes predict the outcome."""

from collections.abc import Mapping
from typing import Any, Literal

from genehive.validation.statistics import LEVEL

Signal = Literal["shown", "not-shown", "confounded"]


def signal_of(figures: Mapping[str, Any], batch_alone: float | None = None) -> Signal | None:
    """``batch_alone`` is for records without ``confounders``: what confounded batches give away."""
    if not (held_out := figures.get("held_out")):
        return None
    if not _beats_chance(held_out, figures.get("permutation")):
        return "not-shown"
    if confounders := figures.get("confounders"):
        return "confounded" if confounders["by"] else "shown"
    explained = batch_alone and batch_alone >= held_out["interval"][0]
    return "confounded" if explained and not figures.get("batches") else "shown"


def _beats_chance(held_out: Mapping[str, Any], permutation: Mapping[str, Any] | None) -> bool:
    """A permutation test decides, if it has enough shuffles to reach the level."""
    least_p = 1 / (len(permutation["scores"]) + 1) if permutation else 1.0
    if permutation and least_p <= LEVEL:
        return bool(permutation["p_value"] <= LEVEL)
    matched = permutation and permutation["p_value"] > least_p
    return held_out["interval"][0] > held_out["chance"] and not matched
