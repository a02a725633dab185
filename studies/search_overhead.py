"""Each search's own cost per candidate, with a fitness that costs next to nothing.

The cost includes the cap, cache, budget and trace. Beside it is its library's bare loop, at the
same batch size, on the same machine.
"""

import argparse
import random

import numpy as np
from common import cpu_seconds, show
from deap import algorithms, base, tools
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling

from genehive.contracts import Budget, Fitness, Objective, Task, Training
from genehive.pipeline.stages import named_stage

CANDIDATES = 10_000


class Hashed(Fitness):
    unit_range = True

    def score(self, subsets, beat=None, race=False):
        return np.array([hash(subset) % 1000 / 1000 for subset in subsets])


class HashedFront(Fitness):
    objectives, maximize = ("error", "size"), (False, False)

    def score(self, subsets, beat=None, race=False):
        return np.array([((1 + hash(subset) % 9) / len(subset), len(subset)) for subset in subsets])


def ours(name, n_genes):
    search = named_stage("search", name)
    if "candidates" in search.options:
        search = search.with_options({"candidates": CANDIDATES})
    budget = Budget()
    fitness = HashedFront() if search.spec.multi_objective else Hashed()
    objective = Objective(fitness, n_genes, budget=budget)
    training = Training(np.zeros((2, n_genes)))
    search.build(Task(training, n_genes, np.zeros((2, 0)), None, budget, objective))
    return budget.candidates


class Ones(base.Fitness):
    weights = (1.0,)


class Bits(list):
    def __init__(self, bits):
        super().__init__(bits)
        self.fitness = Ones()


def deap_loop():
    """eaSimple on 20 bits, with a cheap clone."""
    toolbox = base.Toolbox()
    toolbox.register("clone", Bits)
    toolbox.register("evaluate", lambda bits: (sum(bits),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population = [Bits(random.choices((0, 1), k=20)) for _ in range(50)]
    _, log = algorithms.eaSimple(population, toolbox, 0.9, 0.5, CANDIDATES // 50, verbose=False)
    return sum(log.select("nevals"))


class Halves(Problem):
    def __init__(self):
        super().__init__(n_var=200, n_obj=2, xl=0, xu=1, vtype=bool)

    def _evaluate(self, X, out):
        out["F"] = np.column_stack([X[:, :100].sum(axis=1), -X.sum(axis=1)])


class OneAtATime(Algorithm):
    """Proposes the same point for ever, and keeps no optimum."""

    def _infill(self):
        return Population.new(X=np.zeros((1, 200), bool))

    _initialize_infill = _infill

    def _set_optimum(self):
        self.opt = self.pop


def pymoo_loop(algorithm):
    algorithm.setup(Halves(), termination=("n_eval", CANDIDATES // 2), seed=0).run()
    return algorithm.evaluator.n_eval


def stock_nsga2():
    operators = {"crossover": TwoPointCrossover(), "mutation": BitflipMutation()}
    return pymoo_loop(NSGA2(50, sampling=BinaryRandomSampling(), **operators))


def microseconds(work, *arguments):
    count = work(*arguments)
    return 1e6 * cpu_seconds(lambda: work(*arguments), warm_up=False) / count


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    deap = "DEAP eaSimple", microseconds(deap_loop)
    libraries = {
        "abc": deap,
        "ga": deap,
        "aco": deap,
        "amosa": ("pymoo, one a step", microseconds(lambda: pymoo_loop(OneAtATime()))),
        "nsga2": ("pymoo NSGA2, 200 bits", microseconds(stock_nsga2)),
        "forward": ("none", ""),
        "random": ("none", ""),
    }
    rows = [
        {
            "search": name,
            "400 genes": microseconds(ours, name, 400),
            "7,129 genes": microseconds(ours, name, 7129),
            "library's loop": library,
            "its cost": cost,
        }
        for name, (library, cost) in libraries.items()
    ]
    show("Microseconds per candidate", rows)


if __name__ == "__main__":
    main()
