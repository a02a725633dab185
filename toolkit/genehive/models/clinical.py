"""Puts covariates on one scale, apart from the genes and their preprocessing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Floats


@dataclass(frozen=True)
class Clinical:
    """Standardises each column. A gap counts as the training mean."""

    centres: Floats
    scales: Floats

    @classmethod
    def fit(cls, covariates: Floats) -> Self:
        known = np.ma.masked_invalid(covariates)
        spreads = known.std(axis=0).filled(0.0)
        return cls(known.mean(axis=0).filled(0.0), 1 / np.where(spreads > 0, spreads, np.inf))

    def transform(self, covariates: Floats) -> Floats:
        return np.nan_to_num((covariates - self.centres) * self.scales)
