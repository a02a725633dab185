"""Brings the models of earlier releases into today's form."""

from typing import Any

from genehive.models.calibration import Calibration
from genehive.models.predictor import Predictor
from genehive.models.rules import Outside, Rule
from genehive.models.screens import Screens
from genehive.outcomes import Classes


def from_formats_1_and_2(**old: Any) -> dict[str, Any]:
    """These had the predictor's parts side by side, and any temperature inside the rule."""
    rule = (
        old["classifier"] if isinstance(old["classifier"], Rule) else Outside.of(old["classifier"])
    )
    predictor = Predictor(
        outcome=Classes(old["classes"], old["positive_class"]),
        sample_steps=old["sample_steps"],
        panel=old["screened"][: len(old["panel_range"].lower)],
        gene_steps=old["gene_steps"],
        rule=rule,
        calibration=Calibration(hedge=old.get("hedge", 0.0)) if rule.gives_probabilities else None,
        check=Screens(
            columns=old["screened"],
            input_scale=old["input_scale"],
            reference=old["reference"],
            panel_range=old["panel_range"],
            panel_level=old.get("panel_level"),
        ),
    )
    kept = {name: old[name] for name in ("method", "genes", "symbols", "fingerprints")}
    return kept | {"predictor": predictor, "values": None}


FORMER_TYPES = {"Model": from_formats_1_and_2}
