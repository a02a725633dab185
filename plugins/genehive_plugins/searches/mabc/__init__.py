"""mABC's record. The algorithm is ``genehive_plugins.searches.mabc.colony.MABC``."""

from genehive.components import SearchSpec
from genehive.options import Option

CITATION = "Moosa et al. 2016, BMC Medical Genomics 9(Suppl 2):47"


def _share(name: str, default: float, help: str, tune: tuple[float, float] | None) -> Option:
    return Option(name, float, default, help, low=0, high=1, tune=tune)


def _count(name: str, default: int, help: str, tune: tuple[int, int] | None) -> Option:
    return Option(name, int, default, help, low=1, tune=tune)


def _choice(name: str, help: str, default: str, *others: str, tune: bool = True) -> Option:
    choices = (default, *others)
    return Option(name, str, default, help, choices=choices, tune=choices if tune else None)


OPTIONS = (
    Option("colony_size", int, 25, "Number of food sources (PS)", low=2, tune=(5, 50)),
    _count("iterations", 20, "Cycles of the colony (MAX_ITER)", None),
    _count("limit", 35, "Failed attempts before a source is abandoned", (5, 100)),
    _share("drop_share", 0.035, "Share of its genes that a neighbour drops (nd)", (0.01, 0.3)),
    _choice("selection", "How onlookers pick sources", "tournament", "roulette", "universal"),
    _count("tournament_size", 7, "Sources in a tournament", (2, 10)),
    _share("communication_rate", 0.5, "Chance that a bee copies its predecessor (r4)", (0, 1)),
    _choice("communication", "What the copied genes do to the bee's own", "replace", "union"),
    _choice(
        "communication_level",
        "Genes are copied above half of this: the strongest trail, or the ceiling",
        "strongest",
        "tmax",
        tune=False,
    ),
    _choice(
        "scouting",
        "Chance of a gene in a new source: by its trail, its sigmoid, or one minus that",
        "proportional",
        "sigmoid",
        "inverse-sigmoid",
        tune=False,
    ),
    _count("start_genes", 3, "Genes expected in a new source, for proportional scouting", (2, 40)),
    _share("local_search_rate", 0.7, "Chance of a local search (probLS)", (0.1, 1)),
    _choice(
        "employed_search",
        "Local search of the employed bees",
        "annealing",
        "hill-climbing",
        "steepest-ascent",
    ),
    _choice(
        "onlooker_search",
        "Local search of the onlookers",
        "steepest-ascent",
        "hill-climbing",
        "annealing",
    ),
    _count("climbing_steps", 10, "Steps of hill climbing (hc_iter)", (5, 30)),
    _count("annealing_steps", 14, "Steps of annealing (sa_iter)", (5, 30)),
    Option("temperature", float, 5.0, "Starting temperature", above=0, tune=(1e-3, 10), log=True),
    Option("cooling", float, 0.5, "Temperature kept per step", above=0, high=1, tune=(0.3, 0.95)),
    _count("ascent_rounds", 12, "Rounds of steepest ascent (sahc_iter)", (2, 20)),
    _count("ascent_tweaks", 9, "Flips tried in each round (sahc_tweak)", (2, 20)),
    _share(
        "removal_rate",
        0.0,
        "Chance that a tweak removes a gene, instead of flipping any bit as in the paper",
        (0, 0.8),
    ),
    _share("own_weight", 0.6, "Weight of a bee's own position in its deposit (c0)", (0.1, 0.9)),
    _share("retention", 0.8, "Share of the pheromone that survives a cycle (rho)", (0.5, 0.99)),
    Option("tmax", float, 5.0, "Starting ceiling on pheromone", above=0, tune=(1, 10)),
    Option("tmin", float, 0.0, "Floor on pheromone", low=0),
    Option("inertia", float, 1.4, "Starting inertia weight (w)", low=0, tune=(0.4, 1.5)),
    _choice("inertia_rule", "How the inertia changes: eq. 5 or eq. 6", "falling", "random"),
)

SPEC = SearchSpec(
    "mabc",
    "Bee colony with pheromone trails and local search (pymoo)",
    f"{__name__}.colony:search",
    OPTIONS,
    citation=CITATION,
    phrase="a modified artificial bee colony",
)
