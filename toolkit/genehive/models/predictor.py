"""The one predictor. Each fold builds and tests it, and the saved model holds it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive.models.calibration import Calibration
from genehive.models.clinical import Clinical
from genehive.models.decision import Decision
from genehive.models.rules import Rule
from genehive.models.screens import Screens
from genehive.models.steps import Steps, apply_steps
from genehive.outcomes import WITHHELD, Answers, Outcome

# Beyond this, squares overflow; no assay comes near it.
_LARGEST_VALUE = 1e100


class Prediction(NamedTuple):
    """The answers, the reason for each withheld one, and the samples that were put on scale."""

    answers: Answers
    reasons: np.ndarray
    normalised: Bools


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """Answers for each sample by itself.

    A sample goes through ``sample_steps``, which read all its columns, and past the ``check``.
    Its ``panel`` then goes through ``gene_steps`` to the ``rule``, with any ``clinical`` columns.
    The ``calibration`` turns the
    rule's evidence into probabilities, and a ``decision``, if any, takes over its calls.
    """

    outcome: Outcome
    sample_steps: Steps
    panel: Ints
    gene_steps: Steps
    rule: Rule
    clinical: Clinical | None = None
    calibration: Calibration | None = None
    decision: Decision | None = None
    check: Screens | None = None

    def predict(
        self, X: Floats, covariates: Floats | None = None, *, other_platform: bool = False
    ) -> Prediction:
        X = X.clip(-_LARGEST_VALUE, _LARGEST_VALUE)
        stepped = apply_steps(self.sample_steps, X)
        if self.check:
            panel, reasons, normalised = self.check.run(X, stepped, self._places, other_platform)
        else:
            panel = stepped[:, self.panel]
            reasons, normalised = np.full(len(X), "", object), np.zeros(len(X), bool)
        calls = np.full(len(X), WITHHELD)
        scores = np.full((len(X), len(self.outcome.call_names)), np.nan)
        if (sound := reasons == "").any():
            calls[sound], scores[sound] = self.classify(
                panel[sound], None if covariates is None else covariates[sound]
            )
        return Prediction(
            Answers(calls, scores, self.rule.gives_probabilities), reasons, normalised
        )

    def classify(self, panel: Floats, covariates: Floats | None = None) -> tuple[Ints, Floats]:
        """Return calls and scores for the panel's values, as the sample steps leave them."""
        features, rule = apply_steps(self.gene_steps, panel), self.rule
        if self.clinical:
            unknown = np.full((len(panel), len(self.clinical.centres)), np.nan)
            features = np.hstack(
                [features, self.clinical.transform(unknown if covariates is None else covariates)]
            )
        evidence = rule.evidence(features)
        calls = self.decision.calls(evidence) if self.decision else rule.predict(features)
        scores = self.calibration.probabilities(evidence) if self.calibration else evidence
        return calls, rule.widened(scores, len(self.outcome.call_names))

    def _places(self, panel: Floats) -> Ints:
        return np.searchsorted(self.rule.classes, self.classify(panel)[0])
