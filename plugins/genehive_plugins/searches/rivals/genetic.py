"""A genetic algorithm with tournaments, uniform crossover and elitist replacement, on DEAP.

Parents and children compete for the next generation, and no panel is in it twice. A child that
cannot match the worst parent need not be scored to the end.
"""

from deap import algorithms, tools

from genehive.contracts import NOT_BETTER, Task
from genehive_plugins.searches.moves import Moves
from genehive_plugins.searches.rivals.toolbox import Panel, make_toolbox, rank, seeded


def search(
    task: Task,
    *,
    candidates: int,
    start_genes: int,
    population_size: int,
    tournament_size: int,
    crossover_rate: float,
    mutation_rate: float,
) -> None:
    """Evolve panels until ``candidates`` have been scored."""
    moves = Moves(task, start_genes)

    def mate(first: Panel, second: Panel) -> tuple[Panel, Panel]:
        first.genes, second.genes = moves.cross(first.genes, second.genes)
        return first, second

    def mutate(panel: Panel) -> tuple[Panel]:
        panel.genes = moves.tweak(panel.genes)
        return (panel,)

    def breed(parents: list[Panel]) -> list[Panel]:
        chosen = toolbox.select(parents, population_size)
        return algorithms.varAnd(chosen, toolbox, crossover_rate, mutation_rate)

    toolbox = make_toolbox(task, moves)
    toolbox.register("clone", lambda panel: Panel(panel.genes))
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("select", tools.selTournament, tournsize=tournament_size)
    toolbox.register("breed", seeded(breed, moves.stream))

    population = _fittest(toolbox.evaluate(toolbox.population(population_size)), population_size)
    while task.budget.candidates < candidates:
        children = toolbox.breed(population)
        known = {parent.genes for parent in population}
        for child in children:
            if child.genes in known:
                toolbox.mutate(child)
        floor = population[-1].score if len(population) == population_size else NOT_BETTER
        # Children go first, so that they win ties and the population can drift over a plateau.
        population = _fittest(toolbox.evaluate(children, floor) + population, population_size)


def _fittest(panels: list[Panel], count: int) -> list[Panel]:
    distinct = {panel.genes: panel for panel in panels}
    return sorted(distinct.values(), key=rank, reverse=True)[:count]
