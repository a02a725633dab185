"""Other readings of the mABC paper.

`mabc-3` keeps more genes than the paper's third setting. Each row changes one point on which the
paper's text allows another reading; the last changes the tweak, on which it does not. Cells have
the mean number of genes, their range, and the runs that reached 100 % on the samples searched.
"""

from dataclasses import replace
from functools import partial

from studies.common import Study
from studies.papers.mabc import PAPER, searches

import genehive
from genehive_plugins.searches.mabc.colony import MABC
from genehive_plugins.searches.mabc.local_search import Source
from genehive_plugins.searches.mabc.problem import SubsetProblem

SETS = ["gems_srbct", "gems_leukemia2", "gems_brain_tumor2", "gems_prostate_tumor"]


class DropsWeakest(MABC):
    """The prose drops unpromising genes, where the paper's example drops random ones."""

    def _neighbour(self, position):
        drops = max(1, int(self.settings.drop_share * len(position)))
        shuffled = self.random_state.permutation(position).tolist()
        kept = sorted(shuffled, key=self.pheromone.trail.__getitem__)[drops:]
        return tuple(sorted(kept)) or (self.pheromone.draw_bit(),)


class Overwrites(MABC):
    """Equation 9 replaces the source itself, with no greedy choice."""

    def _forage(self, bee, position, local_search):
        if position != self.sources[bee].position:
            self.sources[bee] = Source(position, *self.judge.score([position]))
        super()._forage(bee, position, local_search)


READINGS = {
    "as shipped": (MABC, {}),
    "a neighbour drops its weakest trail": (DropsWeakest, {}),
    "communication overwrites the source": (Overwrites, {}),
    "communication adds genes": (MABC, {"search.communication": "union"}),
    "strong trails are above tmax / 2": (MABC, {"search.communication_level": "tmax"}),
    "scouts by one minus the sigmoid": (MABC, {"search.scouting": "inverse-sigmoid"}),
    "random inertia (eq. 6)": (MABC, {"search.inertia_rule": "random"}),
    "accuracy weighs 0.5, not 0.85": (MABC, {"fitness.weight": 0.5}),
    "weakest trail, and weight 0.5": (DropsWeakest, {"fitness.weight": 0.5}),
    "mabc-lean (not the paper's tweak)": (MABC, {"search.removal_rate": 0.5}),
}


def search(colony, task, **settings):
    algorithm = colony(max_bits=task.cap, unit_range=True, **settings)
    algorithm.setup(SubsetProblem(task.objective), seed=int(task.rng.integers(2**32))).run()


def main():
    study = Study(__doc__, seeds=10)
    trainings = {name: study.load(name).training() for name in study.size(SETS, SETS[:1])}
    rows = [{"reading": "the paper"} | {name: PAPER[name][1] for name in trainings}]
    for reading, (colony, options) in READINGS.items():
        method = genehive.compose("mabc-3", options=options)
        spec = replace(method.search.spec, target=partial(search, colony))
        method = replace(method, search=replace(method.search, spec=spec))
        cells = {name: searches(study, method, training) for name, training in trainings.items()}
        rows.append({"reading": reading, **cells})
    study.show("Genes", rows)


if __name__ == "__main__":
    main()
