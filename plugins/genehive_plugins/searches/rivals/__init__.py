"""Records of the searches that the mABC paper compares itself with, and of random search."""

from typing import Any

from genehive.components import SearchSpec
from genehive.options import Option

START_GENES = Option("start_genes", int, 10, "Mean size of a random panel", low=1, tune=(2, 40))
CROSSOVER_RATE = Option(
    "crossover_rate", float, 0.9, "Chance that two parents are crossed", low=0, high=1, tune=(0, 1)
)
# About what a run of mABC scores.
_CANDIDATES = Option("candidates", int, 44_000, "Candidates after which the search ends", low=1)


def _spec(name: str, summary: str, module: str, *options: Option, **words: Any) -> SearchSpec:
    target = f"{__name__}.{module}:search"
    return SearchSpec(name, summary, target, (_CANDIDATES, START_GENES, *options), **words)


ABC = _spec(
    "abc",
    "Basic artificial bee colony: roulette onlookers, one scout a cycle (DEAP)",
    "bees",
    Option("colony_size", int, 10, "Number of food sources", low=2, tune=(5, 50)),
    Option(
        "limit",
        int,
        300,
        "Failed attempts before a source is abandoned",
        low=1,
        tune=(20, 3000),
        log=True,
    ),
    Option(
        "partner_rate",
        float,
        0.5,
        "Chance that a neighbour takes a bit from another source, instead of a random tweak",
        low=0,
        high=1,
        tune=(0, 1),
    ),
    citation="Karaboga and Basturk 2007, Journal of Global Optimization 39:459",
    phrase="an artificial bee colony",
)

GA = _spec(
    "ga",
    "Genetic algorithm with tournaments, uniform crossover and elitism (DEAP)",
    "genetic",
    Option("population_size", int, 200, "Panels in a generation", low=2, tune=(20, 400), log=True),
    Option("tournament_size", int, 2, "Panels in a tournament", low=1, tune=(1, 7)),
    CROSSOVER_RATE,
    Option(
        "mutation_rate",
        float,
        0.5,
        "Chance that a child gains, loses or swaps a gene; a copy of a parent always does",
        low=0,
        high=1,
        tune=(0, 1),
    ),
    phrase="a genetic algorithm",
)

ACO = _spec(
    "aco",
    "Ant colony with max-min pheromone (DEAP)",
    "ants",
    Option("ants", int, 50, "Panels built between deposits", low=1, tune=(10, 200), log=True),
    Option(
        "evaporation",
        float,
        0.1,
        "Share of the pheromone that is renewed each round",
        above=0,
        high=1,
        tune=(0.01, 1),
        log=True,
    ),
    Option(
        "straying",
        float,
        1.0,
        "Genes that an ant still gains, and loses, on average once trails are at their bounds",
        low=0.01,
        tune=(0.3, 3),
    ),
    Option(
        "patience", int, 50, "Rounds without gain before trails are reset", low=1, tune=(20, 500)
    ),
    citation="Stützle and Hoos 2000, Future Generation Computer Systems 16:889",
    phrase="ant colony optimisation",
)

SPECS = (
    ABC,
    GA,
    ACO,
    _spec("random", "Independent random panels", "chance", phrase="random search"),
)
