"""The searches that the mABC paper compares itself with, and AMOSA, in mABC's pipeline."""

from dataclasses import replace

from genehive.components import MethodSpec
from genehive_plugins.methods.bee_colony import MABC
from genehive_plugins.searches import amosa, rivals


def _rival(search: str, what: str, citation: str, fitness: str = "weighted") -> MethodSpec:
    summary = f"{what}, with mABC's prefilter and linear SVM"
    return replace(
        MABC, name=search, summary=summary, search=search, fitness=fitness, citation=citation
    )


METHODS = (
    _rival("abc", "Basic artificial bee colony", rivals.ABC.citation),
    _rival("ga", "Genetic algorithm with elitism", rivals.GA.citation),
    _rival("aco", "Ant colony with max-min pheromone", rivals.ACO.citation),
    _rival("amosa", "Annealing for a front of size against error", amosa.CITATION, "error-size"),
)
