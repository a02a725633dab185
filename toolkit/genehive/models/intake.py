"""Brings a new file's values into the unit that a predictor takes, and says where they differ."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genehive.contracts import Bools, Floats
from genehive.dataset import Asked, Covariate, Dataset
from genehive.errors import InputError
from genehive.models.predictor import Predictor
from genehive.models.sign import chance_upside_down
from genehive.reading.gaps import undetected_level
from genehive.values import Values
from genehive.values.kinds import LAST_CYCLE
from genehive.values.logs import log_like

_LARGEST_LOG = 60
# Where the median of a table of Ct lies, and no logarithm of counts or of an array's intensities.
_USUAL_CYCLES = (17, 40)
# Fewer values do not show whether they are logarithms, nor fewer genes which linear unit they have.
_VALUES_FOR_A_SCALE, _GENES_FOR_A_UNIT = 100, 200
_OTHER_LEVEL = 2.0
# Chances of being upside down: for a warning, to stop a targeted assay, and to stop any file.
_PERHAPS, _MAY_WELL, _SURELY = 0.15, 0.4, 0.9999
_IN_WORDS = {
    "tpm": "TPM or FPKM",
    "intensity": "intensities or TPM",
    "log": "logarithms",
    "ct": "Ct",
}
_SAY_CT = "If they are Ct or delta-Ct, give --values ct; if higher means more, give --values log."
SIGN_ASSUMED = f"Higher values were taken to mean more expression. {_SAY_CT}"
SIGN_UNKNOWN = f"These values do not show whether higher means more expression. {_SAY_CT}"
_UPSIDE_DOWN = (
    f"These values are upside down: genes that were bright in training are low. {_SAY_CT}"
)


@dataclass(frozen=True, kw_only=True)
class Intake:
    """How the training file was read, which new ones are to follow.

    Parameters
    ----------
    values, takes
        What new files are expected to hold, and what the predictor takes.
    any_kind
        Whether cohorts of unlike values were pooled, so that every kind is expected.
    median
        Of the panel's values in such a file, if that is on record.
    gaps, undetected
        What a blank means, and the value that stands for nothing detected.
    encoding, asked
        The covariates, and where a sheet has the outcome.
    """

    values: Values
    takes: Values
    any_kind: bool = False
    median: float | None = None
    gaps: str | None = None
    undetected: float | None = None
    encoding: tuple[Covariate, ...] = ()
    asked: Asked | None = None

    @classmethod
    def of(cls, dataset: Dataset, panel: Floats) -> Self:
        blank = cls(values=dataset.values, takes=dataset.values, encoding=dataset.encoding)
        intake = blank.following(dataset, dataset.values, panel)
        return replace(intake, any_kind=dataset.made_logarithms, asked=dataset.asked)

    def following(self, dataset: Dataset, values: Values, panel: Floats) -> Self:
        """Expect files like this one, which holds these ``values``."""
        level = None if dataset.undetected is None else undetected_level(dataset)
        return replace(
            self,
            values=values,
            any_kind=False,
            median=_median(panel),
            gaps=dataset.gaps,
            undetected=level,
        )

    def values_of(self, cohort: Dataset, panel: Floats) -> Values:
        """Say what a file holds: as expected, unless the user or its own numbers say otherwise."""
        found, expected = cohort.values, self.values
        if cohort.values_told:
            unmoved = found.kind == expected.kind == "log"
            return expected if unmoved and not self.any_kind else found
        if expected.kind == "ct" and found.scale == "log":
            return expected
        # Few values, or ratios, are easily taken for another kind; their size then shows better.
        median = _median(panel)
        alike = self.median is not None and 0 < median / 2 <= self.median <= 2 * median
        if found.kind == "ct" or (found.scale == "log" and _as_cycles(median)):
            if alike and (_as_cycles(self.median) or (expected.is_linear and found.kind != "ct")):
                return expected
            raise InputError(f"These values lie where Ct does, unlike the model's. {_SAY_CT}")
        if self.any_kind:
            return found
        if found.is_linear != expected.is_linear:
            shows = cohort.X.size >= _VALUES_FOR_A_SCALE and not alike
        else:
            # TPM and intensities are told apart only by their zeros.
            differs = (found.kind == "counts") != (expected.kind == "counts")
            shows = cohort.X.shape[1] >= _GENES_FOR_A_UNIT and differs
        return found if shows and "discrete" not in (found.kind, expected.kind) else expected

    def difference(self, values: Values) -> str:
        """Put in words how a file's values differ from those expected, if they do."""
        if self.any_kind or values.kind == self.values.kind:
            return ""
        found, expected = (_IN_WORDS.get(each.kind, each.kind) for each in (values, self.values))
        return f"These values look like {found}, and the model's were {expected}."

    def check_sign(self, predictor: Predictor, cohort: Dataset, X: Floats, panel: Floats) -> str:
        """Refuse what is surely undeclared Ct, or else put any doubt of the sign in words.

        ``X`` is converted for the predictor, and ``panel`` is as the file has it.
        """
        if cohort.values_told or cohort.values.scale != "log":
            return ""
        shift = self._shift(_median(panel))
        if predictor.adaptation and abs(shift) < _OTHER_LEVEL:
            return ""  # Its sign was settled when it was adapted.
        if (chance := chance_upside_down(predictor, X, shift)) > _SURELY:
            raise InputError(_UPSIDE_DOWN)
        if cohort.X.shape[1] >= _GENES_FOR_A_UNIT or self.values.kind == "ct":
            return ""
        if chance > _MAY_WELL:
            return SIGN_UNKNOWN
        return SIGN_ASSUMED if chance > _PERHAPS or abs(shift) > _OTHER_LEVEL else ""

    def _shift(self, median: float) -> float:
        """How far a panel with this median lies above the expected one, in log2."""
        if self.median is None:
            return 0.0
        if self.values.is_linear:
            return float((np.arcsinh(median) - np.arcsinh(self.median)) / np.log(2))
        return self.median - median if self.values.kind == "ct" else median - self.median

    def converted(self, X: Floats, values: Values, undetected: Bools | None) -> Floats:
        """Return the values as the predictor takes them, each from itself alone."""
        if undetected is not None and self.undetected is not None and values == self.values:
            X = np.where(undetected, self.undetected, X)
        takes = self.takes
        if values == takes or "discrete" in (values.kind, takes.kind):
            return X
        if values.is_linear and takes.is_linear:
            return X
        logs = log_like(X, values)
        if takes.kind == "ct":
            return LAST_CYCLE - logs
        if not (takes.is_linear or takes.log_base):
            return logs
        amounts = np.exp2((logs + LAST_CYCLE * (values.kind == "ct")).clip(max=_LARGEST_LOG))
        if values.log_base or values.is_linear:
            amounts -= 1
        return np.log1p(amounts) / np.log(takes.log_base) if takes.log_base else amounts


def _as_cycles(median: float | None) -> bool:
    return median is not None and _USUAL_CYCLES[0] <= median <= _USUAL_CYCLES[1]


def _median(X: Floats) -> float:
    known = X[~np.isnan(X)]
    return float(np.median(known)) if len(known) else 0.0
