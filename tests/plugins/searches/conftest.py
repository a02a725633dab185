import numpy as np
import pytest

from genehive.contracts import Budget, Fitness, Objective, Task, Training
from genehive.pipeline.stages import named_stage


@pytest.fixture
def task_for():
    """Make a task whose fitness is a plain function of a subset. `objective.seen` lists them."""

    def make(function, n_genes, *, cap=None, maximize=(True,), unit=False, most=None, seed=0):
        seen = []

        class Given(Fitness):
            objectives = tuple("abc"[: len(maximize)])
            unit_range = unit

            def score(self, subsets, beat=None, race=False):
                seen.extend(subsets)
                return np.array([function(subset) for subset in subsets], float)

        Given.maximize = maximize
        budget = Budget(most)
        objective = Objective(Given(), n_genes, cap=cap, budget=budget)
        objective.seen = seen
        training = Training(np.zeros((2, n_genes)), rng=np.random.default_rng(seed), max_genes=cap)
        return Task(training, objective.cap, np.zeros((2, 0)), None, budget, objective)

    return make


@pytest.fixture
def search():
    """Run a search by name, with its defaults for the options not given."""
    return lambda name, task, **options: named_stage("search", name, options).build(task)
