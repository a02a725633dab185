"""Quantile normalisation (Bolstad et al. 2003), to a reference frozen from the training samples.

A sample's result therefore depends on no other sample of its batch. Tied values share the
reference value at their mean rank, and gaps stay gaps.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

from genehive.contracts import Floats, Training, Transform
from genehive.values.quantiles import match_quantiles, mean_quantiles


@dataclass(frozen=True)
class Quantile(Transform):
    per_gene: ClassVar[bool] = False
    reference: Floats

    @classmethod
    def fit(cls, training: Training, *, min_genes: int) -> Self:
        """``preprocessing_plan`` has dealt with ``min_genes``, by leaving the step out."""
        return cls(mean_quantiles(training.X))

    def transform(self, X: Floats) -> Floats:
        return match_quantiles(X, self.reference)

    def describe(self) -> str:
        return "Each sample was quantile-normalised to the training samples' mean distribution."
