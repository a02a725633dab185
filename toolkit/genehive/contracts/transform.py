"""A fitted preprocessor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from genehive.arrays import Floats, Ints, by_blocks
from genehive.contracts.training import Training


class Transform(ABC):
    """A fitted preprocessor: a frozen dataclass of arrays and plain values, which models store.

    It acts on each sample alone, and keeps the columns as they are.

    Attributes
    ----------
    per_gene
        Whether a column of its output depends on that column of its input only.
    narrows
        Whether it reads whole samples only while genes are being chosen. The classifier then gets
        what ``narrowed`` makes of the panel alone.
    stored
        The values that a saved model keeps, by default every field.
    """

    per_gene: ClassVar[bool] = True
    narrows: ClassVar[bool] = False
    stored: ClassVar[tuple[str, ...] | None] = None

    @classmethod
    def applies(cls, training: Training, *args: Any, **options: Any) -> bool:
        """Whether to run on these samples at all."""
        return True

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, *args: Any, **options: Any) -> Self:
        """Learn from the training samples."""

    @abstractmethod
    def transform(self, X: Floats) -> Floats:
        """Return the transformed samples, leaving ``X`` as it is."""

    def for_genes(self, columns: Ints, n_genes: int) -> Self:
        """Return the form that takes only these of its ``n_genes`` columns."""

        def cut(value: Any) -> Any:
            by_gene = isinstance(value, np.ndarray) and value.shape[-1:] == (n_genes,)
            return value[..., columns] if by_gene else value

        return self.restore({name: cut(value) for name, value in self.state().items()})

    def narrowed(self, columns: Ints, n_genes: int, panel: Training) -> Self | None:
        """Return the form for these columns, or None if it has to go on reading whole samples.

        It may learn from ``panel``, the columns' training values as they reach this step.
        """
        return self.for_genes(columns, n_genes)

    def applied(self, training: Training, *, overwrite: bool) -> Training:
        """Return the samples that it was fitted on, transformed, with what later stages must know.

        With ``overwrite``, their matrix may be reused.
        """
        return replace(training, X=by_blocks(self.transform, training.X, overwrite=overwrite))

    def state(self) -> dict[str, Any]:
        """Return what a saved model keeps."""
        names = self.stored or [each.name for each in fields(self)]  # type: ignore[arg-type]
        return {name: getattr(self, name) for name in names}

    @classmethod
    def restore(cls, state: Mapping[str, Any]) -> Self:
        """Take what ``state`` returned, in this release or an earlier one."""
        return cls(**state)

    def describe(self) -> str:
        """Say what was done, in a sentence for the user, or nothing."""
        return ""

    def formula(self) -> str:
        """Give the fitted step as arithmetic that a reader can follow by hand, if it can be."""
        return ""
