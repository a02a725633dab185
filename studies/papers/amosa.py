"""AMOSA beside pymoo's NSGA-II on the ZDT and DTLZ problems: IGD at equal evaluations.

Both end with at most 100 points, and use their default settings otherwise. AMOSA's move adds
Laplace noise, a tenth of the range in scale, to one variable.
"""

import time

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.igd import IGD
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions
from studies.common import Study

from genehive_plugins.searches.amosa.annealing import AMOSA

PROBLEMS = ("zdt1", "zdt2", "zdt3", "zdt4", "zdt6", "dtlz1", "dtlz2", "dtlz4")


def annealer(problem, **options):
    low, high = problem.bounds()

    def perturb(x, rng):
        moved, at = x.copy(), rng.integers(len(x))
        value = x[at] + rng.laplace(scale=0.1 * (high[at] - low[at]))
        moved[at] = min(max(value, low[at]), high[at])
        return moved

    def sample(rng):
        return rng.uniform(low, high)

    return AMOSA(sample, perturb, hard_limit=100, soft_limit=200, **options)


def solve(algorithm, problem, seed, **termination):
    started = time.process_time()
    front = algorithm.setup(problem, seed=seed, **termination).run().F
    return front, time.process_time() - started


def main():
    study = Study(__doc__, seeds=5)
    seeds, schedule = range(study.size(study.seeds, 1)), study.size({}, {"moves": 2})
    directions = get_reference_directions("das-dennis", 3, n_partitions=30)
    rows = []
    for name in study.size(PROBLEMS, PROBLEMS[:1]):
        problem = get_problem(name)
        igd = IGD(problem.pareto_front(*([directions] if problem.n_obj == 3 else [])))
        runs = {"AMOSA": [], "AMOSA, restart": [], "NSGA-II": []}
        for seed in seeds:
            plain = annealer(problem, **schedule)
            restarting = annealer(problem, restart=True, **schedule)
            runs["AMOSA"].append(solve(plain, problem, seed))
            runs["AMOSA, restart"].append(solve(restarting, problem, seed))
            equal = ("n_eval", plain.evaluator.n_eval)
            runs["NSGA-II"].append(solve(NSGA2(100), problem, seed, termination=equal))
        row = {"problem": name, "evaluations": plain.evaluator.n_eval}
        row |= {who: np.median([igd(front) for front, _ in each]) for who, each in runs.items()}
        for who in ("AMOSA", "NSGA-II"):
            row[f"{who}, s"] = np.median([seconds for _, seconds in runs[who]])
        rows.append(row)
    study.show("Median IGD, lower is better; then CPU seconds", rows)


if __name__ == "__main__":
    main()
