"""Decides which samples get no call, for being unlike the training samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Bools, Floats, Ints, Training
from genehive.models.panel_checks import PanelLevel, PanelRange
from genehive.models.screening import FEWEST_KNOWN, Reference, Scale
from genehive.models.steps import Steps, apply_steps
from genehive.values import recognise_values

# In training ranges. A sample between the two may be called, if the marker genes agree.
_FAR, _FARTHEST = 1.0, 4.0


@dataclass(frozen=True, kw_only=True)
class Screens:
    """``columns`` are the genes that the ``reference`` covers, the panel first.

    ``input_scale`` is theirs before the sample steps, where those would hide a change of scale.
    """

    columns: Ints
    input_scale: Scale | None
    reference: Reference | None
    panel_range: PanelRange
    panel_level: PanelLevel | None

    @classmethod
    def fit(cls, raw: Training, sample_steps: Steps, panel: Ints, *, panel_only: bool) -> Self:
        X, y = apply_steps(sample_steps, raw.X), raw.outcome.renumbered(raw.labels)
        columns, reference = (panel, None) if panel_only else Reference.fit(X, y, panel)
        # Depth is expected to vary.
        hides_scale = (
            reference and sample_steps and raw.values.scale != "counts" and not raw.values.log_base
        )
        return cls(
            columns=columns,
            input_scale=Scale.fit(raw.X[:, columns]) if hides_scale else None,
            reference=reference,
            panel_range=PanelRange.fit(X[:, panel]),
            panel_level=PanelLevel.fit(X[:, panel], y, recognise_values(X).kind == "log"),
        )

    def run(
        self, raw: Floats, stepped: Floats, call: Callable[[Floats], Ints], other_platform: bool
    ) -> tuple[Floats, np.ndarray, Bools]:
        """Return the panel's values to call by, any reasons not to, and which were normalised."""
        X, size = stepped.take(self.columns, axis=1), len(self.panel_range.lower)
        mostly_gaps = np.isnan(raw[:, self.columns[:size]]).mean(axis=1) > 0.5
        reasons, normalised = np.full(len(X), "", object), np.zeros(len(X), bool)
        checked = np.zeros(len(X), bool)
        if reference := self.reference:
            checked = (~np.isnan(X)).sum(axis=1) >= FEWEST_KNOWN
            for row in np.flatnonzero(checked):
                found = reference.scale.screen(X[row], other_platform)
                X[row], normalised[row], reasons[row] = found
        if self.input_scale:
            normalised |= [self.input_scale.differs(sample) for sample in raw[:, self.columns]]
        panel = np.ascontiguousarray(X[:, :size])
        distances = self.panel_range.distances(panel)
        too_far = distances > np.where(checked, _FARTHEST, _FAR)
        for reason, applies in (
            ("most of the panel's values are missing", mostly_gaps),
            ("the panel's values are far outside the training range", too_far),
            (
                "the panel's values are far lower than in training",
                self.panel_range.too_faint(panel),
            ),
        ):
            reasons[applies & (reasons == "")] = reason

        codes = np.zeros(len(X), np.int64)
        if (sound := reasons == "").any():
            codes[sound] = call(panel[sound])
        # Each of these needs a second opinion.
        for row in np.flatnonzero(sound & (normalised | (distances > _FAR))):
            if reference and reference.second_opinion(X[row]) != codes[row]:
                doubt = "on another scale" if normalised[row] else "outside the training range"
                reasons[row] = f"{doubt}, and its panel and marker genes disagree"
        for row in np.flatnonzero(sound & ~checked):
            if self.panel_level and self.panel_level.contradicts(panel[row], codes[row]):
                reasons[row] = "the panel seems to be on another scale, which may decide the call"
        return panel, reasons, normalised
