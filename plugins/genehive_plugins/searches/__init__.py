"""Searches: they propose gene subsets, or select by themselves."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from genehive.components import SearchSpec
from genehive.errors import InputError
from genehive.options import Option
from genehive_plugins.searches import amosa, mabc, rivals

if TYPE_CHECKING:
    from genehive.method import Method


def _is_ranked(method: Method) -> bool:
    return any(stage.spec.ranks for stage in method.prefilter)


def _check_top(method: Method) -> None:
    if not _is_ranked(method):
        raise InputError(
            "The search top takes the first genes of a ranking, and no prefilter of this method "
            "ranks. Add one that does, such as --prefilter f-test."
        )


def _check_none(method: Method) -> None:
    ordered = method.include or method.classifier.spec.selects_genes or _is_ranked(method)
    if method.max_genes is not None and not ordered:
        raise InputError(
            f"The search none has nothing to choose {method.max_genes} genes by. Add a prefilter "
            "that ranks, such as --prefilter f-test, or name the panel with --include."
        )


_SIZE = Option("size", int, 10, "Genes to take, unless max_genes is set", low=1, tune=(2, 50))
# A front of panels is short and has gaps: it pays to climb from each start, and to restart often.
_FOR_PANELS = {
    "hard_limit": 20,
    "soft_limit": 30,
    "climbing_steps": 100,
    "max_temperature": 0.1,
    "cooling": 0.99,
    "moves": 15,
}

COMPONENTS = (
    mabc.SPEC,
    *rivals.SPECS,
    SearchSpec(
        "amosa",
        "Archived multi-objective simulated annealing: a front of size against error (pymoo)",
        f"{__name__}.fronts:amosa",
        (
            rivals.START_GENES,
            *(replace(o, default=_FOR_PANELS.get(o.name, o.default)) for o in amosa.OPTIONS),
            Option("restart", bool, True, "Go to a random archived panel at each temperature"),
        ),
        fitness="error-size",
        multi_objective=True,
        check=amosa.check_schedule,
        citation=amosa.CITATION,
        phrase="archived multi-objective simulated annealing",
    ),
    SearchSpec(
        "nsga2",
        "Non-dominated sorting genetic algorithm: a front of size against error (pymoo)",
        f"{__name__}.fronts:nsga2",
        (
            Option("candidates", int, 13_400, "Children to breed in all, repeats included", low=1),
            rivals.START_GENES,
            Option("population_size", int, 50, "Panels in a generation", low=2, tune=(20, 200)),
            rivals.CROSSOVER_RATE,
        ),
        fitness="error-size",
        multi_objective=True,
        citation="Deb et al. 2002, IEEE Transactions on Evolutionary Computation 6(2):182",
        phrase="a non-dominated sorting genetic algorithm",
    ),
    SearchSpec(
        "forward",
        "Add the best gene, round after round; keep the smallest of the best panels",
        f"{__name__}.forward:forward",
        (
            Option(
                "size",
                int,
                20,
                "Most genes to grow to, unless max_genes is set; none for no limit",
                low=1,
                optional=True,
                tune=(3, 30),
            ),
            Option(
                "stop",
                str,
                "size",
                "Stop only at that size, or also at a perfect score, or at a round without gain",
                choices=("size", "perfect", "no-gain"),
            ),
            Option("floating", bool, False, "Drop genes while that helps", tune=(False, True)),
            Option("swaps", bool, False, "Replace genes while that helps", tune=(False, True)),
        ),
        fitness="balanced-accuracy",
        phrase="forward selection",
    ),
    SearchSpec(
        "rfe",
        "Recursive elimination by the classifier's weights, or by a linear SVM's if it has none",
        f"{__name__}.rfe:rfe",
        (
            _SIZE,
            Option(
                "step",
                float,
                0.1,
                "Share of the remaining genes dropped each round; one at least",
                low=0,
                high=0.9,
                tune=(0.05, 0.5),
            ),
        ),
        fitness=None,
        citation="Guyon et al. 2002, Machine Learning 46:389",
        phrase="recursive feature elimination",
    ),
    SearchSpec(
        "top",
        "Take the best-ranked genes",
        f"{__name__}.plain:top",
        (_SIZE,),
        fitness=None,
        needs_labels=False,
        check=_check_top,
        phrase="taking the best-ranked candidates",
    ),
    SearchSpec(
        "none",
        "No search: the included genes, or else all that pass the prefilters",
        f"{__name__}.plain:no_search",
        fitness=None,
        needs_labels=False,
        check=_check_none,
    ),
)
