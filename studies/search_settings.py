"""How the rival searches' defaults compare with other settings, changed one at a time.

None of these data sets is in search_comparison.py. The figure is the search's own objective, since
the aim here is a strong optimiser. Naive Bayes keeps the study short.
"""

import numpy as np
from common import arguments, load, show

from genehive import compose
from genehive.pipeline.fitting import fit

SETS = ("gems_brain_tumor2", "alon_colon", "vantveer_breast_partial", "biolab_gse412_partial")
SETTINGS = {
    "abc": {"colony_size": (10, 25), "limit": (35, 300, 1000), "partner_rate": (0, 0.5)},
    "ga": {
        "population_size": (50, 200),
        "crossover_rate": (0.5, 0.9),
    },
    "aco": {
        "ants": (10, 50),
        "evaporation": (0.02, 0.1, 1),
        "patience": (50, 1000),
    },
    "amosa": {"restart": (True, False), "climbing_steps": (1, 100), "acceptance": ("multiply",)},
    "nsga2": {"population_size": (50, 100)},
}


def shortfall(found):
    """One minus the score; for a front, the mean error of the best panels up to 1 ... 15 genes."""
    if not found.front:
        return 1 - found.score
    points = [point for _, point in found.front]
    within = ([point["error"] for point in points if point["size"] <= n] for n in range(1, 16))
    return np.mean([min(errors, default=1) for errors in within])


def main():
    parser = arguments(__doc__)
    parser.add_argument("--searches", nargs="+", default=list(SETTINGS), choices=SETTINGS)
    parser.add_argument("--classifier", default="naive-bayes")
    parser.add_argument("--candidates", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    cohorts = [load(given.data, name).training() for name in SETS]
    for search in given.searches:
        default = compose(
            "mabc", search=search, classifier=given.classifier, max_evaluations=given.candidates
        )
        methods = {"defaults": default} | {
            f"{name} = {value}": compose(default, options={f"search.{name}": value})
            for name, values in (SETTINGS[search] | {"start_genes": (3,)}).items()
            for value in values
            if value != default.search.options[name]
        }
        rows = []
        for label, method in methods.items():
            seeds = range(given.seeds)
            runs = np.array([[shortfall(fit(method, c, s).search) for s in seeds] for c in cohorts])
            error = np.sqrt(runs.var(axis=1, ddof=1).mean() / runs.size)
            rows.append({"setting": label, "shortfall": runs.mean(), "standard error": error})
        show(f"{search}: lower is better", rows)


if __name__ == "__main__":
    main()
