"""The class shares that a predictor's probabilities assume."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from genehive.errors import listing
from genehive.models.predictor import Predictor
from genehive.outcomes.classes import as_classes


def assumed_shares(predictor: Predictor) -> dict[str, float] | None:
    if not predictor.calibration or predictor.calibration.shares is None:
        return None
    names = [predictor.outcome.call_names[code] for code in predictor.rule.classes]
    return dict(zip(names, predictor.calibration.shares.tolist(), strict=True))


def shares_in_words(shares: Mapping[str, float]) -> str:
    parts = listing(f"{100 * share:.3g}% {name}" for name, share in shares.items())
    return f"Probabilities assume {parts}; --prevalence gives them for another population."


def in_population(predictor: Predictor, prevalence: Any) -> Predictor:
    """The same calls, with the probabilities and predictive values of another population."""
    outcome, calibration = as_classes(predictor.outcome), predictor.calibration
    shares = outcome.shares_of(prevalence)[predictor.rule.classes]
    calibration = calibration and calibration.for_population(shares)
    return replace(predictor, outcome=outcome.in_population(prevalence), calibration=calibration)
