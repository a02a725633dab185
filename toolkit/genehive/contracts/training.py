"""The samples that a stage learns from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genehive.arrays import Floats, Ints, Truth
from genehive.errors import unknown_name
from genehive.outcomes import Classes, Outcome
from genehive.outcomes.sums import Sums
from genehive.values import Values, recognise_values

_UNDECIDED, _UNNAMED = Values(""), Classes()
_BY_SAMPLE = ("X", "y", "groups", "cohorts", "covariates", "levels")


@dataclass(frozen=True)
class Training:
    """The samples that a stage may learn from. Stages never write to its arrays.

    Parameters
    ----------
    X
        Samples by genes, float64.
    y
        Class codes from 0, each of them present, some perhaps in a single sample.
    groups
        Samples with the same code, such as one patient's, must stay on one side of any split.
    cohorts
        The code of each sample's study, if several are pooled.
    covariates
        Samples by clinical columns, as numbers, which no preprocessor touches. Fitnesses and
        classifiers find them again as the last columns of ``X``, in every subset.
    level_free
        Whether the method's fitness can choose a panel that reads a sample's level for itself.
    levels
        If a step leaves that to the panel, the logarithm of the level that it took out of each
        sample for now.
    bent
        Whether that step's logarithm is an ``asinh``, whose background does not follow the level.
    done
        Jobs that an earlier step turned out to have done too, so that later ones are skipped.
    values
        What ``X`` holds at this stage. Left out, it is recognised.
    outcome
        What ``y`` stands for. Left out, it is classes.
    genes
        The name of each column.
    rng
        The stage's only source of randomness.
    max_genes
        The user's cap on the panel, if any.
    """

    X: Floats
    y: Truth | None = None
    groups: Ints | None = None
    genes: NDArray[Any] = field(default_factory=lambda: np.empty(0, object))
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    max_genes: int | None = None
    resources: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    cohorts: Ints | None = None
    covariates: Floats | None = None
    level_free: bool = False
    levels: Floats | None = None
    bent: bool = False
    done: tuple[str, ...] = ()
    values: Values = _UNDECIDED
    outcome: Outcome = _UNNAMED

    def __post_init__(self) -> None:
        if not len(self.genes):
            object.__setattr__(self, "genes", np.arange(self.X.shape[1]))
        if self.values is _UNDECIDED:
            object.__setattr__(self, "values", recognise_values(self.X))
        if self.outcome is _UNNAMED and self.y is not None:
            object.__setattr__(self, "outcome", Classes(tuple(map(str, range(self.n_classes)))))

    @property
    def labels(self) -> Truth:
        """``y``, for the stages that cannot do without it."""
        if self.y is None:
            raise ValueError("This stage needs class labels, but declares needs_labels=False.")
        return self.y

    @property
    def strata(self) -> Ints:
        """Codes that folds should share out evenly."""
        return self.outcome.strata(self.labels)

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def class_sums(self) -> Sums:
        """Worked out once for all who ask, since it takes a pass over the matrix."""
        return Sums.of(self.X, self.outcome.renumbered(self.labels))

    def associations(self) -> Floats:
        """How closely each gene follows the outcome, in all these samples.

        Classes take it from ``class_sums``, which a rule on all the genes needs too.
        """
        if isinstance(self.outcome, Classes):
            return self.class_sums.shares_between()
        return self.outcome.associations(self.X, self.labels, [np.arange(len(self.X))])[0]

    @property
    def n_covariates(self) -> int:
        return 0 if self.covariates is None else int(self.covariates.shape[1])

    def columns_of(self, names: Sequence[str], what: str = "gene") -> Ints:
        """Find genes by name, or refuse one that is not there, calling it a ``what``."""
        columns = {str(gene): column for column, gene in enumerate(self.genes)} if names else {}
        for name in names:
            if name not in columns:
                raise unknown_name(what, name, columns)
        return np.array([columns[name] for name in names], np.int64)

    def take_genes(self, columns: Ints) -> Training:
        """Keep these columns, in this order."""
        if np.array_equal(columns, np.arange(self.X.shape[1])):
            return self
        return replace(self, X=self.X.take(columns, axis=1), genes=self.genes[columns])

    def take(self, rows: Ints, columns: Ints) -> Training:
        """Return a copy of these rows and columns, without one of all the rows or all the genes."""
        if 2 * len(columns) > self.X.shape[1]:
            return self.take_samples(rows).take_genes(columns)
        bare = self.take_genes(columns[:0]).take_samples(rows)
        return replace(bare, X=self.X[np.ix_(rows, columns)], genes=self.genes[columns])

    def with_covariates(self) -> Training:
        """Append any covariates to ``X``, as fitnesses and classifiers get them."""
        if self.covariates is None:
            return self
        names = [f"covariate {at}" for at in range(1, 1 + self.covariates.shape[1])]
        genes = np.concatenate([self.genes.astype(object), names])
        return replace(self, X=np.hstack([self.X, self.covariates]), genes=genes)

    def take_samples(self, rows: Ints) -> Training:
        """Keep these rows. Class codes stay as they are, so a class may go missing."""
        parts = {name: getattr(self, name) for name in _BY_SAMPLE}
        kept = {name: part[rows] for name, part in parts.items() if part is not None}
        return replace(self, **kept)
