"""Quantile normalisation (Bolstad et al. 2003), to a reference frozen from the training samples.

A sample's result therefore depends on no other sample of its batch. Tied values share the
reference value at their mean rank, and gaps stay gaps.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

from genehive.contracts import Floats, Training, Transform
from genehive.values import match_quantiles, mean_quantiles


@dataclass(frozen=True)
class Quantile(Transform):
    per_gene: ClassVar[bool] = False
    stored = ("reference",)
    reference: Floats

    @classmethod
    def applies(cls, training: Training, *, min_genes: int) -> bool:
        return bool(training.X.shape[1] >= min_genes)

    @classmethod
    def fit(cls, training: Training, *, min_genes: int) -> Self:
        return cls(mean_quantiles(training.X))

    def transform(self, X: Floats) -> Floats:
        return match_quantiles(X, self.reference)

    def describe(self) -> str:
        return "Each sample was quantile-normalised to the training samples' mean distribution."
