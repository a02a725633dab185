"""What a search receives and returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from genehive.arrays import Floats
from genehive.contracts.budget import Budget
from genehive.contracts.fitness import InnerFold
from genehive.contracts.objective import Objective
from genehive.contracts.training import Training
from genehive.method import Stage


@dataclass(frozen=True)
class Task:
    """What a search receives. It chooses among the columns of ``training``, best ranked first.

    Banned and forced genes are not among them: ``objective`` adds the forced ones to each subset
    that it scores, and the toolkit adds them to the panel.

    Parameters
    ----------
    cap
        The most columns that a subset may hold, at least 1.
    forced
        The forced genes' values and then any covariates, for a search that selects by itself.
    budget
        ``objective`` draws on it; a search that selects by itself does so directly.
    """

    training: Training
    cap: int
    forced: Floats
    classifier: Stage
    budget: Budget
    _objective: Objective | None = None

    @property
    def objective(self) -> Objective:
        if self._objective is None:
            raise ValueError("This search needs a fitness, but declares fitness=None.")
        return self._objective

    @property
    def rng(self) -> np.random.Generator:
        return self.training.rng

    @property
    def n_genes(self) -> int:
        return int(self.training.X.shape[1])

    @property
    def n_included(self) -> int:
        """How many of the ``forced`` columns are genes, and so count toward a panel's size."""
        return int(self.forced.shape[1]) - self.training.n_covariates

    def room(self, size: int | None) -> int:
        """Return how many genes to choose for a panel of this size, within the cap."""
        return self.cap if size is None else max(0, min(self.cap, size - self.n_included))


@dataclass(frozen=True)
class Selection:
    """What a search returns, as columns of its task.

    Parameters
    ----------
    genes
        The panel, most important first if the search knows.
    path
        Panels of other sizes. Validation turns them into a curve of accuracy against size.
    details
        Anything else worth keeping, as JSON values. Name genes by ``training.genes``.
    classifier_options
        Options that the search has learned for the classifier.
    inner_folds
        The panels of this size that it chose from parts of the samples. Probabilities are
        calibrated on the rows that those left out.
    notes
        Sentences for the user.
    """

    genes: Sequence[int]
    path: Sequence[Sequence[int]] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    classifier_options: Mapping[str, Any] = field(default_factory=dict)
    inner_folds: Sequence[InnerFold] = ()
    notes: Sequence[str] = ()
