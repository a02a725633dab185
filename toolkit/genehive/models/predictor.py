"""The one predictor. Each fold builds and tests it, and the saved model holds it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive.models.adaptation import Adaptation
from genehive.models.calibration import Calibration
from genehive.models.clinical import Clinical
from genehive.models.decision import Decision
from genehive.models.rules import Rule
from genehive.models.steps import Steps, apply_steps, normalising
from genehive.models.typicality import Typicality
from genehive.outcomes import WITHHELD, Answers, Outcome

# Beyond this, squares overflow; no assay comes near it.
_LARGEST_VALUE = 1e100


class Prediction(NamedTuple):
    """The answers, and the reason for each withheld one.

    ``strangeness`` is 0 for a typical sample, and over 1 for a withheld one.
    """

    answers: Answers
    reasons: np.ndarray
    strangeness: Floats


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """Answers for each sample by itself.

    A sample goes through ``sample_steps``, which read all its columns. Its ``panel`` then goes
    through ``gene_steps`` to the ``rule``, with any ``clinical`` columns. After the last step that
    reads several genes, any ``adaptation`` moves it, and the ``check`` judges it. The
    ``calibration`` turns the rule's evidence into probabilities, and a ``decision``, if any, takes
    over its calls.
    """

    outcome: Outcome
    sample_steps: Steps
    panel: Ints
    gene_steps: Steps
    rule: Rule
    adaptation: Adaptation | None = None
    clinical: Clinical | None = None
    calibration: Calibration | None = None
    decision: Decision | None = None
    check: Typicality | None = None

    def predict(self, X: Floats, covariates: Floats | None = None, *, veto: str = "") -> Prediction:
        """A ``veto`` is a reason to withhold every answer."""
        normalised = self.normalised(X)
        reasons, strangeness = np.full(len(X), "", object), np.zeros(len(X))

        def answer(rows: Bools) -> tuple[Ints, Floats]:
            return self._answer(normalised[rows], None if covariates is None else covariates[rows])

        def place(rows: Bools) -> Ints:
            return np.searchsorted(self.rule.classes, answer(rows)[0])

        if self.check:
            reasons, strangeness = self.check.run(X, X[:, self.panel], normalised, place)
        if veto:
            reasons[:] = veto
        calls = np.full(len(X), WITHHELD)
        scores = np.full((len(X), len(self.outcome.call_names)), np.nan)
        if (sound := reasons == "").any():
            calls[sound], scores[sound] = answer(sound)
        answers = Answers(calls, scores, self.rule.gives_probabilities)
        return Prediction(answers, reasons, strangeness)

    def normalised(self, X: Floats) -> Floats:
        """Return the panel's values once nothing is left to do but to each gene by itself."""
        if self.sample_steps:
            X = apply_steps(self.sample_steps, X.clip(-_LARGEST_VALUE, _LARGEST_VALUE))
        return self._settled(X.take(self.panel, axis=1).clip(-_LARGEST_VALUE, _LARGEST_VALUE))

    def classify(self, panel: Floats, covariates: Floats | None = None) -> tuple[Ints, Floats]:
        """Return calls and scores, unchecked, for the panel as the sample steps leave it."""
        return self._answer(self._settled(panel), covariates)

    def _settled(self, panel: Floats) -> Floats:
        panel = apply_steps(normalising(self.gene_steps), panel)
        return self.adaptation.transform(panel) if self.adaptation else panel

    def _answer(self, normalised: Floats, covariates: Floats | None) -> tuple[Ints, Floats]:
        rest = self.gene_steps[len(normalising(self.gene_steps)) :]
        features, rule = apply_steps(rest, normalised), self.rule
        if self.clinical:
            unknown = np.full((len(features), len(self.clinical.centres)), np.nan)
            features = np.hstack(
                [features, self.clinical.transform(unknown if covariates is None else covariates)]
            )
        evidence = rule.evidence(features)
        calls = self.decision.calls(evidence) if self.decision else rule.predict(features)
        scores = self.calibration.probabilities(evidence) if self.calibration else evidence
        return calls, rule.widened(scores, len(self.outcome.call_names))
