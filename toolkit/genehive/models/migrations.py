"""Brings the models of earlier releases into today's form.

Formats 1 and 2 had the predictor's parts side by side, any temperature inside the rule, and several
screens in place of the one check. Their training samples are gone, so the check's bounds are set
from those of the screens, wide enough to pass what those passed as it was.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.models.calibration import Calibration
from genehive.models.centroids import Centroids, bends_of, logs_of
from genehive.models.intake import Intake
from genehive.models.predictor import Predictor
from genehive.models.profile import Profile, bend_of, ladder
from genehive.models.rules import Outside, Rule
from genehive.models.steps import Steps
from genehive.models.typicality import Typicality
from genehive.outcomes import Classes
from genehive.registry import registry
from genehive.values import Values, match_quantiles, recognise_values

# Distances of the panel from its class: the usual upper end, and the limit.
_DISTANCES = (1.5, 3.7)
# In standard deviations: the level that was stored as usual, and a gene's training range.
_STORED_LEVEL, _STORED_RANGE = 2.5, 3.0
_ASSUMED_COHERENCE = 1.5
# Of a gene's height, where samples shared a profile. Gene-centred ones had no least correlation.
_ORDERED_SPREAD = 0.125
_FEWEST_TO_VARY = 3


def from_formats_1_and_2(**old: Any) -> dict[str, Any]:
    rule = old["classifier"]
    rule = rule if isinstance(rule, Rule) else Outside.of(rule)
    span, steps = old["panel_range"], old["sample_steps"]
    values = _values(old)
    profile, flare, shift = _profile(old, values)
    centroids = _centroids(span, old.get("panel_level"), has_level=not (steps and profile))
    # Another scale, which the steps undo, is worth a note but should withhold no call.
    shifts = (min(1.0, 0.6 * shift), np.inf if steps else shift)
    usual_flare = 0.8 * flare if np.isfinite(flare) else 1.0
    predictor = Predictor(
        outcome=Classes(old["classes"], old["positive_class"]),
        sample_steps=steps,
        panel=old["screened"][: len(span.lower)],
        gene_steps=old["gene_steps"],
        rule=rule,
        calibration=Calibration(hedge=old.get("hedge", 0.0)) if rule.gives_probabilities else None,
        check=Typicality(
            centroids=centroids,
            profile=profile,
            usual=np.array([_DISTANCES[0], 0.9 * _STORED_LEVEL, usual_flare, shifts[0]]),
            limits=np.array([_DISTANCES[1], _STORED_LEVEL, flare, shifts[1]]),
            may_be_flat=len(span.lower) < _FEWEST_TO_VARY or values.kind == "discrete",
        ),
    )
    usual = (
        centroids.means if centroids.bends is None else np.sinh(centroids.means) * centroids.bends
    )
    usual = old["input_scale"].profile[: len(span.lower)] if old["input_scale"] else usual
    intake = Intake(values=values, takes=values, median=float(np.median(usual)))
    kept = {name: old[name] for name in ("method", "genes", "symbols", "fingerprints")}
    return kept | {"predictor": predictor, "intake": intake}


def _scale(old: dict[str, Any]) -> Any:
    return old["input_scale"] or (old["reference"] and old["reference"].scale)


def _values(old: dict[str, Any]) -> Values:
    """These formats did not record what the values were, but their steps and screens show it."""
    if step := _depth_step(old["sample_steps"]):
        base = getattr(step, "log_base", None)
        return Values("log", base) if base else Values("counts")
    if scale := _scale(old):
        kind = recognise_values(scale.profile[None]).kind
    else:
        kind = recognise_values(np.array([old["panel_range"].lower, old["panel_range"].upper])).kind
    if level := (not old["sample_steps"] and old.get("panel_level")):
        kind = "log" if level.bends is None else "discrete" if kind == "discrete" else "intensity"
    return Values({"ct": "log", "counts": "intensity", "tpm": "intensity"}.get(kind, kind))


def _depth_step(steps: Steps) -> Any:
    does = (registry().get("preprocess", step.name).does for step in steps)
    return next(
        (step.transform for step, jobs in zip(steps, does, strict=True) if "depth" in jobs), None
    )


def _centroids(span: Any, level: Any, *, has_level: bool) -> Centroids:
    if level:
        count = len(level.centroids)
        return Centroids(
            bends=level.bends,
            means=level.centroids,
            spreads=level.weights**-0.5,
            shares=np.full(count, 1 / count),
            coherence=np.full(count, _ASSUMED_COHERENCE),
            breadths=np.ones(count),
            level_spread=level.usual / _STORED_LEVEL if has_level else None,
        )
    ends = np.array([span.lower, span.upper])
    bends = None if recognise_values(ends).scale == "log" else bends_of(ends)
    lower, upper = logs_of(ends, bends)
    spreads = np.maximum(upper - lower, np.mean(upper - lower) / 2 + 1e-12) / _STORED_RANGE
    return Centroids(
        bends=bends,
        means=np.array([(lower + upper) / 2]),
        spreads=spreads,
        shares=np.ones(1),
        coherence=np.empty(0),
        breadths=np.ones(1),
        level_spread=float(spreads.mean()) if has_level else None,
    )


def _profile(old: dict[str, Any], values: Values) -> tuple[Profile | None, float, float]:
    """Return the profile, and the flare and shift of samples that lie on the old bounds."""
    if not old["reference"]:
        return None, np.inf, np.inf
    scale, columns = _scale(old), old["screened"]
    typical, limits = scale.profile, scale.bounds
    has_level = bool(old["input_scale"]) or not old["sample_steps"]
    profile = Profile(
        columns=columns,
        means=match_quantiles(typical[None], ladder(len(typical)))[0],
        spreads=np.full(len(typical), _ORDERED_SPREAD if limits[0, 2] > 0 else 1.0),
        typical=typical if has_level else None,
        bend=bend_of(typical) if values.scale != "log" else None,
    )
    flare = _flare_at(limits[0, 2], profile, columns)
    if not has_level:
        return profile, flare, np.inf
    if profile.bend:
        extremes = [typical * np.exp(spread) for spread in limits[:, 1]]
    else:
        width = np.ptp(np.quantile(typical, [0.1, 0.9]))
        extremes = [typical + centre * width for centre in limits[:, 0]]
    return (
        profile,
        flare,
        float(profile.shifts(np.array(extremes), ~np.isnan(typical)).mean()) or np.inf,
    )


def _flare_at(correlation: float, profile: Profile, columns: Ints) -> float:
    """Return the flare of a sample whose ranks correlate so much with the profile's."""
    if correlation <= 0:
        return np.inf
    ranks: Floats = profile.means.argsort().argsort() / len(columns)
    noise = np.random.default_rng(0).permutation(ranks)
    sample = np.zeros((1, columns.max() + 1))
    sample[0, columns] = correlation * ranks + np.sqrt(1 - correlation**2) * noise
    return float(profile.measures(sample)[0, 0])


FORMER_TYPES: dict[str, Any] = {"Model": from_formats_1_and_2} | dict.fromkeys(
    ("Scale", "Reference", "PanelRange", "PanelLevel"), SimpleNamespace
)
