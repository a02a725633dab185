"""Samples as a classifier sees them, for any panel."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.models.clinical import Clinical
from genehive.models.steps import Steps, apply_steps, narrow, narrowed

_LONGEST_GATHERED = 100


@dataclass(frozen=True)
class Preprocessed:
    """Some ``rows`` and ``columns`` of the ``given`` samples, after the fitted ``steps``.

    Genes are numbered by their places among the ``columns``.
    """

    given: Training
    rows: Ints
    columns: Ints
    steps: Steps
    clinical: Clinical | None
    made: Training | None = None
    taught_by: "Preprocessed | None" = None

    @cached_property
    def whole(self) -> Training:
        """All the genes, preprocessed."""
        if self.made:
            return self.made
        raw = self.raw()
        return replace(raw, X=apply_steps(self.steps, raw.X, overwrite=True))

    def raw(self, genes: Ints | None = None) -> Training:
        """A copy of the genes' values as they were given."""
        columns = self.columns if genes is None else self.columns[genes]
        if genes is not None and 0 < len(genes) <= _LONGEST_GATHERED:
            bare = self.given.take(self.rows, columns[:0])
            raw = replace(bare, X=self._gather(columns), genes=self.given.genes[columns])
        else:
            raw = self.given.take(self.rows, columns)
        if self.clinical and raw.covariates is not None:
            return replace(raw, covariates=self.clinical.transform(raw.covariates))
        return raw

    def features(self, panel: Ints) -> Training:
        """The panel's values, and then any covariates."""
        if (steps := self.panel_steps(panel)) is None:
            return self.whole.take_genes(panel).with_covariates()
        if not self.taught_by:
            return self._narrowed[tuple(panel.tolist())][1].with_covariates()
        raw = self.raw(panel)
        return replace(raw, X=apply_steps(steps, raw.X)).with_covariates()

    def panel_steps(self, panel: Ints) -> Steps | None:
        """The steps as they read this panel alone, if they narrow to it."""
        if self.taught_by:
            return self.taught_by.panel_steps(panel)
        if not (len(panel) and narrow(self.steps)):
            return None
        if (key := tuple(panel.tolist())) not in self._narrowed:
            raw = replace(self.raw(panel), levels=self.whole.levels)
            self._narrowed[key] = narrowed(self.steps, panel, len(self.columns), raw)
        return self._narrowed[key][0]

    def on_rows(self, rows: Ints) -> Self:
        """Other rows of the given samples, under the same steps."""
        return replace(self, rows=rows, made=None, taught_by=self.taught_by or self)

    def places(self, genes: Ints) -> Ints:
        """Return the places of these columns of the given samples."""
        return np.searchsorted(self.columns, genes)

    def _gather(self, columns: Ints) -> Floats:
        """Panels overlap, and a column is slow to pick out of the matrix, so each is kept."""
        if new := [column for column in columns.tolist() if column not in self._gathered]:
            picked = self.given.X[np.ix_(self.rows, new)]
            self._gathered.update(zip(new, np.ascontiguousarray(picked.T), strict=True))
        return np.stack([self._gathered[column] for column in columns.tolist()], axis=1)

    @cached_property
    def _gathered(self) -> dict[int, Floats]:
        return {}

    @cached_property
    def _narrowed(self) -> dict[tuple[int, ...], tuple[Steps | None, Training]]:
        return {}
