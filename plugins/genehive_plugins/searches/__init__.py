"""Searches: they propose gene subsets, or select by themselves."""

from genehive.components import SearchSpec
from genehive.options import Option
from genehive_plugins.searches import mabc

COMPONENTS = (
    mabc.SPEC,
    SearchSpec(
        "top",
        "Take the best-ranked genes",
        f"{__name__}.plain:top",
        (Option("size", int, 10, "Genes to take, unless max_genes is set", low=1, tune=(2, 50)),),
        fitness=None,
        needs_labels=False,
    ),
    SearchSpec(
        "none",
        "No search: the included genes, or else all that pass the prefilters",
        f"{__name__}.plain:no_search",
        fitness=None,
        needs_labels=False,
    ),
)
