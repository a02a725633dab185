"""qPCR's Ct falls by one when expression doubles. Turned over, it is a logarithm like any other."""

from dataclasses import dataclass
from typing import Self

from genehive.contracts import Floats, Training, Transform
from genehive.values.kinds import LAST_CYCLE


def are_cycles(training: Training) -> bool:
    return training.values.kind == "ct"


@dataclass(frozen=True)
class Cycles(Transform):
    stored = ("last",)
    last: float

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls(LAST_CYCLE)

    def transform(self, X: Floats) -> Floats:
        return self.last - X

    def describe(self) -> str:
        return f"Ct values were turned into {self.last:g} - Ct, which rises with expression."
