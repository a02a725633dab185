"""What the code of a component receives and returns. Data are arrays here; names stay outside."""

from genehive.arrays import Bools, Floats, Ints
from genehive.contracts.budget import Budget, BudgetSpent, Progress
from genehive.contracts.fitness import (
    GAVE_UP,
    NOT_BETTER,
    Cutoff,
    Fitness,
    InnerFold,
    Losses,
    Scorer,
    Subset,
)
from genehive.contracts.objective import Objective
from genehive.contracts.search import Selection, Task
from genehive.contracts.training import Training
from genehive.contracts.transform import Transform

__all__ = [
    "GAVE_UP",
    "NOT_BETTER",
    "Bools",
    "Budget",
    "BudgetSpent",
    "Cutoff",
    "Fitness",
    "Floats",
    "InnerFold",
    "Ints",
    "Losses",
    "Objective",
    "Progress",
    "Scorer",
    "Selection",
    "Subset",
    "Task",
    "Training",
    "Transform",
]
