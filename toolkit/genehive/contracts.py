"""What the code of a component receives and returns. Data are arrays here; names stay outside."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from genehive.budget import Budget
    from genehive.objective import Objective
    from genehive.stage import Stage

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Subset = tuple[int, ...]
"""Column numbers, as Python integers in rising order."""

NOT_BETTER = -np.inf
"""Stands for the score of a subset that does not beat what it was asked to."""

GAVE_UP = -1
"""Stands for the loss of a subset on which a scorer stopped early."""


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
    genes
        The name of each column.
    rng
        The stage's only source of randomness.
    max_genes
        The user's cap on the panel, if any.
    """

    X: Floats
    y: Ints | None = None
    groups: Ints | None = None
    genes: NDArray[Any] = field(default_factory=lambda: np.empty(0, object))
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    max_genes: int | None = None
    resources: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self.genes):
            object.__setattr__(self, "genes", np.arange(self.X.shape[1]))

    @property
    def labels(self) -> Ints:
        """``y``, for the stages that cannot do without it."""
        if self.y is None:
            raise ValueError("This stage needs class labels, but declares needs_labels=False.")
        return self.y

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def take_genes(self, columns: Ints) -> Training:
        """Keep these columns, in this order."""
        if np.array_equal(columns, np.arange(self.X.shape[1])):
            return self
        return replace(self, X=self.X.take(columns, axis=1), genes=self.genes[columns])

    def take_samples(self, rows: Ints) -> Training:
        """Keep these rows. Class codes stay as they are, so a class may go missing."""
        return replace(
            self,
            X=self.X[rows],
            y=None if self.y is None else self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
        )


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


class Cutoff(NamedTuple):
    """Tells a scorer when it may give up.

    Subset ``i`` is worth ``ceilings[i] - unit * loss``. Once that is at most ``beat``, its exact
    loss is of no interest. In a ``race``, ``beat`` rises to the best worth so far in the batch.
    """

    ceilings: Floats
    unit: float
    beat: float
    race: bool


class Scorer(ABC):
    """Cross-validates one classifier on subsets of the columns of one matrix.

    Answers have a row for each entry of ``Folds.tested``; ``truth`` holds those samples' classes.
    """

    truth: Ints

    @abstractmethod
    def calls(self, subset: Subset) -> Ints:
        """Return the held-out calls."""

    @abstractmethod
    def decisions(self, subset: Subset) -> Floats:
        """Return held-out scores, with a column for each class; larger means more likely."""

    def losses(self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None = None) -> Ints:
        """Sum ``costs`` over each subset's wrong calls, or put GAVE_UP where ``cutoff`` allows."""
        return np.array(
            [costs[self.calls(subset) != self.truth].sum() for subset in subsets], np.int64
        )


class Fitness(ABC):
    """Scores subsets of the columns of the training matrix that it was built on.

    Attributes
    ----------
    objectives, maximize
        The name and the direction of each objective.
    unit_range
        Whether a single objective is maximised and lies in [0, 1].
    stops_early
        Whether ``score`` makes use of ``beat`` and ``race``. Only a single, maximised one may.
    """

    objectives: ClassVar[tuple[str, ...]] = ("fitness",)
    maximize: ClassVar[tuple[bool, ...]] = (True,)
    unit_range: ClassVar[bool] = False
    stops_early: ClassVar[bool] = False

    @abstractmethod
    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Any:
        """Return an array with a value for each subset, or a row if there are several objectives.

        NOT_BETTER may replace a value that is at most ``beat`` or, in a ``race``, at most an
        earlier value of the batch.
        """

    def additions(self, base: Subset, genes: Ints) -> Floats | None:
        """Score ``base`` plus each of ``genes`` in one pass, if this fitness has a way to."""
        return None

    def accuracy(self, subset: Subset) -> float | None:
        """Return the subset's inner cross-validated accuracy, if this fitness measures one."""
        return None

    def choose(self, front: Floats) -> int:
        """Pick the panel from a front, a row of objectives each: by default, best in the first."""
        return int(np.argmax(front[:, 0]) if self.maximize[0] else np.argmin(front[:, 0]))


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
        The forced genes' values, samples by genes, for a search that selects by itself.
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
        Options that the search has learned for the classifier, such as a calibration.
    """

    genes: Sequence[int]
    path: Sequence[Sequence[int]] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    classifier_options: Mapping[str, Any] = field(default_factory=dict)
