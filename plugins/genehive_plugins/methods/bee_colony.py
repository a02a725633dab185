"""The three tuned settings of the mABC paper, and a variant of ours."""

from dataclasses import replace

from genehive.components import MethodSpec
from genehive_plugins.searches.mabc import CITATION

MABC = MethodSpec(
    "mabc",
    "Modified artificial bee colony around a linear SVM, in the paper's first setting",
    preprocess=("minmax",),
    prefilter=("kruskal",),
    search="mabc",
    fitness="weighted",
    classifier="svm",
    options={"prefilter.kruskal.share": 0.065, "classifier.C": 2000},
    citation=CITATION,
)
_THIRD = replace(
    MABC,
    name="mabc-3",
    summary="mABC's third setting: steepest ascent for all bees, universal sampling",
    options={
        **MABC.options,
        "search.employed_search": "steepest-ascent",
        "search.selection": "universal",
    },
)

METHODS = (
    MABC,
    replace(
        MABC,
        name="mabc-2",
        summary="mABC's second setting: fewer candidate genes, a larger colony, longer ascents",
        options={
            **MABC.options,
            "prefilter.kruskal.share": 0.03,
            "search.local_search_rate": 0.4,
            "search.colony_size": 40,
            "search.communication_rate": 0.7,
            "search.drop_share": 0.02,
            "search.limit": 100,
            "search.employed_search": "hill-climbing",
            "search.ascent_rounds": 16,
            "search.ascent_tweaks": 15,
        },
    ),
    _THIRD,
    replace(
        _THIRD,
        name="mabc-lean",
        summary="Our variant of mabc-3, for smaller panels: half of the tweaks remove a gene",
        options={**_THIRD.options, "search.removal_rate": 0.5},
        citation=f"genehive's own variant of {CITATION}",
    ),
)
