"""A fitted preprocessor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from genehive.arrays import Floats
from genehive.contracts.training import Training


class Transform(ABC):
    """A fitted preprocessor: a frozen dataclass of arrays and plain values, which models store.

    It acts on each sample alone, and keeps the columns as they are. ``per_gene`` says that a
    column of its output depends on that column of its input only.
    """

    per_gene: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, *args: Any, **options: Any) -> Self:
        """Learn from the training samples."""

    @abstractmethod
    def transform(self, X: Floats) -> Floats:
        """Return the transformed samples, leaving ``X`` as it is."""

    def describe(self) -> str:
        """Say what was done, in a sentence for the user, or nothing."""
        return ""
