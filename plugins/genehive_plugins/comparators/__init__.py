"""The methods that readers expect a panel to be compared with."""

from dataclasses import replace

from genehive.components import ClassifierSpec, MethodSpec, PreprocessSpec, SearchSpec
from genehive.options import Option

_PAIRS = "Tan et al. 2005, Bioinformatics 21:3896; Afsari et al. 2015, Bioinformatics 31:273"
_CENTROIDS = "Tibshirani et al. 2002, PNAS 99:6567"
_LASSO = "Tibshirani 1996, Journal of the Royal Statistical Society B 58:267"
_ELASTIC_NET = "Zou and Hastie 2005, Journal of the Royal Statistical Society B 67:301"

_SIZE = Option("size", int, None, "Exactly this many genes; by default the data decide", low=1)
_FOLDS = Option("folds", int, 5, "Inner folds", low=2)
_L1_RATIO = Option(
    "l1_ratio",
    float,
    1.0,
    "Share of the penalty on absolute weights",
    above=0,
    high=1,
    tune=(0.1, 1),
)

COMPONENTS = (
    PreprocessSpec(
        "ranks",
        "Rank the genes within each sample, in the end within the panel",
        f"{__name__}.pairs:Ranks",
        gives="log",
        does=("depth", "detection"),
    ),
    SearchSpec(
        "top-pairs",
        "The disjoint pairs of genes whose order differs most between the classes",
        f"{__name__}.pairs:top_pairs",
        (_SIZE, Option("filtered", int, 100, "Genes kept by the Wilcoxon filter", low=2)),
        fitness=None,
        citation=_PAIRS,
        phrase="a search for disjoint top-scoring pairs",
    ),
    ClassifierSpec(
        "pair-votes",
        "A vote of the panel's top-scoring pairs",
        f"{__name__}.estimators:PairVoter",
        rule=f"{__name__}.pairs:rule",
        citation=_PAIRS,
        phrase="a majority vote of top-scoring pairs",
    ),
    SearchSpec(
        "shrinkage-path",
        "The genes whose class centroids outlast a threshold, which inner folds choose",
        f"{__name__}.centroids:shrinkage_path",
        (_SIZE, _FOLDS),
        fitness=None,
        citation=_CENTROIDS,
        phrase="soft-thresholding of the class centroids",
    ),
    ClassifierSpec(
        "shrunken-centroids",
        "The nearest shrunken centroid",
        f"{__name__}.estimators:ShrunkenCentroids",
        (
            Option("threshold", float, 0.0, "Shrinkage; the search shrinkage-path sets it", low=0),
            Option(
                "fudge", float, None, "Added to standard deviations; by default their median", low=0
            ),
        ),
        rule=f"{__name__}.centroids:rule",
        citation=_CENTROIDS,
        phrase="nearest shrunken centroids",
    ),
    SearchSpec(
        "penalty-path",
        "The genes that a penalised logistic model keeps, at a penalty that inner folds choose",
        f"{__name__}.penalised:penalty_path",
        (_SIZE, _FOLDS, _L1_RATIO),
        fitness=None,
        citation=_ELASTIC_NET,
        phrase="penalised logistic regression",
    ),
    ClassifierSpec(
        "penalised-logistic",
        "Logistic regression with an elastic-net penalty and classes weighted equally",
        f"{__name__}.estimators:PenalisedLogistic",
        (
            Option("penalty", float, 0.01, "Its weight; the search penalty-path sets it", above=0),
            replace(_L1_RATIO, tune=None),
        ),
        rule=f"{__name__}.penalised:rule",
        citation=_ELASTIC_NET,
        phrase="penalised logistic regression, with classes weighted equally",
    ),
    MethodSpec(
        "ktsp",
        "Top-scoring pairs: a vote on which gene of each pair is higher",
        preprocess=("ranks",),
        search="top-pairs",
        classifier="pair-votes",
        citation=_PAIRS,
    ),
    MethodSpec(
        "pam",
        "Nearest shrunken centroids",
        preprocess=("log",),
        search="shrinkage-path",
        classifier="shrunken-centroids",
        citation=_CENTROIDS,
    ),
    MethodSpec(
        "lasso",
        "Logistic regression with an L1 penalty",
        preprocess=("log", "zscore"),
        search="penalty-path",
        classifier="penalised-logistic",
        citation=_LASSO,
    ),
    MethodSpec(
        "elastic-net",
        "Logistic regression with L1 and L2 penalties in equal parts",
        preprocess=("log", "zscore"),
        search="penalty-path",
        classifier="penalised-logistic",
        options={"search.l1_ratio": 0.5},
        citation=_ELASTIC_NET,
    ),
)
